import pytest

from tests.rules.harness import held


@pytest.mark.parametrize(
    ("buff", "flags"),
    [
        ("ability, disable: [move, attack]", {"fixed", "disarmed"}),
        ("ability, disable: [skill]", {"silenced"}),
        ("ability, disable: [act]", {"stunned"}),
        ("fixed", {"fixed"}),
        ("stealth", {"hidden"}),
        ("disappear", {"gone"}),
    ],
)
def test_a_flag_stays_until_the_last_buff_that_raised_it_ends(yard, buff, flags):
    world = yard(buffs=f"{{short: {{type: {buff}, lasts: 1}}, long: {{type: {buff}, lasts: 2}}}}")
    (hero,) = world.line_up(0)
    world.give(hero, "short", "long")
    raised = []
    for _ in range(2):
        world.wait(1)
        raised.append({name for name, value in hero.attributes.visible().items() if value} - {"max_hp"})
    assert raised == [flags, set()]


def test_stealth_avoids_single_attacks_and_disappearing_avoids_all(yard):
    world = yard(
        buffs="{veil: {type: stealth}, void: {type: disappear}}",
        skills="""
        jab: {target: {pick: first}, effects: [{do: attack, amount: 10}]}
        sweep: {target: {}, effects: [{do: attack, amount: 1}]}
        """,
    )
    gone, hidden, plain, foe = world.line_up(0, 0, 0, 1)
    world.give(gone, "void")
    world.give(hidden, "veil")
    world.use(foe, "jab")
    world.use(foe, "sweep")
    world.use(foe, "jab", gone)
    assert (gone.hp, hidden.hp, plain.hp) == (100, 99, 89)


def test_attack_and_heal_buffs_act_each_period_including_the_last(yard):
    world = yard(
        buffs="""
        poison: {type: attack, amount: caster.attack, every: 1, lasts: 3}
        balm: {type: heal, amount: 4, every: 2, times: 2}
        """
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "poison", "balm", source=foe)
    health = []
    for _ in range(6):
        world.wait(1)
        health.append(hero.hp)
    assert (health, held(hero)) == ([90, 84, 74, 78, 78, 78], [])


def test_dead_kills_through_immunity_unless_purged_in_time(yard):
    world = yard(
        buffs="{doom: {type: dead, lasts: 2, harmful: true}, holy: {type: immune, damage: true}}",
        skills="cleanse: {effects: [{do: purge}]}",
    )
    doomed, saved = world.line_up(0, 0)
    world.give(doomed, "doom", "holy")
    world.give(saved, "doom")
    world.wait(1)
    world.use(saved, "cleanse")
    assert doomed.alive
    world.wait(1)
    assert (doomed.alive, saved.alive) == (False, True)


def test_immunity_to_an_element_and_to_a_tag(yard):
    world = yard(
        tags="control: {}",
        buffs="""
        salamander: {type: immune, damage: true, elements: [fire]}
        steady: {type: immune, to_tags: [control], times: 1}
        root: {type: fixed, tags: [control]}
        """,
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "salamander", "steady", "root")
    world.strike(foe, hero, 30, "fire")
    world.strike(foe, hero, 5, "frost")
    assert (hero.hp, held(hero)) == (95, ["salamander"])
    world.give(hero, "root")
    assert hero.stats["fixed"] == 1


def test_power_scales_multiply_on_both_ends(yard):
    world = yard(
        buffs="{fury: {type: power_scale, scale: 150%}, hide: {type: power_scale, of: taken, scale: 0.5}}"
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "fury")
    world.give(foe, "hide")
    world.strike(hero, foe, 40)
    world.strike(foe, hero, 40)
    assert (foe.hp, hero.hp) == (70, 60)


def test_accumulated_scale_grows_with_each_hit_up_to_its_cap(yard):
    world = yard(buffs="roll: {type: accum_power_scale, step: 20%, most: 50%}")
    hero, foe = world.line_up(0, 1)
    world.give(hero, "roll")
    for _ in range(5):
        world.strike(hero, foe, 10)
    assert [event["amount"] for event in world.events if event["e"] == "damage"] == [10, 12, 14, 15, 15]


def test_a_shield_breaks_before_health_drops(yard):
    world = yard(buffs="shield: {type: protect, amount: 30}")
    knight, ogre = world.line_up(0, 1)
    world.give(knight, "shield")
    world.strike(ogre, knight, 20)
    assert (knight.hp, knight.buffs[0].value) == (100, 10)
    world.give(knight, "shield")
    world.strike(ogre, knight, 50)
    assert (knight.hp, held(knight), world.events[-1]["absorbed"]) == (80, [], 30)


def test_a_soul_link_shares_damage_once_among_allies(yard):
    world = yard(buffs="link: {type: soul_link, share: 40%}")
    hero, second, third, foe = units = world.line_up(0, 0, 0, 1)
    for unit in units:
        world.give(unit, "link")
    world.strike(foe, hero, 50)
    world.strike(hero, foe, 50)
    assert (hero.hp, second.hp, third.hp, foe.hp) == (70, 90, 90, 50)


@pytest.mark.parametrize("blow", [100, 99.999, 500])
def test_dying_survives_one_killing_blow(yard, blow):
    world = yard(buffs="grit: {type: dying, times: 1}")
    hero, foe = world.line_up(0, 1)
    world.give(hero, "grit")
    world.strike(foe, hero, blow)
    assert (hero.hp, held(hero)) == (1, [])
    world.strike(foe, hero, 1)
    assert not hero.alive


@pytest.mark.parametrize("order", ["holy weak link shield grit", "grit shield link weak holy"])
def test_damage_goes_through_its_stages_in_a_fixed_order(yard, order):
    world = yard(
        buffs="""
        holy: {type: immune, damage: true, times: 1}
        weak: {type: power_scale, of: taken, scale: 2}
        link: {type: soul_link, share: 25%}
        shield: {type: protect, amount: 30}
        grit: {type: dying, times: 1}
        """
    )
    hero, friend, foe = world.line_up(0, 0, 1)
    world.give(hero, *order.split())
    world.give(friend, "link")
    world.strike(foe, hero, 80)
    assert (hero.hp, friend.hp) == (100, 100)
    world.strike(foe, hero, 80)
    # 160, less 40 to the friend and 30 to the shield, is 90: not a killing blow.
    assert (hero.hp, friend.hp, hero.stacks("grit")) == (10, 60, 1)


def test_reflected_damage_is_neither_reflected_nor_linked(yard):
    world = yard(
        buffs="""
        thorns: {type: attack, amount: amount * 50%, effect_on: hurt, target: {among: other}}
        link: {type: soul_link, share: 50%}
        """
    )
    hero, friend, foe = world.line_up(0, 0, 1)
    world.give(hero, "thorns", "link")
    world.give(friend, "link")
    world.give(foe, "thorns")
    world.strike(hero, foe, 40)
    assert (hero.hp, friend.hp, foe.hp) == (80, 100, 60)


def test_a_trigger_counters_within_its_cooldown_and_not_while_stunned(yard):
    world = yard(
        buffs="""
        riposte: {type: trigger, skill: counter, effect_on: hurt, target: {among: other}}
        stun: {type: ability, disable: [act]}
        """,
        skills="counter: {cooldown: 1, effects: [{do: attack, power: 100%}]}",
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "riposte")
    world.give(foe, "riposte")
    world.strike(foe, hero, 1)
    world.strike(foe, hero, 1)
    assert (hero.hp, foe.hp) == (98, 90)
    world.wait(1)
    world.give(hero, "stun")
    world.strike(foe, hero, 1)
    assert foe.hp == 90


def test_a_trigger_on_casting_does_not_answer_itself(yard):
    world = yard(
        buffs="twin: {type: trigger, skill: jab, effect_on: cast, target: {among: other}}",
        skills="jab: {effects: [{do: attack, amount: 10}]}",
    )
    hero, foe = world.line_up(0, 1)
    world.give(hero, "twin")
    world.use(hero, "jab", foe)
    assert foe.hp == 80


def test_death_skills_set_each_other_off_along_a_long_line(yard):
    world = yard(
        buffs="bomb: {type: trigger, skill: blast, effect_on: death}",
        skills="blast: {target: {side: ally, pick: first}, effects: [{do: attack, amount: 100}]}",
    )
    foe, *bombers = world.line_up(1, *[0] * 40)
    for bomber in bombers:
        world.give(bomber, "bomb")
    world.strike(foe, bombers[0], 100)
    assert world.living == [foe]


def test_suck_heals_by_a_share_of_the_health_really_taken(yard):
    world = yard(buffs="fangs: {type: suck, share: 25%}")
    hero, foe = world.line_up(0, 1)
    world.give(hero, "fangs")
    world.strike(foe, hero, 90)
    world.strike(hero, foe, 400)
    assert hero.hp == 35


@pytest.mark.parametrize(("keep", "side_afterwards"), [("false", 1), ("true", 0)])
def test_a_subdued_unit_fights_its_friends(yard, keep, side_afterwards):
    world = yard(
        buffs=f"charm: {{type: subdue, lasts: 1, keep_effect: {keep}}}",
        skills="sweep: {target: {}, effects: [{do: attack, amount: 10}]}",
    )
    siren, sailor, mate = world.line_up(0, 1, 1)
    world.give(sailor, "charm", source=siren)
    world.use(sailor, "sweep")
    assert (siren.hp, mate.hp) == (100, 90)
    world.wait(1)
    assert sailor.side == side_afterwards
