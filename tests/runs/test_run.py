"""`sparring run`, from the command line to the summary."""

import resource
import signal
import socket

import psutil
import pytest

from tests.runs.helpers import (
    counts,
    descendants,
    finish,
    looking_by,
    survivors,
    wait_for_play,
    write_scenario,
)
from tests.support import SPARRING, free_port, sparring, wait_until


def test_a_run_ends_with_its_rounds_and_counts_what_the_server_counts(tmp_path, game):
    # Robots finish while Locust is still spawning, and it must not replace them.
    scenario = write_scenario(tmp_path, game, robot={"rounds": 3, "interval": 0})
    done = sparring("run", scenario, "-u", 12, "-r", 10, "--seed", 5, cwd=tmp_path)
    (done.out,) = (tmp_path / "runs").iterdir()
    assert done.code == 0, done.output
    assert done.stdout.startswith("PASS")
    assert "requests" in done.stderr
    assert counts(done.summary) == game.counts == {"login": 12, "look": 36}
    assert (done.summary["seed"], done.summary["users"], done.summary["complete"]) == (5, 12, True)
    assert {"report.html", "junit.xml"} <= {file.name for file in done.out.iterdir()}

    before = (done.out / "summary.json").read_bytes()
    again = sparring("run", scenario, out=done.out)
    assert again.code == 2
    assert "already holds a run" in again.stderr
    assert (done.out / "summary.json").read_bytes() == before


@pytest.mark.parametrize("command", [("run", "-u", 2, "--processes", 2), ("trace",)], ids=["run", "trace"])
def test_locusts_deprecation_warnings_are_not_shown(tmp_path, game, command):
    done = sparring(*command, write_scenario(tmp_path, game, robot={"rounds": 1}), cwd=tmp_path)
    assert done.code == 0, done.output
    assert "DeprecationWarning" not in done.output


def test_requests_in_flight_at_the_end_are_answered_or_time_out(tmp_path, game, out):
    game.delays_s = {"look": 0.7, "never": 3600}
    rows = looking_by({"op": "call", "param": ["look"]})
    rows.append({"id": "never", "op": "call", "param": ["never"]})
    states = {"look": {"path": ["look", "never"]}}
    scenario = write_scenario(
        tmp_path,
        game,
        rows=rows,
        robot={"states": states, "interval": 0},
        load={"grace": 0},
        target={"timeout": "3s"},
    )
    done = sparring("run", scenario, "-u", 20, "-r", 1000, "-t", "0.6s", "--seed", 1, out=out)
    assert done.code == 1, done.output
    assert [(error["kind"], error["name"]) for error in done.summary["errors"]] == [("timeout", "never")]
    assert counts(done.summary) == game.counts


@pytest.mark.parametrize("robot", [{}, pytest.param({"rounds": 1}, marks=pytest.mark.slow)], ids=str)
def test_a_launched_server_that_exits_fails_the_run_at_once(tmp_path, out, robot):
    scenario = write_scenario(tmp_path, rows=looking_by({"op": "call", "param": ["crash"]}), robot=robot)
    done = sparring("run", scenario, "-u", 1, "-t", "1h", out=out)
    assert done.code == 1, done.output
    (finding,) = done.summary["findings"]
    assert finding["kind"] == "server_exit"
    assert "exited with code 9" in finding["message"]
    assert "the last words" in str(finding)
    assert (out / "server.log").read_text() == "listening\nthe last words\n"


def test_a_server_that_cannot_start_makes_the_run_invalid(tmp_path, out):
    launch = ["$python", "-c", "raise SystemExit('no database')"]
    done = sparring("run", write_scenario(tmp_path, target={"launch": launch}), out=out)
    assert done.code == 3
    assert "exited with code 1 before it was ready. Its log ends: no database" in done.summary["reasons"][0]


@pytest.mark.slow
def test_a_server_that_is_never_reached_ends_the_run_as_invalid(tmp_path, out):
    scenario = write_scenario(tmp_path, load={"give_up_after": "0.5s"})
    done = sparring("run", scenario, "--host", f"tcp://127.0.0.1:{free_port()}", "-t", "1h", out=out)
    assert done.code == 3
    assert "never reached" in done.summary["reasons"][0]
    assert not (tmp_path / "server.pid").exists()


@pytest.mark.parametrize("reconnect", [pytest.param({}, marks=pytest.mark.slow), 0])
def test_a_remote_server_that_vanishes_fails_the_run(tmp_path, game, out, start, reconnect):
    scenario = write_scenario(
        tmp_path,
        game,
        target={"reconnect": reconnect},
        load={"give_up_after": "0.5s"},
        thresholds={"*": ["error_rate <= 100%"]},
    )
    run = start(*SPARRING, "run", scenario, "-u", 3, "-t", "1h", "--out", out)
    wait_until(lambda: len(game.online) == 3 and game.counts["look"] > 10)
    game.vanish()
    done = finish(run, out)
    assert done.code == 1, done.output
    assert [finding["kind"] for finding in done.summary["findings"]] == ["server_exit"]


@pytest.mark.parametrize(
    ("fate", "findings"), [("vanish", ["server_exit"]), pytest.param("kick", [], marks=pytest.mark.slow)]
)
def test_a_run_that_ends_before_dropped_robots_return_learns_whether_the_server_is_there(
    tmp_path, game, out, start, fate, findings
):
    scenario = write_scenario(
        tmp_path, game, target={"reconnect": {"backoff": "1h..1h"}}, thresholds={"*": ["error_rate <= 100%"]}
    )
    run = start(*SPARRING, "run", scenario, "-u", 1, "-t", "3s", "--out", out)
    wait_until(lambda: game.counts["look"] > 3)
    getattr(game, fate)()
    assert [finding["kind"] for finding in finish(run, out).summary["findings"]] == findings


@pytest.mark.parametrize(
    ("number", "processes"),
    [
        (signal.SIGINT, 1),
        pytest.param(signal.SIGTERM, 1, marks=pytest.mark.slow),
        pytest.param(signal.SIGTERM, 2, marks=pytest.mark.slow),
    ],
)
def test_a_signal_still_writes_results_and_leaves_no_child(tmp_path, out, start, number, processes):
    run = start(
        *SPARRING, "run", write_scenario(tmp_path), "-t", "1h", "--processes", processes, "--out", out
    )
    wait_for_play(out)
    children = descendants(run)
    assert int((tmp_path / "server.pid").read_text()) in [child.pid for child in children]
    run.send_signal(number)
    done = finish(run, out)
    assert done.code == 3
    assert "Traceback" not in done.output
    assert (done.summary["verdict"], done.summary["complete"]) == ("invalid", False)
    assert len(done.summary["reasons"]) == 1
    assert counts(done.summary)["look"] > 0
    assert survivors(children) == []


def test_a_descriptor_limit_is_the_generators_fault(tmp_path, game, out):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    scenario = write_scenario(tmp_path, game)
    done = sparring("run", scenario, "-u", 100, "-r", 1000, "-t", "0.5s", out=out, preexec_fn=limit)
    assert done.code == 3, done.output
    assert "limit of 64 open descriptors" in done.summary["reasons"][0]
    assert done.summary["errors"] == []


@pytest.mark.parametrize(
    "flags",
    [("-t", "soon"), ("-t", "0"), ("-r", "0"), ("-r", "nan"), ("-u", "0"), ("--processes", "0")],
    ids=" ".join,
)
def test_a_bad_flag_runs_nothing(tmp_path, flags):
    done = sparring("run", *flags, cwd=tmp_path)
    assert done.code == 2
    assert "Traceback" not in done.output
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_load_runs_without_the_libraries_that_reports_need(tmp_path, game, out, start):
    run = start(*SPARRING, "soak", write_scenario(tmp_path, game), "-t", "1h", "--out", out)
    wait_for_play(out)
    mapped = " ".join(region.path for region in psutil.Process(run.pid).memory_maps())
    assert "gevent" in mapped
    assert "numpy" not in mapped


def test_a_named_connection_finds_the_launched_server_by_its_port(tmp_path, out):
    rows = looking_by(
        {"op": "connect", "param": ["side"]}, {"op": "call", "param": {"name": "look", "connection": "side"}}
    )
    side = {"side": {"url": "tcp://127.0.0.1:$port"}}
    scenario = write_scenario(tmp_path, rows=rows, robot={"rounds": 1}, connections=side)
    done = sparring("run", scenario, "-u", 1, out=out)
    assert (done.code, counts(done.summary)) == (0, {"login": 1, "look": 1}), done.output


def test_an_http_request_in_flight_at_the_end_reaches_its_timeout(tmp_path, game, out):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        rows = looking_by({"op": "http", "param": [f"http://127.0.0.1:{silent.getsockname()[1]}/shop"]})
        scenario = write_scenario(tmp_path, game, rows=rows, target={"timeout": "2s"}, load={"grace": "50ms"})
        done = sparring("run", scenario, "-u", 1, "-t", "1s", out=out)
    assert done.summary["requests"]["GET /shop"]["failures"] == 1, done.output
    assert (done.code, done.summary["players"]["blocked"]) == (1, 1)
