"""One robot's greenlet: how it waits, and what it reaches the outside through."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from gevent import get_hub, getcurrent
from greenlet import greenlet

from robots.behaviour.definitions import MAIN, Endpoint
from robots.behaviour.ports import Call
from robots.client.connect import open_connection
from robots.client.connection import SocketConnection
from robots.client.timers import Alarm

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime
    from robots.client.http import HttpClient
    from robots.wire import Channel


class GreenletHost:
    """Waits may end early for no reason, so every caller waits in a loop on its own condition."""

    __slots__ = (
        "_alarm", "_deadline", "_http", "_hub", "_tell_coordinator", "has_waited", "parked", "prepare",
        "question",
        "runtime", "ticket",
    )  # fmt: skip

    runtime: Runtime

    def __init__(self, ticket: int, tell_coordinator: Callable[[list[Any]], None]) -> None:
        self.ticket = ticket
        self.question = 0
        self._tell_coordinator = tell_coordinator
        self._hub = get_hub()
        self._alarm = Alarm(self._ring)
        self._deadline = inf
        self._http: HttpClient | None = None
        # The waiting greenlet. The loop's callbacks switch straight to it, at a quarter of an Event's cost.
        self.parked: Any = None
        self.has_waited = False
        # Sees each channel before it is used.
        self.prepare: Callable[[Channel], None] | None = None

    def wait(self, deadline: float) -> bool:
        self._deadline = deadline
        if deadline < self._alarm.due_at:
            self._alarm.set(deadline)
        self.has_waited = True
        self.parked = getcurrent()
        try:
            # The hub's own `switch` first looks for a hook that robots do not have.
            return greenlet.switch(self._hub)  # type: ignore[no-any-return]
        finally:
            self.parked = None

    def wake_soon(self) -> None:
        """Safe from any greenlet, the robot's own included."""
        self._hub.loop.run_callback(self._wake)

    def connect(self, endpoint: Endpoint, url: str) -> SocketConnection:
        return open_connection(self, endpoint, url)

    def http(self, call: Call, method: str, url: str, parts: dict[str, Any]) -> Any:
        if self._http is None:
            # Here, so that the socket client can be used without Locust patching the process.
            from robots.client.http import HttpClient

            self._http = HttpClient(self.runtime.context.playbook.endpoints[MAIN])
        return self._http.request(self.runtime, call, method, url, parts)

    def close_http(self) -> None:
        if self._http is not None:
            self._http.close()

    def tell_coordinator(self, verb: str, *details: Any) -> None:
        self._tell_coordinator([self.ticket, self.question, str(verb), *details])

    def ask_coordinator(self, verb: str, *details: Any) -> None:
        self.question += 1
        self.runtime.coordinator_answer = None
        self.tell_coordinator(verb, *details)

    def close(self) -> None:
        self._alarm.close()

    def _wake(self) -> None:
        if self.parked is not None:
            self.parked.switch(True)

    def _ring(self) -> None:
        if self.parked is None:
            return
        if perf_counter() >= self._deadline:
            self.parked.switch(False)
        else:
            self._alarm.set(self._deadline)
