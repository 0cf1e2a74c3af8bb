"""Workers' clocks against the master's, in simulated time."""

import random
import time
from itertools import pairwise

import pytest

from robots.client.clock import SharedClock
from robots.cluster.alignment import Alignment

UNIX_S = 1_800_000_000.0


class Machine:
    """A worker. `at` is always the true time, which the master's clock shows from UNIX_S on."""

    def __init__(self, ahead_s=0.0, drift=0.0, up_s=0.0002, down_s=0.0002, jitter_s=0.0, exact=None):
        self.ahead_s, self.drift = ahead_s, drift
        self.up_s, self.down_s, self.jitter_s = up_s, down_s, jitter_s
        self.random = random.Random(1)
        self.clock = SharedClock()
        self.alignment = Alignment(self.clock, exact)
        self.started_at = self.ask(0.0, 12)
        self.alignment.start()

    def local(self, at):
        return 5000 + self.ahead_s + at * (1 + self.drift)

    def ask(self, at, trips=4):
        for _ in range(trips):
            read_at = at + self.up_s + self.jitter_s * self.random.expovariate(1)
            back_at = read_at + self.down_s + self.jitter_s * self.random.expovariate(1) / 4
            self.alignment.add_round_trip(self.local(at), UNIX_S + read_at, self.local(back_at))
            at = back_at
        return at

    def wrong_by_s(self, at):
        return abs(self.clock.time_s(self.local(at)) - UNIX_S - at)

    def follow(self, seconds):
        """For each second: the most that it was wrong by, and the error that it reported."""
        at, found = self.started_at, []
        for _ in range(seconds):
            wrong_s = max(self.wrong_by_s(at + part) for part in (0.0, 0.3, 0.7, 1.0))
            found.append((wrong_s, self.alignment.take_error_s(self.local(at + 1))))
            at = self.ask(at + 1)
        return found


@pytest.mark.parametrize("drift", [0, 150e-6, -150e-6])
@pytest.mark.parametrize("ahead_s", [-4000, 7.3])
def test_a_worker_on_a_quiet_network_is_within_a_millisecond(ahead_s, drift):
    for wrong_s, error_s in Machine(ahead_s, drift, jitter_s=0.0001).follow(300):
        assert wrong_s <= error_s < 0.001


@pytest.mark.parametrize(("up_s", "down_s"), [(0.040, 0.001), (0.001, 0.040), (0.0001, 0.0001)])
def test_the_error_is_a_true_bound_on_a_lopsided_and_jittery_link(up_s, down_s):
    found = Machine(3, 80e-6, up_s, down_s, jitter_s=0.02).follow(600)
    assert all(wrong_s <= error_s for wrong_s, error_s in found)
    # No method can do better than half the shortest round trip.
    assert (up_s + down_s) / 2 <= found[-1][1] < (up_s + down_s) / 2 + 0.004


def test_drift_does_not_add_up_over_a_soak():
    machine = Machine(drift=100e-6)
    for at in range(5, 12 * 3600, 5):
        machine.ask(at, trips=1)
    assert machine.wrong_by_s(12 * 3600) < 0.001  # Left alone, it would be 4 s.


def test_a_worker_on_the_masters_machine_is_exact():
    found = Machine(up_s=0.004, jitter_s=0.01, exact=UNIX_S - 5000).follow(20)
    assert all(wrong_s < 1e-6 and error_s == 0 for wrong_s, error_s in found)


def test_a_machine_with_the_masters_name_but_another_clock_is_not_taken_for_it():
    for wrong_s, error_s in Machine(ahead_s=2, exact=UNIX_S - 5000).follow(5):
        assert wrong_s <= error_s < 0.001


def test_after_a_jump_the_clock_owns_up_and_recovers_without_a_step():
    machine = Machine()
    machine.ahead_s += 0.5
    at, times = machine.ask(1.0), []
    assert machine.alignment.take_error_s(machine.local(at)) >= 0.5
    for step in range(1500):
        now = 2 + step / 100
        if step % 100 == 0:
            machine.ask(now - 0.001, trips=1)
        times.append(machine.clock.time_s(machine.local(now)))
    assert all(0.0094 < later - earlier < 0.0106 for earlier, later in pairwise(times))
    assert machine.wrong_by_s(17) < 0.001


def test_stamps_are_unix_microseconds_that_only_rise(monkeypatch):
    before, clock = time.time(), SharedClock()
    first = clock.stamp(now := time.perf_counter())
    assert before - 0.02 <= first / 1e6 <= time.time() + 0.02
    monkeypatch.setattr(time, "time", lambda: 5.0)
    clock.steer(clock.offset_s(now) - 3, now)
    assert [clock.stamp(now), clock.stamp(now)] == [first + 1, first + 2]
    assert clock.stamp(now + 1) - first == pytest.approx(950_000, abs=2)
