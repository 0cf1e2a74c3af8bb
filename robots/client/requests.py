"""What a robot waits on the server for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

import msgspec

from robots.client.errors import RowError


class Call(msgspec.Struct, frozen=True):
    """How to treat one request."""

    name: str
    # None: the connection's own.
    timeout_s: float | None = None
    reply: str | None = None
    allow: frozenset[str] = frozenset()
    # The reply waits for an opponent, so its delay is not the server's latency.
    waiting: bool = False
    # Given the robot and the body of a good reply, as that is read.
    store: Callable[[Any, Any], None] | None = None
    # For the robot's history, if the name and the body are known at load.
    fixed: Any = None


class Wait(Enum):
    REQUEST = auto()
    # A push that answers no request. It is among the requests only if it does not come.
    PUSH = auto()
    CONNECT = auto()
    HEARTBEAT = auto()


class Request:
    __slots__ = (
        "awaited_at", "call", "code", "error", "is_done", "late_s", "reply", "reply_bytes", "row", "sent_at",
        "timeout_s", "wait",
    )  # fmt: skip

    def __init__(self, call: Call, sent_at: float, timeout_s: float, late_s: float, wait: Wait) -> None:
        self.call = call
        self.sent_at = sent_at
        self.timeout_s = timeout_s
        # How far behind its cadence the robot was when it sent this.
        self.late_s = late_s
        self.wait = wait
        # When the robot began to wait for it, if that was later than the sending; never, if it plays on.
        self.awaited_at = 0.0
        # The row that sent it, if the robot has moved on since.
        self.row: Any = None
        self.reply: Any = None
        self.reply_bytes = 0
        # The reply's error code.
        self.code: Any = None
        self.is_done = False
        self.error: RowError | None = None


class Answer(NamedTuple):
    """To one of the server's heartbeats."""

    name: str
    # Given the robot and the heartbeat's body.
    body: Callable[[Any, Any], Any] | None = None
    same_seq: bool = False


@dataclass(frozen=True, slots=True)
class Heartbeat:
    send: str | None = None
    body: Any = None
    every_s: float = 10.0
    # The answer's name, when it must come. None: answers are due once the server has given one.
    reply: str | None = None
    # The server's own heartbeats, by name.
    answer: Mapping[str, Answer] = field(default_factory=dict)
    # A server that sends nothing for this long has timed out.
    silence_s: float | None = None
    # `send` goes out as bare text.
    is_bare: bool = False


def allowed_codes(allow: Any) -> frozenset[str]:
    """As text, since a sheet may hold "404" where the server sends 404."""
    if allow is None:
        return frozenset()
    return frozenset(map(str, allow if isinstance(allow, list | tuple | set | frozenset) else [allow]))
