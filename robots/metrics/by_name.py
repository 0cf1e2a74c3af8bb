"""What a window keeps of each message and timer: counts, and a histogram that is coarse and packed.

The counts merge exactly, so the percentiles of a merged window are those of all its samples.
Hundreds of names in hundreds of windows would take tens of megabytes as objects, and long to encode at each
save. So a window holds them as packed bytes, and merging two windows only joins their lists of parts.
"""

import zlib
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from itertools import accumulate
from operator import add
from typing import Annotated, Literal

import msgspec

from robots.metrics.histogram import BUCKETS, GROWTH, SMALLEST_S, Histogram

# So many of a Histogram's buckets make one here, whose middle is within 5.1% of all that it holds.
# This is part of the run format.
COARSENESS = 10
# Far more than the caps on names allow, so only a damaged file reaches it.
_MAX_UNPACKED_BYTES = 2**22
_MIDDLES_S = [
    SMALLEST_S * GROWTH ** (COARSENESS * (bucket + 0.5) - 1) for bucket in range(BUCKETS // COARSENESS)
]

Kind = Literal["message", "timer"]
Subject = tuple[Kind, str]
_Count = Annotated[int, msgspec.Meta(ge=0)]


class DamagedError(ValueError):
    """Packed counts that cannot be read."""


class Samples(msgspec.Struct, array_like=True, gc=False):
    """Of one message or timer. `count` includes failures, and not every failure has a time."""

    count: _Count = 0
    failures: _Count = 0
    first: _Count = 0  # The number of the first of the buckets.
    buckets: list[_Count] = []

    @classmethod
    def of(cls, times: Histogram, count: int, failures: int = 0) -> "Samples":
        if not times.buckets:
            return cls(count, failures)
        first = min(times.buckets) // COARSENESS
        buckets = [0] * (max(times.buckets) // COARSENESS - first + 1)
        for bucket, held in times.buckets.items():
            buckets[bucket // COARSENESS - first] += held
        return cls(count, failures, first, buckets)

    @classmethod
    def merged(cls, parts: Iterable["Samples"]) -> "Samples":
        whole = cls()
        for part in parts:
            whole.merge(part)
        return whole

    def merge(self, other: "Samples") -> None:
        self.count += other.count
        self.failures += other.failures
        if not other.buckets:
            return
        mine = self.buckets
        if other.first < self.first or not mine:
            mine[:0] = [0] * (self.first - other.first if mine else 0)
            self.first = other.first
        start = other.first - self.first
        end = start + len(other.buckets)
        mine += [0] * (end - len(mine))
        mine[start:end] = map(add, mine[start:end], other.buckets)

    @property
    def timed(self) -> int:
        return sum(self.buckets)

    def values(self) -> list[tuple[float, int]]:
        """Each occupied bucket as (seconds, count)."""
        return [(_MIDDLES_S[place], count) for place, count in enumerate(self.buckets, self.first) if count]

    def count_over(self, seconds: float) -> int:
        return sum(self.buckets[max(bisect_left(_MIDDLES_S, seconds) - self.first, 0) :])

    def percentiles(self, percents: Sequence[int]) -> list[float]:
        """Nearest-rank, in seconds. Empty if nothing was timed."""
        ranks = list(accumulate(self.buckets))
        if not ranks:
            return []
        return [_MIDDLES_S[self.first + bisect_left(ranks, ranks[-1] * each / 100)] for each in percents]


_DECODER = msgspec.msgpack.Decoder(dict[int, Samples])


def pack(numbered: dict[int, Samples]) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(numbered), 1)


def _unpack(part: bytes) -> dict[int, Samples]:
    try:
        numbered = _DECODER.decode(zlib.decompressobj().decompress(part, _MAX_UNPACKED_BYTES))
    except (zlib.error, msgspec.DecodeError) as error:
        raise DamagedError(str(error)) from None
    if any(each.first + len(each.buckets) > len(_MIDDLES_S) for each in numbered.values()):
        raise DamagedError("a time is out of range")
    return numbered


class ByName(msgspec.Struct, omit_defaults=True):
    """Subjects are numbered in the order in which the run first met them, so each name is stored once."""

    first_met: list[Subject] = []
    parts: list[bytes] = []

    def merge(self, later: "ByName") -> None:
        self.first_met += later.first_met
        self.parts += later.parts

    def unpacked(self) -> dict[int, Samples]:
        """Raises DamagedError."""
        whole = _unpack(self.parts[0]) if self.parts else {}
        for part in self.parts[1:]:
            for number, samples in _unpack(part).items():
                if (mine := whole.setdefault(number, samples)) is not samples:
                    mine.merge(samples)
        return whole

    def compact(self) -> None:
        if len(self.parts) > 1:
            self.parts = [pack(self.unpacked())]
