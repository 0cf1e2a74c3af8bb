"""Framing where message boundaries are kept: a frame never continues in the next datagram.

So no fault can lose the place of later frames, and each costs only the datagram that it is in.
"""

from collections.abc import Callable
from typing import Any

from robots.wire.channel import Channel
from robots.wire.errors import BodyError, WireError, show_bytes, utf8
from robots.wire.framing import Deliver, Framer, Reader, Tap, note_size
from robots.wire.header import Layout
from robots.wire.message import Message, Unreadable
from robots.wire.pipeline import Pipeline

_EMPTY = "an empty datagram came"


class WholeFramer(Framer):
    """For a header with no length field: a datagram is one frame."""

    __slots__ = ()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if data:
            Framer.receive(self, data, messages)
        else:
            messages.append(Unreadable("", reason=_EMPTY))


class PackedFramer(Framer):
    """For a header with a length field: a datagram holds one whole frame or more."""

    __slots__ = ()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        at, size = 0, len(data)
        if not size:
            messages.append(Unreadable("", reason=_EMPTY))
        while at < size:
            try:
                values, start, end = self._layout.read(data, at)
            except WireError as error:
                self._refuse(str(error), data[at:], messages)
                return
            if values is None:
                self._refuse("the datagram ends before the header does", data[at:], messages)
                return
            if end > size:
                reason = f"the datagram is cut short: it has {size - at} of the frame's {end - at} bytes"
                seq_at = self._layout.position("seq")
                self._refuse(reason, data[at:], messages, 0 if seq_at is None else max(values[seq_at], 0))
                return
            if self.tap is not None:
                self.tap("received", data[at:end])
            first = len(messages)
            try:
                self._deliver(data[start:end], values, messages)
            except BodyError as error:
                reason = f"{error}; received {show_bytes(data[at:end])}"
                messages.append(Unreadable(error.name, None, error.seq, reason=reason))
            note_size(messages, first, end - at)
            at = end

    def _refuse(self, reason: str, rest: bytes, messages: list[Message], seq: int = 0) -> None:
        if self.tap is not None:
            self.tap("received", rest)
        messages.append(Unreadable("", None, seq, reason=f"{reason}; received {show_bytes(rest)}"))


def open_datagram_framer(layout: Layout, deliver: Deliver, tap: Tap | None) -> Framer:
    return (WholeFramer if layout.length_at is None else PackedFramer)(layout, deliver, tap)


class DatagramChannel(Channel):
    """It never joins two frames, since each is a datagram and a layer asks for its name."""

    __slots__ = ()

    def __init__(
        self,
        encode: Callable[[str, Any, int], Any],
        framer: Reader,
        pipeline: Pipeline | None,
        tap: Tap | None,
    ) -> None:
        Channel.__init__(self, encode, framer, pipeline, None, None, tap)

    def receive(self, data: bytes, messages: list[Message]) -> None:
        try:
            self._outermost.receive(data, messages)
        except WireError as error:
            messages.append(Unreadable("", reason=str(error)))

    def unsent(self) -> Any:
        return () if self._pipeline is None else self._pipeline.answers

    def take_unsent(self) -> list[tuple[str, bytes]]:
        answers = self._pipeline.answers if self._pipeline else []
        frames = [(name, self._leaving(frame)) for name, frame in answers]
        answers.clear()
        return frames

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        return self._leaving(self._encode(name, body, seq))

    def _leaving(self, frame: bytes | str) -> bytes:
        data = utf8(frame) if isinstance(frame, str) else frame
        if self._tap is not None:
            self._tap("sent", data)
        return data

    def _flush(self) -> None:
        pass
