"""Sets a worker's clock by its master's, and knows how wrong it can be.

The master read its clock between a question and the answer. So each round trip bounds the offset between the
two clocks from both sides, however lopsided the link is. The tightest bounds are kept, and they loosen as
fast as clocks drift. The clock aims at their middle.
"""

from math import inf

from robots.client.clock import SharedClock

# Twice the tolerance of an ordinary quartz clock, since both machines have one.
MAX_DRIFT = 200e-6
# What a float of Unix time may lose.
_ROUNDING_S = 1e-6


class Alignment:
    def __init__(self, clock: SharedClock, masters_offset_s: float | None) -> None:
        """`masters_offset_s` is the master's own, if it seems to run on this machine."""
        self._clock = clock
        self._exact_s = masters_offset_s
        self._least_s, self._most_s = -inf, inf
        self._bounded_at = 0.0
        self._is_started = False
        self._worst_s = 0.0

    def add_round_trip(self, asked_at: float, masters_time_s: float, now: float) -> None:
        self._note_error(now)
        least_s = masters_time_s - now - _ROUNDING_S
        most_s = masters_time_s - asked_at + _ROUNDING_S + MAX_DRIFT * (now - asked_at)
        least_s -= MAX_DRIFT * (now - asked_at)
        known_least_s, known_most_s = self._bounds(now)
        # Otherwise a clock has jumped, as when a machine sleeps, and what was known is void.
        if known_least_s <= most_s and least_s <= known_most_s:
            least_s, most_s = max(least_s, known_least_s), min(most_s, known_most_s)
        self._least_s, self._most_s, self._bounded_at = least_s, most_s, now
        if self._exact_s is not None and not least_s <= self._exact_s <= most_s:
            self._exact_s = None
        if self._is_started:
            self._clock.steer(self._best_s(), now)
            self._note_error(now)

    def start(self) -> None:
        """The one step that the clock makes, before any robot has read it."""
        self._clock.set(self._best_s())
        self._is_started = True

    def take_error_s(self, now: float) -> float:
        """The furthest that the clock can have been from the master's since the last call."""
        self._note_error(now)
        worst_s, self._worst_s = self._worst_s, 0.0
        self._note_error(now)
        return worst_s

    def _best_s(self) -> float:
        return (self._least_s + self._most_s) / 2 if self._exact_s is None else self._exact_s

    def _bounds(self, now: float) -> tuple[float, float]:
        drift_s = MAX_DRIFT * (now - self._bounded_at)
        return self._least_s - drift_s, self._most_s + drift_s

    def _note_error(self, now: float) -> None:
        if self._is_started and self._exact_s is None:
            (least_s, most_s), offset_s = self._bounds(now), self._clock.offset_s(now)
            self._worst_s = max(self._worst_s, offset_s - least_s, most_s - offset_s)
