"""When new players are due, what became of them, and how the server fared while there was no room."""

import math
from bisect import bisect_right
from itertools import accumulate

import msgspec

from robots.metrics.counts import add_fields
from robots.metrics.histogram import Histogram

# An arrival that cannot start within this time is dropped: a burst of late ones is not the rate asked for.
MAX_LATE_S = 1.0
# So that 50 a second for 10 s are 500, whichever way the product is rounded.
_HAIR = 1e-6


class RateSpan(msgspec.Struct, frozen=True):
    """A time in which the rate moves evenly from one value to another."""

    length_s: float
    from_per_s: float
    to_per_s: float

    def due_by(self, elapsed_s: float) -> float:
        rise = (self.to_per_s - self.from_per_s) / self.length_s
        return self.from_per_s * elapsed_s + rise * elapsed_s**2 / 2

    def time_of(self, due: float) -> float:
        """The inverse of `due_by`, in the form that also holds for a steady rate."""
        rise = (self.to_per_s - self.from_per_s) / self.length_s
        rate = math.sqrt(max(self.from_per_s**2 + 2 * rise * due, 0.0))
        return 2 * due / (self.from_per_s + rate) if due > 0 else 0.0


class ArrivalPlan(msgspec.Struct, frozen=True):
    spans: tuple[RateSpan, ...]
    """They cover the whole run."""
    max_users: int
    accounts: int | None = None
    """How many there are, if fewer than the arrivals."""
    least_stay_s: float = 0.0
    """The mean stay that sessions alone make, however quick the server is."""
    staying: dict[str, float] = {}
    """The robot types that never leave, each with its share of the arrivals."""

    @property
    def room(self) -> int:
        return min(self.max_users, self.accounts or self.max_users)


class ArrivalTimes:
    """Arrivals are numbered from 0, and evenly spaced at the rate of their moment."""

    def __init__(self, spans: tuple[RateSpan, ...]) -> None:
        self._spans = spans
        self._starts_s = [0.0, *accumulate(span.length_s for span in spans)]
        self._firsts = [0.0, *accumulate(span.due_by(span.length_s) for span in spans)]
        self.total = self.due_before(math.inf)

    def due_before(self, at_s: float) -> int:
        place = bisect_right(self._starts_s, max(at_s, 0.0)) - 1
        due = self._firsts[place]
        if place < len(self._spans):
            due += self._spans[place].due_by(max(at_s, 0.0) - self._starts_s[place])
        return math.ceil(due - _HAIR)

    def time_of(self, number: int) -> float:
        """Infinite for those beyond the run."""
        if number >= self.total:
            return math.inf
        place = bisect_right(self._firsts, number + _HAIR) - 1
        place = min(place, len(self._spans) - 1)
        return self._starts_s[place] + self._spans[place].time_of(number - self._firsts[place])


class ArrivalCounts(msgspec.Struct, omit_defaults=True):
    started: int = 0
    returning: int = 0  # Those of them that took the account of a player who had left.
    no_room: int = 0
    late: int = 0  # The generator did not start them in time.

    @property
    def dropped(self) -> int:
        return self.no_room + self.late

    @property
    def due(self) -> int:
        return self.started + self.dropped

    def merge(self, other: "ArrivalCounts") -> None:
        add_fields(self, other)


class Crowding(msgspec.Struct, omit_defaults=True):
    """Sums over the seconds in which arrivals found no room, and the second after each."""

    from_s: float = 0.0
    length_s: float = 0.0
    arrivals: ArrivalCounts = msgspec.field(default_factory=ArrivalCounts)
    played_s: float = 0.0
    waits: dict[str, Histogram] = {}  # For each request, and for connects.
    blocked_s: float = 0.0
    paused_s: float = 0.0

    def merge(self, later: "Crowding") -> None:
        self.from_s = self.from_s if self.length_s else later.from_s
        add_fields(self, later, but=("from_s",))
