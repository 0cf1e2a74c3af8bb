"""What players feel of the pushes that a scenario measures."""

import msgspec

from robots.metrics.counts import add_fields
from robots.metrics.histogram import Histogram

# Before a push's name: as a cause of blocked time; and among the times that hold a pause of the generator.
PUSH, GAP, DELAY = "push:", "gap:", "delay:"
# A push that comes without inputs shows that long before there are this many.
_MAX_HELD_GAPS = 20_000


class Feel(msgspec.Struct, omit_defaults=True):
    """One push, over all robots."""

    # Those that had a sequence number, each counted once. Loss is `lost / (numbered + lost)`.
    numbered: int = 0
    # A push that comes late is taken off again, so this can be below zero for a short stretch of time.
    lost: int = 0
    reordered: int = 0
    duplicated: int = 0
    gap: Histogram = msgspec.field(default_factory=Histogram)
    delay: Histogram = msgspec.field(default_factory=Histogram)
    # The most by which any of those delays can be wrong because two machines' clocks differ.
    clock_error_s: float = 0.0
    # Pushes whose delay is unknown, though they should have one: an ambiguous key, or one never seen sent.
    untimed: int = 0

    def merge(self, other: "Feel") -> None:
        add_fields(self, other, but=("clock_error_s",))
        self.clock_error_s = max(self.clock_error_s, other.clock_error_s)


class FeelSamples:
    """Where all robots of a process put what they measure of one push."""

    __slots__ = ("_held_gaps", "_held_lost", "_is_released", "counts", "delays", "gaps")

    def __init__(self) -> None:
        self.counts = Feel()
        self.gaps: list[float] = []
        self.delays: list[float] = []
        self._held_lost = 0
        self._held_gaps: list[float] = []
        self._is_released = False

    def hold(self, lost: int = 0, gap_s: float = 0.0) -> None:
        """What counts only if the push turns out to come without inputs."""
        self._held_lost += lost
        if gap_s and len(self._held_gaps) < _MAX_HELD_GAPS:
            self._held_gaps.append(gap_s)

    def release(self) -> None:
        self._is_released = True

    def take(self) -> Feel:
        if self._is_released:
            self.counts.lost += self._held_lost
            self.gaps += self._held_gaps
            self._held_lost, self._held_gaps = 0, []
        taken, self.counts = self.counts, Feel()
        taken.gap, taken.delay = Histogram.of(self.gaps), Histogram.of(self.delays)
        self.gaps.clear()
        self.delays.clear()
        return taken
