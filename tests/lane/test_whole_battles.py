import json
import math
import os
import subprocess
import sys
from collections import Counter
from random import Random

import pytest

from server_stub.bot import Brain
from server_stub.lane import start_battle
from server_stub.lane.clock import STRIDE_TICKS
from server_stub.lane.simulation import demo_pushes, simulate
from server_stub.lane.states import STATES
from server_stub.lane.tuning import play
from server_stub.lane.unit import MAX_DRIFT
from server_stub.rules.record import digest

# A step is taken whole, and a marching unit may be shoved by a body's width before its next one.
LONGEST_STRIDE = 0.33 * STRIDE_TICKS
CLIENT_ERROR = MAX_DRIFT + LONGEST_STRIDE + 2


@pytest.mark.parametrize("map_id", ["meadow", "river", "crypt"])
@pytest.mark.parametrize("seed", range(3))
def test_a_battle_holds_its_invariants_and_a_client_can_follow_it(map_id, seed):
    battle = start_battle({"seed": seed, "map": map_id, "sides": [{"profile": "weak"}]})
    world, watcher = battle.world, Brain("random", Random(0))
    towers = {unit: unit.place for unit in world.living if unit.spec.anchored}
    errors = []
    while battle.result is None:
        for name, body, side in battle.advance(battle.wake_s):
            if side != 1:
                watcher.hear(name, body)
        for unit in world.living:
            assert 0 < unit.hp <= unit.stats["max_hp"]
            assert unit.state in STATES
            assert world.terrain.is_free(unit.x, unit.y)
            assert unit in world.teams[unit.side]
        assert sum(map(len, world.teams)) == len(world.living)
        assert all(0 <= fighter.energy <= 10 for fighter in world.fighters.values())
        if not world.events and watcher.board.tick == world.tick > 0:
            watcher.board.look()
            seen = watcher.board.units
            assert {u.uid: (u.side, u.hp) for u in seen.values()} == {
                u.uid: (u.side, u.hp) for u in world.living
            }
            errors += [unit.distance_to((seen[unit.uid].x, seen[unit.uid].y)) for unit in world.living]
    assert not battle.result.void
    assert all(unit.place == place for unit, place in towers.items())
    assert max(errors) < CLIENT_ERROR
    assert sum(errors) / len(errors) < MAX_DRIFT / 2


def test_how_time_is_sliced_does_not_matter():
    whole, sliced = start_battle({"seed": 2}), start_battle({"seed": 2})
    pushes, now_s, random = [], 0.0, Random(1)
    while sliced.result is None:
        now_s += random.uniform(0, 0.7)
        pushes += sliced.advance(now_s)
    assert digest(pushes) == digest(whole.advance(math.inf))


def test_a_seed_gives_the_same_digest_in_another_process():
    command = [
        sys.executable,
        "-m",
        "server_stub",
        "simulate",
        "--mode=lane",
        "--battles=9",
        "--seed=4",
        "--json",
    ]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": "123"})
    report = simulate(9, 4)
    assert json.loads(printed) == report
    assert list(report["win_rate_by_profile"]) == ["weak", "middle", "strong"]
    assert simulate(1, 4)["digest"] != simulate(1, 5)["digest"]


def test_a_side_never_hears_of_the_other_s_cards():
    assert {push.side for push in demo_pushes(1) if "hand" in push.body} == {0}


def test_the_multiplier_decides_lopsided_battles():
    assert {play(0.6, "weak", seed) for seed in range(5)} == {"win"}
    assert {play(1.6, "strong", seed) for seed in range(5)} == {"loss"}
    with pytest.raises(ValueError, match='Did you mean "strong"'):
        play(1, "strnog", 1)


@pytest.mark.long
@pytest.mark.parametrize(("better", "worse"), [("strong", "middle"), ("middle", "weak"), ("weak", "random")])
def test_the_better_profile_wins_more(better, worse):
    outcomes = Counter()
    for seed in range(200):
        battle = start_battle({"seed": seed, "sides": [{"profile": better}, {"profile": worse}]})
        battle.advance(math.inf)
        outcomes[battle.result.outcome(0)] += 1
    assert outcomes["win"] > 1.5 * outcomes["loss"] > 0
