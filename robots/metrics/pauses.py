"""The times at which a load process could not read its sockets: it was stopped, starved or held by an op.

A pause is a late beat of the event loop. One that is still going counts up to the moment asked about, so the
answer is right whether or not the loop has had its beat yet. With no beats there are no pauses.
"""

from bisect import bisect_left
from math import inf

BEAT_S = 0.01
# Timers are never exact, so a beat that is less late than this is on time.
_LEAST_PAUSE_S = 0.01
# So the loop may stand still for this long unseen.
LONGEST_UNSEEN_S = BEAT_S + _LEAST_PAUSE_S
# From this length a pause moves the beat of `cadence`. Robots catch up on shorter ones by themselves.
_BEAT_MOVING_S = 0.1
# From this length a server may react, by closing idle connections or by expiring turns and sessions...
_DISTURBING_S = 0.5
# ...and robots learn of that within this time.
_AFTERMATH_S = 1.0
# Over a minute of nothing but pauses.
_REMEMBERED = 4096


class Pauses:
    def __init__(self) -> None:
        # No pause lies between these two, which is all that the usual request needs to know.
        self.calm_from = -inf
        self.calm_until = inf
        self._due_at = inf
        self._ends: list[float] = []
        # For each of those, when it began and the sum of all before it.
        self._earlier: list[tuple[float, float]] = []
        self._total_s = 0.0
        self._long_s = 0.0
        self._disturbed_until = -inf

    def beat(self, now: float) -> None:
        if length_s := self._current_s(now):
            if len(self._ends) >= 2 * _REMEMBERED:
                del self._ends[:_REMEMBERED], self._earlier[:_REMEMBERED]
            self._ends.append(now)
            self._earlier.append((self._due_at, self._total_s))
            self._total_s += length_s
            self._long_s += length_s * (length_s >= _BEAT_MOVING_S)
            self.calm_from = now
            if length_s >= _DISTURBING_S:
                self._disturbed_until = now + _AFTERMATH_S
        self._due_at = now + BEAT_S
        self.calm_until = self._due_at + _LEAST_PAUSE_S

    def total_s(self, at: float) -> float:
        """The length of all pauses up to a moment."""
        if at >= self.calm_from:
            return self._total_s + self._current_s(at)
        began_at, before_s = self._earlier[bisect_left(self._ends, at)]
        return before_s + max(at - began_at, 0.0)

    def long_total_s(self, now: float) -> float:
        """The same for the pauses that move the beat of `cadence`."""
        current_s = self._current_s(now)
        return self._long_s + current_s * (current_s >= _BEAT_MOVING_S)

    def within_s(self, began_at: float, now: float) -> float:
        return self.total_s(now) - self.total_s(began_at)

    def spans(self, since: float, now: float) -> list[tuple[float, float]]:
        """When each pause between the two moments began and ended."""
        first = bisect_left(self._ends, since)
        spans = [(self._earlier[index][0], self._ends[index]) for index in range(first, len(self._ends))]
        spans += [(self._due_at, now)] if self._current_s(now) else []
        return [(max(began_at, since), ended_at) for began_at, ended_at in spans]

    def awake_s(self, began_at: float, now: float) -> float:
        return now - began_at - self.within_s(began_at, now)

    def deadline(self, began_at: float, timeout_s: float, now: float) -> float:
        """When a timeout ends, as far as is known now. Pauses do not use it up."""
        if began_at >= self.calm_from and now <= self.calm_until:
            return began_at + timeout_s
        return began_at + timeout_s + self.within_s(began_at, now)

    def may_explain(self, began_at: float, now: float) -> bool:
        """Whether a pause may be why something that began then has failed."""
        return began_at <= self._disturbed_until or self._current_s(now) >= _DISTURBING_S

    def _current_s(self, now: float) -> float:
        return now - self._due_at if now > self.calm_until else 0.0
