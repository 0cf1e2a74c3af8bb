"""WebSocket frames into whole messages.

The libraries parse as one end of a connection that they saw open, at several times the cost for each frame.
"""

import zlib
from collections.abc import Sequence
from itertools import accumulate

from websockets.frames import apply_mask  # type: ignore[attr-defined]

from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.limits import MAX_MESSAGE_BYTES
from robots.recording.traffic import Conversation

_FINAL, _COMPRESSED, _RESERVED, _OPCODE, _MASKED = 0x80, 0x40, 0x30, 0x0F, 0x80
_CONTINUATION, _TEXT, _BINARY, _CLOSE, _PING, _PONG = 0, 1, 2, 8, 9, 10
_FIRST_BYTES = frozenset(
    [final | _CONTINUATION for final in (0, _FINAL)]
    + [
        final | packed | kind
        for final in (0, _FINAL)
        for packed in (0, _COMPRESSED)
        for kind in (_TEXT, _BINARY)
    ]
    + [_FINAL | kind for kind in (_CLOSE, _PING, _PONG)]
)
# The sender of a compressed message takes these off its end.
_DEFLATE_TAIL = b"\x00\x00\xff\xff"
_INFLATER_BYTES = 40 * 1024


def _payload_span(data: bytes | bytearray, at: int) -> tuple[int, int]:
    """Of the frame at `at`, which needs two bytes. If its header is incomplete, it ends past the data."""
    size, start = data[at + 1] & ~_MASKED, at + 2
    if size >= 126:
        start += 2 if size == 126 else 8
        size = int.from_bytes(data[at + 2 : start])
    if data[at + 1] & _MASKED:
        start += 4
    return start, start + size


def find_frames(pieces: Sequence[bytes], is_masked: bool) -> tuple[int, int]:
    """For one direction with no start: the first piece from which all is frames, and how many are whole.

    No frames are counted unless one ends with a piece, as each does that was written by itself.
    """
    data, starts = b"".join(pieces), [0, *accumulate(map(len, pieces))]
    dead_ends: set[int] = set()
    for index, at in enumerate(starts[:-1]):
        ends: list[int] = []
        # Zeros would pass for an endless message.
        can_continue = False
        while at + 2 <= len(data):
            first, opcode = data[at], data[at] & _OPCODE
            start, end = _payload_span(data, at)
            is_valid = first in _FIRST_BYTES and bool(data[at + 1] & _MASKED) == is_masked
            if opcode < _CLOSE:
                is_valid &= can_continue == (opcode == _CONTINUATION)
                can_continue = not first & _FINAL
            if not is_valid or end - start > MAX_MESSAGE_BYTES or at in dead_ends:
                break
            ends.append(at := end)
        else:
            if not set(ends).isdisjoint(starts):
                return index, sum(end <= len(data) for end in ends)
        dead_ends.update(ends[:-1])
    return len(pieces), 0


class _Direction:
    __slots__ = ("first_byte", "fragments", "inflater", "unread")

    def __init__(self) -> None:
        self.unread = bytearray()
        # Of the first frame of the message that is being joined, or 0.
        self.first_byte = 0
        self.fragments = bytearray()
        self.inflater: zlib._Decompress | None = None


class WebSocketStream:
    def __init__(self, collector: Collector, conversation: Conversation) -> None:
        self._collector, self._conversation = collector, collector.add_conversation(conversation)
        self._directions = (_Direction(), _Direction())
        self._is_over = False
        self._reserved = 0

    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        if self._is_over:
            return
        direction = self._directions[is_sent]
        unread, at = direction.unread, 0
        held = len(unread) + len(direction.fragments)
        unread += data
        while at + 2 <= len(unread) and not self._is_over:
            start, end = _payload_span(unread, at)
            if unread[at] not in _FIRST_BYTES:
                self._give_up(Loss.BAD_WEBSOCKET)
            elif end - start + len(direction.fragments) > MAX_MESSAGE_BYTES:
                self._give_up(Loss.LARGE_MESSAGE)
            elif end <= len(unread):
                payload = bytes(unread[start:end])
                if unread[at + 1] & _MASKED:
                    payload = apply_mask(payload, unread[start - 4 : start])
                self._take_frame(time, is_sent, unread[at], payload)
                at = end
            else:
                break
        del unread[:at]
        if growth := len(unread) + len(direction.fragments) - held:
            self._reserve(growth)

    def _take_frame(self, time: float, is_sent: bool, first_byte: int, payload: bytes) -> None:
        direction, opcode = self._directions[is_sent], first_byte & _OPCODE
        if opcode >= _CLOSE:
            if opcode == _CLOSE:
                self._closed(time, "client" if is_sent else "server")
            return
        if (opcode == _CONTINUATION) != bool(direction.first_byte):
            self._give_up(Loss.BAD_WEBSOCKET)
            return
        if not first_byte & _FINAL or opcode == _CONTINUATION:
            direction.first_byte = direction.first_byte or first_byte
            direction.fragments += payload
            if not first_byte & _FINAL:
                return
            first_byte, payload = direction.first_byte, bytes(direction.fragments)
            direction.first_byte, direction.fragments = 0, bytearray()
        message = self._inflate(direction, payload) if first_byte & _COMPRESSED else payload
        if message is not None:
            self._collector.add_chunk(
                self._conversation, time, is_sent, message, first_byte & _OPCODE == _TEXT
            )

    def _inflate(self, direction: _Direction, payload: bytes) -> bytes | None:
        # One read may hold hundreds of messages that each inflate a thousandfold.
        if self._collector.is_full:
            self._is_over = True
            return None
        if direction.inflater is None:
            self._reserve(_INFLATER_BYTES)
        if direction.inflater is None or direction.inflater.eof:
            # The widest window, kept between messages, reads all that the two ends may have agreed on.
            direction.inflater = zlib.decompressobj(-zlib.MAX_WBITS)
        try:
            message = direction.inflater.decompress(payload + _DEFLATE_TAIL, MAX_MESSAGE_BYTES + 1)
        except zlib.error:
            if self._conversation.has_start:
                self._give_up(Loss.BAD_WEBSOCKET)
            else:
                # zlib refuses a reference to bytes that it never had, so what it does inflate is right.
                direction.inflater = zlib.decompressobj(-zlib.MAX_WBITS)
                self._collector.leave_out(Loss.PACKED_MESSAGE)
            return None
        if len(message) > MAX_MESSAGE_BYTES:
            self._collector.inflated_in_vain()
            self._give_up(Loss.LARGE_MESSAGE)
            return None
        return message

    def _reserve(self, size: int) -> None:
        self._reserved += size
        self._collector.reserve(size)

    def _give_up(self, loss: Loss) -> None:
        self._is_over = True
        self._collector.leave_out(loss)

    def _closed(self, time: float, closed_by: str | None) -> None:
        if self._conversation.closed_by is None:
            self._conversation.ended = max(self._conversation.ended, time)
            self._conversation.closed_by = closed_by

    def end(self, time: float, closed_by: str | None) -> None:
        if not self._is_over:
            self._closed(time, closed_by)
        self._collector.release(self._reserved)
