"""One load process's part of the arrivals: it keeps their times, and hands each to an idle Locust user."""

from collections.abc import Callable
from math import inf
from time import perf_counter

import gevent
import msgspec
from gevent.queue import Queue

from robots.behaviour.coordination import Assignment
from robots.metrics.arrivals import MAX_LATE_S, ArrivalCounts, ArrivalPlan, ArrivalTimes

# How soon a new share, or a better idea of the run's clock, is noticed.
_LONGEST_SLEEP_S = 0.25


class Share(msgspec.Struct, frozen=True):
    """From arrival `first` on, a process takes those whose number leaves `place` when divided by `of`."""

    first: int
    place: int
    of: int


class ArrivalQueue:
    def __init__(self, plan: ArrivalPlan, run_began_at: Callable[[], float]) -> None:
        self._times = ArrivalTimes(plan.spans)
        self._run_began_at = run_began_at
        self._shares: list[Share] = []
        # When each was due. Users wait at the other end.
        self._due: Queue[float] = Queue()
        self.counts = ArrivalCounts()

    def take_share(self, share: Share) -> bool:
        """Returns whether it is the first."""
        self._shares.append(share)
        return len(self._shares) == 1

    def keep_time(self) -> None:
        """Runs for as long as arrivals are wanted. Nothing that a robot or the server does can delay it."""
        number = self._shares[0].first
        while (own := self._own_from(number)) < self._times.total:
            due_at = self._run_began_at() + self._times.time_of(own)
            if (early_s := due_at - perf_counter()) > 0:
                gevent.sleep(min(early_s, _LONGEST_SLEEP_S))
                continue
            self._due.put(due_at)
            self._drop_late()
            number = own + 1

    def wait(self) -> float | None:
        """Until an arrival is due, and returns when that was. None once the queue is closed."""
        if (due_at := self._due.get()) < inf:
            return due_at
        self.close()  # For the next user.
        return None

    def close(self) -> None:
        self._due.put(inf)

    def admit(self, due_at: float, assignment: Assignment | None) -> bool:
        """Count the coordinator's answer, and say whether the player may start."""
        if perf_counter() - due_at > MAX_LATE_S:
            self.counts.late += 1
            return False
        if assignment is None:
            self.counts.no_room += 1
            return False
        self.counts.started += 1
        self.counts.returning += assignment.reuse > 0
        return True

    def take_counts(self) -> ArrivalCounts:
        self._drop_late()
        counts, self.counts = self.counts, ArrivalCounts()
        return counts

    def _drop_late(self) -> None:
        while self._due.qsize() and perf_counter() - self._due.peek() > MAX_LATE_S:
            self._due.get()
            self.counts.late += 1

    def _own_from(self, number: int) -> int:
        share = self._shares[0]
        own = number + (share.place - number) % share.of
        if len(self._shares) == 1 or own < self._shares[1].first:
            return own
        del self._shares[0]
        return self._own_from(max(number, self._shares[0].first))
