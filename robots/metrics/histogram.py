"""A latency histogram that is bounded, merges exactly, and is accurate to 0.5% from 10 µs up."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable

import msgspec

# These three define what a stored bucket number means, so they are part of the run format.
SMALLEST_S = 1e-5
GROWTH = 1.01
BUCKETS = 2400  # Reaches 65 hours; anything longer shares the last bucket.

_UPPER_BOUNDS = [SMALLEST_S * GROWTH**bucket for bucket in range(BUCKETS - 1)] + [math.inf]


class Histogram(msgspec.Struct, omit_defaults=True):
    """Counts of durations in buckets 1% wide. The count, sum, minimum and maximum are exact."""

    count: int = 0
    total_ns: int = 0  # An integer, so that the order of merging cannot change it.
    min_s: float = 0.0
    max_s: float = 0.0
    buckets: dict[int, int] = {}

    @classmethod
    def of(cls, durations_s: Iterable[float]) -> "Histogram":
        """Bucket in bulk: after one sort, the work is per bucket rather than per sample."""
        ordered = sorted(durations_s)
        if not ordered:
            return cls()
        buckets = {}
        start, count = 0, len(ordered)
        while start < count:
            bucket = bisect_left(_UPPER_BOUNDS, ordered[start])
            end = bisect_right(ordered, _UPPER_BOUNDS[bucket], start + 1)
            buckets[bucket] = end - start
            start = end
        return cls(count, round(sum(ordered) * 1e9), ordered[0], ordered[-1], buckets)

    def merge(self, other: "Histogram") -> None:
        if not other.count:
            return
        self.min_s = min(self.min_s, other.min_s) if self.count else other.min_s
        self.max_s = max(self.max_s, other.max_s)
        self.count += other.count
        self.total_ns += other.total_ns
        buckets = self.buckets
        for bucket, count in other.buckets.items():
            buckets[bucket] = buckets.get(bucket, 0) + count

    def replace(self, old: "Histogram", new: "Histogram") -> None:
        """Take out samples that were merged in, and put others in their place."""
        for bucket, count in old.buckets.items():
            if (left := self.buckets.pop(bucket, 0) - count) > 0:
                self.buckets[bucket] = left
        self.count, self.total_ns = sum(self.buckets.values()), max(self.total_ns - old.total_ns, 0)
        if old.max_s >= self.max_s:
            self.max_s = self._middle_s(max(self.buckets)) if self.buckets else 0.0
        self.merge(new)

    def count_from(self, least_s: float) -> int:
        """How many samples are about this long, or longer."""
        first = bisect_left(_UPPER_BOUNDS, least_s)
        return sum(count for bucket, count in self.buckets.items() if bucket >= first)

    @property
    def total_s(self) -> float:
        return self.total_ns / 1e9

    @property
    def mean_s(self) -> float | None:
        return self.total_s / self.count if self.count else None

    @property
    def weighted_mean_s(self) -> float | None:
        """The mean with each sample weighted by its own length."""
        values = self.values()
        total_s = sum(seconds * count for seconds, count in values)
        return sum(seconds**2 * count for seconds, count in values) / total_s if total_s else None

    def percentile(self, percent: float) -> float | None:
        """The nearest-rank percentile in seconds, or None without samples."""
        if not self.count:
            return None
        # Rounded first, because 99.9% of 1,000 is a hair over 999 in floating point.
        rank = math.ceil(round(self.count * percent / 100, 6))
        if rank <= 1:
            return self.min_s
        if rank < self.count:
            for bucket in sorted(self.buckets):
                rank -= self.buckets[bucket]
                if rank <= 0:
                    return self._middle_s(bucket)
        return self.max_s

    def values(self) -> list[tuple[float, int]]:
        """Each occupied bucket as (seconds, count), in order."""
        return [(self._middle_s(bucket), count) for bucket, count in sorted(self.buckets.items())]

    def _middle_s(self, bucket: int) -> float:
        middle_s: float = SMALLEST_S * GROWTH ** (bucket - 0.5)
        return min(max(middle_s, self.min_s), self.max_s)
