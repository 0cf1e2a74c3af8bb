"""The secrets of a table as 8 bytes each: enough to recognise a value in any text, and not the value itself.

A digest is a hash of the value's first bytes, then a checksum of all of it. They are sorted, so one look-up
tells whether any value starts at an offset. Each value has one digest, however many spellings it has: text
that holds escapes is searched again without them.
"""

import struct
import sys
from array import array
from bisect import bisect_left
from collections.abc import Iterator, Set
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
from robots.system.sorting import BULK_NUMBERS

_START_BITS = 0xFFFFFFFF_00000000
_FIRST_EIGHT = struct.Struct("8s")
# A sieve has a byte for each slot. A server's log is worth a finer one.
_SLOTS_PER_VALUE, _MOST_SIEVE_BITS, _BULK_SIEVE_BITS = 64, 21, 24


class Digests(msgspec.Struct, frozen=True):
    packed: bytes
    # By the top bits of a digest, whether there is one.
    sieve: bytes
    lengths: tuple[int, ...]
    # Whether any value has a character that JSON, Python or a URL would escape.
    has_spellings: bool


class Digester:
    def __init__(self) -> None:
        self._starts, self._checksums = array("Q"), array("I")
        self._lengths: set[int] = set()
        self._has_spellings = False

    def add(self, texts: Set[str]) -> None:
        joined = "".join(texts)
        self._has_spellings = self._has_spellings or not SPELT_ONE_WAY.fullmatch(joined)
        if joined.isprintable():
            raws = list(map(str.encode, texts))
        else:
            raws = [raw for text in texts for raw in _unescaped_forms(text)]
        self._lengths |= (lengths := set(map(len, raws)))
        self._checksums.fromlist(list(map(crc32, raws)))
        if min(lengths, default=8) < 8:
            raws = [raw if len(raw) >= 8 else _short_start(raw) for raw in raws]
        self._starts.frombytes(b"".join(map(_FIRST_EIGHT.pack, raws)))

    def finish(self) -> Digests:
        bits = min((len(self._starts) * _SLOTS_PER_VALUE).bit_length(), _MOST_SIEVE_BITS)
        sieve = bytearray(1 << bits)
        if len(self._starts) < BULK_NUMBERS:
            pairs = zip(self._starts, self._checksums, strict=True)
            digests = array("Q", sorted(start * SPREAD & _START_BITS | checksum for start, checksum in pairs))
            for digest in digests:
                sieve[digest >> 64 - bits] = 1
            packed = digests.tobytes()
        else:
            import numpy as np

            in_bulk = _spread(memoryview(self._starts))
            in_bulk |= np.frombuffer(self._checksums, np.uint32)
            in_bulk.sort()
            np.frombuffer(sieve, np.uint8)[_slots(in_bulk, bits)] = 1
            packed = in_bulk.tobytes()
        lengths = tuple(sorted(length for length in self._lengths if length >= SHORTEST_BYTES))
        return Digests(packed, bytes(sieve), lengths, self._has_spellings)


class DigestSet:
    def __init__(self, digests: Digests) -> None:
        self.digests = digests
        self._sorted = memoryview(digests.packed).cast("Q")
        self._lengths = {
            SHORTEST_BYTES: [length for length in digests.lengths if length < 8],
            8: [length for length in digests.lengths if length >= 8],
        }
        self._sieve, self._shift = digests.sieve, 65 - len(digests.sieve).bit_length()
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

        digests, hashed = np.frombuffer(self._sorted, np.uint64), _spread(starts)
        if self._bulk_sieve is None:
            self._bulk_sieve = np.zeros(1 << _BULK_SIEVE_BITS, bool)
            self._bulk_sieve[_slots(digests, _BULK_SIEVE_BITS)] = True
        likely = np.flatnonzero(self._bulk_sieve[_slots(hashed, _BULK_SIEVE_BITS)])
        nearest = digests[np.searchsorted(digests[:-1], hashed[likely])]
        found: list[int] = likely[nearest & np.uint64(_START_BITS) == hashed[likely]].tolist()
        return found


def _unescaped_forms(text: str) -> set[bytes]:
    forms = set(map(encoded, (text, *lines_of(text))))
    with suppress(UnicodeError):
        forms.add(text.encode(errors="surrogateescape"))
    return forms


def _short_start(raw: bytes) -> bytes:
    return int.from_bytes(raw[:SHORTEST_BYTES], sys.byteorder).to_bytes(8, sys.byteorder)


def _spread(starts: memoryview) -> Any:
    import numpy as np

    hashed = np.array(starts, np.uint64)
    hashed *= np.uint64(SPREAD)
    hashed &= np.uint64(_START_BITS)
    return hashed


def _slots(digests: Any, bits: int) -> Any:
    import numpy as np

    return (digests >> np.uint64(64 - bits)).view(np.int64)
