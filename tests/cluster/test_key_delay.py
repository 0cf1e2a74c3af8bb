"""A push's delay by a key that its sender and its readers both see."""

import itertools
import struct
from types import SimpleNamespace

import pytest

from robots.behaviour import key_delay
from robots.behaviour.definitions import KeyRule
from robots.cluster import sent_keys
from tests.cluster.delay_rig import Run

BY_X = KeyRule("move", (("x", "x"),), within_s=5.0)


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_one_send_is_timed_for_every_reader_whichever_reports_first(order):
    run = Run(BY_X, processes=3)
    run.send(1.0, x=1)
    for number, process in enumerate(run.processes):
        process.connect()(1.03 + number / 100, x=1)
    for number in order:
        run.report(number, 2.0)
    assert len(run.join.recorder.feel("seen").delays) == 3
    run.processes[2].send(2.9, x=2)
    run.connect()(2.96, x=2)
    assert (run.finish().delays_ms, run.untimed, run.errors) == ([30, 40, 50, 60], 0, [])


@pytest.mark.parametrize(
    ("sent", "seen", "matches"),
    [
        (0.1, struct.unpack("f", struct.pack("f", 0.1))[0], True),
        (0.1, "0.1", True),
        (3, 3.0, True),
        (0.0, -0.0, True),
        (2**63 + 1, str(2**63 + 1), True),
        ("héllo", "héllo".encode(), True),
        ({"a": 1.1, "b": [2]}, {"b": ["2"], "a": "1.1"}, True),
        (1e300, 1e300, True),
        (2**63 + 1, 2**63 + 2, False),
        (0.1, 0.1001, False),
        ("123e4567", "124e4567", False),
    ],
)
def test_a_key_survives_the_wire(sent, seen, matches):
    run = Run(BY_X)
    run.send(1.0, x=sent)
    run.connect()(1.03, x=seen)
    assert (run.finish().delays_ms, run.untimed) == (([30], 0) if matches else ([], 1))
    assert matches or "no key in it was ever sent" in run.totals.invalid[0]


def test_a_list_of_entities_by_other_names_and_the_senders_own_id():
    run = Run(KeyRule("move", (("units.id", "$me"), ("units.pos.x", "x")), 5.0))
    read = run.connect()

    def snapshot(at, *xs):
        read(at, units=[{"id": number, "pos": {"x": x}} for number, x in enumerate(xs)])

    for at, number in [(0.1, 0), (0.15, 3), (0.2, 2), (1.0, 0), (1.01, 1)]:
        run.send(at, SimpleNamespace(saved={"me": number}), x=int(at))
    snapshot(0.9, 0, None)
    snapshot(0.95, 0, None)
    snapshot(1.03, 1, None)
    snapshot(1.05, 1, 1)
    snapshot(1.1, 1, 1, 0)  # One that has stood still comes into view.
    snapshot(1.15, 1, 1, 0)
    read(1.2, units=[{"id": number, "pos": {"x": x}} for number, x in [(0, 1), (1, 1), (3, 0)]])
    assert run.finish().untimed == 0
    assert run.delays_ms == [30, 40]


def test_a_key_that_is_sent_again_too_soon_is_untimed():
    run = Run(BY_X, processes=2)
    read = run.connect()
    run.send(1.0, x=1)
    run.processes[1].send(1.02, x=1)
    read(1.03, x=1)
    run.send(7.0, x=1)
    read(7.04, x=1)
    assert (run.finish(8).delays_ms, run.untimed) == ([40], 1)


def test_a_key_that_the_server_keeps_showing_is_timed_once():
    run = Run(BY_X)
    read = run.connect()
    run.send(1.0, x=1)
    for tick in range(30):
        read(1.03 + tick, x=1)
    run.send(30.02, x=1)  # The push of 10 ms later may be just one more repeat.
    assert (run.finish(31).delays_ms, run.untimed) == ([30], 1)


def test_a_slow_push_is_timed_and_one_sent_before_the_reader_came_is_not():
    run = Run(BY_X)
    run.send(1.0, x=1)
    run.connect()(21.0, x=1)
    run.connect(at=2)(2.01, x=1)
    assert (run.finish(22).delays_ms, run.untimed) == ([20_000], 0)


def test_past_the_limits_of_memory_nothing_is_guessed(monkeypatch):
    monkeypatch.setattr(sent_keys, "MAX_SENDS", 3)
    run = Run(BY_X)
    for number, x in enumerate([1, 2, 3, 4, 1]):
        run.send(1 + number / 100, x=x)
    run.connect()(1.05, x=1)
    assert (run.finish().delays_ms, run.untimed) == ([], 1)

    monkeypatch.undo()
    monkeypatch.setattr(key_delay, "MAX_REMEMBERED", 2)
    run = Run(BY_X)
    read = run.connect()
    for x in range(1, 9):
        run.send(x, x=x)
        read(x + 0.03, x=x)
    read(9, x=1)
    assert (run.finish(10).delays_ms, run.untimed) == ([30] * 8, 1)


def test_a_key_never_leaves_its_process():
    run = Run(BY_X)
    run.send(1.0, x="hunter2")
    run.connect()(1.03, x="hunter2")
    assert run.finish().delays_ms == [30] and b"hunter2" not in run.sent_to_master


@pytest.mark.parametrize("paused", [0, 1])
def test_a_pause_of_either_side_is_not_the_servers(paused):
    run = Run(BY_X, processes=2)
    run.send(1.0, x=1)
    run.processes[paused].pause(1.005, 1.5)
    run.processes[1].connect()(1.53, x=1)
    assert run.finish().delays_ms == [530]
    assert run.longest_without_pauses_ms < 30


def test_a_field_that_one_side_lacks_is_named():
    run = Run(BY_X)
    run.send(1.0, y=1)
    run.connect()(1.03, x=1)
    assert '"move" was sent without "x"' in run.finish().totals.invalid[0]
    run = Run(BY_X)
    run.send(1.0, x=1)
    run.connect()(1.03, y=1)
    assert 'never had the field "x"' in run.finish().totals.invalid[0]
