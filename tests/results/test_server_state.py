"""The server's state machine, given signs by hand. `tests/runs/test_simulated.py` gives it whole runs."""

import pytest

from robots.metrics.incidents import ServerHistory
from robots.metrics.server_state import ServerWatch
from robots.metrics.signs import Sign, SignKind


class Watched:
    def __init__(self):
        self.history = ServerHistory()
        self.watch = ServerWatch(self.history, stall_s=2)

    def tick(self, at_s, *signs, online=10):
        self.watch.add(signs)
        self.watch.advance(at_s, players=10, online=online)
        return self.history.state

    @property
    def incidents(self):
        return [(each.state, each.at_s, each.end_s) for each in self.history.incidents]


@pytest.fixture
def server():
    server = Watched()
    assert server.history.state == "unreached"
    assert server.tick(1, Sign(0.1, SignKind.ADMITTED), Sign(1, SignKind.ANSWERED)) == "up"
    return server


def waits(began_s, ended_s, robots=range(3), **details):
    return [
        Sign(ended_s, SignKind.WAITED, name="look", robot=n, waited_s=ended_s - began_s, **details)
        for n in robots
    ]


def test_timeouts_among_ticks_are_a_silence_until_a_request_is_answered(server):
    ticks = [Sign(at_s, SignKind.HEARD) for at_s in range(2, 7)]
    assert server.tick(6, *ticks, *waits(1, 6)) == "silent"
    assert server.tick(7, Sign(7, SignKind.ANSWERED)) == "up"
    assert server.incidents == [("silent", 1, 6)]


@pytest.mark.parametrize(
    "signs",
    [
        pytest.param(waits(1, 6, robots=[0, 0]), id="one robot"),
        pytest.param(waits(1, 2.5), id="shorter than a stall"),
        pytest.param(waits(1, 6, paused_s=4), id="our own pause"),
        pytest.param(waits(0, 6), id="later requests were answered"),
        pytest.param(waits(1, 6, was_failing=True), id="robots that were failing already"),
    ],
)
def test_these_are_no_silence(server, signs):
    assert (server.tick(6, *signs), server.incidents) == ("up", [])


@pytest.mark.parametrize("is_frozen", [True, False])
def test_a_thaw_is_told_from_slow_replies_in_a_quick_ramp_with_jitter(server, is_frozen):
    signs = []
    for robot in range(15):
        began_s, jitter_s = 1 + robot / 100, robot * 7 % 15 / 200
        signs += waits(began_s, (6 if is_frozen else began_s + 5) + jitter_s, robots=[robot])
    server.tick(7, *signs)
    assert [each.thawed for each in server.history.incidents] == [is_frozen]


def test_a_late_workers_answers_are_read_in_their_place(server):
    server.tick(1, *waits(1, 6))
    server.tick(6, *(Sign(at_s / 2, SignKind.ANSWERED) for at_s in range(3, 13)))
    assert server.incidents == []


@pytest.mark.parametrize(("kind", "answered"), [(SignKind.REFUSED, True), (SignKind.UNCONNECTED, False)])
def test_turning_everyone_away_is_refusing(server, kind, answered):
    assert server.tick(3, Sign(2, kind, count=3), online=0) == "refusing"
    assert server.tick(5, Sign(4.5, SignKind.ADMITTED)) == "up"
    assert (server.incidents, server.history.incidents[0].answered) == ([("refusing", 2, 4.5)], answered)


def test_turning_some_away_while_others_play_is_not(server):
    assert server.tick(3, Sign(2, SignKind.UNCONNECTED, count=30), online=1) == "up"


@pytest.mark.parametrize(
    ("kind", "state"), [(SignKind.REFUSED, "refusing"), (SignKind.UNCONNECTED, "unreached")]
)
def test_a_server_that_says_no_from_the_start_was_reached(kind, state):
    assert Watched().tick(1, Sign(0.5, kind, count=10), online=0) == state


@pytest.mark.parametrize(
    ("cuts", "crashed"),
    [
        ([(1.5, 10)], True),
        ([(1.9, 5), (2.1, 5)], True),  # Two workers.
        ([(1.5, 5)], False),
        ([(1.5, 5), (2.9, 5)], False),
    ],
)
def test_cutting_everyone_at_once_is_a_crash(server, cuts, crashed):
    server.tick(3, *(Sign(at_s, SignKind.CUT, count, online=count) for at_s, count in cuts))
    assert [state for state, *_ in server.incidents] == ["exited"] * crashed


def test_nothing_follows_an_exit(server):
    server.watch.exited(2, "exited with code 1", "")
    assert server.tick(3, Sign(2.5, SignKind.ADMITTED)) == "exited"
