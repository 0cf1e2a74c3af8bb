"""How buffs come, take effect and go, whatever their type."""

import pytest

from server_stub.rules.chain import MAX_CHAIN_DEPTH, Runaway
from tests.rules.harness import held

PLUS_FIVE = "type: property, modify: [{attribute: attack, flat: 5}]"


def test_adding_taking_effect_and_removal_are_separate_events(yard):
    world = yard(buffs=f"grudge: {{{PLUS_FIVE}, effect_on: hurt, remove_on: hit}}")
    hero, foe = world.line_up(0, 1)
    world.give(hero, "grudge")
    assert hero.stats["attack"] == 10
    world.strike(foe, hero, 1)
    world.strike(foe, hero, 1)
    assert hero.stats["attack"] == 20
    world.strike(hero, foe, 1)
    assert (hero.stats["attack"], held(hero), hero.listeners) == (10, [], {})


@pytest.mark.parametrize(("keep", "attack"), [("true", 15), ("false", 10)])
def test_keep_effect_outlives_the_buff(yard, keep, attack):
    world = yard(buffs=f"gift: {{{PLUS_FIVE}, lasts: 1, keep_effect: {keep}}}")
    (hero,) = world.line_up(0)
    world.give(hero, "gift")
    world.wait(1)
    assert (held(hero), hero.stats["attack"]) == ([], attack)


def test_a_formula_reads_the_caster_and_the_holder(yard):
    world = yard(
        buffs="""
        gift: {type: property, modify: [{attribute: attack, flat: caster.attack * 50% + target.hp / 10}]}
        """
    )
    giver, hero = world.spawn("dummy", 0, scale=4), world.spawn("dummy", 0)
    world.give(hero, "gift", source=giver)
    assert hero.stats["attack"] == 10 + 20 + 10


def test_stacks_have_their_own_timers_and_the_oldest_is_refreshed(yard):
    world = yard(buffs=f"rage: {{{PLUS_FIVE}, lasts: 3, max_stacks: 2}}")
    (hero,) = world.line_up(0)
    attacks = []
    for step in range(6):
        if step < 3:
            world.give(hero, "rage")
        attacks.append(hero.stats["attack"])
        world.wait(1)
    assert attacks == [15, 20, 20, 20, 15, 10]


def test_without_refresh_a_full_buff_is_refused(yard):
    world = yard(buffs=f"rage: {{{PLUS_FIVE}, lasts: 2, refresh: false}}")
    (hero,) = world.line_up(0)
    for _ in range(2):
        world.give(hero, "rage")
        world.wait(1)
    assert held(hero) == []


def test_a_poison_renewed_every_step_still_bites(yard):
    world = yard(buffs="poison: {type: attack, amount: 5, every: 2, lasts: 2}")
    (hero,) = world.line_up(0)
    for _ in range(4):
        world.give(hero, "poison")
        world.wait(1)
    assert hero.hp == 90


@pytest.mark.parametrize(
    ("given", "left"),
    [
        ("a b high", ["high"]),
        ("high a", ["high"]),
        ("a b c", ["b", "c"]),
        ("a b stubborn", ["a", "b"]),
        ("a b loose", ["a", "b", "loose"]),
    ],
)
def test_a_tag_keeps_the_highest_priority_up_to_its_limit(yard, given, left):
    world = yard(
        tags="{stance: {limit: 2}, label: {}}",
        buffs="""
        a: &stance {type: fixed, tags: [stance, label]}
        b: *stance
        c: *stance
        high: {<<: *stance, priority: 1}
        stubborn: {<<: *stance, refresh: false}
        loose: {type: fixed, tags: [label], priority: 5}
        """,
    )
    (hero,) = world.line_up(0)
    world.give(hero, *given.split())
    assert held(hero) == left


def test_three_frost_marks_burst(yard):
    world = yard(
        attributes="frost: {}",
        tags="frost: {limit: 3}",
        buffs="""
        mark:
          type: property
          modify: [{attribute: frost, flat: 1}]
          tags: [frost]
          max_stacks: 3
          follow_ups: [{when: stacks, stacks: 3, buff: burst}]
        burst: {type: attack, amount: caster.attack * 3, tags: [frost], priority: 1}
        """,
    )
    mage, foe = world.line_up(0, 1)
    seen = []
    for _ in range(4):
        world.give(foe, "mark", source=mage)
        seen.append((foe.stats["frost"], foe.hp))
    assert seen == [(1, 100), (2, 100), (0, 70), (1, 70)]


def test_follow_ups_come_on_add_effect_and_removal(yard):
    world = yard(
        buffs="""
        leader:
          type: heal
          amount: 1
          every: 1
          lasts: 2
          follow_ups:
            - {when: add, buff: tied, with_leader: true}
            - {when: add, buff: loose, to: source}
            - {when: effect, buff: pulse}
            - {when: remove, buff: parting}
        tied: &plain {type: fixed}
        loose: *plain
        pulse: *plain
        parting: *plain
        """
    )
    hero, giver = world.line_up(0, 0)
    world.give(hero, "leader", source=giver)
    assert (held(hero), held(giver)) == (["leader", "tied"], ["loose"])
    world.wait(1)
    assert held(hero) == ["leader", "tied", "pulse"]
    world.wait(1)
    assert (held(hero), held(giver)) == (["pulse", "parting"], ["loose"])


@pytest.mark.parametrize(
    "files",
    [
        {"buffs": "{a: {type: fixed, follow_ups: [{when: add, buff: b, chance: 30%}]}, b: {type: stealth}}"},
        {"buffs": "a: {type: stealth, chance: 30%}"},
    ],
)
def test_a_chance_holds_over_many_tries(yard, files):
    world = yard(**files)
    units = world.line_up(*[0] * 1000)
    for unit in units:
        world.give(unit, "a")
    # Five standard deviations are 72.
    assert abs(sum(unit.stats["hidden"] for unit in units) - 300) < 72


def test_listeners_run_by_priority_and_one_removed_meanwhile_is_skipped(yard):
    world = yard(
        buffs="""
        late: {type: attack, amount: 50, effect_on: hurt}
        early: {type: attack, amount: 2, effect_on: hurt, priority: 1}
        shield: {type: protect, amount: 3, follow_ups: [{when: add, buff: late, with_leader: true}]}
        """
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "shield", "early")
    world.strike(foe, hero, 1)
    # `early` breaks what is left of the shield, which takes `late` with it.
    assert (hero.hp, held(hero)) == (100, ["early"])


def test_deaths_are_told_to_the_killer_and_both_sides(yard):
    world = yard(
        buffs="\n".join(
            f"{event}: {{{PLUS_FIVE}, effect_on: {event}}}" for event in ("kill", "ally_death", "enemy_death")
        )
    )
    killer, friend, victim, mourner = units = world.line_up(0, 0, 1, 1)
    for unit in units:
        world.give(unit, "kill", "ally_death", "enemy_death")
    world.strike(killer, victim, 100)
    assert [unit.stats["attack"] for unit in (killer, friend, mourner)] == [20, 15, 15]


def test_a_runaway_chain_names_its_seed_and_cause(yard):
    world = yard(
        buffs="""
        ping: {type: heal, amount: 1, follow_ups: [{when: remove, buff: pong}]}
        pong: {type: heal, amount: 1, follow_ups: [{when: remove, buff: ping}]}
        """
    )
    (hero,) = world.line_up(0)
    with pytest.raises(Runaway, match="seed 7: pong > ping > pong") as caught:
        world.give(hero, "ping")
    assert len(caught.value.causes) == MAX_CHAIN_DEPTH + 1


def test_a_loop_through_death_and_revival_is_a_runaway_too(yard):
    world = yard(
        buffs="phoenix: {type: trigger, skill: rise, effect_on: death}",
        skills="rise: {effects: [{do: evocate}, {do: attack, amount: 100}]}",
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "phoenix")
    with pytest.raises(Runaway):
        world.strike(foe, hero, 100)
