"""Runs across real worker processes."""

import os
import shutil
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from tests.cluster.support import home
from tests.runs.helpers import counts, descendants, finish, looking_by, survivors, write_scenario
from tests.support import ROOT, SPARRING, free_port, sparring, wait_until

__all__ = ["home"]

OPS = """
import os
from robots import op
from helper import STEP

@op
def tally(robot):
    robot.count("steps", STEP)
    robot.count(f"process {os.getpid()}")
"""
LOGIN_BY_ACCOUNT = {
    "id": "login",
    "op": "call",
    "param": {"name": "login", "body": {"account": "$account.name"}},
}


def write_project(folder, game=None, *, accounts=12, **keys):
    """A scenario with a plug-in, the plug-in's own helper, a table and accounts."""
    rows = looking_by({"op": "tally"}, {"op": "call", "param": ["look"]}, *keys.pop("more_rows", ()))
    rows[0] = LOGIN_BY_ACCOUNT
    scenario = write_scenario(folder, game, rows=rows, plugins=["ops.py"], accounts="accounts.csv", **keys)
    (folder / "ops.py").write_text(OPS)
    (folder / "helper.py").write_text("STEP = 3\n")
    (folder / "accounts.csv").write_text("name\n" + "".join(f"a{number}\n" for number in range(accounts)))
    return scenario


def test_processes_merge_exactly_and_share_accounts_and_parties(tmp_path, game, out, home):
    home.rmdir()  # They need no token file.
    more_rows = [{"op": "barrier", "param": ["together"]}, {"op": "call", "param": ["bad"]}]
    robot = {"rounds": 4, "party": {"size": 3}}
    scenario = write_project(tmp_path, game, robot=robot, more_rows=more_rows)
    done = sparring("run", scenario, "-u", 12, "-r", 100, "--processes", 2, out=out)
    summary = done.summary
    assert done.code == 1, done.output
    assert counts(summary) == game.counts == {"login": 12, "look": 48, "bad": 48}
    assert Counter(account for _, account in game.logins) == {f"a{number}": 1 for number in range(12)}
    assert summary["states"] == {"player": {"look": 48}}
    assert summary["counters"].pop("steps") == {"count": 48 * 3}
    assert list(summary["counters"].values()) == [{"count": 24}, {"count": 24}]
    (error,) = summary["errors"]
    assert (error["kind"], error["count"]) == ("game_error", 48)
    assert error["details"][0]["examples"]


@pytest.mark.parametrize(
    "worker_command",
    [
        pytest.param([*SPARRING, "run"], id="sparring"),
        pytest.param(
            [sys.executable, "-m", "locust", "-f", ROOT / "locustfile.py"],
            id="locust",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_remote_worker_gets_its_files_from_the_master(tmp_path, game, out, start, worker_command):
    scenario, port = write_project(tmp_path / "project", game, robot={"rounds": 2}), free_port()
    master = start(*SPARRING, "run", scenario, "-u", 3, "--master", "--master-bind-port", port, "--out", out)
    assert any("Waiting for 1 worker" in line for line in master.stderr)
    listeners = psutil.Process(master.pid).net_connections()
    assert [each.laddr for each in listeners] == [("127.0.0.1", port)]
    shutil.rmtree(scenario.parent)
    worker = start(*worker_command, "--worker", "--master-port", port)
    done = finish(master, out)
    assert done.code == 0, done.output
    assert done.summary["counters"]["steps"] == {"count": 3 * 2 * 3}
    assert finish(worker, None).code == 0


@pytest.mark.slow
def test_a_lost_worker_makes_the_run_invalid_and_frees_its_accounts(tmp_path, game, out, start):
    scenario, port = write_project(tmp_path, game, accounts=4), free_port()
    flags = ("--master", "--expect-workers", 2, "--master-bind-port", port, "--out", out)
    master = start(*SPARRING, "run", scenario, "-u", 4, "-t", "1h", *flags)
    workers = [start(*SPARRING, "run", "--worker", "--master-port", port) for _ in range(2)]
    wait_until(lambda: len(game.online) == 4)
    workers[0].kill()
    wait_until(lambda: len(game.online) == 2)
    wait_until(lambda: "Lost worker" in (out / "run.json").read_text())
    # Locust gives the lost robots' places to a newcomer, and there are no accounts but theirs.
    start(*SPARRING, "run", "--worker", "--master-port", port)
    wait_until(lambda: len(game.online) == 4)
    master.terminate()
    done = finish(master, out)
    assert done.code == 3
    assert [reason.split()[0] for reason in done.summary["reasons"]] == ["The", "Lost"]
    assert game.shared_accounts == set()


@pytest.mark.slow
def test_a_run_ends_when_its_last_worker_is_lost(tmp_path, game, out, start):
    run = start(*SPARRING, "run", write_scenario(tmp_path, game), "-t", "1h", "--processes", 2, "--out", out)
    wait_until(lambda: len(game.online) == 10)
    children = descendants(run)
    for child in children:
        if "--worker" in child.cmdline():
            child.kill()
    done = finish(run, out)
    assert done.code == 3, done.output
    assert sum(reason.startswith("Lost worker") for reason in done.summary["reasons"]) == 2
    assert survivors(children) == []


@pytest.mark.slow
def test_a_worker_that_cannot_load_the_scenario_says_why(tmp_path, game, out, start):
    rows = looking_by({"op": "call", "param": {"name": "look", "body": {"key": "$env.TRIAL_KEY"}}})
    scenario, port = write_scenario(tmp_path, game, rows=rows), free_port()
    flags = ("--master", "--master-bind-port", port, "--out", out)
    master = start(*SPARRING, "run", scenario, *flags, env=os.environ | {"TRIAL_KEY": "secret"})
    start(*SPARRING, "run", "--worker", "--master-port", port)
    done = finish(master, out)
    assert done.code == 3
    assert "cannot play" in done.summary["reasons"][0]
    assert "TRIAL_KEY" in done.summary["reasons"][0]
    assert game.connections == 0


@pytest.mark.slow
def test_a_master_gives_up_on_workers_that_never_come(tmp_path, game, out):
    flags = ("--master", "--master-bind-port", free_port(), "--expect-workers-max-wait", 1)
    done = sparring("run", write_scenario(tmp_path, game), *flags, out=out)
    assert done.code == 3
    assert done.summary["reasons"][0] == "Only 0 of 1 workers connected within 1 s."


@pytest.mark.slow
def test_a_master_port_in_use_is_bad_input(tmp_path, game, out):
    done = sparring(
        "run", write_scenario(tmp_path, game), "--master", "--master-bind-port", game.port, out=out
    )
    assert done.code == 2
    assert "cannot listen for workers" in done.stderr
    assert not out.exists()


@pytest.fixture
def two_machines():
    """Command prefixes for two network namespaces, joined by one cable and to nothing else."""
    names = [f"sparring-{os.getpid()}-{side}" for side in "ab"]

    def ip(line):
        subprocess.run(["ip", *line.split()], check=True, capture_output=True)

    made = []
    try:
        try:
            for name in names:
                ip(f"netns add {name}")
                made.append(name)
        except (OSError, subprocess.CalledProcessError):
            if os.environ.get("CI"):
                raise
            pytest.skip("making network namespaces needs `ip` and root")
        ip(f"link add cable netns {names[0]} type veth peer name cable netns {names[1]}")
        for host, name in enumerate(names, start=1):
            ip(f"-n {name} address add 10.77.0.{host}/24 dev cable")
            ip(f"-n {name} link set cable up")
            ip(f"-n {name} link set lo up")
        yield [["ip", "netns", "exec", name] for name in names]
    finally:
        for name in made:
            ip(f"netns delete {name}")


@pytest.mark.external
def test_workers_play_across_network_namespaces(tmp_path, out, two_machines, start, monkeypatch):
    here, there = two_machines
    monkeypatch.setenv("SPARRING_TOKEN", "ours")
    launch = ["$python", "-m", "server_stub", "serve", "--host", "10.77.0.1", "--port", "$port"]
    rows = looking_by({"op": "call", "param": ["bag.list"]})
    target = {"url": "tcp://10.77.0.1:$port", "launch": launch}
    scenario = write_scenario(tmp_path / "project", rows=rows, target=target, robot={"rounds": 5})
    flags = ("--master", "--master-bind-host", "10.77.0.1", "--expect-workers", 2, "--out", out)
    master = start(*here, *SPARRING, "run", scenario, "-u", 10, *flags)
    assert any("Waiting for 2 workers" in line for line in master.stderr)
    scenario.unlink()
    worker = (*there, *SPARRING, "run", "--worker", "--master-host", "10.77.0.1")
    stranger = finish(start(*worker, env=os.environ | {"SPARRING_TOKEN": "theirs"}), None)
    assert (stranger.code, "SPARRING_TOKEN" in stranger.stderr) == (3, True)
    workers = start(*worker, "--processes", 2)
    done = finish(master, out)
    assert done.code == 0, done.output
    assert counts(done.summary) == {"login": 10, "bag.list": 50}
    assert done.summary["generator"]["processes"] == 2
    assert finish(workers, None).code == 0
