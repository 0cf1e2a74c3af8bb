"""When a run takes its server for gone, and when it does not."""

import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.runs.helpers import GAME_COMMAND, counts, finish, looking_by, write_scenario
from tests.support import SPARRING, sparring, wait_until

ANY_ERROR_RATE = {"*": ["error_rate <= 100%"]}


@pytest.mark.parametrize(
    "reconnect", [{"backoff": "1ms..1ms"}, {"backoff": "1ms..1ms", "limit": 5}], ids=list
)
def test_robots_that_finish_their_rounds_after_kicks_do_not_mean_that_the_server_went(
    tmp_path, game, out, reconnect
):
    kick_once = {"op": "check", "param": ["look-2", "equals", ["$robot.round", 0]], "next": "look-1"}
    rows = looking_by(
        kick_once, {"op": "call", "param": ["look"], "next": 0}, {"op": "call", "param": ["kick"]}
    )
    scenario = write_scenario(
        tmp_path,
        game,
        rows=rows,
        robot={"rounds": 2},
        target={"reconnect": reconnect},
        thresholds=ANY_ERROR_RATE,
    )
    done = sparring("run", scenario, "-u", 3, "-r", 100, out=out)
    assert counts(done.summary) == {"login": 6, "kick": 3, "look": 3}
    assert (done.code, done.summary["findings"]) == (0, []), done.output


@pytest.mark.slow
def test_a_server_that_was_away_for_a_while_fails_any_run(tmp_path, game, out, start):
    target = {"reconnect": {"backoff": "100ms..100ms"}}
    scenario = write_scenario(tmp_path, game, target=target, thresholds=ANY_ERROR_RATE)
    run = start(*SPARRING, "run", scenario, "-u", 3, "-t", "8s", "--out", out)
    wait_until(lambda: len(game.online) == 3 and game.counts["look"] > 10)
    game.vanish()
    time.sleep(3)
    game.come_back()
    done = finish(run, out)
    assert done.code == 1, done.output
    assert re.search("accepted no connections .* and came back", done.summary["reasons"][0])


def test_a_server_that_answers_401_is_refusing_and_not_gone(tmp_path, out):
    class Gate(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_error(401)

    with ThreadingHTTPServer(("127.0.0.1", 0), Gate) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        scenario = write_scenario(tmp_path, load={"give_up_after": "0.5s"})
        done = sparring("run", scenario, "--host", f"ws://127.0.0.1:{web.server_port}", "-t", "1h", out=out)
        web.shutdown()
    (finding,) = done.summary["findings"]
    assert (done.code, finding["kind"], done.summary["server"]["state"]) == (1, "shut_out", "refusing")
    assert "refused every player" in finding["message"] and "401" in finding["message"]


@pytest.mark.slow
def test_a_crash_that_a_wrapper_script_covers_up_fails_the_run(tmp_path, out):
    crash_once = {"op": "check", "param": ["look-2", "equals", ["$robot.round", 5]], "next": "look-1"}
    rows = looking_by(
        crash_once, {"op": "call", "param": ["look"], "next": 0}, {"op": "call", "param": ["crash"]}
    )
    launch = ["sh", "-c", 'while :; do "$$@"; done', "loop", *GAME_COMMAND]
    target = {"launch": launch, "reconnect": {"backoff": "1s..1s"}}
    scenario = write_scenario(tmp_path, rows=rows, target=target, thresholds=ANY_ERROR_RATE)
    done = sparring("run", scenario, "-u", 1, "-t", "8s", out=out)
    assert counts(done.summary)["look"] > 5
    assert (done.code, "the server restarted" in done.summary["reasons"][0]) == (1, True), done.output
