"""Replies that a network of datagrams has copied or held up, so that they answer nothing when they come.

A sequence number proves a copy. Where replies match by name, a push may look just like one.
"""

from typing import Any

from robots.client.requests import Request
from robots.wire.message import LikelyStray, Message, Unreadable

DUPLICATE_REPLY, LATE_REPLY = "duplicate reply", "late reply"
# A copy that comes after this many other replies is taken for a push.
_REMEMBERED = 256
# Networks copy a datagram at once. The same bytes after longer are a message of their own.
_COPIED_WITHIN_S = 1.0


class Strays:
    """For one connection."""

    __slots__ = ("_by_name", "_by_number", "_overdue")

    def __init__(self) -> None:
        # The name of each reply, by its number; or its bytes and time, by its name.
        self._by_number: dict[int, str] = {}
        self._by_name: dict[str, tuple[bytes, float]] = {}
        # The names of replies that did not come in time, and until when each may still come.
        self._overdue: dict[str, float] = {}

    def answered(self, reply: Message, is_by_number: bool, data: bytes, now: float) -> None:
        if is_by_number:
            self._by_number.pop(reply.seq, None)
            self._by_number[reply.seq] = reply.name
            _trim(self._by_number)
        else:
            self._by_name[reply.name] = data, now
            _trim(self._by_name)

    def gave_up(self, reply_name: str, request: Request, now: float) -> None:
        """On a request whose reply has no number."""
        self._overdue[reply_name] = now + request.timeout_s
        _trim(self._overdue)

    def sort(self, message: Message, data: bytes, now: float) -> Message:
        """What a message that answers no request is."""
        name = message.name
        if message.seq and self._by_number.get(message.seq) in (name, ""):
            return Unreadable("", reason=f'a duplicate of the reply "{name}" came, and was left out')
        if type(message) is not Message or not message.known:
            return message
        if self._overdue and now < self._overdue.pop(name, now):
            self._by_name[name] = data, now
            return _likely_stray(message, LATE_REPLY)
        last = self._by_name.get(name)
        if last is not None and last[0] == data and now - last[1] < _COPIED_WITHIN_S:
            return _likely_stray(message, DUPLICATE_REPLY)
        return message


def _likely_stray(message: Message, label: str) -> LikelyStray:
    return LikelyStray(message.name, message.body, message.seq, message.error, size=message.size, label=label)


def _trim(table: dict[Any, Any]) -> None:
    if len(table) > _REMEMBERED:
        del table[next(iter(table))]
