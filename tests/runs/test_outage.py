"""When a run takes its server for gone, and when it does not."""

import time

import pytest

from robots.metrics.recorder import Recorder
from robots.runs.outage import Outage
from tests.runs.helpers import GAME_COMMAND, counts, finish, looking_by, write_scenario
from tests.support import SPARRING, sparring, wait_until

PLAYING = {"replies": 5, "online": 3}
SHUT_OUT = {"refusals": 3, "refused": 3}
ANY_ERROR_RATE = {"*": ["error_rate <= 100%"]}


def follow(*ticks):
    outage, recorder = Outage(), Recorder()
    for at_s, tick in enumerate(ticks, 1):
        for _ in range(tick.get("replies", 0)):
            recorder.request("look", 0.001)
        for _ in range(tick.get("refusals", 0)):
            recorder.failure("connect", "connect", "refused")
        outage.note(at_s, recorder.drain(), online=tick.get("online", 0), refused=tick.get("refused", 0))
    return outage.since_s, outage.first_past


@pytest.mark.parametrize(
    ("ticks", "since_s", "past"),
    [
        ((PLAYING, SHUT_OUT, {}, SHUT_OUT), 2, None),
        ((PLAYING, SHUT_OUT | {"replies": 1}), 2, None),
        ((PLAYING, SHUT_OUT, SHUT_OUT, {}, PLAYING), None, (2, 3)),
        ((PLAYING, SHUT_OUT, {}, PLAYING), None, None),  # One burst of refusals.
        ((SHUT_OUT, SHUT_OUT, PLAYING), None, None),  # It was still starting.
        ((PLAYING, SHUT_OUT | {"online": 1}), None, None),
        ((PLAYING, {"replies": 5, "refusals": 1}), None, None),  # The robot got in later, and finished.
    ],
)
def test_an_outage_is_nobody_online_and_somebody_shut_out(ticks, since_s, past):
    assert follow(*ticks) == (since_s, past)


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
@pytest.mark.parametrize(("command", "code", "told_in"), [("soak", 1, "reasons"), ("run", 0, "warnings")])
def test_a_server_that_was_away_for_a_while_fails_a_soak(tmp_path, game, out, start, command, code, told_in):
    target = {"reconnect": {"backoff": "100ms..100ms"}}
    scenario = write_scenario(tmp_path, game, target=target, thresholds=ANY_ERROR_RATE)
    run = start(*SPARRING, command, scenario, "-u", 3, "-t", "12s", "--out", out)
    wait_until(lambda: len(game.online) == 3 and game.counts["look"] > 10)
    game.vanish()
    time.sleep(4)
    game.come_back()
    done = finish(run, out)
    assert done.code == code, done.output
    assert "accepted no connections for about" in " ".join(done.summary[told_in])


@pytest.mark.slow
def test_a_crash_that_a_wrapper_script_covers_up_fails_a_soak(tmp_path, out):
    crash_once = {"op": "check", "param": ["look-2", "equals", ["$robot.round", 5]], "next": "look-1"}
    rows = looking_by(
        crash_once, {"op": "call", "param": ["look"], "next": 0}, {"op": "call", "param": ["crash"]}
    )
    launch = ["sh", "-c", 'while :; do "$$@"; done', "loop", *GAME_COMMAND]
    target = {"launch": launch, "reconnect": {"backoff": "1s..1s"}}
    scenario = write_scenario(tmp_path, rows=rows, target=target, thresholds=ANY_ERROR_RATE)
    done = sparring("soak", scenario, "-u", 1, "-t", "8s", out=out)
    assert counts(done.summary)["look"] > 5
    assert (done.code, "the server restarted" in done.summary["reasons"][0]) == (1, True), done.output
