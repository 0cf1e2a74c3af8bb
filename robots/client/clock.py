"""The clock that all the processes of a run share: Unix time, as the master's machine had it at the start.

It is `perf_counter` plus an offset, so setting the system's time does not move it. A worker corrects its
offset by running a little fast or slow, and never by a step.
"""

import time

# A correction is spread over this long...
_STEER_S = 1.0
# ...or longer, if the clock would run this much fast or slow.
_MAX_SLEW = 0.05
# Windows moves its time only every 16 ms, and this many readings outlast that.
_MAX_READINGS = 1_000_000


class SharedClock:
    """Each `now` is a reading of `perf_counter`."""

    __slots__ = ("_offset_s", "_settled_at", "_slew", "last_stamp", "made")

    def __init__(self) -> None:
        self.set(_unix_offset_s())
        # Where it is a list, each stamp is added to it.
        self.made: list[int] | None = None

    def set(self, offset_s: float) -> None:
        # The offset from `_settled_at` on. Until then it moves there at the rate of `_slew`.
        self._offset_s = offset_s
        self._settled_at = self._slew = 0.0
        self.last_stamp = 0

    def steer(self, offset_s: float, now: float) -> None:
        change_s = offset_s - self.offset_s(now)
        within_s = max(_STEER_S, abs(change_s) / _MAX_SLEW)
        self._offset_s, self._settled_at, self._slew = offset_s, now + within_s, change_s / within_s

    def offset_s(self, now: float) -> float:
        return self.time_s(now) - now if now < self._settled_at else self._offset_s

    def time_s(self, now: float) -> float:
        if now < self._settled_at:
            now -= self._slew * (self._settled_at - now)
        return now + self._offset_s

    def stamp(self, now: float) -> int:
        """Whole microseconds. No two are the same, so each tells one message from all others."""
        stamp = int(self.time_s(now) * 1e6)
        stamp = self.last_stamp = stamp if stamp > self.last_stamp else self.last_stamp + 1
        if self.made is not None:
            self.made.append(stamp)
        return stamp


def _unix_offset_s() -> float:
    """A reading of the time is never early, so the greatest is the best. One just after a tick is exact."""
    readings = [(time.time(), time.perf_counter())]
    for _ in range(_MAX_READINGS):
        if (unix_s := time.time()) != readings[-1][0]:
            readings.append((unix_s, time.perf_counter()))
        if len(readings) > 3:
            break
    return max(unix_s - now for unix_s, now in readings)
