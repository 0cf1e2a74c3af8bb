"""The spellings of secret values, and a search for all of them at once."""

import json
import re
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import compress, count
from typing import Any, Literal
from urllib.parse import quote, quote_plus

SHORTEST_BYTES = 4
# Longer than any token or key that a server might echo.
MAX_SECRET_BYTES = 16 * 1024
_SHORTEST_LINE = 8
SPELT_ONE_WAY = re.compile(r"[A-Za-z0-9_.~-]*")
# A value is indexed by its first 8 bytes, or 4 if it is shorter, which a memoryview reads as one number.
_FORMATS: dict[int, Literal["I", "Q"]] = {SHORTEST_BYTES: "I", 8: "Q"}
# Only a server's log comes in such pieces, so a load process need not import numpy.
BULK_BYTES = 48 * 1024
_SIEVE_BITS = 22
# An odd number that spreads any input over the top bits of the product.
SPREAD = 0x9E3779B97F4A7C15


def spellings_of(value: str) -> set[bytes]:
    if SPELT_ONE_WAY.fullmatch(value):
        return {value.encode()}
    # Twice, for a server that quotes a request's JSON in its own.
    texts = {value, *_escaped(value)}
    texts.update([twice for once in texts for twice in _escaped(once)])
    texts.update(lines_of(value))
    with suppress(UnicodeError):
        return {*map(encoded, texts), value.encode(errors="surrogateescape")}
    return set(map(encoded, texts))


def lines_of(value: str) -> list[str]:
    """A log is masked line by line, and a private key has many."""
    return [line for line in value.splitlines() if len(line) >= _SHORTEST_LINE]


def _escaped(text: str) -> tuple[str, ...]:
    """As JSON, Python and URLs write it."""
    raw, in_json = encoded(text), json.dumps(text)[1:-1]
    return (
        in_json, in_json.replace("/", "\\/"), json.dumps(text, ensure_ascii=False)[1:-1],
        repr(text)[1:-1], repr(raw)[2:-1], quote(raw, safe=""), quote(raw), quote_plus(raw),
    )  # fmt: skip


def numbers_at(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Each number that the bytes from there could be, with its size: of 4 or 8 bytes, or a varint."""
    for code in ("<I", ">I", "<i", ">i", "<Q", ">Q", "<q", ">q"):
        if start + (size := struct.calcsize(code)) <= len(data):
            yield struct.unpack_from(code, data, start)[0], size
    number = 0
    for place, byte in enumerate(data[start : start + 10]):
        number |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            yield number, place + 1
            break


def encoded(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def starts_in(data: bytes, before: int, width: int) -> Iterator[tuple[int, memoryview]]:
    """The `width` bytes at each offset as a number, in rows that each start at the offset given with it."""
    searched = memoryview(data)[: before + width - 1]
    for shift in range(min(width, len(searched) - width + 1)):
        end = len(searched) - (len(searched) - shift) % width
        yield shift, searched[shift:end].cast(_FORMATS[width])


class ValueSet:
    """A search costs the same for any number of values. It holds hashes, since a token may be a kilobyte."""

    def __init__(self) -> None:
        self._lengths: dict[int, dict[int, tuple[int, ...]]] = {}
        self._hashes: set[int] = set()
        self._sieves: dict[int, Any] = {}

    def __len__(self) -> int:
        return len(self._hashes)

    def __contains__(self, value: bytes) -> bool:
        return hash(value) in self._hashes

    def add(self, value: bytes) -> None:
        self._hashes.add(hash(value))
        width = 8 if len(value) >= 8 else SHORTEST_BYTES
        by_start, start = self._lengths.setdefault(width, {}), int.from_bytes(value[:width], sys.byteorder)
        if len(value) not in (lengths := by_start.get(start, ())):
            by_start[start] = (*lengths, len(value))
            self._sieves.pop(width, None)

    def find(self, data: bytes, before: int) -> Iterator[tuple[int, int]]:
        """Where each value starts and ends, of those that start `before` this offset. They may overlap."""
        for width, by_start in self._lengths.items():
            for shift, starts in starts_in(data, before, width):
                for index in self._likely(starts, width):
                    at = shift + index * width
                    for length in by_start.get(starts[index], ()):
                        if hash(data[at : at + length]) in self._hashes:
                            yield at, min(at + length, len(data))

    def _likely(self, starts: memoryview, width: int) -> Iterable[int]:
        """The indexes of the numbers with which a value starts, and perhaps of a few others."""
        if starts.nbytes < BULK_BYTES:
            return compress(count(), map(self._lengths[width].__contains__, starts))
        import numpy as np

        def slots(numbers: Any) -> Any:
            return (numbers * np.uint64(SPREAD) >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)

        if width not in self._sieves:
            self._sieves[width] = np.zeros(1 << _SIEVE_BITS, bool)
            self._sieves[width][slots(np.fromiter(self._lengths[width], np.uint64))] = True
        found: list[int] = np.flatnonzero(self._sieves[width][slots(np.array(starts, np.uint64))]).tolist()
        return found
