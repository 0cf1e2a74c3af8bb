"""A robot's last rows and messages, in under 4 KB. Every message passes here, so secrets are learned here.

Each event is one record of a ring: its type and its time. Each event of a kind that has a body also adds one
copy to the bodies, unless its type holds the body, so counting back pairs them up. Nothing is put into words
until an error is kept.
"""

from __future__ import annotations

from time import perf_counter
from typing import Any, NamedTuple

from robots.behaviour.body_copies import BodyCopies, Copy, copy_of
from robots.behaviour.checkpoints import Checkpoints
from robots.behaviour.event_types import (
    FAILED,
    MESSAGE_KINDS,
    PUSH,
    SENT,
    STATE,
    STREAMED,
    EventType,
    EventTypes,
    FixedMessage,
)
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.ring import Ring
from robots.behaviour.values import dig
from robots.system import secrets
from robots.wire.message import LazyBody, plain

MAX_EVENTS = 256
# What an error example shows of the traffic before it.
RECENT_MESSAGES = 6
_REPEATS_KEPT = 2
# In any script, these fit in a body's copy.
_FAILURE_CHARS = 130
_URL_CHARS = 300


class HistoryCopy(NamedTuple):
    events: bytes
    bodies: list[Copy]
    checkpoints: tuple[int, bytes, bytes]


class History:
    __slots__ = (
        "_bodies",
        "_events",
        "_last_at",
        "_last_secret",
        "_lifecycle",
        "_repeated",
        "_types",
        "checkpoints",
    )

    def __init__(self, types: EventTypes, lifecycle: Lifecycle) -> None:
        self._types = types
        self._lifecycle = lifecycle
        self._events = Ring(MAX_EVENTS)
        self._bodies = BodyCopies()
        self.checkpoints = Checkpoints()
        # Many games want the robot's token in every request.
        self._last_secret: Any = None
        # How many of the last events are messages of a stream or a rhythm.
        self._repeated = 0
        self._last_at = 0.0

    def note_state(self, name: str, draws: int, now: float) -> None:
        state = self._types.of(STATE, name)
        self._add(state, now)
        self.checkpoints.note_round(state.number, draws)

    def note_row(self, id: str, has_waited: bool) -> None:
        """Reading the clock costs more than the rest, so a row right after an event takes that time."""
        self._add(self._types.of_row(id), perf_counter() if has_waited else self._last_at)

    def note_message(self, kind: str, name: str, body: Any, frame_bytes: int, now: float) -> None:
        message = self._types.of(kind, name)
        self._add(message, now)
        # Writing protobuf again adds a sixth to the cost of a push, which is too much for a flood of them.
        is_flood = (
            type(body) is not dict
            and isinstance(body, LazyBody)
            and self._events.label_before(1) == message.number == self._events.label_before(2)
        )
        self._bodies.add(None if is_flood else copy_of(body, frame_bytes))
        self._learn(message, name, body)

    def note_fixed(self, fixed: FixedMessage, now: float) -> None:
        message = self._types.of_fixed(fixed)
        if message is None:
            self.note_message(SENT, fixed.name, fixed.body, 0, now)
        else:
            self._add(message, now)

    def note_repeated(self, kind: str, name: str, body: Any, frame_bytes: int, now: float) -> None:
        """For a stream or a rhythm. A few and a count stand for all, or they would push out the rest."""
        message, repeated = self._types.of(kind, name), self._repeated + 1
        if repeated <= _REPEATS_KEPT:
            self._add(message, now)
            self._bodies.add(copy_of(body, frame_bytes))
        else:
            if repeated > _REPEATS_KEPT + 1:
                self._events.drop_newest()
            self._events.add(self._types.of(STREAMED, "").number, repeated - _REPEATS_KEPT)
        self._repeated = repeated
        self._learn(message, name, body)

    def note_url(self, kind: str, name: str, url: str, now: float) -> None:
        self._add(self._types.of(kind, name), now)
        if len(url) > _URL_CHARS and "?" in url:
            url = url.partition("?")[0] + "?..."
        self._bodies.add(copy_of(url, 0))

    def note_failure(self, kind: str, name: str, text: str, now: float) -> None:
        self._add(self._types.of(FAILED, f"{kind} {name}"), now)
        if len(text) > _FAILURE_CHARS:
            text = secrets.redact(text)[:_FAILURE_CHARS]
        self._bodies.add(copy_of(text, 0))
        self.checkpoints.note_failure()

    def has_recent_push(self, name: str) -> bool:
        messages = back = 0
        while messages < RECENT_MESSAGES and (number := self._events.label_before(back)) >= 0:
            event = self._types.by_number[number]
            if event.kind == PUSH and event.name == name:
                return True
            messages += event.kind in MESSAGE_KINDS
            back += 1
        return False

    def copy(self) -> HistoryCopy:
        return HistoryCopy(self._events.packed(), self._bodies.newest(), self.checkpoints.copy())

    def _add(self, event: EventType, now: float) -> None:
        at_ms = int(now * 1000)
        self._events.add(event.number, at_ms)
        self._repeated, self._last_at = 0, now

    def _learn(self, message: EventType, name: str, body: Any) -> None:
        if not (self._lifecycle.online and message.is_known(body)):
            message.search(name, body, not self._lifecycle.online)
            return
        for key in message.keys:
            secret = body.get(key) if type(body) is dict else plain(dig(body, [str(key)]))
            if secret != self._last_secret:
                self._last_secret = secret
                secrets.learn_from(secret, str(key))
