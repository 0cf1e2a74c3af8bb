from itertools import permutations

import pytest

from tests.rules.harness import held

STRENGTH = """
    natural_strength: {kind: static}
    strength: {kind: growth, derive: natural_strength}
    attack: {derive: strength * 2, visible: true, scaled: true}
"""
HERO = "hero: {attributes: {max_hp: 100, natural_strength: 10}, per_level: {natural_strength: 3}}"


def test_derived_attack_comes_from_static_strength_by_level_and_stored_points(yard):
    hero = yard(attributes=STRENGTH, units=HERO).spawn("hero", 0, level=3, growth={"strength": 4})
    assert [hero.stats[name] for name in ("natural_strength", "strength", "attack")] == [16, 20, 40]


def test_set_recomputes_what_depends_on_it_and_reports_each_change(yard):
    world = yard(attributes=STRENGTH, units=HERO)
    hero = world.spawn("hero", 0)
    changes = []
    world.attribute_changed = lambda unit, *change: changes.append(change)
    hero.attributes.set("strength", 5)
    assert changes == [("strength", 10, 15), ("attack", 20, 30)]
    assert hero.attributes.get("attack") == 30


def test_a_static_attribute_cannot_change(yard):
    hero = yard(attributes=STRENGTH, units=HERO).spawn("hero", 0)
    with pytest.raises(ValueError, match="static"):
        hero.attributes.modify("natural_strength", "anything", flat=1)


def test_units_of_one_kind_share_no_values(yard):
    first, second = yard().line_up(0, 0)
    first.attributes.set("attack", 99)
    second.attributes.modify("attack", "anything", flat=1)
    assert (first.stats["attack"], second.stats["attack"]) == (99, 11)


def test_flats_then_percents_whatever_the_order_of_buffs(yard):
    world = yard(
        buffs="""
        a: {type: property, modify: [{attribute: attack, flat: 5}]}
        b: {type: property, modify: [{attribute: attack, percent: 10%}]}
        c: {type: property, modify: [{attribute: attack, flat: 0.1}]}
        d: {type: property, modify: [{attribute: attack, percent: 20%}]}
        """
    )
    for order in permutations("abcd"):
        (unit,) = world.line_up(0)
        world.give(unit, *order)
        assert unit.stats["attack"] == 19.63  # (10 + 5 + 0.1) x 1.3


def test_effective_speed_follows_the_depth_of_a_submarine(yard):
    world = yard(
        attributes="""
        depth: {}
        surface: {default: 30}
        shallow: {default: 20}
        deep: {default: 10}
        speed: {by_state: {of: depth, use: [surface, shallow, deep]}, visible: true}
        """
    )
    (boat,) = world.line_up(0)
    boat.attributes.modify("deep", "engine", percent=0.5)
    speeds = []
    for depth in (0, 1, 2, 9):
        boat.attributes.set("depth", depth)
        speeds.append(boat.stats["speed"])
    assert speeds == [30, 20, 15, 15]
    assert world.take_events() == [{"e": "attributes", "unit": boat.uid, "values": {"speed": 15}}]


@pytest.mark.parametrize(
    ("address", "attacks"), [("gun", [15, 30, 40]), ("aft", [10, 30, 40]), ("all", [15, 30, 60])]
)
def test_a_modifier_addresses_parts_by_kind_by_name_or_all(yard, address, attacks):
    world = yard(
        units="""
        ship:
          attributes: {max_hp: 100, attack: 1}
          parts:
            fore: {kind: gun, attributes: {attack: 10}}
            aft: {kind: gun, attributes: {attack: 20}}
            bow: {kind: tube, attributes: {attack: 40}}
        """,
        buffs=f"""
        oil: {{type: property, lasts: 1, modify: [{{attribute: attack, percent: 50%, part: {address}}}]}}
        """,
        skills="broadside: {effects: [{do: attack, power: 100%, part: gun}]}",
    )
    ship, foe = world.spawn("ship", 0), world.spawn("dummy", 1)
    world.give(ship, "oil")
    assert [part.get("attack") for part in ship.parts.values()] == attacks
    assert ship.stats["attack"] == 1
    world.use(ship, "broadside", foe)
    assert foe.hp == 100 - attacks[0] - attacks[1]
    world.wait(1)
    assert [part.get("attack") for part in ship.parts.values()] == [10, 20, 40]


def test_only_visible_attributes_that_differ_are_sent(yard):
    world = yard(attributes=STRENGTH, units=HERO)
    hero = world.spawn("hero", 0)
    hero.attributes.set("strength", 1)
    hero.attributes.modify("stunned", "a moment", flat=1)
    hero.attributes.withdraw("a moment")
    assert world.take_events() == [{"e": "attributes", "unit": hero.uid, "values": {"attack": 22}}]
    assert world.take_events() == []
    assert not {"strength", "natural_strength"} & set(hero.view()["attributes"])


def test_a_multiplier_scales_marked_attributes_finely(yard):
    hero = yard(attributes=STRENGTH, units=HERO).spawn("hero", 0, scale=1.001)
    assert (hero.hp, hero.stats["attack"], hero.stats["strength"]) == (100.1, 20.02, 10)


def test_health_falls_with_its_maximum(yard):
    world = yard(
        buffs="vigour: {type: property, lasts: 1, modify: [{attribute: max_hp, percent: 50%}]}",
        skills="rest: {effects: [{do: heal, amount: 999}]}",
    )
    (unit,) = world.line_up(0)
    world.give(unit, "vigour")
    world.use(unit, "rest")
    assert unit.hp == 150
    world.wait(1)
    assert (unit.hp, held(unit)) == (100, [])


def test_energy_stays_within_its_bounds(yard):
    world = yard(attributes="energy: {most: 100}")
    (unit,) = world.line_up(0)
    levels = []
    for amount in (150, -30, -500, 10):
        world.give_energy(unit, amount)
        levels.append(unit.stats["energy"])
    assert levels == [100, 70, 0, 10]
