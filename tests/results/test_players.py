"""Blocked time, with the time passed in."""

import random

import pytest

from robots.metrics.pauses import Pauses
from robots.metrics.players import PlayerMeter, PlayerRecord, PlayerTime
from robots.verdict.players import describe_blocked

S = 10**9


@pytest.fixture
def meter():
    return PlayerMeter(Pauses())


def entered(meter, at=0):
    player = PlayerRecord(meter)
    player.enter(at)
    return player


def test_the_verdict_says_it_in_players(meter):
    players = [entered(meter) for _ in range(40)]
    for player in players[:10]:
        player.waited_in_vain(3, 100, "shop.list")
    time = meter.take(100)
    assert time.availability == pytest.approx(1 - 10 * 97 / 4000)
    assert describe_blocked(time) == "10 of 40 players were blocked for 97% of the run, on shop.list"


def test_waits_that_overlap_are_counted_once_and_charted_when_they_began(meter):
    player = entered(meter)
    player.waited_in_vain(1.5, 4, "a")
    player.waited_in_vain(2, 4.5, "b")
    assert meter.take(10).blocked_ns == {"a": 2.5 * S, "b": 0.5 * S}
    assert meter.take_blocked_by_second(0) == {1: 0.5, 2: 1, 3: 1, 4: 0.5}


def test_a_robot_is_blocked_from_its_cut_until_it_is_back_except_while_it_thinks(meter):
    player = entered(meter)
    player.cut_off(2, "connection")
    player.turned_away(3, "connect")
    player.idled(4, 6)
    player.admitted(7)
    assert meter.take(10).blocked_ns == {"connection": 1 * S, "connect": 2 * S}


def test_time_between_sessions_and_after_the_end_is_not_played(meter):
    player = entered(meter)
    player.leave(2)
    player.enter(5)
    meter.end(8)
    player.waited_in_vain(7, 12, "look")
    player.leave(12)
    time = meter.take(12)
    assert (time.played_ns, time.blocked_ns, time.robots) == (5 * S, {"look": 1 * S}, 1)


@pytest.mark.parametrize(("has_rounds", "blocked_s"), [(False, 59), (True, 3)])
def test_a_robot_with_no_reconnect_left_is_blocked_for_as_long_as_it_would_have_played(
    meter, has_rounds, blocked_s
):
    lost, other = entered(meter), entered(meter)
    lost.cut_off(1, "connection")
    meter.lose(lost, has_rounds)
    meter.finished(other, 4)
    other.leave(4)
    meter.end(60)
    assert meter.take(60).blocked_ns == {"connection": blocked_s * S}


def test_our_own_pause_is_neither_played_nor_blocked(meter):
    player = entered(meter)
    for now in (*range(200), *range(800, 1001)):
        meter.pauses.beat(now / 100)
    player.waited_in_vain(1, 10, "look")
    time = meter.take(10)
    assert (time.played_ns, time.blocked_ns["look"]) == pytest.approx((4 * S, 3 * S))
    assert time.doubted_ns == time.blocked_ns


def test_a_pause_counts_before_the_loop_has_had_its_next_beat():
    pauses = Pauses()
    pauses.beat(0)
    assert (pauses.within_s(0, 0.015), pauses.within_s(0, 3.01)) == pytest.approx((0, 3))
    pauses.beat(3.01)
    assert (pauses.within_s(0, 3.02), pauses.within_s(1, 2), pauses.within_s(3.01, 3.02)) == pytest.approx(
        (3, 1, 0)
    )


def test_workers_add_up_to_what_one_process_would_have_counted():
    rng, alone, workers, merged = random.Random(1), PlayerMeter(Pauses()), [], PlayerTime()
    workers = [PlayerMeter(Pauses()) for _ in range(3)]
    pairs = [(entered(alone), entered(rng.choice(workers))) for _ in range(30)]
    for step in range(1, 400):
        now, waited_s, name = step / 8, rng.randrange(8) / 8, rng.choice("ab")
        for player in rng.choice(pairs[:20]):
            player.waited_in_vain(max(now - waited_s, 0), now, name)
        merged.merge(rng.choice(workers).take(now))
    for worker in workers:
        merged.merge(worker.take(50))
    assert merged == alone.take(50)
    assert (merged.played_ns, merged.blocked_robots) == (30 * 50 * S, 20)
