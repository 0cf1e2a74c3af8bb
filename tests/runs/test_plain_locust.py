"""The same runs under the `locust` command."""

import csv
import json
import signal
import sys
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import psutil
import pytest

from tests.cluster.support import home
from tests.runs.helpers import (
    counts,
    descendants,
    finish,
    looking_by,
    survivors,
    wait_for_play,
    write_scenario,
)
from tests.support import ROOT, free_port, wait_until

__all__ = ["home"]

LOCUST = [sys.executable, "-m", "locust"]
OURS = [*LOCUST, "-f", ROOT / "locustfile.py"]
LOOK_THEN_FAIL = looking_by({"op": "call", "param": ["look"]}, {"op": "call", "param": ["bad"]})
MIXED_LOCUSTFILE = """
import collections, json, pathlib, threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from locust import HttpUser, constant, events, task
from robots.locust import RobotUser

class Shop(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(STATUS)
        self.end_headers()

shop = HTTPServer(("127.0.0.1", 0), Shop)
threading.Thread(target=shop.serve_forever, daemon=True).start()

class Shopper(HttpUser):
    host = f"http://127.0.0.1:{shop.server_port}"
    fixed_count = 1
    wait_time = constant(0.1)

    @task
    def browse(self):
        self.client.get("/")

heard = collections.Counter()
events.request.add_listener(lambda name, **_: heard.update([name]))
events.quit.add_listener(lambda **_: pathlib.Path("heard.json").write_text(json.dumps(heard)))
"""


def locusts_table(done):
    return {row["name"]: (row["num_requests"], row["num_failures"]) for row in json.loads(done.stdout)}


def listening(process):
    sockets = psutil.Process(process.pid).net_connections()
    return {each.laddr for each in sockets if each.status == psutil.CONN_LISTEN}


@pytest.mark.parametrize("flags", [(), pytest.param(("--processes", 2), marks=pytest.mark.slow)], ids=str)
def test_locusts_tables_and_exit_code_agree_with_the_verdict(tmp_path, game, out, start, flags):
    scenario = write_scenario(tmp_path, game, rows=LOOK_THEN_FAIL, robot={"rounds": 5}, load={"users": 4})
    port = ("--master-bind-port", (number := free_port()), "--master-port", number)
    as_json = ("--json", "--json-file", "table")
    done = finish(
        start(*OURS, "--headless", *as_json, "--scenario", scenario, "--out", out, *flags, *port), out
    )
    assert done.code == 1, done.output
    assert json.loads((tmp_path / "table.json").read_text()) == json.loads(done.stdout)
    assert locusts_table(done) == {"login": (4, 0), "look": (20, 0), "bad": (20, 20)}
    assert counts(done.summary) == game.counts
    assert "FAIL" in done.stderr
    assert "transitions" not in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.slow
def test_failures_within_the_thresholds_pass_and_percentiles_agree(tmp_path, game, out, start):
    game.delays_s = {"look": 0.02}
    scenario = write_scenario(tmp_path, game, rows=LOOK_THEN_FAIL, thresholds={"*": ["error_rate < 60%"]})
    flags = ("--headless", "-u", 3, "-r", 50, "-t", 3, "--csv", "stats", "--json")
    flags += ("--host", game.url.replace("//", "//ann:swordfish@"), "--html", "locust.html")
    done = finish(start(*OURS, *flags, "--scenario", scenario, "--out", out), out)
    assert done.code == 0, done.output
    (look,) = (row for row in json.loads(done.stdout) if row["name"] == "look")
    assert look["max_response_time"] == pytest.approx(done.summary["requests"]["look"]["max_ms"], rel=0.01)
    with (tmp_path / "stats_failures.csv").open() as failures:
        assert [row["Name"] for row in csv.DictReader(failures)] == ["bad"]
    for page in (tmp_path / "locust.html", out / "report.html"):
        assert "ann:***@" in page.read_text(encoding="utf-8")
        assert "swordfish" not in page.read_text(encoding="utf-8")


@pytest.mark.parametrize(("status", "code"), [(200, 0), pytest.param(500, 1, marks=pytest.mark.slow)])
def test_robots_mix_with_http_users_and_listeners(tmp_path, game, out, start, status, code):
    (tmp_path / "locustfile.py").write_text(MIXED_LOCUSTFILE.replace("STATUS", str(status)))
    flags = ("--headless", "--json", "-u", 3, "-r", 50, "-t", 1, "--out", out)
    done = finish(start(*LOCUST, *flags, "--scenario", write_scenario(tmp_path, game)), out)
    assert (done.code, done.summary["verdict"]) == (code, "pass"), done.output
    heard = json.loads((tmp_path / "heard.json").read_text())
    assert {name: count for name, (count, _) in locusts_table(done).items()} == heard
    assert heard.pop("/") > 0
    assert heard == game.counts == counts(done.summary)
    assert game.counts["login"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("load", [{"duration": "1h"}, {"stages": [{"users": 3, "hold": "1h"}]}], ids=list)
def test_a_signal_makes_the_run_invalid_and_leaves_no_child(tmp_path, out, start, number, load):
    run = start(*OURS, "--headless", "--scenario", write_scenario(tmp_path, load=load), "--out", out)
    wait_for_play(out)
    children = descendants(run)
    run.send_signal(number)
    done = finish(run, out)
    assert (done.code, done.summary["complete"]) == (3, False), done.output
    assert survivors(children) == []


@pytest.mark.slow
def test_stages_are_locusts_load_shape(tmp_path, game, out, start):
    stages = [{"users": 2, "hold": "1s"}, {"users": 6, "hold": "2.5s"}]
    scenario = write_scenario(tmp_path, game, load={"stages": stages})
    done = finish(start(*OURS, "--headless", "--scenario", scenario, "--out", out), out)
    assert done.code == 0, done.output
    assert "Shape test updating to 6 users" in done.stderr
    assert game.counts["login"] == 6


@pytest.mark.slow
def test_a_server_that_cannot_start_ends_locust(tmp_path, out, start):
    scenario = write_scenario(tmp_path, target={"launch": ["no-such-program"]})
    done = finish(start(*OURS, "--headless", "--scenario", scenario, "--out", out), out)
    assert done.code == 3, done.output
    assert "could not be launched" in done.summary["reasons"][0]


def test_a_bad_scenario_is_exit_2(tmp_path, out, start):
    done = finish(start(*OURS, "--headless", "--scenario", write_scenario(tmp_path, lode={})), out)
    assert done.code == 2
    assert 'Did you mean "load"?' in done.stderr
    assert "Traceback" not in done.output


def test_the_web_ui_binds_to_loopback_and_gives_each_test_its_own_verdict(tmp_path, game, out, start):
    port = free_port()
    locust = start(*OURS, "--web-port", port, "--scenario", write_scenario(tmp_path), "--out", out)
    assert wait_until(lambda: listening(locust)) == {("127.0.0.1", port)}

    def ask(path, **form):
        data = urlencode(form).encode() if form else None
        with build_opener(ProxyHandler({})).open(f"http://127.0.0.1:{port}/{path}", data) as response:
            return json.load(response)

    def shown():
        return {row["name"]: row["num_requests"] for row in ask("stats/requests")["stats"] if row["method"]}

    for folder, users in ((out, 2), (tmp_path / "out-2", 3)):
        game.counts.clear()
        ask("swarm", user_count=users, spawn_rate=100, host=game.url)
        wait_until(lambda users=users: len(game.online) == users and game.counts["look"])
        ask("stop", now=1)
        summary = json.loads((folder / "summary.json").read_text())
        assert (summary["verdict"], summary["users"], summary["host"]) == ("pass", users, game.url)
        assert counts(summary) == game.counts
    wait_until(lambda: shown() == game.counts)
    locust.send_signal(signal.SIGINT)
    assert finish(locust, out).code == 0


@pytest.mark.slow
def test_the_master_binds_to_loopback(tmp_path, start):
    port = free_port()
    master = start(
        *OURS, "--master", "--headless", "--master-bind-port", port, "--scenario", write_scenario(tmp_path)
    )
    assert wait_until(lambda: listening(master)) == {("127.0.0.1", port)}
