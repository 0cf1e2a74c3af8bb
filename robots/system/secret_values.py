"""A set of byte strings that can be searched for all at once, at a cost that does not grow with the set."""

import sys
from collections.abc import Iterable, Iterator
from itertools import compress, count
from typing import Any, Literal

SHORTEST_BYTES = 4
# A value is indexed by its first 8 bytes, or 4 if it is shorter, which a memoryview reads as one number.
_FORMATS: dict[int, Literal["I", "Q"]] = {SHORTEST_BYTES: "I", 8: "Q"}
# Only a server's log comes in such pieces, so a load process need not import numpy.
_BULK_BYTES = 48 * 1024
_SIEVE_BITS = 22
# An odd number that spreads any input over the top bits of the product.
_SPREAD = 0x9E3779B97F4A7C15


class ValueSet:
    """It holds hashes, since thousands of robots may each have a token of a kilobyte."""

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
            searched = memoryview(data)[: before + width - 1]
            for shift in range(min(width, len(searched) - width + 1)):
                end = len(searched) - (len(searched) - shift) % width
                starts = searched[shift:end].cast(_FORMATS[width])
                for index in self._likely(starts, width):
                    at = shift + index * width
                    for length in by_start.get(starts[index], ()):
                        if hash(data[at : at + length]) in self._hashes:
                            yield at, min(at + length, len(data))

    def _likely(self, starts: memoryview, width: int) -> Iterable[int]:
        """The indexes of the numbers with which a value starts, and perhaps of a few others."""
        if starts.nbytes < _BULK_BYTES:
            return compress(count(), map(self._lengths[width].__contains__, starts))
        import numpy as np

        def slots(numbers: Any) -> Any:
            return (numbers * np.uint64(_SPREAD) >> np.uint64(64 - _SIEVE_BITS)).view(np.int64)

        if width not in self._sieves:
            self._sieves[width] = np.zeros(1 << _SIEVE_BITS, bool)
            self._sieves[width][slots(np.fromiter(self._lengths[width], np.uint64))] = True
        found: list[int] = np.flatnonzero(self._sieves[width][slots(np.array(starts, np.uint64))]).tolist()
        return found
