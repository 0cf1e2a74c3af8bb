"""What a robot needs from the process that it lives in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol

import msgspec

from robots.behaviour.definitions import Endpoint


class Call(msgspec.Struct, frozen=True):
    """How to treat one request."""

    name: str
    # None: the connection's own.
    timeout_s: float | None = None
    reply: str | None = None
    allow: frozenset[str] = frozenset()
    # The reply waits for an opponent, so its delay is not the server's latency.
    waiting: bool = False


def allowed_codes(allow: Any) -> frozenset[str]:
    """As text, since a sheet may hold "404" where the server sends 404."""
    if allow is None:
        return frozenset()
    return frozenset(map(str, allow if isinstance(allow, list | tuple | set | frozenset) else [allow]))


class Connection(Protocol):
    """One socket. Its methods count their own failures before they raise them."""

    is_open: bool

    @property
    def codec(self) -> Any: ...

    @property
    def transforms(self) -> Any: ...

    def request(self, call: Call, body: Any) -> Any:
        """Send, and wait for the reply's body."""

    def begin(self, call: Call, body: Any, on_reply: Callable[[Any], None] | None) -> None:
        """Send, and measure the reply whenever it comes."""

    def settle(self) -> None:
        """Wait for every reply that is still due."""

    def settle_to_leave(self) -> None:
        """The same, with the replies to heartbeats that must come."""

    def send(self, name: str, body: Any) -> None: ...

    def is_quiet(self) -> bool: ...

    def is_awaiting(self) -> bool:
        """Whether a reply is due that the end of the run must wait for."""

    def describe_waiting(self) -> str: ...

    def raise_if_lost(self) -> None:
        """Raise the fault that closed this connection, if one did."""

    def start_heartbeat(self) -> None: ...

    def await_close(self, timeout_s: float | None) -> None: ...

    def close(self, abrupt: bool = False) -> None: ...

    def drop(self) -> None:
        """Cut the connection from outside the robot."""


class Host(Protocol):
    """One robot's share of the process. Times are those of `time.perf_counter`."""

    # Whether the robot has waited since this was last cleared.
    has_waited: bool

    def wait(self, deadline: float) -> bool:
        """Let other robots run until something happens (True) or the deadline has passed (False)."""

    def connect(self, endpoint: Endpoint, url: str) -> Connection: ...

    def http(self, call: Call, method: str, url: str, parts: dict[str, Any]) -> Any: ...

    def close_http(self) -> None: ...

    def tell_coordinator(self, verb: str, *details: Any) -> None: ...

    def ask_coordinator(self, verb: str, *details: Any) -> None:
        """Put a question whose answer will appear as the runtime's `coordinator_answer`."""
