"""How one robot's greenlet waits. A wait may end early, so every caller loops on its own condition."""

from collections.abc import Iterator
from math import inf
from time import perf_counter
from typing import Any

from gevent import get_hub, getcurrent
from greenlet import greenlet

from robots.client.loop import Alarm
from robots.client.requests import Call, Request

# To be awaited by a robot that has no use for anything that it may read.
NOTHING = Request(Call(""), 0.0, inf)
# The hub's own `switch` first looks for a hook that robots do not have.
_switch: Any = greenlet.switch


class Waiter:
    __slots__ = ("_alarm", "_deadline", "_has_waited", "_hub", "_parked", "_steps", "awaited")

    def __init__(self) -> None:
        self._hub = get_hub()
        self._alarm = Alarm(self._ring)
        self._deadline = inf
        # The loop's callbacks switch straight to this greenlet, at a quarter of an Event's cost.
        self._parked: Any = None
        self._steps: Iterator[Request | None] | None = None
        self._has_waited = False
        self.awaited: Request | None = None

    def wait(self, deadline: float, awaited: Request | None) -> bool:
        """Until the deadline (False), or until `awaited` is done. With None, any read ends the wait."""
        self._deadline, self.awaited, self._has_waited = deadline, awaited, True
        if deadline < self._alarm.due_at:
            self._alarm.set(deadline)
        self._parked = getcurrent()
        try:
            return _switch(self._hub)  # type: ignore[no-any-return]
        finally:
            self._parked = self._steps = self.awaited = None

    def run(self, steps: Iterator[Request | None]) -> None:
        """Run steps that yield each request that they wait for, and None before they block in another way.

        A reply resumes them right where it is read, which saves two switches of greenlet.
        """
        for request in steps:
            if request is not None:
                self._steps = steps
                self.wait(inf, request)

    def notify(self) -> None:
        """Something was read. Only the loop's own callbacks may call this."""
        if self._parked is None or not (self.awaited is None or self.awaited.is_done):
            return
        if self._steps is not None:
            try:
                self.awaited = next(self._steps, None)
            except BaseException as error:
                self._parked.throw(error)
                return
            if self.awaited is not None:
                return
        self._parked.switch(True)

    def wake_soon(self) -> None:
        """Safe from any greenlet, the robot's own included."""
        self._hub.loop.run_callback(self._wake)

    def has_waited(self) -> bool:
        """Whether it has waited since this was last asked."""
        has_waited, self._has_waited = self._has_waited, False
        return has_waited

    def close(self) -> None:
        self._alarm.close()

    def _wake(self) -> None:
        if self._parked is not None:
            self._parked.switch(True)

    def _ring(self) -> None:
        if self._parked is None:
            return
        if perf_counter() >= self._deadline:
            self._parked.switch(False)
        else:
            self._alarm.set(self._deadline)
