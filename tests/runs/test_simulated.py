"""Whole runs in simulated time, against servers whose truth is known. See `benchmarks/simulation`."""

import json
import re
import subprocess
import sys

import pytest

from tests.support import ROOT

FAMILIES = [
    name
    for file in ("broken.py", "healthy.py", "launch_day.py", "real_time.py")
    for name in re.findall(
        r"^@family.*\ndef (\w+)", (ROOT / "benchmarks/simulation" / file).read_text(), re.M
    )
]
# Each process takes seconds to start, and one for all would keep a single core busy.
PARTS = 4

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the simulated loop uses epoll")


def simulate(*arguments):
    command = [sys.executable, "-m", "benchmarks.verdicts", *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
@pytest.mark.parametrize("part", range(PARTS))
def test_one_run_of_each_family_gets_its_verdict(part):
    assert simulate("--runs", 1, *FAMILIES[part::PARTS]).count(" 1 of 1") == len(FAMILIES[part::PARTS]) > 0


@pytest.mark.long
@pytest.mark.timeout(3600)
def test_no_false_pass_and_at_most_one_percent_false_fails():
    assert [int(runs) >= 300 for runs in re.findall(r"(\d+) runs,", simulate())] == [True, True]


def test_a_dead_shard_is_told_in_players_and_every_request_is_counted():
    summary = json.loads(simulate("--runs", 1, "--json", "dead_shard"))
    users, blocked = summary["users"], summary["players"]["blocked"]
    assert blocked in {-(-users // shards) for shards in (2, 3, 4)}
    # A dead robot waits 5 s, and then thinks for 0.15 to 1 s.
    assert re.match(
        rf"{blocked} of {users} players were blocked for (8[3-9]|9[0-7])% of the run, on look",
        summary["reasons"][0],
    )
    assert summary["requests"]["look"]["count"] == summary["seen"]["look"]
    assert "stall" not in summary["checks"]


def test_a_stream_keeps_its_beat_and_a_steady_rhythm_has_only_that_gap():
    summary = json.loads(simulate("--runs", 1, "--json", "steady_snapshots"))
    snapshot, users = summary["pushes"]["snapshot"], summary["users"]
    beats = summary["players"]["played_s"] * 1000 / snapshot["every_ms"]
    assert summary["sends"]["move"]["count"] == summary["seen"]["move"]
    # A robot's login takes up to a few beats.
    assert beats - 4 * users <= summary["seen"]["move"] <= beats + users
    assert snapshot["gap"]["p50_ms"] == snapshot["gap"]["max_ms"] == pytest.approx(snapshot["every_ms"])
    assert (snapshot["lost"], snapshot["reordered"]) == (0, 0)


def test_robots_that_come_in_on_the_servers_beat_still_spread_over_it():
    summary = json.loads(simulate("--runs", 1, "--json", "snapshots_that_show_most_inputs"))
    snapshot = summary["pushes"]["snapshot"]
    # An input waits for the next tick. At least 8 robots are spread, so the mean is within a tenth of half.
    assert 0.4 < snapshot["delay"]["mean_ms"] / snapshot["every_ms"] < 0.6
