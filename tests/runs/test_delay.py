"""Delays over real sockets and worker processes, against a server that holds every push for 30 ms."""

import sys
from pathlib import Path

import pytest
import yaml

from tests.cluster.support import home
from tests.runs.helpers import finish
from tests.support import ROOT, SPARRING, free_port, sparring

__all__ = ["home"]

# Runs a module as if on a machine whose two clocks are seconds off, in opposite directions.
ELSEWHERE = """
import runpy, sys, time
counter, unix = time.perf_counter, time.time
time.perf_counter, time.time = lambda: counter() * 1.0001 + 7, lambda: unix() - 3
del sys.argv[0]
runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
"""
MOVE = {"x": "$random.float(0..1000)", "stamp": "$run.stamp"}
PUSHES = {
    "snapshot": {"delay": "units.stamp"},
    "tick": {"delay": "now"},
    "moved": {"delay": {"from": "move", "key": {"who": "$me.id", "px": "x"}}},
}


@pytest.fixture
def url(start):
    relay = start(sys.executable, Path(__file__).with_name("relay.py"))
    return f"udp://127.0.0.1:{int(relay.stdout.readline())}"


def write_project(folder, url, pushes=PUSHES):
    rows = [
        {"id": "join", "op": "call", "param": {"name": "join", "keep": "me"}},
        {"id": "play", "op": "think", "param": ["300ms"], "next": "send"},
        {"id": "send", "op": "send", "param": ["move", MOVE], "next": "rest"},
        {"id": "rest", "op": "think", "param": ["100ms"]},
    ]
    play = {"path": "play", "streams": [{"send": "move", "every": "70ms", "body": MOVE}]}
    scenario = {
        "target": {
            "url": url,
            "protocol": {"body": "json", "fields": {"name": "op", "seq": "seq"}},
        },
        "tables": ["rows.yaml"],
        "pushes": pushes,
        "robots": {"runner": {"login": "join", "interval": 0, "states": {"play": play}}},
    }
    (folder / "rows.yaml").write_text(yaml.safe_dump(rows))
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return folder / "scenario.yaml"


def check_delays(done):
    """Gives the clock's error. A busy machine adds to delays, so the bounds only rule out a wrong clock."""
    pushes = done.summary["pushes"]
    for name in PUSHES:
        delay, moves = pushes[name]["delay"], pushes["moved"]["count"]
        assert 29 - delay["clock_error_ms"] <= delay["p50_ms"] < 500, done.output
        assert delay["max_ms"] < 2500 and delay["untimed"] == 0
        # A robot that has just joined is shown a few moves from before.
        assert 0.8 * moves < delay["count"] <= moves
    return delay["clock_error_ms"]


@pytest.mark.slow
@pytest.mark.parametrize("processes", [1, 2])
def test_processes_of_one_machine_share_an_exact_clock(tmp_path, url, out, processes):
    flags = ("-u", 4, "-r", 100, "-t", 2, "--processes", processes)
    assert check_delays(sparring("run", write_project(tmp_path, url), *flags, out=out)) == 0


@pytest.mark.slow
def test_a_worker_whose_clocks_are_seconds_off_is_aligned_under_plain_locust(tmp_path, url, out, start):
    locust, port = ("locust", "-f", ROOT / "locustfile.py"), free_port()
    flags = ("--master", "--headless", "--expect-workers", 2, "--master-bind-port", port, "--out", out)
    load = ("--scenario", write_project(tmp_path, url), "-u", 4, "-r", 100, "-t", 2)
    master = start(sys.executable, "-m", *locust, *flags, *load)
    start(*SPARRING, "run", "--worker", "--master-port", port)
    start(sys.executable, "-c", ELSEWHERE, *locust, "--worker", "--master-port", port)
    assert 0 < check_delays(finish(master, out)) < 500


@pytest.mark.slow
def test_a_trace_names_a_field_that_never_comes(tmp_path, url):
    done = sparring("trace", write_project(tmp_path, url, {"tick": {"delay": "nwo"}}), "--rounds", 1)
    assert 'it never had the field "nwo". Did you mean "now"?' in done.output
