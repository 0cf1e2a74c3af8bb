from math import inf, nan

import pytest

from server_stub.lane import start_battle
from server_stub.rules.battle import Refused, Result
from server_stub.rules.damage import kill
from tests.lane.harness import DECK


def everything(game):
    world = game.world
    return game.battle.snapshot(0), game.battle.snapshot(1), list(world.events), world.random.getstate()


def refusal(game, side, name, **body):
    before = everything(game)
    with pytest.raises(Refused) as refused:
        game.send(side, name, **body)
    assert everything(game) == before
    return refused.value.code


def test_a_card_costs_energy_and_comes_back_after_four_others(yard):
    game = yard()
    fighter = game.world.fighters[0]
    card = fighter.hand[0]
    game.send(0, "play", card=card, x=3, y=4)
    assert game.pushes[-1] == ("lane.hand", {"tick": 0, "hand": fighter.hand, "energy": 2}, 0)
    assert game.world.living[-1].place == (3, 4)
    for _ in range(4):
        assert card not in fighter.hand
        game.run(8)
        game.send(0, "play", card=fighter.hand[0], x=3, y=4)
    assert card in fighter.hand


def test_energy_stops_at_ten(yard):
    game = yard()
    game.run(4.8)
    assert game.world.fighters[0].energy == 7
    game.run(60)
    assert game.world.fighters[0].energy == 10


@pytest.mark.parametrize(
    ("side", "change", "code"),
    [
        (0, {"card": "joker"}, "not_in_hand"),
        (0, {"y": 10.01}, "out_of_bounds"),
        (1, {"y": 13.99}, "out_of_bounds"),
        (0, {"x": -0.01}, "out_of_bounds"),
        (0, {"x": 12}, "out_of_bounds"),
        (0, {"x": 1.5, "y": 1.5}, "out_of_bounds"),
        (0, {"x": nan}, "out_of_bounds"),
        (0, {"y": -inf}, "out_of_bounds"),
        (0, {"x": 10**400}, "bad_request"),
        (0, {"x": "3"}, "bad_request"),
        (0, {"x": True}, "bad_request"),
        (0, {"card": ["card1"]}, "bad_request"),
        (0, {"y": None}, "bad_request"),
    ],
)
def test_a_bad_play_changes_nothing(yard, side, change, code):
    rocky = "rocky: {width: 12, length: 24, deploy_depth: 10, obstacles: [[1, 1, 1, 1]], sides: [%s, %s]}"
    game = yard("rocky", maps=rocky % tuple(f"[{{unit: keep, at: [6, {y}], vital: true}}]" for y in (1, 23)))
    play = {"card": game.world.fighters[side].hand[0], "x": 3, "y": 4}
    assert refusal(game, side, "play", **play | change) == code


def test_an_unaffordable_card_changes_nothing(yard):
    game = yard()
    hand = game.world.fighters[0].hand
    game.send(0, "play", card=hand[0], x=3, y=4)
    assert refusal(game, 0, "play", card=hand[0], x=3, y=4) == "not_enough_energy"


def test_a_spell_reaches_the_whole_map_and_grows_with_the_multiplier(yard):
    game = yard(
        deck=["bolt", *DECK[:7]],
        multipliers=(1.013, 1),
        cards="bolt: {cost: 1, spell: bolt}",
        skills="bolt: {target: {range: circle, radius: 1}, effects: [{do: attack, power: 500%}]}",
    )
    game.world.fighters[0].hand[0] = "bolt"
    assert refusal(game, 0, "play", card="bolt", x=nan, y=23) == "out_of_bounds"
    game.send(0, "play", card="bolt", x=6, y=23)
    assert [keep.hp for keep in game.keeps] == [1013, 1000 - 50.65]


def test_orders_for_the_wrong_unit_change_nothing(yard):
    game = yard()
    mine, theirs = game.put("dummy", 0, 3, 3), game.put("dummy", 1, 3, 20)
    assert refusal(game, 0, "cast", unit=theirs.uid) == "not_your_unit"
    assert refusal(game, 0, "cast", unit=99) == "not_your_unit"
    assert refusal(game, 0, "cast", unit=mine.uid) == "skill_not_ready"
    assert refusal(game, 0, "dance") == "unknown_command"


@pytest.fixture
def shot(yard):
    """An arrow that left at tick 4, and takes 10 ticks over its 4 tiles."""
    game = yard()
    _, dummy = game.put("archer", 0, 6, 10), game.put("dummy", 1, 6, 14)
    game.run(0.4)
    assert game.events("shot", shot=1, target=dummy.uid, lands=14)
    return game, dummy


def test_a_reported_hit_lands_at_once_and_only_once(shot):
    game, dummy = shot
    game.run(1)
    assert dummy.hp == 100
    game.send(0, "hit", shot=1, target=dummy.uid)
    assert dummy.hp == 90
    assert refusal(game, 0, "hit", shot=1, target=dummy.uid) == "stale_hit"
    game.run(5)
    assert dummy.hp == 90


def test_a_hit_that_nobody_reports_lands_half_a_second_late(shot):
    game, dummy = shot
    game.run(1.4)
    assert dummy.hp == 100
    game.run(0.1)
    assert dummy.hp == 90
    assert refusal(game, 0, "hit", shot=1, target=dummy.uid) == "stale_hit"


def test_an_implausible_hit_changes_nothing(shot):
    game, dummy = shot
    game.run(0.8)
    assert refusal(game, 0, "hit", shot=1, target=dummy.uid) == "early_hit"
    game.run(0.1)
    for side, number, target in [(1, 1, dummy), (0, 2, dummy), (0, 0, dummy), (0, 1, game.keeps[1])]:
        assert refusal(game, side, "hit", shot=number, target=target.uid) == "forged_hit"
    game.send(0, "hit", shot=1, target=dummy.uid)


def test_the_side_whose_keep_falls_loses(yard):
    game = yard()
    kill(game.world, game.keeps[0], game.keeps[1])
    game.run(0.2)
    assert (game.battle.result, game.battle.wake_s) == (Result(1, "destroyed"), None)
    assert game.pushes[-1].body["events"][-1] == {"e": "death", "unit": game.keeps[0].uid}
    assert refusal(game, 0, "cast", unit=1) == "battle_over"
    assert game.battle.forfeit(1, "quit") == []
    assert game.battle.result.winner == 1


def test_more_towers_win_after_two_minutes(yard):
    game = yard()
    game.put("keep", 1, 2, 20)
    game.run(999)
    assert (game.battle.result, game.world.tick) == (Result(1, "towers"), 1200)


@pytest.mark.parametrize(("lost", "winner"), [(0, None), (5, None), (20, 1)])
def test_after_three_minutes_the_share_of_health_decides(yard, lost, winner):
    game = yard(multipliers=(2, 1))
    game.keeps[0].hp -= 2 * lost
    game.run(999)
    assert (game.battle.result, game.world.tick) == (Result(winner, "time"), 1800)
    assert len(game.events("overtime")) == 1


@pytest.mark.parametrize(
    ("setup", "message"),
    [
        ({"map": "meadwo"}, 'Did you mean "meadow"'),
        ({"sides": [{"deck": ["giant"] * 8}]}, "8 different cards"),
        ({"sides": [{"deck": []}]}, "8 different cards"),
        ({"sides": [{"deck": list("abcdefgh")}]}, 'no card "a"'),
        ({"sides": [{"profile": "god"}]}, 'no profile "god"'),
        ({"sides": [{"multiplier": nan}]}, "multiplier"),
        ({"map": "crypt", "sides": [{}, {"human": True}]}, "the dungeon's own"),
    ],
)
def test_a_bad_setup_is_refused(setup, message):
    with pytest.raises(Refused, match=message) as refused:
        start_battle({"seed": 1, **setup})
    assert refused.value.code == "bad_setup"
