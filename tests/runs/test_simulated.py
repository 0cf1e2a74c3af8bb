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


def test_arrivals_keep_their_rate_while_the_server_slows_and_follow_their_stages():
    families = ("arrivals_at_a_server_that_slows_tenfold", "arrivals_in_stages_with_a_pause")
    steady, staged = map(json.loads, simulate("--runs", 1, "--json", *families).splitlines())
    seconds = round(steady["duration_s"])
    assert {steady["logins"][str(second)] for second in range(seconds)} <= {49, 50, 51}
    assert steady["arrivals"]["started"] == steady["seen"]["login"] == 50 * seconds
    # From 0 to 20 a second in 4 s, held for 2 s; nobody for 8 s; then 50 a second.
    expected = [2.5, 7.5, 12.5, 17.5, 20, 20, *[0] * 8, 50, 50]
    assert [staged["logins"].get(str(second), 0) for second in range(16)] == pytest.approx(expected, abs=1)
    assert staged["arrivals"]["started"] == 180


def test_a_run_is_ended_abort_after_its_threshold_was_first_missed():
    summary = json.loads(simulate("--runs", 1, "--json", "a_lasting_failure_ends_a_long_run"))
    aborted = summary["aborted"]
    # The server fails from 8 s on, so the tick at 9 s is the first to show it.
    assert (round(aborted["missed_since_s"]), aborted["threshold"]) == (9, "all requests: error_rate < 1%")
    assert round(summary["duration_s"]) == round(aborted["at_s"]) in (9 + 3, 9 + 10)
    assert not any("count" in reason or "storm" in reason for reason in summary["reasons"])
