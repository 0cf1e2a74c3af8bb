import pytest

from server_stub.atb import wave
from server_stub.atb.phases import ACTIVE_PHASES, Phase
from server_stub.rules.battle import Result

FAST = "kind: hero, attributes: {max_hp: 100, attack: 10, speed: 250}"


def test_the_least_remaining_time_acts_and_the_others_run_for_that_time(match):
    rounds = match("hare", "tortoise", humans=()).bodies("atb.before")
    # The hare laps at 4, 8, 12, 16 and 20; the tortoise at 9.09 and 18.18.
    assert [body["unit"] for body in rounds[:7]] == [1, 1, 2, 1, 1, 2, 1]
    assert [body["gauges"] for body in rounds[:4]] == [
        [[1, 0], [2, 440]],
        [[1, 0], [2, 880]],
        [[1, 273], [2, 0]],
        [[1, 0], [2, 320]],
    ]


def test_a_change_of_speed_keeps_the_distance_already_run(match):
    game = match(
        "mage",
        "tortoise",
        units=f"mage: {{{FAST}, skills: [slow]}}",
        skills="slow: {target: {}, effects: [{do: buff, buff: slowed}]}",
        buffs="slowed: {type: property, modify: [{attribute: speed, percent: -50%}]}",
    )
    game.act("slow")
    assert game.last["gauges"] == [[1, 0], [2, 440 + 220]]


def test_the_twelve_phases_run_in_order(match, monkeypatch):
    entered = []
    for phase in Phase:
        enter = getattr(wave.Wave, phase)
        monkeypatch.setattr(
            wave.Wave, phase, lambda self, enter=enter: (entered.append(self.phase), enter(self))
        )
    match(
        "giant",
        "tortoise",
        humans=(),
        units="giant: {kind: hero, attributes: {attack: 100, speed: 200}, skills: [jab]}",
    )
    assert entered == [
        "battle_begin",
        "next_actor",
        "round_begin",
        "before_first_count",
        "after_first_count",
        "select_skill",
        "before_skill",
        "after_skill",
        "before_second_count",
        "after_second_count",
        "round_end",
        "battle_end",
    ]


def test_passive_trees_run_at_their_phases_and_reach_the_right_push(match):
    names = [phase.value for phase in ACTIVE_PHASES]
    game = match(
        "monk",
        "tortoise",
        units=f"monk: {{{FAST}, skills: [jab], passives: {dict(zip(names, names, strict=True))}}}",
        skills="\n".join(f"{name}: {{}}" for name in names),
        passives="trees:\n" + "\n".join(f"  {name}: {{cast: {name}}}" for name in names),
    )
    game.act("jab")
    casts = [[e["skill"] for e in push.body["events"] if e["e"] == "cast"] for push in game.pushes[:3]]
    assert casts == [
        ["battle_begin"],
        ["before_first_count", "after_first_count"],
        ["before_skill", "jab", "after_skill", "before_second_count", "after_second_count"],
    ]


def test_after_the_timeout_the_tactic_plays(match):
    game = match(
        "rogue",
        "tortoise ogre",
        units="""
        rogue: {kind: hero, attributes: {attack: 7, speed: 900}, skills: [jab, rest], tactic: flank}
        ogre: {kind: hero, attributes: {max_hp: 100, attack: 50}}
        """,
        skills="rest: {}",
        tactics="trees:\n  flank: [{select: {units: {kind: hero, pick: strongest}}}, {use: jab}]",
    )
    game.wait(9.9)
    assert game.bodies("atb.after") == []
    game.wait(0.1)
    (after,) = game.bodies("atb.after")
    assert (after["by"], after["skill"], game.health()) == ("timeout", "jab", [1, 100, 93])


def test_a_player_aims_at_any_legal_target(match):
    game = match(
        "rogue",
        "hare tortoise",
        units="rogue: {kind: hero, attributes: {attack: 7, speed: 900}, skills: [jab]}",
    )
    assert game.last["choice"]["options"] == [{"skill": "jab", "targets": [2, 3]}]
    game.act("jab", target=3)
    assert (game.bodies("atb.after")[0]["by"], game.health()[1:]) == ("player", [100, 93])


def test_show_timings_are_pushed_and_lengthen_the_next_wait(match):
    game = match(
        "dancer",
        "tortoise",
        units=f"dancer: {{{FAST}, skills: [twirl]}}",
        skills="twirl: {show: {duration_s: 1.5, cues: [{at_s: 0.2, play: step}]}}",
    )
    game.act("twirl")
    after = game.bodies("atb.after")[0]
    assert (after["show_s"], after["cues"], game.battle.wake_s) == (1.5, [[0.2, "step"]], 11.5)


def test_auto_plays_to_the_end(match):
    game = match("hare", "tortoise")
    game.send("atb.auto", on=True)
    # Ten jabs take the hare 40 units of time, in which the tortoise laps four times.
    assert (game.battle.result, game.health(), game.battle.wake_s) == (Result(0, "defeat"), [60, 0], None)


def test_cooldowns_count_the_units_own_turns_and_energy_pays_for_skills(match):
    game = match(
        "mage",
        "tortoise",
        units="""
        mage:
          kind: hero
          attributes: {max_hp: 99, speed: 250, energy_per_turn: 20}
          skills: [jab, slow, dear]
        """,
        skills="slow: {cooldown: 2}\ndear: {cost: 50}",
    )
    offers = []
    for skill in ("slow", "jab", "dear", "jab"):
        offers.append(game.offered())
        game.act(skill)
    assert offers == [["jab", "slow"], ["jab"], ["jab", "slow", "dear"], ["jab", "slow"]]


@pytest.mark.parametrize(
    ("disabled", "offered"), [("attack", ["spell", "leap"]), ("skill", ["jab"]), ("move", ["jab", "spell"])]
)
def test_lost_abilities_narrow_the_choice(match, disabled, offered):
    game = match(
        "mage",
        "tortoise",
        units=f"mage: {{{FAST}, skills: [jab, spell, leap], buffs: [curse]}}",
        skills="spell: {}\nleap: {moves: true}",
        buffs=f"curse: {{type: ability, disable: [{disabled}]}}",
    )
    assert game.offered() == offered


def test_a_stun_of_one_turn_costs_exactly_one_action(match):
    game = match(
        "mage",
        "tortoise",
        units=f"mage: {{{FAST}, skills: [jab, daze]}}",
        skills="daze: {target: {}, effects: [{do: buff, buff: stun}]}",
        buffs="stun: {type: ability, disable: [act], lasts: 1}",
    )
    for skill in ("daze", "jab", "jab", "jab"):
        game.act(skill)
    assert [body["skill"] for body in game.bodies("atb.after") if body["unit"] == 2] == [None, "jab"]


def test_a_buff_on_oneself_lasts_a_whole_lap(match):
    game = match(
        "turtle",
        "hare",
        units="turtle: {kind: hero, attributes: {max_hp: 100, speed: 110}, skills: [hide]}",
        skills="hide: {effects: [{do: buff, buff: shell}]}",
        buffs="shell: {type: immune, damage: true, lasts: 1}",
    )
    game.act("hide")
    assert [event["amount"] for event in game.events("damage")] == [10, 10, 0, 0]
    assert game.battle.snapshot(0)["units"][0]["buffs"] == {}


def test_a_unit_killed_before_it_acts_still_has_both_pushes(match):
    game = match(
        "sick",
        "tortoise",
        units=f"sick: {{{FAST}, skills: [jab], buffs: [plague]}}",
        buffs="plague: {type: attack, amount: 100, effect_on: before_first_count}",
    )
    assert [push.name for push in game.pushes] == ["atb.wave", "atb.before", "atb.after"]
    assert game.battle.result == Result(1, "defeat")


def test_a_referee_raises_everyones_attack_in_round_three(match):
    game = match(
        "hare",
        "tortoise",
        humans=(),
        units="judge: {passives: {before_first_count: rule}}",
        stages="arena: {referee: judge}",
        passives="trees:\n  rule: [{from_round: 3}, {once: {cast: spur}}]",
        skills="spur: {target: {side: any}, effects: [{do: buff, buff: spurred}]}",
        buffs="spurred: {type: property, max_stacks: 9, modify: [{attribute: attack, percent: 100%}]}",
    )
    assert [event["amount"] for event in game.events("damage")[:5]] == [10, 10, 20, 20, 20]
    assert {body["unit"] for body in game.bodies("atb.before")} == {1, 2}
    assert len(game.health()) == 2


def test_waves_are_separate_battles_that_inherit_health_and_energy(match):
    game = match(
        "hero doomed",
        stage="road",
        stages="road: {waves: [[tortoise], [tortoise]]}",
        units="""
        hero:
          kind: hero
          attributes: {max_hp: 100, attack: 30, speed: 250, energy_per_turn: 5}
          skills: [jab, pose]
        doomed: {kind: hero, attributes: {max_hp: 5, speed: 1}, buffs: [doom]}
        """,
        skills="pose: {cooldown: 99, effects: [{do: buff, buff: proud}]}",
        buffs="{proud: {type: fixed}, doom: {type: attack, amount: 5, effect_on: battle_begin}}",
    )
    for skill in ("pose", "jab", "jab", "jab", "jab"):
        game.act(skill)
    hero, foe = game.bodies("atb.wave")[1]["units"]
    assert (hero["hp"], hero["attributes"]["energy"], hero["buffs"], foe["hp"]) == (80, 25, {}, 100)
    assert (game.last["round"], game.offered()) == (8, ["jab", "pose"])
    game.send("atb.auto", on=True)
    assert game.battle.result == Result(0, "defeat")


def test_summons_play_themselves_and_do_not_keep_a_side_alive(match):
    game = match(
        "caller",
        "tortoise",
        units="caller: {kind: hero, attributes: {max_hp: 10, speed: 200}, skills: [call]}",
        skills="call: {effects: [{do: create, unit: hare}]}",
    )
    game.act("call")
    assert [(body["unit"], body["by"]) for body in game.bodies("atb.after")] == [
        (1, "player"),
        (3, "tree"),
        (2, "tree"),
    ]
    assert game.battle.result == Result(1, "defeat")


def test_a_battle_that_nobody_can_win_is_a_draw(match):
    game = match("rock", "rock", units="rock: {kind: hero}")
    assert (game.battle.result, game.last["round"]) == (Result(None, "round_limit"), wave.MAX_ROUNDS)


def test_a_runaway_chain_voids_its_own_battle_only(match):
    files = {
        "units": f"witch: {{{FAST}, skills: [jab, loop]}}",
        "skills": "loop: {effects: [{do: buff, buff: echo}]}",
        "buffs": "echo: {type: heal, amount: 1, follow_ups: [{when: remove, buff: echo}]}",
    }
    broken, sound = match("witch", "tortoise", **files), match("witch", "tortoise", **files)
    broken.act("loop")
    sound.act("jab")
    assert broken.battle.result.outcome(0) == "void"
    assert "seed 7: echo > echo" in broken.battle.result.reason
    assert (sound.battle.result, sound.health()) == (None, [100, 90])
