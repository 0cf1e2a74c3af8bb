"""Metric families, and Prometheus's text format for them.

prometheus_client formats every label again for each line, which would hold the robots' loop many times as
long. Here a series' lines are made once, and a scrape only fills in their numbers.
"""

from abc import ABC, abstractmethod
from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache
from itertools import accumulate
from typing import ClassVar

from robots.metrics.counts import MAX_NAMES, OTHER
from robots.metrics.histogram import BUCKETS, GROWTH, SMALLEST_S, Histogram
from robots.render.text import printable

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
PREFIX = "sparring_"
BOUNDS_S = (0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 120.0)
# For each bucket of a Histogram, the first of those bounds that its middle is within.
_PLACES = [bisect_left(BOUNDS_S, SMALLEST_S * GROWTH ** (bucket - 0.5)) for bucket in range(BUCKETS)]


@lru_cache(maxsize=4 * MAX_NAMES)
def _escaped(value: str) -> str:
    """The format has an escape for a line break. Other control characters are spelled out."""
    shown = "\n".join(map(printable, value.split("\n"))).encode(errors="backslashreplace").decode()
    return shown.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")


def _braces(*pairs: str) -> str:
    return f"{{{','.join(pairs)}}}" if pairs else ""


class _Series:
    """Its lines, with a place for each of its numbers."""

    __slots__ = ("lines", "numbers")

    def __init__(self, beginnings: list[str]) -> None:
        self.lines = "".join(f"{each.replace('%', '%%')} %r\n" for each in beginnings)
        self.numbers: list[float] = [0] * len(beginnings)


class Family(ABC):
    """Past MAX_NAMES series, the last label of any new one becomes OTHER, as in a run's totals."""

    type: ClassVar[str]

    def __init__(self, name: str, meaning: str, *labels: str) -> None:
        self.name, self.meaning, self.labels = PREFIX + name, meaning, labels
        self._series: dict[tuple[str, ...], _Series] = {}

    def text(self) -> str:
        lines = [series.lines % self._shown(series.numbers) for series in self._series.values()]
        if not lines:
            return ""
        return "".join([f"# HELP {self.name} {self.meaning}\n# TYPE {self.name} {self.type}\n", *lines])

    def _numbers(self, values: tuple[str, ...]) -> list[float]:
        key = tuple(map(_escaped, values))
        if key not in self._series and len(self._series) >= MAX_NAMES:
            key = (*key[:-1], OTHER)
        if key not in self._series:
            pairs = [f'{label}="{value}"' for label, value in zip(self.labels, key, strict=True)]
            self._series[key] = _Series(self._beginnings(pairs))
        return self._series[key].numbers

    @abstractmethod
    def _beginnings(self, pairs: list[str]) -> list[str]: ...

    @abstractmethod
    def _shown(self, numbers: list[float]) -> tuple[float, ...]: ...


class _Scalar(Family):
    def add(self, amount: float, *values: str) -> None:
        self._numbers(values)[0] += amount

    def add_each(self, amounts: Mapping[str, float]) -> None:
        for name, amount in amounts.items():
            self.add(amount, name)

    def _beginnings(self, pairs: list[str]) -> list[str]:
        return [self.name + _braces(*pairs)]

    def _shown(self, numbers: list[float]) -> tuple[float, ...]:
        return (numbers[0],)


class Counter(_Scalar):
    type = "counter"


class SecondsCounter(Counter):
    """Is given whole nanoseconds, so that its sum is exact."""

    def _shown(self, numbers: list[float]) -> tuple[float, ...]:
        return (numbers[0] / 1e9,)


class Gauge(_Scalar):
    type = "gauge"

    def set(self, amount: float | None, *values: str) -> None:
        """This becomes its only series. With None it has none."""
        self._series.clear()
        if amount is not None:
            self.add(amount, *values)


class CountGauge(Gauge):
    """A count from which some may be taken off again."""

    def _shown(self, numbers: list[float]) -> tuple[float, ...]:
        return (max(numbers[0], 0),)


class Durations(Family):
    """A series holds the count of each bucket, and then the sum in nanoseconds."""

    type = "histogram"

    def add(self, times: Histogram, *values: str) -> None:
        numbers = self._numbers(values)
        for bucket, count in times.buckets.items():
            numbers[_PLACES[bucket]] += count
        numbers[-1] += times.total_ns

    def _beginnings(self, pairs: list[str]) -> list[str]:
        buckets = [f"{self.name}_bucket" + _braces(*pairs, f'le="{le}"') for le in (*BOUNDS_S, "+Inf")]
        return [*buckets, f"{self.name}_count{_braces(*pairs)}", f"{self.name}_sum{_braces(*pairs)}"]

    def _shown(self, numbers: list[float]) -> tuple[float, ...]:
        # The place of the count stays 0, so the running sum repeats the last bucket there.
        return (*accumulate(numbers[:-1]), numbers[-1] / 1e9)
