"""Telling from the robots' own traffic that a server is gone, or was."""

from robots.metrics.slice import Slice

# Fewer refusals, or all within one tick, may be a server that turns a few players away.
_LEAST_REFUSALS = 3
_LEAST_REFUSING_TICKS = 2


class Outage:
    """Follows a run tick by tick. It never connects by itself: the server counts only robots."""

    def __init__(self) -> None:
        self.since_s: float | None = None
        """Since when nobody is online and connecting fails."""
        self.first_past: tuple[float, float] | None = None
        """The start and length of the first outage that the server came back from."""
        self.has_recent_drops = False
        self._online = 0
        self._was_reached = False
        self._refusals = self._refusing_ticks = 0

    def note(self, at_s: float, measured: Slice, *, online: int, refused: int) -> None:
        """`refused` robots failed at their last try to connect. Others may be offline by their own choice."""
        refusals = measured.failures_of("connect") if refused else 0
        if online or measured.replies():
            self._end(at_s)
        if refusals and not online:
            self.since_s = at_s if self.since_s is None else self.since_s
            self._refusals += refusals
            self._refusing_ticks += 1
        self._online = online
        self.has_recent_drops = bool(measured.failures_of("disconnect")) or (
            self.has_recent_drops and not online
        )

    @property
    def is_in_doubt(self) -> bool:
        """The last robots were dropped, and none has tried to come back yet."""
        return self.has_recent_drops and not self._online and self.since_s is None

    def _end(self, at_s: float) -> None:
        lasted = self._refusals >= _LEAST_REFUSALS and self._refusing_ticks >= _LEAST_REFUSING_TICKS
        if lasted and self._was_reached and self.since_s is not None and self.first_past is None:
            self.first_past = self.since_s, at_s - self.since_s
        self.since_s, self._was_reached = None, True
        self._refusals = self._refusing_ticks = 0
