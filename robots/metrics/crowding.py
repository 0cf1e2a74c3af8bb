"""Sums up the seconds in which arrivals found no room."""

from robots.metrics.arrivals import Crowding
from robots.metrics.slice import CONNECT, Slice


class CrowdingMeter:
    def __init__(self, warmup_s: float) -> None:
        self._warmup_s = warmup_s
        self._was_full = False
        self._last_paused_s = 0.0

    def add(self, crowding: Crowding, second: Slice, from_s: float, to_s: float, paused_s: float) -> None:
        is_full = second.arrivals.no_room > 0 and from_s >= self._warmup_s
        # The replies that kept the room taken may come only in the next second.
        if is_counted := is_full or self._was_full:
            waits = {name: tally.latency for name, tally in second.requests.items()} | {
                CONNECT: second.connects
            }
            crowding.merge(
                Crowding(
                    from_s,
                    length_s=to_s - from_s,
                    arrivals=second.arrivals,
                    played_s=second.players.played_ns / 1e9,
                    waits={name: times for name, times in waits.items() if times.count},
                    blocked_s=sum(second.players.blocked_ns.values()) / 1e9,
                    # The arrivals that a pause held back come together just after it.
                    paused_s=paused_s + self._last_paused_s,
                )
            )
        self._was_full, self._last_paused_s = is_full, 0.0 if is_counted else paused_s
