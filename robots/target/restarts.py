"""Telling a restart from the processes that a metrics page lists, which may also come and go."""

import math
from collections.abc import Mapping

from robots.target.processes import Labels, Lifetime

# Client libraries work out the start time from the boot time, which is rounded.
_START_TIME_JITTER_S = 2.0
# A server may start a process for each match.
_MAX_REMEMBERED = 10_000
_PID_LABELS = ("pid", "process_pid")


class RestartFinder:
    """A process has restarted if it began again under its labels, or if a new one took its place."""

    def __init__(self) -> None:
        # Each as it was last seen, and how far our wall clock was ahead of the monotonic one then.
        self._seen: dict[Labels, tuple[Lifetime, float]] = {}
        self._first: set[Labels] = set()
        self._listed: set[Labels] = set()

    def has_restarted(self, lifetimes: Mapping[Labels, Lifetime], wall_ahead_s: float) -> bool:
        """Whether one has since the last call."""
        if not lifetimes:
            return False
        found = self._is_replaced(lifetimes)
        for process, lifetime in lifetimes.items():
            if seen := self._seen.pop(process, None):
                found |= _began_again(seen[0], lifetime, clock_step_s=wall_ahead_s - seen[1])
            self._seen[process] = lifetime, wall_ahead_s
        while len(self._seen) > max(_MAX_REMEMBERED, len(lifetimes)):
            del self._seen[next(iter(self._seen))]
        self._listed = set(lifetimes)
        return found

    def _is_replaced(self, lifetimes: Mapping[Labels, Lifetime]) -> bool:
        """Labels such as `pid` or `pod` change in a restart.

        Only a process that was there from the start, or its successor, can be replaced. Later ones may serve
        one match each.
        """
        if not self._listed:
            self._first = set(lifetimes)
        gone = self._first & self._listed - lifetimes.keys()
        new = {process for process in lifetimes if process not in self._seen}
        if gone and self._listed & lifetimes.keys():
            roles = set(map(_without_pid, gone))
            new = {process for process in new if _without_pid(process) in roles}
        newest = max((self._seen[process][0].started_at or 0 for process in gone), default=math.inf)
        successors = {
            process for process in new if gone and (lifetimes[process].started_at or math.inf) > newest
        }
        self._first = self._first - gone | successors
        return bool(successors)


def _without_pid(process: Labels) -> Labels:
    return tuple(label for label in process if label[0] not in _PID_LABELS)


def _began_again(before: Lifetime, after: Lifetime, clock_step_s: float) -> bool:
    """A step of the server's wall clock moves its start time too, but its CPU time then goes on."""
    has_gone_on = (after.cpu_s or 0) > (before.cpu_s or math.inf)
    if before.started_at and after.started_at:
        moved_s = after.started_at - before.started_at
        return min(moved_s, moved_s - clock_step_s) > _START_TIME_JITTER_S and not has_gone_on
    return before.age is not None and after.age is not None and after.age < before.age and not has_gone_on
