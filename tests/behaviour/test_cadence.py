"""The phases of robots on a cadence, on a simulated clock."""

from collections import Counter
from random import Random
from types import SimpleNamespace

import pytest

from robots.behaviour.definitions import RobotType
from robots.behaviour.pacing import Pacer
from tests.behaviour.rig import until


def beats(index, states, seed=1):
    """When each state after the first began, and how late. A state is the time it took and its idle part."""
    clock = SimpleNamespace(now=0.0, seed=seed)
    clock.cadence_clock = lambda _: clock.now
    choices = Random(0)
    pacer = Pacer(RobotType("bot", {}, cadence_s=1.0), clock, choices)
    pacer.restart(index)
    found = []
    for took_s, idle_s in states:
        clock.now += took_s
        clock.now += max(pacer.next_pause_s(idle_s), 0)
        found.append((clock.now, pacer.late_s))
    assert choices.getstate() == Random(0).getstate()
    return found


QUICK = [(0.01, 0)]


@pytest.mark.parametrize(
    "before", [[], QUICK * 2 + [(5, 0)] + QUICK * 9], ids=["from the start", "after a freeze"]
)
def test_robots_that_start_together_fill_the_whole_period(before):
    tenths = Counter(int(beats(index, before + QUICK)[-1][0] % 1 * 10) for index in range(1000))
    assert len(tenths) == 10 and max(tenths.values()) < 135


def test_robots_that_one_push_wakes_spread_out_again():
    def after_the_push(index):
        began_at = beats(index, QUICK)[-1][0]
        return beats(index, [*QUICK, (10 - began_at, 10 - began_at), *QUICK])[-1][0]

    assert len({int(after_the_push(index) % 1 * 10) for index in range(200)}) == 10


def test_a_phase_keeps_the_rate_and_makes_nobody_late():
    runs = [beats(index, [(0.9, 0), (0.9, 0), (2, 2), (0.9, 0), (0.9, 0)]) for index in range(200)]
    assert {late_s for run in runs for _, late_s in run} == {0}
    runs = [beats(index, QUICK * 10) for index in range(200)]
    assert all(run[-1][0] - run[0][0] == pytest.approx(9) for run in runs)
    assert sum(run[0][0] for run in runs) / 200 == pytest.approx(1.01, abs=0.06)


def test_a_phase_hides_no_lateness():
    assert {round(beats(index, [(2, 2), (1.2, 0)])[-1][1], 6) for index in range(50)} == {0.2}


def test_the_seed_repeats_the_phases():
    assert beats(3, QUICK, seed=1) == beats(3, QUICK, seed=1) != beats(3, QUICK, seed=2)


def test_a_party_has_one_phase(start, server):
    robot = {"rounds": None, "interval": None, "cadence": "100h", "party": {"size": 2}}
    game = start("- {id: 1, op: call, param: [a]}", users=6, robot=robot)
    until(lambda: sum(loop.runtime.lifecycle.rested_s > 0 for loop in game.pool.loops()) == 6)
    rests = {(it.runtime.robot.party["id"], round(it.runtime.lifecycle.rested_s)) for it in game.pool.loops()}
    assert len(rests) == len({rest_s for _, rest_s in rests}) == 3
