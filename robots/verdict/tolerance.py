"""What a scenario's thresholds say may go wrong. A default rule never fails a run for that."""

from collections.abc import Sequence

from robots.metrics.plan import Threshold
from robots.metrics.slice import BLOCKING_KINDS, CONNECT, CONNECTION, ErrorGroup, Slice
from robots.verdict.intervals import is_clearly_above

DEFAULT_ERROR_RATE = 0.01
DEFAULT_AVAILABILITY = 0.99


class Tolerance:
    def __init__(self, thresholds: Sequence[Threshold], totals: Slice, restarts: int = 0) -> None:
        self._totals = totals
        self._restarts = restarts
        self._limits = [
            each
            for each in thresholds
            if each.metric in ("error_rate", "failures") and each.operator in ("<", "<=", "==")
        ]
        self.allows_blocking = any(
            each.metric == "availability" and each.limit < DEFAULT_AVAILABILITY for each in thresholds
        )

    def own_rate(self, name: str) -> float | None:
        """The share of this name's tries that may fail, if the scenario says so for it or for `each`."""
        named = [each for each in self._limits if each.scope == "request" and each.name == name]
        stated = named or [each for each in self._limits if each.scope == "each"]
        return self._strictest(stated, self._totals.attempts(name).count)

    def pooled_rate(self) -> float | None:
        stated = [each for each in self._limits if each.scope == "all"]
        return self._strictest(stated, sum(each.count for each in self._totals.requests.values()))

    def loosened_rate(self, name: str) -> float | None:
        """The share of this name's tries that may fail, if the scenario allows more than the default."""
        rate = self.own_rate(name)
        rate = self.pooled_rate() if rate is None else rate
        return rate if rate is not None and rate > DEFAULT_ERROR_RATE else None

    def covers_failures(self, group: ErrorGroup) -> bool:
        """Whether a statement other than a pooled error rate allows these."""
        if (self.own_rate(group.name) or 0) > DEFAULT_ERROR_RATE:
            return True
        if group.kind in BLOCKING_KINDS or group.name in self._totals.players.turned_away:
            if self.allows_blocking or (self._restarts and group.kind in ("disconnect", CONNECT)):
                return True
            return group.kind == "disconnect" and (self.own_rate(CONNECTION) or 0) > DEFAULT_ERROR_RATE
        return False

    def covers_blocked_time(self, cause: str) -> bool:
        is_failure = cause == CONNECTION or cause in self._totals.requests
        return is_failure and self.loosened_rate(cause) is not None and not self.strands_players(cause)

    def strands_players(self, cause: str) -> bool:
        """Whether the same players failed more than a stated error rate explains, and never recovered."""
        rate, players = self.loosened_rate(cause), self._totals.players
        if rate is None or cause not in players.stranded:
            return False
        return is_clearly_above(players.repeats.get(cause, 0), players.blocks.get(cause, 0), rate)

    def uncovered_failures(self) -> dict[str, int]:
        """By name."""
        failures = {name: tally.failures for name, tally in self._totals.requests.items() if tally.failures}
        for group in self._totals.errors.values():
            if group.request and group.name in failures and self.covers_failures(group):
                failures[group.name] = max(failures[group.name] - group.count, 0)
        return failures

    @staticmethod
    def _strictest(limits: Sequence[Threshold], tries: int) -> float | None:
        def share(limit: Threshold) -> float:
            if limit.metric == "error_rate":
                return limit.limit
            # However small a share they are, failures that are allowed by number are allowed on purpose.
            allows_any = limit.limit > (limit.operator == "<")
            return min(max(limit.limit / max(tries, 1), 2 * DEFAULT_ERROR_RATE), 1.0) if allows_any else 0.0

        return min(map(share, limits), default=None)
