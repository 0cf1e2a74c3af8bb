import pytest

from server_stub.rules.buffs import add_buff
from server_stub.rules.cast import Cast

# The caster stands at (6, 10) and faces `near`. Every unit's radius is 0.35.
PLACES = {"near": (6, 11), "far": (6, 14), "aside": (8, 11), "behind": (6, 8), "slant": (7, 12.5)}


@pytest.fixture
def select(yard):
    def build(selector, point=None, hidden=()):
        game = yard(
            skills=f"probe: {{target: {{{selector}}}}}",
            buffs="mark: {type: fixed, lasts: 9}\ncloak: {type: stealth, lasts: 9}",
            units="champion: {kind: hero, attributes: {max_hp: 100}}",
        )
        units = {"caster": game.put("dummy", 0, 6, 10), "friend": game.put("dummy", 0, 5, 10)}
        units |= {
            name: game.put("champion" if name == "far" else "dummy", 1, *at) for name, at in PLACES.items()
        }
        caster = units["caster"]
        caster.target = units["near"]
        units["behind"].hp = 30
        add_buff(game.world, units["aside"], "mark", caster)
        for name in hidden:
            add_buff(game.world, units[name], "cloak", caster)
        target = game.world.rules.skills["probe"].target
        names = {unit: name for name, unit in units.items()}
        return lambda: {names[unit] for unit in target.select(Cast(game.world, caster, (), point))}

    return build


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        ("range: self", "caster"),
        ("range: focus", "near"),
        ("range: single, radius: 5", "near"),
        ("range: single, radius: 0.5", ""),
        ("range: circle, radius: 2", "near aside behind"),
        ("range: circle, radius: 2, side: ally", "caster friend"),
        ("range: circle, radius: 1.5, centre: aim", "near slant"),
        ("range: rect, length: 5, width: 1", "near far"),
        ("range: rect, length: 3, width: 2", "near slant"),
        ("range: sector, radius: 3, angle: 90", "near slant"),
        ("range: sector, radius: 3, angle: 180", "near slant aside"),
        ("range: circle, radius: 5, pick: closest, count: 2", "near behind"),
        ("range: circle, radius: 2, exclude_target: true", "aside behind"),
        ("range: single, radius: 5, exclude_target: true", "behind"),
        ("range: circle, radius: 5, with_buff: mark, pick: random", "aside"),
        ("range: circle, radius: 5, hp_below: 50%, pick: random", "behind"),
        ("range: single, radius: 5, pick: lowest_hp", "behind"),
        ("range: circle, radius: 5, kind: hero, pick: random", "far"),
        ("except_kinds: [tower, troop]", "far"),
    ],
)
def test_who_is_selected(select, selector, expected):
    assert select(selector)() == set(expected.split())


def test_a_spell_is_centred_where_it_was_played(select):
    assert select("range: circle, radius: 1", point=(6, 14.5))() == {"far"}


def test_a_random_pick_reaches_everyone_in_range(select):
    pick = select("range: single, radius: 2, pick: random")
    assert {frozenset(pick()) for _ in range(60)} == {frozenset([n]) for n in ("near", "aside", "behind")}


def test_stealth_hides_from_a_pick_but_not_from_a_blast(select):
    assert select("range: single, radius: 2", hidden=["near"])() == {"behind"}
    assert "near" in select("range: circle, radius: 2", hidden=["near"])()
