"""Timers on gevent's loop, for code that sets a deadline far more often than it meets one."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from time import perf_counter
from typing import Any

from gevent import get_hub, getcurrent

from robots.client.tcp import turn

# Below sockets, so that a reply that has arrived is read before its timeout is judged.
_PRIORITY = -1


def _silence() -> None:
    pass


class Alarm:
    """Rings at or before the earliest time asked for. Its owner checks what is due, and sets it again.

    A later time never touches the loop's timer, so a deadline per request costs one comparison.
    """

    __slots__ = ("_ring", "_timer", "due_at")

    def __init__(self, ring: Callable[[], None]) -> None:
        self._ring = ring
        self._timer: Any = None
        self.due_at = inf

    def set(self, due_at: float) -> None:
        if due_at < self.due_at:
            self.cancel()
            self.due_at = due_at
            self._timer = get_hub().loop.timer(max(due_at - perf_counter(), 0.0), priority=_PRIORITY)
            self._timer.start(self._fire, update=True)

    def cancel(self) -> None:
        if self._timer is not None:
            self._timer.close()
            self._timer = None
        self.due_at = inf

    def close(self) -> None:
        """Also lets go of the owner, which is then freed without a full garbage collection."""
        self.cancel()
        self._ring = _silence

    def _fire(self) -> None:
        self.cancel()
        turn.finish()
        self._ring()


@contextmanager
def time_limit(deadline: Callable[[], float], error: BaseException) -> Iterator[None]:
    """Raise `error` in a block that waits through gevent. The deadline may move meanwhile."""
    waiter = getcurrent()

    def ring() -> None:
        if perf_counter() < (due_at := deadline()):
            alarm.set(due_at)
        else:
            waiter.throw(error)

    alarm = Alarm(ring)
    alarm.set(deadline())
    try:
        yield
    finally:
        alarm.close()
