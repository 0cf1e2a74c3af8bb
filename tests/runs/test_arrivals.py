"""Arrivals, the warm-up and `abort_after`. Their timing and verdicts are in `test_simulated.py`."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from robots.files import InputError
from robots.metrics.arrivals import ArrivalTimes, RateSpan
from robots.runs.schedule import make_schedule
from robots.scenario import load_scenario
from tests.runs.helpers import counts, write_scenario
from tests.support import sparring

STAGES = [{"rate": "10/s", "ramp": "4s", "hold": "2s"}, {"rate": "120/min", "hold": "3s"}]


def schedule_of(folder, load, settings=(), **flags):
    return make_schedule(load_scenario(write_scenario(folder, load=load), settings=settings), **flags)


def due(schedule):
    return ArrivalTimes(schedule.model.arrival_plan(1).spans).total


@pytest.mark.parametrize(
    "rate", [20, "20", "20/s", "20 / S", "1200/min", "1200 per minute", "72000/h", "5/250ms"]
)
def test_a_rate_may_be_written_in_many_ways(tmp_path, rate):
    assert due(schedule_of(tmp_path, {"arrivals": {"rate": rate}, "duration": "10s"})) == 200


@pytest.mark.parametrize(
    ("load", "complaint"),
    [
        ({"arrivals": {"rate": "fast"}}, "like 20/s"),
        ({"arrivals": {"rate": "1,200/min"}}, "like 20/s"),
        ({"arrivals": {"rate": "5/0s"}}, "like 20/s"),
        ({"arrivals": {"rate": True}}, "like 20/s"),
        ({"arrivals": {"rate": "0/s"}}, "nobody arrives"),
        ({"arrivals": {"max_users": 5}}, 'either "rate" or "stages"'),
        ({"arrivals": {"rate": 5, "stages": STAGES}}, 'either "rate" or "stages"'),
        ({"arrivals": {"stages": STAGES}, "duration": 5}, "remove duration"),
        ({"arrivals": "5/s", "max_users": 5}, 'goes under "arrivals"'),
        ({"stages": STAGES}, 'go under "arrivals"'),
        ({"arrivals": "5/s", "users": 5}, "remove users"),
    ],
)
def test_a_mistake_in_the_arrivals_is_located(tmp_path, load, complaint):
    with pytest.raises(InputError, match=rf"trial.yaml:\d+: .*{complaint}"):
        load_scenario(write_scenario(tmp_path, load=load))


@pytest.mark.parametrize(("duration_s", "arrivals"), [(None, 20 + 20 + 6), (2, 5), (5, 30), (19, 46 + 20)])
def test_the_run_time_cuts_stages_short_or_extends_the_last(tmp_path, duration_s, arrivals):
    assert due(schedule_of(tmp_path, {"arrivals": {"stages": STAGES}}, duration_s=duration_s)) == arrivals


def test_flags_and_settings_replace_the_scenarios_load_model(tmp_path):
    assert schedule_of(tmp_path, {"arrivals": "5/s"}, users=7).model.in_words() == "7 robots"
    fixed = {"users": 5, "spawn_rate": 1, "duration": 10}
    assert schedule_of(tmp_path, fixed, ["load.arrivals.rate=3/s"]).model.in_words() == "30 arrivals"
    assert schedule_of(tmp_path, {"arrivals": "5/s"}, ["load.users=2"]).model.in_words() == "2 robots"
    with pytest.raises(InputError, match="has arrivals"):
        schedule_of(tmp_path, {"arrivals": "5/s"}, spawn_rate=5)


def test_a_warm_up_as_long_as_the_run_is_refused(tmp_path):
    with pytest.raises(InputError, match="leaves nothing of a run of 5s"):
        schedule_of(tmp_path, {"warmup": "30s"}, duration_s=5)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.tuples(st.integers(1, 20), st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=4))
def test_each_arrival_is_due_when_the_area_under_the_rate_reaches_its_number(spans):
    def area(until_s):
        total = 0
        for length_s, first, last in spans:
            part_s = min(max(until_s, 0), length_s)
            total += part_s * (first + (last - first) * part_s / length_s / 2)
            until_s -= length_s
        return total

    times = ArrivalTimes(tuple(RateSpan(*span) for span in spans))
    assert times.total == math.ceil(area(math.inf))
    assert [area(times.time_of(n)) for n in range(times.total)] == pytest.approx(range(times.total), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("processes", [1, 2])
def test_every_arrival_is_a_new_player_who_leaves_after_its_rounds(tmp_path, game, processes):
    load = {
        "arrivals": {"stages": [{"rate": "20/s", "hold": "2s"}, {"rate": 0, "hold": "1s"}]},
        "warmup": "1s",
    }
    scenario = write_scenario(tmp_path, game, robot={"rounds": 2}, load=load)
    done = sparring("run", scenario, "--processes", processes, out=tmp_path / "run")
    assert sorted(account for _, account in game.logins) == sorted(f"bot-{index}" for index in range(40))
    assert counts(done.summary) == {"login": 40, "look": 80}
    assert (done.summary["arrivals"]["started"], done.summary["arrivals"]["dropped"]) == (40, 0)
    assert 0 < done.summary["after_warmup"]["total"]["count"] < 120


@pytest.mark.slow
def test_a_capacity_step_holds_all_its_players_though_they_have_rounds(tmp_path, game):
    game.most_players = 3
    scenario = write_scenario(tmp_path, game, robot={"rounds": 1}, load={"arrivals": "5/s"})
    flags = ["-u", 4, "--max-users", 4, "-t", "1s", "--set", "load.capacity.precision=50%"]
    steps = sparring("capacity", scenario, *flags, out=tmp_path / "run").summary["capacity"]["steps"]
    assert (steps[0]["users"], steps[0]["verdict"]) == (4, "fail")
