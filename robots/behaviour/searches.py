"""The route searches of one process, done in short slices between the turns of the event loop.

They share one queue. If each robot did a slice of its own, a thousand slices would fall in the same turn.
Slices keep the loop on time even when there are too many searches, so the run's health asks for `wait_s`.
"""

from collections import deque
from collections.abc import Iterator
from time import perf_counter

from robots.client.loop import Alarm

# The most that searches add to the measured latency of a reply.
SLICE_S = 0.00025
_NEXT_TURN = 0.0


class Searches:
    def __init__(self) -> None:
        # Each with the time at which it was added.
        self._queue: deque[tuple[Iterator[None], float]] = deque()
        self._alarm = Alarm(self._work)

    def add(self, steps: Iterator[None]) -> None:
        """A generator that yields often and raises nothing. To cancel it, close it."""
        self._queue.append((steps, perf_counter()))
        self._alarm.set(_NEXT_TURN)

    def wait_s(self) -> float:
        """How long the oldest has waited."""
        return perf_counter() - self._queue[0][1] if self._queue else 0.0

    def _work(self) -> None:
        ends_at = perf_counter() + SLICE_S
        while self._queue and perf_counter() < ends_at:
            for _ in self._queue[0][0]:
                if perf_counter() >= ends_at:
                    break
            else:
                self._queue.popleft()
        if self._queue:
            self._alarm.set(_NEXT_TURN)
