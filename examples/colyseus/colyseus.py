"""Colyseus room messages. State patches have a format of their own, and are only counted."""

from collections.abc import Iterator
from typing import Any

from msgspec import msgpack

from robots import Closed, Codec, Frame, Message, codec

JOIN, ERROR, LEAVE, DATA, STATE, PATCH, REQUEST, REPLY = 10, 11, 12, 13, 14, 15, 21, 22
CONTROL = {"join": JOIN, "leave": LEAVE}
FAILURES = {1: "rejected", 2: "error"}
# Numbers and text begin as in msgpack, but what follows the first byte is little-endian.
FOLLOWING_BYTES = {0xCC: 1, 0xCD: 2, 0xCE: 4, 0xD9: 1, 0xDA: 2, 0xDB: 4}
SHORT_TEXT, LONG_TEXT, UINT32 = 0xA0, 0xD9, 0xCE


@codec
class Colyseus(Codec):
    max_seq = 2**32 - 1

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        if name in CONTROL:
            return bytes([CONTROL[name]])
        start = bytes([REQUEST, UINT32]) + seq.to_bytes(4, "little") if seq else bytes([DATA])
        return start + msgpack.encode(name) + (msgpack.encode(body) if body else b"")

    def decode(self, frame: Frame) -> Iterator[Message]:
        code, rest = frame.body[0] & 0x1F, frame.body[1:]
        if code == JOIN:
            self.send("join")
            yield Message("join")
        elif code == DATA:
            name, rest = read_value(rest)
            yield Message(str(name), read_body(rest))
        elif code == REPLY:
            seq, rest = read_value(rest)
            yield Message("reply", read_body(rest[1:]), seq, FAILURES.get(rest[0]))
        elif code in (STATE, PATCH):
            yield Message("state" if code == STATE else "patch")
        elif code == ERROR:
            error, rest = read_value(rest)
            raise Closed(error, read_value(rest)[0])


def read_body(data: bytes) -> Any:
    return msgpack.decode(data) if data else {}


def read_value(data: bytes) -> tuple[Any, bytes]:
    """A number or a text, and the bytes after it."""
    first, end = data[0], 1 + FOLLOWING_BYTES.get(data[0], 0)
    if first < SHORT_TEXT:
        return first, data[1:]
    number = int.from_bytes(data[1:end], "little") if first in FOLLOWING_BYTES else first - SHORT_TEXT
    if first in FOLLOWING_BYTES and first < LONG_TEXT:
        return number, data[end:]
    return data[end : end + number].decode(), data[end + number :]
