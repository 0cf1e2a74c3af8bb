import pytest

from robots.files import InputError

MISTAKES = [
    ("skills", "a:\n  effects:\n    - {do: buff, buff: frots}", 3, 'no buff "frots". Did you mean "frost"?'),
    ("skills", "a:\n  effects:\n    - do: attack\n      powr: 1", 4, 'Did you mean "power"?'),
    ("skills", "a:\n  effects:\n    - {do: push}", 3, 'this engine has no "do: push"'),
    ("skills", "a:\n  effects:\n    - attack", 3, 'expected a mapping with "do"'),
    ("skills", "a:\n  effects:\n    - {do: attack}", 3, 'needs "power" or "amount"'),
    ("skills", "a:\n  effects:\n    - {do: attack, power: lots%}", 3, "not a percentage"),
    ("skills", "a:\n  effects:\n    - {do: attack, power: nan%}", 3, "number"),
    ("skills", "a:\n  effects:\n    - {do: dispel}", 3, 'either "buff" or "tag"'),
    ("skills", "a:\n  effects:\n    - {do: evocate, hp: 0%}", 3, "greater than 0"),
    ("skills", "a:\n  effects:\n    - {do: heal, power: 1, chance: 30}", 3, "less than or equal to 1"),
    ("skills", "a:\n  target:\n    range: circle", 3, "unknown key"),
    ("skills", "a:\n  target: {tree: nearest}", 2, 'no tree "nearest"'),
    ("skills", "a: {}\nb:\n  sub_skills: [b]", 3, "circle"),
    ("skills", "- a", 1, "mapping of ids"),
    ("skills", "a: {}\n7: {}", 2, "should be a name"),
    ("skills", "a: {}\nb:", 2, "should be a mapping"),
    ("buffs", "a: {type: follow}", 1, 'this engine has no "type: follow"'),
    ("buffs", "a:\n  type: fixed\n  remove_on: hurts", 3, 'Did you mean "hurt"?'),
    ("buffs", "a:\n  type: fixed\n  tags: [cold]", 3, 'no tag "cold"'),
    ("buffs", "a: {type: dead}", 1, 'needs "lasts"'),
    ("buffs", "a: {type: protect, amount: 1, every: 1}", 1, "takes effect on damage"),
    ("buffs", "a:\n  type: property\n  modify: [{attribute: level, flat: 1}]", 3, "static"),
    ("buffs", "a:\n  type: property\n  modify: [{attribute: attack, part: gun}]", 3, 'no part "gun"'),
    ("buffs", "a:\n  type: fixed\n  follow_ups: [{when: stacks, buff: a}]", 3, "go together"),
    ("buffs", "a: {type: fixed, follow_ups: [{when: stacks, stacks: 2, buff: a}]}", 1, '"max_stacks" is 1'),
    ("attributes", "a: {}\nb: {default: 3, most: 2}", 2, "3 is outside the attribute's bounds, 0 to 2"),
    ("units", "a:\n  attributes:\n    crit_chance: 30", 3, "30 is outside the attribute's bounds, 0 to 1"),
    ("units", "a:\n  parts:\n    gun: {kind: gun, attributes: {attack: -1}}", 3, "-1 is outside"),
    ("attributes", "a: {derive: b + 1}\nb: {derive: a}", 1, "derived from each other"),
    ("attributes", "a: {}\nhp: {}", 2, "max_hp"),
    ("attributes", "a: {}\nstunned: {kind: static}", 2, "cannot be static"),
    ("units", "a:\n  attributes:\n    atack: 3", 3, 'Did you mean "attack"?'),
    ("trees", "trees:\n  a:\n    select: {units: {tree: a}}", 3, "subtree"),
]


@pytest.mark.parametrize(("file", "text", "line", "message"), MISTAKES)
def test_a_mistake_is_reported_where_it_stands(yard, file, text, line, message):
    with pytest.raises(InputError) as caught:
        yard(**{"buffs": "frost: {type: fixed}", file: text})
    (problem,) = caught.value.problems
    assert f"{file}.yaml:{line}: " in str(problem)
    assert message in str(problem)


@pytest.mark.parametrize(
    "formula",
    [
        "__import__('os').getcwd()",
        "caster.__class__",
        "caster.attack.real",
        "attack",
        "9 ** 9 ** 9",
        "'a' * 3",
        "[1]",
        "True",
        "1 +",
        "1e999",
        "min(1)",
        "1" + " + 1" * 200,
        "-" * 5000 + "1",
    ],
    ids=lambda formula: formula[:20],
)
def test_a_formula_is_arithmetic_and_nothing_else(yard, formula):
    with pytest.raises(InputError, match=r"buffs\.yaml:3: a\.amount: "):
        yard(buffs=f'a:\n  type: heal\n  amount: "{formula}"')


def test_every_mistake_is_reported_at_once(yard):
    with pytest.raises(InputError) as caught:
        yard(buffs="a: {type: nope}", skills="b: {cooldown: -1}", units="c: {buffs: [d]}")
    assert len(caught.value.problems) == 3


def test_the_digest_follows_the_content(yard):
    digests = [yard(skills=f"a: {{cooldown: {turns}}}").rules.digest for turns in (1, 1, 2)]
    assert digests[0] == digests[1] != digests[2]
