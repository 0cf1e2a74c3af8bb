"""Where the robots of one process count their bytes."""

from collections.abc import Callable

from robots.metrics.counts import add_counts, slot
from robots.metrics.histogram import Histogram
from robots.metrics.traffic import RATE_SCALE, Flow


class Sum:
    """Compiled, it is added to without making a new number."""

    __slots__ = ("bytes",)

    def __init__(self) -> None:
        self.bytes = 0


class ByteCounter:
    """One direction."""

    __slots__ = ("_by_name", "_idle_seconds", "_rates", "_total")

    def __init__(self) -> None:
        self._by_name: dict[str, Sum] = {}
        self._total = self._idle_seconds = 0
        self._rates: list[float] = []

    def add_frame(self, name: str, size: int) -> None:
        so_far = self._by_name.get(name)
        if so_far is None:
            so_far = self._by_name.setdefault(slot(self._by_name, name), Sum())
        so_far.bytes += size

    def add_total(self, size: int) -> None:
        self._total += size

    def add_rate(self, bytes_per_s: float) -> None:
        """Of one second of one player."""
        self._rates.append(bytes_per_s * RATE_SCALE)

    def add_idle(self, seconds: int) -> None:
        self._idle_seconds += seconds

    def take(self, flow: Flow, shown: Callable[[str], str]) -> None:
        flow.total, flow.player_rates = self._total, Histogram.of(self._rates)
        flow.player_rates.merge(Histogram(self._idle_seconds, buckets={0: self._idle_seconds}))
        for name, so_far in self._by_name.items():
            add_counts(flow.by_name, {shown(name): so_far.bytes})
        self._total = self._idle_seconds = 0
        self._by_name.clear()
        self._rates.clear()
