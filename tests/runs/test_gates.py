"""Whole runs over several gates, and from several addresses."""

import json
import os
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

from robots.metrics.run import Run
from robots.reports.gates import table
from tests.runs.game import serving
from tests.runs.helpers import GAME_COMMAND, finish, looking_by, write_scenario
from tests.support import ROOT, SPARRING, free_port, sparring


@pytest.fixture
def namespace():
    """Gives a command prefix for a network namespace that has only loopback, and so many local ports."""
    name = f"sparring-{os.getpid()}-ports"
    try:
        subprocess.run(["ip", "netns", "add", name], check=True, capture_output=True)
    except (OSError, subprocess.CalledProcessError):
        if os.environ.get("CI"):
            raise
        pytest.skip("making network namespaces needs `ip` and root")
    inside = ["ip", "netns", "exec", name]

    def with_ports(count):
        narrow = f"echo 40000 {40000 + count - 1} > /proc/sys/net/ipv4/ip_local_port_range"
        subprocess.run([*inside, "sh", "-ec", f"ip link set lo up; {narrow}"], check=True)
        return inside

    yield with_ports
    subprocess.run(["ip", "netns", "delete", name], check=True)


def crowd(folder, port, rows, **target):
    launch = ["$python", str(Path(__file__).with_name("crowd.py")), str(port)]
    target = {"url": f"tcp://127.0.0.1:{port}", "launch": launch, "timeout": "60s"} | target
    return write_scenario(folder, rows=rows, target=target, robot={"rounds": 1}, plugins=["ops.py"])


# No robot leaves until all have logged in or failed to, however slow the machine is.
WAIT_FOR_ALL = """
from robots import op

here = []

@op
def wait_for(robot, count: int):
    here.append(robot.index)
    while len(here) < count:
        robot.think(1)
"""


@pytest.mark.external
def test_5000_robots_reach_one_port_from_1000_local_ports(tmp_path, out, namespace, start):
    rows = looking_by({"op": "wait_for", "param": [5000]})
    scenario = crowd(tmp_path, 7000, rows, source_addresses="127.0.1.0/29")
    (tmp_path / "ops.py").write_text(WAIT_FOR_ALL)
    flags = ("-u", 5000, "-r", 2000, "-t", "90s", "--out", out)
    done = finish(start(*namespace(1000), *SPARRING, "run", scenario, *flags), out)
    at_once = json.loads((tmp_path / "most.json").read_text())
    assert sum(at_once.values()) == 5000, done.output
    assert sorted(at_once) == [f"127.0.1.{host}" for host in range(1, 7)]
    assert (done.summary["total"]["count"], done.summary["total"]["failures"]) == (5000, 0)
    # Only a busy machine may keep it from passing.
    assert all("The load generator was" in reason for reason in done.summary["reasons"])


@pytest.mark.external
def test_without_source_addresses_that_run_is_invalid_and_says_why(tmp_path, out, namespace, start):
    scenario = crowd(tmp_path, 7000, looking_by({"op": "wait_for", "param": [5000]}))
    (tmp_path / "ops.py").write_text(WAIT_FOR_ALL)
    flags = ("-u", 5000, "-r", 5000, "-t", "2s", "--out", out, "--set", "target.reconnect=0")
    done = finish(start(*namespace(1000), *SPARRING, "run", scenario, *flags), out)
    assert (done.code, done.summary["total"]["failures"]) == (3, 0), done.output
    assert sum(json.loads((tmp_path / "most.json").read_text()).values()) <= 1000
    assert any(
        "out of local ports" in each and "source_addresses" in each for each in done.summary["reasons"]
    )


@pytest.mark.external
def test_no_transport_blames_the_server_for_a_lack_of_ports(tmp_path, namespace):
    command = [*namespace(2), sys.executable, "-m", "tests.runs.out_of_ports", tmp_path]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    for name, result in json.loads(done.stdout).items():
        has_enough = name in ("udp from three", "tcp from the next")
        told = ["out of local ports" in reason for reason in result["invalid"]]
        assert (name, told, result["failures"]) == (name, [] if has_enough else [True], 0)


@pytest.mark.slow
def test_workers_merge_their_gates_and_the_dead_one_is_named(tmp_path, out):
    with serving() as running:
        gates = {
            "launched": {"url": "tcp://127.0.0.1:$port", "weight": 6},
            "running": {"url": running.url, "weight": 3},
            "dead": f"tcp://127.0.0.1:{free_port()}",
        }
        target = {"url": "", "gates": gates, "launch": GAME_COMMAND, "reconnect": 1}
        scenario = write_scenario(tmp_path, target=target, robot={"rounds": 5})
        done = sparring("run", scenario, "-u", 20, "--processes", 2, out=out)
    figures = ("status", "players", "connects", "failed_connects", "requests")
    assert {name: [gate[key] for key in figures] for name, gate in done.summary["gates"].items()} == {
        "launched": ["same", 12, 12, 0, 72],
        "running": ["same", 6, 6, 0, 36],
        "dead": ["sick", 2, 0, 4, 4],
    }, done.output
    assert running.counts.total() == 36
    (named,) = [reason for reason in done.summary["reasons"] if reason.startswith("Gate ")]
    assert named.startswith(f"Gate dead ({gates['dead']}) was never reached by its 2 players")
    run = msgspec.json.decode((out / "run.json").read_bytes(), type=Run)
    shown = table(run)
    assert [row[0] for row in shown.rows if row[shown.status_column] == "sick"] == ["dead"]
    assert table(Run(plan=run.plan, started_at="")).rows == []


def simulate(*arguments):
    if sys.platform != "linux":
        pytest.skip("the simulated loop uses epoll")
    command = [sys.executable, "-m", "benchmarks.gates", *arguments]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.slow
def test_a_small_sick_gate_is_named_and_a_healthy_one_is_not():
    families = ("dies", "drops", "misses_a_limit_that_the_pool_holds", "slow", "a_few_accounts_are_refused")
    assert simulate("--runs", "1", *families).count(" 1 of 1") == len(families)


@pytest.mark.long
@pytest.mark.timeout(1800)
def test_every_family_of_gates_is_judged_rightly():
    assert " 10 of 10" in simulate("--seed", "3")
