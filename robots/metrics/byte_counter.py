"""Where the robots of one process count their bytes."""

from collections.abc import Callable

from robots.metrics.counts import add_counts
from robots.metrics.histogram import Histogram
from robots.metrics.traffic import RATE_SCALE, Flow


class ByteCounter:
    """One direction."""

    __slots__ = ("_by_name", "_rates", "_total")

    def __init__(self) -> None:
        self._by_name: dict[str, int] = {}
        self._total = 0
        self._rates: list[float] = []

    def add_frame(self, name: str, size: int) -> None:
        try:
            self._by_name[name] += size
        except KeyError:
            add_counts(self._by_name, {name: size})

    def add_total(self, size: int) -> None:
        self._total += size

    def add_rate(self, bytes_per_s: float) -> None:
        """Of one player, over about a second."""
        self._rates.append(bytes_per_s * RATE_SCALE)

    def take(self, flow: Flow, shown: Callable[[str], str]) -> None:
        flow.total, self._total = self._total, 0
        flow.player_rates = Histogram.of(self._rates)
        for name, size in self._by_name.items():
            add_counts(flow.by_name, {shown(name): size})
        self._by_name.clear()
        self._rates.clear()
