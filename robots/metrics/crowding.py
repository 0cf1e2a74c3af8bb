"""Follows the server's pace, and sums up the seconds in which arrivals found no room."""

from robots.metrics.arrivals import Crowding
from robots.metrics.counts import slot
from robots.metrics.histogram import Histogram
from robots.metrics.slice import CONNECT, Slice

# A message's pace is known from this many replies.
_LEAST_REPLIES = 20


class CrowdingMeter:
    def __init__(self, warmup_s: float) -> None:
        self._warmup_s = warmup_s
        self._sums: dict[str, tuple[int, float]] = {}
        self._best_s: dict[str, float] = {}
        self._was_full = False
        self._last_paused_s = 0.0

    def add(self, crowding: Crowding, second: Slice, from_s: float, to_s: float, paused_s: float) -> None:
        waits = {name: tally.latency for name, tally in second.requests.items()} | {CONNECT: second.connects}
        at_best_s = sum(
            self._best_pace_s(name, times) * times.count for name, times in waits.items() if times.count
        )
        is_full = second.arrivals.no_room > 0 and from_s >= self._warmup_s
        # The replies that kept the room taken may come only in the next second.
        if is_full or self._was_full:
            crowding.from_s = crowding.from_s if crowding.length_s else from_s
            crowding.length_s += to_s - from_s
            crowding.arrivals.merge(second.arrivals)
            crowding.played_s += second.players.played_ns / 1e9
            crowding.blocked_s += sum(second.players.blocked_ns.values()) / 1e9
            crowding.replies += sum(times.count for times in waits.values())
            crowding.waited_s += sum(times.total_s for times in waits.values())
            crowding.waited_at_best_s += at_best_s
            # The arrivals that a pause held back come together just after it.
            crowding.paused_s += paused_s + self._last_paused_s
        self._last_paused_s = 0.0 if is_full or self._was_full else paused_s
        self._was_full = is_full

    def _best_pace_s(self, name: str, times: Histogram) -> float:
        """The least that its mean since the start has been. One second's mean may be low by chance."""
        name = slot(self._sums, name)
        before, total_s = self._sums.get(name, (0, 0.0))
        count, total_s = self._sums[name] = before + times.count, total_s + times.total_s
        mean_s = total_s / count
        self._best_s[name] = min(self._best_s[name], mean_s) if before >= _LEAST_REPLIES else mean_s
        return self._best_s[name]
