"""The limits that each gate is held to by itself: the default rules, and the scenario's own.

A limit on a total, such as `failures < 100` or `rps > 500`, is of the whole run. No gate is held to it.
"""

from collections.abc import Collection, Iterator

from robots.metrics.gates import ALL, GateFigures
from robots.metrics.plan import Threshold
from robots.metrics.run import Run
from robots.metrics.slice import CONNECT, CONNECTION
from robots.verdict.intervals import is_clearly_above
from robots.verdict.players import MAX_DROPS_PER_PLAYER_HOUR
from robots.verdict.thresholds import unit_of
from robots.verdict.tolerance import DEFAULT_AVAILABILITY, DEFAULT_ERROR_RATE, Tolerance

# In place of a limit of 0, which one hit would be infinitely far above.
_NEARLY_NONE = 1e-9


def is_clearly_over(hits: float, tries: float, share: float | None) -> bool:
    """None is no limit."""
    return share is not None and is_clearly_above(hits, max(tries, hits), max(share, _NEARLY_NONE))


class GateLimits:
    def __init__(self, judged: Run) -> None:
        self._plan, self._totals = judged.plan, judged.totals
        thresholds = self._plan.thresholds
        self._tolerance = Tolerance(thresholds, self._totals, self._plan.restarts)
        self._shares = Tolerance([each for each in thresholds if each.metric == "error_rate"], self._totals)
        self._uncovered = self._tolerance.uncovered_failures()

    def error_rate(self, name: str) -> float | None:
        """The share of a name's tries, or of ALL, that may fail. None if any may."""
        tolerance = self._tolerance
        if name == ALL:
            return DEFAULT_ERROR_RATE if tolerance.pooled_rate() is None else self._shares.pooled_rate()
        if tolerance.own_rate(name) is not None:
            return self._shares.own_rate(name)
        is_tolerated = tolerance.loosened_rate(name) or not self._uncovered.get(name)
        return None if is_tolerated else DEFAULT_ERROR_RATE

    def connect_error_rate(self) -> float | None:
        return None if self._tolerance.allows_blocking or self._plan.restarts else self.error_rate(CONNECT)

    def counts_among_all(self, name: str) -> bool:
        """Whether this name's failures count against the error rate of ALL."""
        if self._tolerance.pooled_rate() is not None:
            return True
        return self._totals.is_request(name) and self.error_rate(name) == DEFAULT_ERROR_RATE

    def availability(self) -> float:
        return max(self._floors(), default=DEFAULT_AVAILABILITY)

    def counts_as_blocked(self, cause: str) -> bool:
        return bool(self._floors()) or not self._tolerance.covers_blocked_time(cause)

    def are_too_many_drops(self, drops: float, gate: GateFigures, robots: int) -> bool:
        if self._tolerance.allows_blocking or self._tolerance.own_rate(CONNECTION) is not None:
            return False
        drops -= self._plan.restarts * robots
        share = self._tolerance.loosened_rate(CONNECTION) or DEFAULT_ERROR_RATE
        is_often = is_clearly_over(drops, gate.played_ns / 1e9, MAX_DROPS_PER_PLAYER_HOUR / 3600)
        return is_often and is_clearly_over(drops, max(gate.connects, robots), share)

    def latencies(self, names: Collection[str]) -> Iterator[tuple[str, Threshold]]:
        """Each upper limit on the time of one of these names, or of ALL."""
        for each in self._plan.thresholds:
            if each.operator in ("<", "<=") and unit_of(each.metric) == "time" and each.metric != "min":
                targets = {"all": [ALL], "each": list(names), "request": [each.name]}.get(each.scope, [])
                yield from ((name, each) for name in targets)

    def _floors(self) -> list[float]:
        return [
            each.limit
            for each in self._plan.thresholds
            if each.metric == "availability" and each.operator in (">", ">=", "==")
        ]
