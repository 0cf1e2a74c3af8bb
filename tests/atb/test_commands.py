import math

import pytest

from server_stub.atb import start_battle
from server_stub.rules.battle import Refused, Result

GOOD = {"round": 1, "unit": 1, "skill": "jab", "target": 3}
ILLEGAL = [
    (0, "atb.act", {"round": 0}, "stale_round"),
    (0, "atb.act", {"round": 2}, "stale_round"),
    (1, "atb.act", {}, "not_your_unit"),
    (0, "atb.act", {"unit": 3}, "not_your_unit"),
    (0, "atb.act", {"unit": 99}, "not_your_unit"),
    (0, "atb.act", {"unit": 2}, "not_your_turn"),
    (1, "atb.act", {"unit": 3, "target": 1}, "not_your_turn"),
    (0, "atb.act", {"skill": "fireball"}, "unknown_skill"),
    (0, "atb.act", {"skill": "dear"}, "skill_not_ready"),
    (0, "atb.act", {"target": 2}, "bad_target"),
    (0, "atb.act", {"target": -1}, "bad_target"),
    (0, "atb.act", {"skill": "bet"}, "bad_target"),
    (0, "atb.act", {"round": True}, "bad_request"),
    (0, "atb.act", {"unit": [1]}, "bad_request"),
    (0, "atb.act", {"skill": None}, "bad_request"),
    (0, "atb.act", {"target": math.nan}, "bad_request"),
    (0, "atb.auto", {"on": "yes"}, "bad_request"),
    (0, "atb.skip", {}, "stale_round"),
    (0, "lane.play", {}, "unknown_command"),
]


@pytest.fixture
def pvp(match):
    return lambda: match(
        "mage tortoise",
        "tortoise",
        humans=(0, 1),
        units="mage: {kind: hero, attributes: {max_hp: 50, attack: 9, speed: 250}, skills: [jab, bet, dear]}",
        skills="""
        dear: {cost: 1}
        bet: {target: {pick: random}, effects: [{do: attack, power: 1, chance: 50%}]}
        """,
    )


@pytest.mark.parametrize(("side", "name", "change", "code"), ILLEGAL)
def test_an_illegal_command_gets_its_code_and_changes_nothing(pvp, side, name, change, code):
    pestered, undisturbed = pvp(), pvp()
    with pytest.raises(Refused) as caught:
        pestered.send(name, side, **GOOD | change)
    assert caught.value.code == code
    assert pestered.battle.snapshot(0) == undisturbed.battle.snapshot(0)
    for game in (pestered, undisturbed):
        game.send("atb.act", **GOOD)
        game.wait(math.inf)
    assert pestered.pushes == undisturbed.pushes


def test_a_command_sent_twice_acts_once(pvp):
    game = pvp()
    game.send("atb.act", **GOOD)
    with pytest.raises(Refused, match="stale_round"):
        game.send("atb.act", **GOOD)
    assert game.health() == [50, 100, 91]


def test_a_forfeit_ends_the_battle_once(pvp):
    game = pvp()
    game.battle.forfeit(0, "left")
    game.battle.forfeit(1, "left")
    assert (game.battle.result, game.battle.advance(math.inf)) == (Result(1, "left"), [])
    with pytest.raises(Refused, match="battle_over"):
        game.send("atb.act", **GOOD)


def test_a_snapshot_holds_the_open_choice(pvp):
    game = pvp()
    snapshot = game.battle.snapshot(0)
    assert (snapshot["round"], snapshot["choice"]) == (1, game.last["choice"])


def test_a_command_before_the_start_is_refused():
    battle = start_battle({"seed": 1, "sides": [{"human": True}]})
    with pytest.raises(Refused, match="stale_round"):
        battle.command(0, "atb.act", GOOD, 0)
    assert battle.snapshot(0)["units"] == []


@pytest.mark.parametrize(
    "change",
    [
        {"stage": "moon"},
        {"stage": ""},
        {"stage": "crypt", "sides": [{}, {"human": True}]},
        {"sides": [{}, {}, {}]},
        {"sides": [{"heroes": []}]},
        {"sides": [{"heroes": "knight"}]},
        {"sides": [{"heroes": ["dragon"]}]},
        {"sides": [{"heroes": ["knight", "knight"]}]},
        {"sides": [{"heroes": ["knight", "cleric", "bard", "witch", "ranger", "shaman"]}]},
        {"sides": [{"heroes": [{"id": "knight", "level": 0}]}]},
        {"sides": [{"heroes": [{"id": "knight", "growth": {"stunned": 1}}]}]},
        {"sides": [{"multiplier": math.nan}]},
        {"sides": [{"multiplier": 0}]},
    ],
)
def test_a_bad_setup_is_refused(change):
    with pytest.raises(Refused) as caught:
        start_battle({"seed": 1, **change})
    assert caught.value.code == "bad_setup"


def test_level_growth_and_multiplier_reach_the_field():
    knight = {"id": "knight", "level": 3, "growth": {"strength": 5}}
    battle = start_battle(
        {"seed": 1, "sides": [{"heroes": [knight]}, {"heroes": ["knight"], "multiplier": 1.5}]}
    )
    units = battle.advance(0)[0].body["units"]
    assert [(unit["hp"], unit["attributes"]["attack"]) for unit in units] == [
        (820 + 2 * 40, (44 + 2 * 3 + 5) * 2),
        (820 * 1.5, 44 * 2 * 1.5),
    ]
