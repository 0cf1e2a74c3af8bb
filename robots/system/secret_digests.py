"""The secrets of a table as 8 bytes each: enough to recognise a value in any text, and not the value itself.

A digest is a hash of the value's first bytes, then a checksum of all of it. They are sorted, so one look-up
tells whether any value starts at an offset. Each value has one digest, however many spellings it has: text
that holds escapes is searched again without them.
"""

import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from zlib import crc32

import msgspec

from robots.system.escapes import unescaped
from robots.system.secret_values import (
    BULK_BYTES,
    SHORTEST_BYTES,
    SPELT_ONE_WAY,
    SPREAD,
    encoded,
    lines_of,
    starts_in,
)
from robots.system.sorting import sorted_numbers

_START_BITS = 0xFFFFFFFF_00000000
# A sieve has a byte for each slot. A server's log is worth a finer one.
_SLOTS_PER_VALUE, _MOST_SIEVE_BITS, _BULK_SIEVE_BITS = 64, 21, 24


class Digests(msgspec.Struct, frozen=True):
    packed: bytes = b""
    lengths: tuple[int, ...] = ()
    # Whether any value has a character that JSON, Python or a URL would escape.
    has_spellings: bool = False


class Digester:
    def __init__(self) -> None:
        self._digests = array("Q")
        self._lengths: set[int] = set()
        self._has_spellings = False

    def add(self, values: Iterable[str]) -> None:
        texts = set(values)
        if not SPELT_ONE_WAY.fullmatch(joined := "".join(texts)):
            self._has_spellings = True
            if not joined.isprintable():
                texts.update([line for text in texts for line in lines_of(text)])
        raws = list(map(str.encode if joined.isascii() else encoded, texts))
        for text in () if joined.isprintable() else texts:
            with suppress(UnicodeError):
                raws.append(text.encode(errors="surrogateescape"))
        self._lengths.update(map(len, raws))
        number, order = int.from_bytes, sys.byteorder
        self._digests.fromlist(
            [
                number(raw[:8] if len(raw) >= 8 else raw[:SHORTEST_BYTES], order) * SPREAD & _START_BITS
                | crc32(raw)
                for raw in raws
            ]
        )

    def finish(self) -> Digests:
        self._digests = sorted_numbers(self._digests)
        lengths = tuple(sorted(length for length in self._lengths if length >= SHORTEST_BYTES))
        return Digests(self._digests.tobytes(), lengths, self._has_spellings)


class DigestSet:
    def __init__(self, digests: Digests) -> None:
        self.digests = digests
        self._sorted = memoryview(digests.packed).cast("Q")
        self._lengths = {
            SHORTEST_BYTES: [length for length in digests.lengths if length < 8],
            8: [length for length in digests.lengths if length >= 8],
        }
        bits = min((len(self._sorted) * _SLOTS_PER_VALUE).bit_length(), _MOST_SIEVE_BITS)
        shift, sieve = 64 - bits, bytearray(1 << bits)
        for digest in self._sorted:
            sieve[digest >> shift] = 1
        self._shift, self._sieve = shift, sieve
        self._bulk_sieve: Any = None

    def __contains__(self, value: bytes) -> bool:
        if len(value) not in self._lengths[width := 8 if len(value) >= 8 else SHORTEST_BYTES]:
            return False
        digest = int.from_bytes(value[:width], sys.byteorder) * SPREAD & _START_BITS | crc32(value)
        return bool(self._sieve[digest >> self._shift]) and self._first_from(digest) == digest

    def find(self, data: bytes, before: int) -> Iterator[tuple[int, int]]:
        """Where each value starts and ends, of those that start `before` this offset. They may overlap."""
        yield from self._find(data, before)
        for reading in unescaped(data) if self.digests.has_spellings else ():
            for start, end in self._find(reading.data, before):
                if (origin := reading.origin(start)) < before:
                    yield origin, reading.origin(end)

    def _find(self, data: bytes, before: int) -> Iterator[tuple[int, int]]:
        for width, lengths in self._lengths.items():
            for shift, starts in starts_in(data, before, width) if lengths else ():
                for index in self._starting(starts):
                    at, start = shift + index * width, starts[index] * SPREAD & _START_BITS
                    for length in lengths:
                        digest = start | crc32(data[at : at + length])
                        if self._first_from(digest) == digest:
                            yield at, min(at + length, len(data))

    def _first_from(self, digest: int) -> int:
        """Or the last, if all are lower."""
        return self._sorted[bisect_left(self._sorted, digest, 0, len(self._sorted) - 1)]

    def _starting(self, starts: memoryview) -> list[int]:
        """The indexes of the numbers with which a value starts, and perhaps of a few others."""
        if starts.nbytes < BULK_BYTES:
            sieve, shift = self._sieve, self._shift
            return [
                index
                for index, number in enumerate(starts)
                if sieve[(start := number * SPREAD & _START_BITS) >> shift]
                and self._first_from(start) & _START_BITS == start
            ]
        import numpy as np

        digests, to_slot = np.frombuffer(self._sorted, np.uint64), np.uint64(64 - _BULK_SIEVE_BITS)
        if self._bulk_sieve is None:
            self._bulk_sieve = np.zeros(1 << _BULK_SIEVE_BITS, bool)
            self._bulk_sieve[(digests >> to_slot).view(np.int64)] = True
        hashed = np.array(starts, np.uint64) * np.uint64(SPREAD) & np.uint64(_START_BITS)
        likely = np.flatnonzero(self._bulk_sieve[(hashed >> to_slot).view(np.int64)])
        nearest = digests[np.searchsorted(digests[:-1], hashed[likely])]
        found: list[int] = likely[nearest & np.uint64(_START_BITS) == hashed[likely]].tolist()
        return found
