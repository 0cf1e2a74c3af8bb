"""Real soaks of the embedded server: each of its faults is found, and none is found without one.

Every check meets its fault in `test_simulated.py` too, so the real matrix is left to `make test-long`.
"""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from tests.runs.helpers import finish, wait_for_play, write_scenario
from tests.server.harness import running_server
from tests.support import SPARRING, sparring

SOAK = ("soak", "starter:soak", "--seed", 1)


def kinds(done):
    return {finding["kind"] for finding in done.summary["findings"]}


@pytest.mark.slow
def test_the_healthy_server_passes_every_check(out):
    done = sparring(*SOAK, "-t", "40s", out=out)
    assert done.code == 0, done.output
    checks = done.summary["checks"]
    # A lane battle moves many times the bytes of other play, and chance decides how many are on at the end.
    assert checks.pop("traffic_drift") in ("ok", "unclear"), done.output
    assert set(checks.values()) == {"ok"}, done.output


@pytest.mark.long
@pytest.mark.parametrize(
    ("fault", "finding"),
    [
        ("memory_leak", "memory_leak"),
        ("descriptor_leak", "descriptor_leak"),
        ("key_leak", "gauge_growth"),
        ("session_leak", "session_leak"),
        ("latency_drift", "latency_drift"),
        ("stall", "stall"),
        ("stuck_robots", "stuck_robots"),
        ("server_exit", "server_exit"),
    ],
)
def test_each_fault_is_found(out, fault, finding):
    wait = "target.metrics.sessions_wait=3s"
    # Keys leak one a battle, and 50 robots fight too few in 40 s to stand out from those in progress.
    size = ("-u", 150, "-t", "60s") if fault == "key_leak" else ("-t", "40s")
    done = sparring(*SOAK, *size, "--set", f"fault={fault}", "--set", wait, out=out)
    assert done.code == 1, done.output
    assert finding in kinds(done)


@pytest.mark.parametrize("source", ["pid", "metrics"])
@pytest.mark.parametrize(
    ("length", "found"),
    [
        pytest.param("4s", set(), marks=pytest.mark.slow),
        pytest.param("40s", {"memory_leak"}, marks=pytest.mark.long),
    ],
)
def test_a_server_that_is_running_already_is_sampled(tmp_path, out, source, length, found):
    with running_server("--fault", "memory_leak") as server:
        rows = [{"id": "look", "op": "call", "param": ["ping"]}]
        target = (
            {"metrics": {"url": f"http://127.0.0.1:{server.port}/metrics"}} if source == "metrics" else {}
        )
        scenario = write_scenario(tmp_path, rows=rows, robot={"login": None}, target=target)
        flags = ("--pid", server.process.pid) if source == "pid" else ()
        done = sparring(
            "soak", scenario, "--host", f"tcp://127.0.0.1:{server.port}", "-t", length, *flags, out=out
        )
        process = psutil.Process(server.process.pid)
        assert 0.5 < done.summary["server"]["rss_peak_bytes"] / process.memory_info().rss < 1.1
    assert done.summary["server"]["descriptors_peak"] > done.summary["users"]
    assert kinds(done) == found


@pytest.mark.slow
def test_the_exit_of_the_watched_process_ends_the_soak(tmp_path, game, out, start):
    watched = start("sleep", 120)
    run = start(
        *SPARRING, "soak", write_scenario(tmp_path, game), "-t", "1h", "--pid", watched.pid, "--out", out
    )
    wait_for_play(out)
    watched.kill()
    done = finish(run, out)
    assert (done.code, kinds(done)) == (1, {"server_exit"})


@pytest.mark.long
def test_a_slower_night_fails_against_its_baseline(tmp_path, game, out):
    command = ("soak", write_scenario(tmp_path, game), "-u", 20, "-r", 100, "-t", "4s")
    first = sparring(*command, out=tmp_path / "last-night")
    assert first.code == 0, first.output
    assert first.summary["checks"]["memory_leak"] == "skipped"
    game.delays_s = {"look": 0.1}
    second = sparring(*command, "--baseline", first.out, out=out)
    assert (second.code, kinds(second)) == (1, {"regression"})
    lenient = sparring(*command, "--baseline", first.out, "--tolerance", "999999%", out=tmp_path / "lenient")
    assert (lenient.code, lenient.summary["comparison"]["doubts"]) == (0, [])


@pytest.mark.slow
def test_sessions_are_found_left_behind_by_a_gauge_that_first_appears_at_login(tmp_path, game, out):
    class Metrics(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'sessions{zone="a"} %d\n' % len(game.logins) if game.logins else b"")

    with HTTPServer(("127.0.0.1", 0), Metrics) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        metrics = {
            "url": f"http://127.0.0.1:{web.server_port}/",
            "sessions": "sessions",
            "sessions_wait": "1s",
        }
        done = sparring(
            "soak", write_scenario(tmp_path, game, target={"metrics": metrics}), "-t", "2s", out=out
        )
        web.shutdown()
    assert (done.code, kinds(done)) == (1, {"session_leak"}), done.output


def test_a_pid_that_does_not_exist_is_bad_input(tmp_path, game, out):
    done = sparring("soak", write_scenario(tmp_path, game), "--pid", max(psutil.pids()) + 10**7, out=out)
    assert done.code == 2
    assert "there is no process" in done.stderr
    assert not out.exists()
