"""Puts a robot's history into masked words, once it has met an error."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from robots.behaviour.body_copies import Copy, body_of
from robots.behaviour.checkpoints import read_checkpoints
from robots.behaviour.definitions import Playbook
from robots.behaviour.event_types import (
    CONNECT,
    FAILED,
    HTTP,
    KINDS_WITH_BODY,
    MESSAGE_KINDS,
    REPLY,
    ROW,
    STATE,
    STREAMED,
    EventType,
    EventTypes,
)
from robots.behaviour.history import RECENT_MESSAGES, HistoryCopy
from robots.behaviour.ring import unpack
from robots.behaviour.values import as_text
from robots.metrics.figures import counted
from robots.metrics.robot_history import Label, RobotHistory
from robots.metrics.slice import clip
from robots.system import secrets
from robots.wire.message import plain

_RECENT_CHARS = 300
_LABEL_CHARS = 160
_LINE_CHARS = 1000
_MS_WRAP = 2**32


class HistoryText:
    """The recent messages are read at once. The rest costs ten times as much, so it can wait."""

    def __init__(self, copy: HistoryCopy, types: EventTypes, playbook: Playbook, now: float) -> None:
        self._copy = copy
        self._types = types
        self._playbook = playbook
        self._now_ms = int(now * 1000)
        # The place and the line of the reply that failed, which is not shortened to an outline.
        self._whole: dict[int, str] = {}

    def recent(self, name: str, reply: Any) -> list[str]:
        """The last messages. Their secrets are learned: one may hold a secret where its samples had none."""
        newest = [each for each in self._newest_first() if each[1].kind in MESSAGE_KINDS][:RECENT_MESSAGES]
        messages = [(event, body_of(copy)) for _, event, copy in newest]
        secrets.learn_from(reply := plain(reply))
        if (
            is_whole := reply is not None
            and newest
            and (newest[0][1].kind, newest[0][1].name) == (REPLY, name)
        ):
            messages[0] = newest[0][1], reply
        for event, body in messages:
            event.search(event.name, body, False)
        lines = [describe_message(event.kind, event.name, body) for event, body in messages]
        if is_whole:
            self._whole[newest[0][0]] = _masked(lines[0], _LINE_CHARS)
        return [_masked(line, _RECENT_CHARS) for line in reversed(lines)]

    def whole(self) -> RobotHistory:
        bodies = [
            (at, event, body_of(copy))
            for at, event, copy in self._newest_first()
            if copy is not None and event.fixed_copy is None
        ]
        for _, event, body in bodies:
            if event.kind in MESSAGE_KINDS:
                event.search(event.name, body, False)
        lines = {at: self._line(event, body) for at, event, body in bodies} | self._whole
        lines = {at: _masked(line, _LINE_CHARS) for at, line in lines.items()}
        places: dict[int, int] = {}
        order: list[int] = []
        ages_ms: list[int] = []
        for at, (number, value) in enumerate(unpack(self._copy.events)):
            order.append(places.setdefault(number, len(places)))
            if self._types.by_number[number].kind == STREAMED:
                lines[at] = f"and {counted(value, 'more streamed message')}"
                ages_ms.append(ages_ms[-1] if ages_ms else -1)
            else:
                ages_ms.append((self._now_ms - value) % _MS_WRAP)
        if ages_ms and ages_ms[0] < 0:
            ages_ms[0] = max(ages_ms[1:], default=0)
        labels = tuple(self._label(self._types.by_number[number]) for number in places)
        checkpoints, logins_from = read_checkpoints(self._copy.checkpoints, self._types)
        return RobotHistory(labels, tuple(order), tuple(ages_ms), lines, checkpoints, logins_from)

    def _newest_first(self) -> Iterator[tuple[int, EventType, Copy]]:
        """The events of the kinds that have a body, each with its place and what is left of that body."""
        copies, by_number = list(self._copy.bodies), self._types.by_number
        for at, (number, _) in reversed(list(enumerate(unpack(self._copy.events)))):
            if (event := by_number[number]).kind in KINDS_WITH_BODY:
                yield at, event, event.fixed_copy or (copies.pop() if copies else None)

    def _line(self, event: EventType, body: Any) -> str:
        if event.kind in (CONNECT, HTTP):
            return describe_url(event.kind, event.name, body, self._playbook)
        if event.kind == FAILED:
            return f"{FAILED} {event.name}: {body}"
        return describe_message(event.kind, event.name, body)

    def _label(self, event: EventType) -> Label:
        text = f"{event.kind} {event.name}"
        if event.kind == ROW and (row := self._playbook.rows.get(event.name)):
            place = row.where.cell or row.where.line
            text += f": {row.op}  ({Path(row.where.file).name}{f':{place}' if place else ''})"
        if event.fixed_copy is not None:
            event.search(event.name, body := body_of(event.fixed_copy), False)
            return Label(event.kind, _masked(describe_message(event.kind, event.name, body), _RECENT_CHARS))
        if event.kind in (ROW, STATE):
            return Label(event.kind, clip(text, _LABEL_CHARS), clip(event.name, _LABEL_CHARS))
        return Label(event.kind, _masked(text, _LABEL_CHARS))


def describe_message(direction: str, name: str, body: Any) -> str:
    """Not masked yet."""
    body = plain(body)
    try:
        text = "" if body is None else repr(body) if isinstance(body, bytes) else as_text(body)
    except (TypeError, ValueError, RecursionError):
        text = secrets.abridge(body)
    return f"{direction} {name} {text}".rstrip()


def describe_url(kind: str, name: str, url: str, playbook: Playbook) -> str:
    """`name` is a connection or an HTTP method. Not masked yet."""
    if kind == HTTP:
        return f"{HTTP} {name} {url}"
    # A WebSocket's opening request escapes its path and query.
    if url.lower().startswith(("ws://", "wss://")) and (endpoint := playbook.endpoints.get(name)):
        from websockets.exceptions import InvalidURI
        from websockets.uri import parse_uri

        with suppress(InvalidURI, ValueError):
            # Socket.IO opens a path of its own.
            opened = getattr(endpoint.protocol, "upgrade_url", str)(url)
            parts = urlsplit(opened)
            url = f"{parts.scheme}://{parts.netloc}{parse_uri(opened).resource_name}"
    return f"{CONNECT} {name} {url}"


def _masked(text: str, limit: int) -> str:
    return clip(secrets.redact(secrets.shorten(text, limit + 1)), limit)
