"""The body formats that describe themselves, and so can be recognised with no declaration."""

import json
import re
import zlib
from io import BytesIO
from typing import Any, NamedTuple

import msgpack

from robots.wire.errors import WireError
from robots.wire.plugins import BUILT_IN_TRANSFORMS, Gzip, Plugin, Zlib
from robots.wire.serializers import PARSE_FAULTS, SERIALIZERS

NOT_A_DOCUMENT = object()
# A heartbeat outside the body's format.
WORD = re.compile(rb"[A-Za-z][A-Za-z_-]{0,15}")

# Only mappings and arrays count as evidence: nearly any byte is a msgpack scalar.
_OPENINGS = {
    "json": re.compile(rb"[{\[]"),
    "msgpack": re.compile(rb"[\x80-\x9f\xdc-\xdf]"),
    "zlib": re.compile(rb"\x78[\x01\x5e\x9c\xda]"),
    "gzip": re.compile(rb"\x1f\x8b\x08"),
}
_WBITS = {"zlib": Zlib.wbits, "gzip": Gzip.wbits}
# Most documents are small, so a small window is tried before a large one is copied.
_WINDOWS_BYTES = (1 << 10, 1 << 15, 1 << 22)
_json = json.JSONDecoder()


class Format(NamedTuple):
    body: str
    transform: str | None = None

    def __str__(self) -> str:
        name = SERIALIZERS[self.body].name
        return f"{name} compressed with {self.transform}" if self.transform else name

    @property
    def opening(self) -> re.Pattern[bytes]:
        return _OPENINGS[self.transform or self.body]

    def parse(self, data: bytes) -> Any:
        """The document, or NOT_A_DOCUMENT."""
        try:
            if self.transform:
                data = Plugin().inflate(data, _WBITS[self.transform])
            return SERIALIZERS[self.body].parse_any(data)
        except (WireError, *PARSE_FAULTS):
            return NOT_A_DOCUMENT

    def end(self, data: bytes, at: int) -> int:
        """Where the mapping or array that begins at `at` ends, or 0 if there is none."""
        if not self.opening.match(data, at):
            return 0
        if self.transform:
            return _compressed_end(data, at, _WBITS[self.transform])
        return _json_end(data, at) if self.body == "json" else _msgpack_end(data, at)


FORMATS = [Format(body, transform) for transform in (None, *BUILT_IN_TRANSFORMS) for body in SERIALIZERS]


def _json_end(data: bytes, at: int) -> int:
    for size in _WINDOWS_BYTES:
        try:
            # Latin-1 keeps one character for each byte.
            return at + _json.raw_decode(data[at : at + size].decode("latin-1"))[1]
        except json.JSONDecodeError as error:
            if error.pos < size // 2 and not error.msg.startswith("Unterminated"):
                break
        except PARSE_FAULTS:
            break
    return 0


def _msgpack_end(data: bytes, at: int) -> int:
    stream = BytesIO(data)
    stream.seek(at)
    reader = msgpack.Unpacker(stream, read_size=_WINDOWS_BYTES[0], max_buffer_size=_WINDOWS_BYTES[-1])
    try:
        reader.skip()
    except PARSE_FAULTS:
        return 0
    return at + int(reader.tell())


def _compressed_end(data: bytes, at: int, wbits: int) -> int:
    window, inflater = data[at : at + _WINDOWS_BYTES[-1]], zlib.decompressobj(wbits)
    try:
        inflater.decompress(window, _WINDOWS_BYTES[-1])
    except zlib.error:
        return 0
    return at + len(window) - len(inflater.unused_data) if inflater.eof else 0
