"""Cut incoming bytes into frames.

Each byte is copied a fixed number of times however it arrives: pieces are only gathered until the
frame they belong to can be whole, and a length is checked before anything is gathered for it.

A body that cannot be read costs only its own message. A fault in a length loses the place of every later
frame, and so ends the connection.
"""

from collections.abc import Callable

from robots.wire.diagnosis import describe_unfinished, explain
from robots.wire.errors import BodyError, WireError, show_bytes
from robots.wire.header import Layout, Values
from robots.wire.message import Message, Unreadable

# Called with "sent" or "received" and each game frame, as it is inside TLS and WebSocket.
Tap = Callable[[str, bytes], object]
# Takes a frame's body and header values, and appends the messages in it to the list. Raises BodyError.
Deliver = Callable[[bytes, Values, list[Message]], None]


def note_size(messages: list[Message], first: int, size: int) -> None:
    """The messages from `first` on came in one frame of this size, and share it."""
    count = len(messages) - first
    if count == 1:
        messages[first].size = size
        return
    for at in range(count):
        messages[first + at].size = (size + at) // count


class Reader:
    __slots__ = ()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        """Append the messages that these bytes complete. Raises WireError or Closed."""
        raise NotImplementedError

    def unfinished(self) -> str:
        """A description of the half-received frame, if there is one."""
        return ""


class Framer(Reader):
    """For transports that keep message boundaries: whatever arrives is one frame."""

    __slots__ = ("_deliver", "_is_whole", "_layout", "tap")

    def __init__(self, layout: Layout, deliver: Deliver, tap: Tap | None, is_whole: bool = True) -> None:
        """`is_whole` is false for a byte stream that a codec cuts up, where any fault may lose its place."""
        self._is_whole = is_whole
        self._layout = layout
        self._deliver = deliver
        self.tap = tap

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if self.tap is not None:
            self.tap("received", data)
        first = len(messages)
        try:
            if self._layout.slots:
                values, start = self._read_header(data)
                self._deliver(data[start:], values, messages)
            else:
                self._deliver(data, (), messages)
        except WireError as error:
            reason = f"{error}; received {show_bytes(data)}"
            if not (self._is_whole and isinstance(error, BodyError)):
                raise WireError(reason) from error
            messages.append(Unreadable(error.name, None, error.seq, reason=reason))
        note_size(messages, first, len(data))

    def _read_header(self, data: bytes) -> tuple[Values, int]:
        try:
            values, start, _ = self._layout.read(data, 0)
        except WireError as error:
            raise BodyError(str(error)) from None
        if values is None:
            raise BodyError("the message is shorter than the header")
        return values, start

    def missing_bytes(self) -> int | None:
        """How many more bytes surely belong to the current frame; None if frames have no length."""
        return None


class LengthFramer(Framer):
    """For byte streams: the header's length field says where each frame ends."""

    __slots__ = ("_has_hinted", "_held", "_needed_bytes")

    def __init__(self, layout: Layout, deliver: Deliver, tap: Tap | None) -> None:
        super().__init__(layout, deliver, tap)
        self._held: bytearray | None = None
        self._needed_bytes = 0
        self._has_hinted = False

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
                first = len(messages)
                try:
                    self._deliver(data[start:end], values, messages)
                except BodyError as error:
                    messages.append(self._unreadable(error, data, at, end))
                note_size(messages, first, end - at)
                at = end
        except WireError as error:
            raise WireError(explain(str(error), self._layout, data[at:])) from error

    def _unreadable(self, error: BodyError, data: bytes, at: int, end: int) -> Unreadable:
        # A misdeclared length shows first as a bad body. Looking for a better one is too slow to repeat.
        if self._has_hinted:
            reason = f"{error}; received {show_bytes(data[at:end])}."
        else:
            reason, self._has_hinted = explain(str(error), self._layout, data[at:]), True
        return Unreadable(error.name, None, error.seq, reason=reason)

    def missing_bytes(self) -> int:
        return self._layout.min_bytes if self._held is None else self._needed_bytes - len(self._held)

    def unfinished(self) -> str:
        return "" if self._held is None else describe_unfinished(self._layout, bytes(self._held))


def open_framer(layout: Layout, deliver: Deliver, tap: Tap | None, is_whole: bool = True) -> Framer:
    if layout.length_at is None:
        return Framer(layout, deliver, tap, is_whole)
    return LengthFramer(layout, deliver, tap)
