"""Notices a server that keeps sending snapshots, but no longer applies a robot's inputs.

Its delays would look as good as before, since only a new stamp is timed. Other robots' stamps may stop for
good reasons, so this holds only once the robot's own have been seen to come back.
"""

from __future__ import annotations

from collections import deque
from typing import TYPE_CHECKING

from robots.behaviour.gaps import STOPPED_AFTER_BEATS, stopped_after_s
from robots.behaviour.stamp_delay import StampMeter
from robots.metrics.feel import PUSH

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# As many of its own stamps as can be on their way.
_OWN_STAMPS = 64


class EchoWatch:
    """One push on one connection."""

    __slots__ = (
        "_inputs", "_is_told", "_limit_s", "_meter", "_name", "_newest", "_own", "_runtime", "_unshown_s",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, name: str, every_s: float, meter: StampMeter) -> None:
        self._runtime = runtime
        self._name = name
        self._meter = meter
        self._limit_s = stopped_after_s(every_s)
        self._newest = meter.newest
        # None once they are known to come back.
        self._own: deque[int] | None = deque(maxlen=_OWN_STAMPS)
        # The inputs since the last new stamp came, and the time that they cover.
        self._inputs = 0
        self._unshown_s = 0.0
        self._is_told = False

    def note_input(self, every_s: float) -> None:
        self._inputs += 1
        self._unshown_s += every_s
        if self._own is not None:
            self._own.append(self._runtime.context.clock.last_stamp)

    def check(self, now: float) -> None:
        """A push has come."""
        if self._meter.newest != self._newest:
            self._newest = self._meter.newest
            if self._own is not None:
                self._look_for_own(self._own)
            self.rest()
        elif self._unshown_s > self._limit_s and self._inputs > STOPPED_AFTER_BEATS:
            self._note_stop(now)

    def rest(self) -> None:
        self._inputs, self._unshown_s, self._is_told = 0, 0.0, False

    def _look_for_own(self, own: deque[int]) -> None:
        """Each is looked for once, when a newer one has come."""
        echoed = self._runtime.context.echoed_pushes
        while own and own[0] <= self._newest:
            if self._meter.has_seen(own.popleft()):
                echoed.add(self._name)
        if self._name in echoed:
            self._own = None

    def _note_stop(self, now: float) -> None:
        if self._name not in self._runtime.context.echoed_pushes:
            return
        accounting, name, since = self._runtime.accounting, PUSH + self._name, now - self._unshown_s
        if not self._is_told:
            self._is_told = True
            reason = (
                f"it keeps coming, but has shown none of the robot's inputs for over {self._limit_s:g} s. "
                "If the server ignores them by design, give the stream a `when`."
            )
            accounting.note_missing_push(name, reason, since, now)
        accounting.starved(name, since, now, False)
