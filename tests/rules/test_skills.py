import pytest

from server_stub.rules.cast import Cast
from server_stub.rules.effects import MAX_LIVING_UNITS
from server_stub.rules.skills import cooldown_left
from tests.rules.harness import held

MARKS = """
    bless: {type: property, tags: [good], max_stacks: 3, modify: [{attribute: attack, flat: 10}]}
    haste: {type: property, tags: [good], modify: [{attribute: energy, flat: 1}]}
    curse: {type: power_scale, of: taken, scale: 200%, harmful: true}
    veil: {type: stealth}
"""


@pytest.fixture
def marked(yard):
    return lambda **files: yard(buffs=MARKS, tags="good: {}", **files)


@pytest.mark.parametrize(
    ("effect", "hp"),
    [
        ("power: 120%", 94),
        ("power: 120%, pierce: true", 88),
        ("power: 1, amount: target.max_hp * 10% + 4", 88),
        ("amount: 'max(2, -caster.attack) * (3 + 1)'", 96),
        ("amount: 10 / target.energy + 2", 99),
        ("amount: 5 - 50", 100),
        ("amount: 2\N{NO-BREAK SPACE}*\N{NO-BREAK SPACE}5", 95),
    ],
)
def test_an_attack_is_lessened_by_defence(yard, effect, hp):
    world = yard(
        attributes="{defence: {default: 100}, damage_taken: {derive: 100 / (100 + defence)}}",
        skills=f"hit: {{effects: [{{do: attack, {effect}}}]}}",
    )
    hero, foe = world.line_up(0, 1)
    world.use(hero, "hit", foe)
    assert foe.hp == hp


def test_a_critical_hit_multiplies(yard):
    world = yard(attributes="crit_chance: {default: 100%}", skills="hit: {effects: [{do: attack, power: 2}]}")
    hero, foe = world.line_up(0, 1)
    world.use(hero, "hit", foe)
    assert (foe.hp, world.events[-1]["crit"]) == (70, True)


def test_healing_stops_at_the_maximum(yard):
    world = yard(skills="mend: {effects: [{do: heal, power: 200%}]}")
    hero, foe = world.line_up(0, 1)
    world.strike(foe, hero, 30)
    world.use(hero, "mend")
    assert hero.hp == 90
    world.use(hero, "mend")
    assert (hero.hp, world.events[-1]["amount"]) == (100, 10)


def test_buffs_come_before_during_and_after_hits(marked):
    world = marked(
        skills="""
        combo:
          before: [{do: buff, buff: bless, target: {among: self}}]
          hits: [{times: 2, effects: [{do: attack, power: 100%}, {do: buff, buff: curse}]}]
          after: [{do: buff, buff: bless, target: {among: self}}]
        """
    )
    hero, foe = world.line_up(0, 1)
    world.use(hero, "combo", foe)
    assert (foe.hp, hero.stats["attack"]) == (100 - 20 - 40, 30)


def test_each_hit_runs_its_own_target_tree(marked):
    world = marked(
        trees="""
        trees:
          cursed_first:
            selector:
              - select: {units: {with_buff: curse, pick: first}}
              - select: {units: {pick: highest_hp}}
        """,
        skills="""
        flurry: {hits: [{times: 3, target: {tree: cursed_first}, effects: [{do: attack, amount: 50}]}]}
        """,
    )
    hero, first, second, cursed = world.line_up(0, 1, 1, 1)
    world.give(cursed, "curse")
    world.use(hero, "flurry")
    assert (first.hp, second.hp, cursed.alive) == (50, 50, False)


@pytest.mark.parametrize(
    ("selector", "uids"),
    [
        ("{}", [3, 4, 5]),
        ("{side: ally}", [1, 2]),
        ("{side: any, exclude: self}", [2, 3, 4, 5]),
        ("{among: self}", [1]),
        ("{among: chosen}", [3]),
        ("{exclude: chosen}", [4, 5]),
        ("{hp_below: 50%}", [4, 5]),
        ("{with_buff: veil}", [5]),
        ("{without_buff: veil}", [3, 4]),
        ("{kind: tower}", []),
        ("{dead: true}", [6]),
        ("{pick: lowest_hp}", [4]),
        ("{pick: highest_hp}", [3]),
        ("{pick: strongest, side: ally}", [2]),
        ("{pick: random, count: 9}", [3, 4]),
    ],
)
def test_selectors(marked, selector, uids):
    world = marked(skills=f"look: {{target: {selector}}}")
    hero, friend, healthy, hurt, hidden, dead = world.line_up(0, 0, 1, 1, 1, 1)
    world.give(friend, "bless")
    world.give(hidden, "veil")
    for foe, amount in ((hurt, 60), (hidden, 90), (dead, 100)):
        world.strike(hero, foe, amount)
    assert [
        unit.uid for unit in world.rules.skills["look"].target.select(Cast(world, hero, [healthy]))
    ] == uids


def test_a_skill_is_usable_when_its_cooldown_reaches_zero(yard):
    world = yard(skills="slow: {cooldown: 2}")
    (hero,) = world.line_up(0)
    left = [cooldown_left(world, hero, "slow")]
    world.use(hero, "slow")
    for _ in range(4):
        left.append(cooldown_left(world, hero, "slow"))
        world.wait(1)
    assert left == [0, 2, 1, 0, 0]


def test_a_counted_skill_swaps_in_on_every_third_use(yard):
    world = yard(
        skills="""
        jab: {effects: [{do: attack, amount: 1}], counted: {every: 3, skill: hook}}
        hook: {effects: [{do: attack, amount: 10}]}
        """
    )
    hero, foe = world.line_up(0, 1)
    for _ in range(6):
        world.use(hero, "jab", foe)
    assert [event["amount"] for event in world.events if event["e"] == "damage"] == [1, 1, 10, 1, 1, 10]


def test_a_sub_skill_follows_with_its_own_targets(yard):
    world = yard(
        skills="""
        jab: {effects: [{do: attack, amount: 5}], sub_skills: [splash]}
        splash: {target: {exclude: chosen}, effects: [{do: attack, amount: 2}]}
        """
    )
    hero, foe, bystander = world.line_up(0, 1, 1)
    world.use(hero, "jab", foe)
    assert (foe.hp, bystander.hp) == (95, 98)


@pytest.mark.parametrize(
    ("effect", "left", "gained"),
    [
        ("dispel, buff: bless", ["haste", "curse"], []),
        ("dispel, tag: good", ["curse"], []),
        ("dispel, tag: good, count: 1", ["bless", "haste", "curse"], []),
        ("dispel, buff: haste, steal: true", ["bless", "bless", "curse"], ["haste"]),
        ("dispel, tag: good, steal: true", ["curse"], ["bless", "bless", "haste"]),
        ("purge", ["bless", "bless", "haste"], []),
    ],
)
def test_dispel_steal_and_purge(marked, effect, left, gained):
    world = marked(skills=f"strip: {{effects: [{{do: {effect}}}]}}")
    hero, foe = world.line_up(0, 1)
    world.give(foe, "bless", "bless", "haste", "curse")
    world.use(hero, "strip", foe)
    assert (held(foe), held(hero)) == (left, gained)
    assert foe.stats["attack"] == 10 + 10 * left.count("bless")


def test_a_taunt_draws_single_attacks_until_it_ends(yard):
    world = yard(
        skills="""
        jeer: {effects: [{do: taunt, lasts: 2}]}
        jab: {target: {pick: first}, effects: [{do: attack, amount: 10}]}
        sweep: {target: {}, effects: [{do: attack, amount: 1}]}
        """
    )
    mage, knight, foe = world.line_up(0, 0, 1)
    world.use(knight, "jeer", foe)
    world.use(foe, "jab")
    world.use(foe, "sweep")
    assert (mage.hp, knight.hp) == (99, 89)
    world.wait(2)
    world.use(foe, "jab")
    assert (mage.hp, knight.hp) == (89, 89)


def test_summons_have_their_own_or_inherited_attributes_scaled_once(yard):
    world = yard(
        units="wolf: {attributes: {max_hp: 30, attack: 4}}",
        skills="""
        call: {effects: [{do: create, unit: wolf}, {do: create, unit: wolf, inherit: {attack: 50%}}]}
        """,
    )
    hero = world.spawn("dummy", 1, scale=2)
    world.use(hero, "call")
    assert [(wolf.side, wolf.owner, wolf.hp, wolf.stats["attack"]) for wolf in world.living[1:]] == [
        (1, hero, 60, 8),
        (1, hero, 60, 10),
    ]


@pytest.mark.parametrize(("limit", "living"), [(", most: 3", 4), ("", MAX_LIVING_UNITS)])
def test_summons_are_limited(yard, limit, living):
    world = yard(skills=f"call: {{effects: [{{do: create, unit: dummy, count: 150{limit}}}]}}")
    (hero,) = world.line_up(0)
    world.use(hero, "call")
    world.use(hero, "call")
    assert len(world.living) == living


def test_evocate_revives_with_a_share_of_health_and_inborn_buffs_only(marked):
    world = marked(
        units="monk: {attributes: {max_hp: 80}, buffs: [haste]}",
        skills="raise: {target: {side: ally, dead: true}, effects: [{do: evocate, hp: 25%}]}",
    )
    hero, foe = world.line_up(0, 1)
    monk = world.spawn("monk", 0)
    world.give(monk, "curse")
    world.strike(foe, monk, 40)
    assert (monk.alive, held(monk)) == (False, [])
    world.use(hero, "raise")
    assert (monk.hp, held(monk), monk in world.living, world.fallen) == (20, ["haste"], True, [])


def test_energy_is_given_and_drained(yard):
    world = yard(
        skills="{up: {effects: [{do: energy, amount: 30}]}, down: {effects: [{do: energy, amount: -10}]}}"
    )
    (hero,) = world.line_up(0)
    world.use(hero, "up")
    world.use(hero, "down")
    assert hero.stats["energy"] == 20
