"""The gaps between the pushes of one rhythm on one connection, and the time for which it stops."""

from __future__ import annotations

from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import PushMeasure
from robots.client.loop import Alarm
from robots.metrics.feel import GAP, PUSH
from robots.metrics.signs import SignKind

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# A rhythm has stopped after this long, and this many of its beats. Shorter gaps are for thresholds to judge.
STOPPED_AFTER_S, STOPPED_AFTER_BEATS = 1.0, 4
# A push that keeps its beat this long after the robot's last input is no answer to that input.
_UNPROMPTED_AFTER_S = 0.5
# While it is stopped, the blocked time is brought up to date this often.
_UPDATE_S = 1.0
_PUSH_TAKEN = SignKind.PUSH_TAKEN.value


def stopped_after_s(every_s: float) -> float:
    return max(STOPPED_AFTER_S, STOPPED_AFTER_BEATS * every_s)


class GapMeter:
    __slots__ = (
        "_advice", "_alarm", "_came_at", "_context", "_every_s", "_excused_at", "_gaps", "_is_lingering",
        "_is_resumed", "_is_stopped", "_last_at", "_limit_s", "_name", "_pauses", "_runtime", "_samples",
        "_signs_due_at",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, name: str, measure: PushMeasure, every_s: float) -> None:
        self._runtime = runtime
        self._context = runtime.context
        self._pauses = runtime.recorder.pauses
        self._signs_due_at = runtime.recorder.signs.due_at
        self._samples = runtime.recorder.feel(name)
        self._gaps = self._samples.gaps
        self._name = name
        self._every_s = every_s
        self._limit_s = stopped_after_s(every_s)
        is_bounded = measure.until or measure.during
        self._advice = "" if is_bounded else " If it stops by design, give it `until` or `during`."
        self._alarm = Alarm(self._on_alarm)
        # When the last push came; infinite while none is due. If `_is_resumed`, when one became due again.
        self._last_at = self._came_at = inf
        self._is_resumed = False
        self._is_stopped = False
        # Since when the robot has sent no inputs, to a server that may only answer them.
        self._excused_at = inf
        # It sends again, but the gap that its pause causes may be still to come.
        self._is_lingering = False

    def add(self, now: float) -> None:
        if now >= self._signs_due_at[_PUSH_TAKEN]:
            self._runtime.recorder.signs.note(SignKind.PUSH_TAKEN, now, 1)
        if self._last_at == inf:
            self._alarm.set(now + self._limit_s)
        elif self._context.ending:
            self.rest(now)
            return
        elif self._excused_at < inf:
            self._add_while_excused(now)
        else:
            if now - self._last_at >= self._limit_s:
                self._note_gap(now)
                self._note_stop(now, True)
            elif self._is_resumed:
                self._samples.hold(gap_s=now - self._came_at)
            else:
                self._note_gap(now)
        self._last_at = self._came_at = now
        self._is_resumed = False

    def excuse(self, now: float) -> None:
        """The robot stops its inputs."""
        if self._excused_at == inf or self._is_lingering:
            self._end_open_gap(now)
            self._excused_at, self._is_lingering = now, False

    def resume(self, now: float) -> None:
        paused_s = now - self._excused_at
        self._is_lingering = 2 * self._every_s <= paused_s < _UNPROMPTED_AFTER_S and not self._is_excused_gap(
            now
        )
        if self._is_lingering:
            self._alarm.set(self._excused_at + _UNPROMPTED_AFTER_S + 2 * self._every_s)
            return
        if self._is_excused_gap(now):
            # A gap that was open already goes on, or short states would hide any stop.
            open_s = self._excused_at - self._last_at
            self._last_at, self._is_resumed = now - open_s * (open_s > 2 * self._every_s), True
            self._alarm.set(self._last_at + self._limit_s)
        self._excused_at = inf

    def ends_excused_gap(self, now: float) -> bool:
        """Whether a push that comes now does."""
        return self._is_resumed or self._is_excused_gap(now)

    def _is_excused_gap(self, now: float) -> bool:
        return self._excused_at < inf and now - self._last_at > 2 * self._every_s

    def rest(self, now: float) -> None:
        """No more of them are due."""
        if self._excused_at == inf:
            self._end_open_gap(now)
        self._last_at, self._is_resumed = inf, False

    def close(self, now: float) -> None:
        self.rest(now)
        self._alarm.close()

    def _add_while_excused(self, now: float) -> None:
        if self._is_excused_gap(now):
            self._samples.hold(gap_s=now - self._came_at)
            if self._is_lingering:
                self._excused_at, self._is_lingering = inf, False
            return
        self._note_gap(now)
        if now - self._excused_at > max(_UNPROMPTED_AFTER_S, 2 * self._every_s):
            self._context.unprompted_pushes.add(self._name)
            self._samples.release()
            self._excused_at, self._is_lingering = inf, False

    def _end_open_gap(self, now: float) -> None:
        """It counts once it is surely a gap."""
        now = min(now, self._context.ended_at)
        if now - self._last_at > (self._limit_s if self._is_resumed else 2 * self._every_s):
            self._note_gap(now)
            self._note_stop(now, True)

    def _note_gap(self, now: float) -> None:
        self._gaps.append(now - self._last_at)
        if now > self._pauses.calm_until or self._last_at < self._pauses.calm_from:
            self._runtime.accounting.note_pause_in(GAP + self._name, now - self._last_at, now)

    def _note_stop(self, now: float, is_over: bool) -> None:
        if self._pauses.awake_s(self._last_at, now) < self._limit_s:
            return
        accounting, name = self._runtime.accounting, PUSH + self._name
        if not self._is_stopped:
            reason = f"it stopped for over {self._limit_s:g} s.{self._advice}"
            accounting.note_missing_push(name, reason, self._last_at, now)
        self._is_stopped = not is_over
        accounting.starved(name, self._last_at + self._every_s, now, is_over)

    def _on_alarm(self) -> None:
        now = perf_counter()
        if self._is_lingering:
            self.resume(now)
        if self._context.ending:
            self.rest(now)
        elif self._excused_at < inf:
            self._alarm.set(now + _UPDATE_S)
        elif self._last_at < inf:
            self._note_stop(now, False)
            due_at = self._pauses.deadline(self._last_at, self._limit_s, now)
            self._alarm.set(now + _UPDATE_S if self._is_stopped else due_at)
