"""Packed copies of a robot's newest bodies, within a budget of bytes.

They are copies because a codec or a plug-in may change a body later, and because a parsed body takes ten
times the memory. No text is ever cut here: half a secret would not be recognised once the secret is known.
"""

from __future__ import annotations

from typing import Any

import msgspec

from robots.wire.message import LazyBody
from robots.wire.struct_bodies import LazyRecord

_MAX_BODIES = 16
_BUDGET_BYTES = 1100
# A longer body is kept in outline.
_LONGEST_BYTES = 400
# What Python adds to each copy, and to a protobuf message's copy beyond that.
_BYTES_OVERHEAD, _PAIR_OVERHEAD = 40, 56
# An outline stops after about this much, so its cost does not grow with the body.
_OUTLINE_BYTES = 200
_OUTLINE_DEPTH = 4
_OUTLINE_CHARS = 64
_SHORT_LIST = 4
_UNPACKABLE = (TypeError, ValueError, OverflowError, RecursionError, msgspec.EncodeError)

_pack = msgspec.msgpack.Encoder().encode
# MessagePack; or a protobuf message's own bytes, and the type that reads them; or None for no body.
Copy = Any


class BodyCopies:
    __slots__ = ("_bytes", "_copies", "_count", "_oldest")

    def __init__(self) -> None:
        self._copies: list[Copy] = [None] * _MAX_BODIES
        self._oldest = self._count = self._bytes = 0

    def add(self, copy: Copy) -> None:
        copies = self._copies
        self._bytes += _cost(copy)
        while self._count == _MAX_BODIES or self._bytes > _BUDGET_BYTES:
            self._bytes -= _cost(copies[self._oldest])
            copies[self._oldest] = None
            self._oldest = self._oldest + 1 if self._oldest + 1 < _MAX_BODIES else 0
            self._count -= 1
        at = self._oldest + self._count
        copies[at if at < _MAX_BODIES else at - _MAX_BODIES] = copy
        self._count += 1

    def newest(self) -> list[Copy]:
        """Oldest first."""
        return (self._copies * 2)[self._oldest : self._oldest + self._count]


def body_of(copy: Copy) -> Any:
    if isinstance(copy, tuple):
        data, kind = copy
        return kind.to_plain(kind.message_class.FromString(data))
    try:
        return None if copy is None else msgspec.msgpack.decode(copy)
    except (msgspec.DecodeError, TypeError, RecursionError):
        return "<not kept>"


def _cost(copy: Any) -> int:
    if type(copy) is bytes:
        packed = copy
        return len(packed) + _BYTES_OVERHEAD
    return 0 if copy is None else len(copy[0]) + _BYTES_OVERHEAD + _PAIR_OVERHEAD


def copy_of(body: Any, frame_bytes: int) -> Copy:
    """`frame_bytes` is 0 if it is not known."""
    if type(body) is not dict:
        if body is None:
            return None
        if isinstance(body, LazyBody):
            return _copy_of_lazy(body, frame_bytes)
    # JSON is longer than its packed copy, but seldom twice as long.
    if frame_bytes <= 2 * _LONGEST_BYTES:
        try:
            packed = _pack(body)
            if len(packed) <= _LONGEST_BYTES:
                return packed
        except _UNPACKABLE:
            pass
    try:
        packed = _pack(_Outliner().outline(body, 0))
    except _UNPACKABLE:
        return _pack("<not kept>")
    return packed if len(packed) <= _LONGEST_BYTES else _pack("<too long to keep>")


def _copy_of_lazy(body: Any, frame_bytes: int) -> Copy:
    """Making it plain would cost several times as much as the rest of the message."""
    if type(body) is LazyRecord:
        unread = dict.fromkeys(body.unread, "<a list>")
        return copy_of(body.values | unread, 0 if unread else frame_bytes)
    if (
        frame_bytes <= _LONGEST_BYTES
        and len(data := body.message.SerializePartialToString()) <= _LONGEST_BYTES
    ):
        return data, body.kind
    return _pack("<too long to keep>")


class _Outliner:
    """A body with only the first item of each long list, and the length in place of each long text."""

    __slots__ = ("_room",)

    def __init__(self) -> None:
        self._room = _OUTLINE_BYTES

    def outline(self, value: Any, depth: int) -> Any:
        self._room -= 4
        if isinstance(value, (str, bytes)):
            if len(value) > _OUTLINE_CHARS:
                value = f"<{len(value)} {'characters' if isinstance(value, str) else 'bytes'}>"
            self._room -= len(value)
            return value
        if isinstance(value, dict):
            return self._of_mapping(value, depth + 1) if depth < _OUTLINE_DEPTH else "<a mapping>"
        if isinstance(value, (list, tuple)):
            return self._of_list(value, depth + 1) if depth < _OUTLINE_DEPTH else "<a list>"
        return value if value is None or isinstance(value, (int, float)) else f"<{type(value).__name__}>"

    def _of_mapping(self, mapping: Any, depth: int) -> Any:
        shown: dict[Any, Any] = {}
        for key, item in mapping.items():
            if self._room <= 0:
                shown["..."] = f"<{len(mapping) - len(shown)} more>"
                break
            key = self.outline(key, _OUTLINE_DEPTH)
            shown[key] = self.outline(item, depth)
        return shown

    def _of_list(self, items: Any, depth: int) -> Any:
        shown: list[Any] = []
        for item in items:
            if self._room <= 0 or (shown and len(items) > _SHORT_LIST):
                shown.append(f"<{len(items) - len(shown)} more>")
                self._room -= 10
                break
            shown.append(self.outline(item, depth))
        return shown
