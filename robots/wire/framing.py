"""Cut incoming bytes into frames.

Each byte is copied a fixed number of times however it arrives: pieces are only gathered until the
frame they belong to can be whole, and a length is checked before anything is gathered for it.
"""

from collections.abc import Callable

from robots.wire.diagnosis import describe_unfinished, explain
from robots.wire.errors import WireError, show_bytes
from robots.wire.header import Layout, Values
from robots.wire.message import Message

# Called with "sent" or "received" and each game frame, as it is inside TLS and WebSocket.
Tap = Callable[[str, bytes], object]
# Takes a frame's body and header values, and appends the messages in it to the list.
Deliver = Callable[[bytes, Values, list[Message]], None]


class Reader:
    __slots__ = ()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        """Append the messages that these bytes complete. Raises WireError or Closed."""
        raise NotImplementedError


class Framer(Reader):
    """For transports that keep message boundaries: whatever arrives is one frame."""

    __slots__ = ("_deliver", "_layout", "tap")

    def __init__(self, layout: Layout, deliver: Deliver, tap: Tap | None) -> None:
        self._layout = layout
        self._deliver = deliver
        self.tap = tap

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if self.tap is not None:
            self.tap("received", data)
        try:
            if not self._layout.slots:
                self._deliver(data, (), messages)
                return
            values, start, _ = self._layout.read(data, 0)
            if values is None:
                raise WireError("the message is shorter than the header")
            self._deliver(data[start:], values, messages)
        except WireError as error:
            raise WireError(f"{error}; received {show_bytes(data)}") from error

    def missing_bytes(self) -> int | None:
        """How many more bytes surely belong to the current frame; None if frames have no length."""
        return None

    def unfinished(self) -> str:
        """A description of the half-received frame, if there is one."""
        return ""


class LengthFramer(Framer):
    """For byte streams: the header's length field says where each frame ends."""

    __slots__ = ("_held", "_needed_bytes")

    def __init__(self, layout: Layout, deliver: Deliver, tap: Tap | None) -> None:
        super().__init__(layout, deliver, tap)
        self._held: bytearray | None = None
        self._needed_bytes = 0

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if self._held is not None:
            self._held += data
            if len(self._held) < self._needed_bytes:
                return
            data = bytes(self._held)
            self._held = None
        at = 0
        size = len(data)
        try:
            while at < size:
                values, start, end = self._layout.read(data, at)
                if end > size or values is None:
                    self._held = bytearray(data[at:])
                    self._needed_bytes = end - at
                    return
                if self.tap is not None:
                    self.tap("received", data[at:end])
                self._deliver(data[start:end], values, messages)
                at = end
        except WireError as error:
            raise WireError(explain(str(error), self._layout, data[at:])) from error

    def missing_bytes(self) -> int:
        return self._layout.min_bytes if self._held is None else self._needed_bytes - len(self._held)

    def unfinished(self) -> str:
        return "" if self._held is None else describe_unfinished(self._layout, bytes(self._held))


def open_framer(layout: Layout, deliver: Deliver, tap: Tap | None) -> Framer:
    return (Framer if layout.length_at is None else LengthFramer)(layout, deliver, tap)
