"""Measures pushes as a player feels them: gaps, loss and order, and a rhythm that stops.

A rhythm is due on a connection from its first push until the connection closes, an `until` message passes,
the robot leaves the states of `during`, or it begins to log out. The next push then starts it afresh.
"""

from __future__ import annotations

from functools import lru_cache
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Endpoint, PushMeasure
from robots.behaviour.values import dig
from robots.client.errors import ScriptError
from robots.client.loop import Alarm
from robots.metrics.feel import GAP, PUSH
from robots.metrics.sequence import NEWEST, Sequence
from robots.metrics.signs import SignKind

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime
    from robots.wire import Message, Protocol

# A rhythm has stopped after this long, and this many of its beats. Shorter gaps are for thresholds to judge.
STOPPED_AFTER_S, STOPPED_AFTER_BEATS = 1.0, 4
# While it is stopped, the blocked time is brought up to date this often.
_UPDATE_S = 1.0
# A wider number, such as a varint, may well wrap before its type does.
_WIDEST_WRAP_BITS = 32
_PUSH_TAKEN = SignKind.PUSH_TAKEN.value


def stopped_after_s(every_s: float) -> float:
    return max(STOPPED_AFTER_S, STOPPED_AFTER_BEATS * every_s)


@lru_cache(maxsize=256)
def _wrap_of(protocol: Protocol, push: str, field: str) -> int | None:
    found = protocol.field_type("receive", push, field)
    return 1 << found.bits if found and found.kind == "integer" and found.bits <= _WIDEST_WRAP_BITS else None


class PushMeter:
    """One push on one connection."""

    __slots__ = (
        "_alarm", "_context", "_every_s", "_has_complained", "_is_stopped", "_keys", "_last_at", "_limit_s",
        "_measure", "_name", "_pauses", "_rhythms", "_runtime", "_samples", "_sequence", "_signs_due_at",
        "_source", "_uses_seq",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, name: str, measure: PushMeasure, endpoint: Endpoint) -> None:
        self._runtime = runtime
        assert runtime.real_time is not None
        self._rhythms = runtime.real_time.rhythms
        self._context = runtime.context
        self._pauses = runtime.recorder.pauses
        self._signs_due_at = runtime.recorder.signs.due_at
        self._samples = runtime.recorder.feel(name)
        self._name = name
        self._measure = measure
        self._every_s = measure.every_s or 0.0
        self._limit_s = stopped_after_s(self._every_s)
        self._keys = (measure.sequence or "").split(".")
        self._source = endpoint.name
        self._uses_seq = endpoint.protocol.is_seq(measure.sequence)
        self._sequence: Sequence | None = None
        if measure.sequence:
            wrap = measure.wrap or _wrap_of(endpoint.protocol, name, measure.sequence)
            self._sequence = Sequence(measure.step, wrap, measure.every_s)
        self._has_complained = False
        self._alarm = Alarm(self._on_alarm)
        # When the newest push came; infinite while none is due.
        self._last_at = inf
        self._is_stopped = False

    def add(self, push: Message, now: float) -> int:
        """Says what the push is, as `Sequence.add` does."""
        if self._last_at == inf and not self._rhythms.may_begin(self._name, self._source, now):
            return NEWEST
        kind = NEWEST if self._sequence is None else self._count(self._sequence, push, now)
        if kind == NEWEST:
            if self._every_s:
                self._beat(now)
            self._last_at = now
        return kind

    def rest(self, now: float) -> None:
        """No more of them are due."""
        if self._every_s and self._last_at < (now := min(now, self._context.ended_at)):
            # A gap that is still open counts once it is surely a gap.
            if now - self._last_at > 2 * self._every_s:
                self._note_gap(now)
            self._note_stop(now, is_over=True)
        self._last_at = inf
        if self._sequence is not None:
            self._sequence.forget()

    def close(self, now: float) -> None:
        if self._last_at < inf:
            self._rhythms.expect_again(self._name)
        self.rest(now)
        self._alarm.close()

    def _count(self, sequence: Sequence, push: Message, now: float) -> int:
        body, keys = push.body, self._keys
        number = body.get(keys[0]) if type(body) is dict and len(keys) == 1 else dig(body, keys)
        if type(number) is not int and (number := self._as_number(number, push)) is None:
            return NEWEST
        kind = sequence.add(number, body, now, self._samples.counts)
        if sequence.seen_step is not None:
            self._runtime.recorder.invalid(
                f'The loss of "{self._name}" cannot be counted: "{self._measure.sequence}" never rises by 1. '
                f"Give its step, as in `sequence: {{field: {self._measure.sequence}, step: "
                f"{sequence.seen_step:g}}}`; or `step: 1` if the numbers between are really lost."
            )
            sequence.seen_step = None
        return kind

    def _as_number(self, value: Any, push: Message) -> int | None:
        if value is None and self._uses_seq:
            return push.seq
        # JSON servers send large numbers as text or as floats.
        if (isinstance(value, str) and len(value) < 22 and value.removeprefix("-").isdecimal()) or (
            isinstance(value, float) and value.is_integer()
        ):
            return int(value)
        if not self._has_complained:
            self._has_complained = True
            what = "is not in the push" if value is None else "is not a whole number"
            error = ScriptError(f'its `sequence`, "{self._measure.sequence}", {what}.')
            self._runtime.accounting.blame_outside_path(error, PUSH + self._name)
        return None

    def _beat(self, now: float) -> None:
        if now >= self._signs_due_at[_PUSH_TAKEN]:
            self._runtime.recorder.signs.note(SignKind.PUSH_TAKEN, now, 1)
        if self._last_at == inf:
            self._alarm.set(now + self._limit_s)
        elif self._context.ending:
            self.rest(now)
        else:
            self._note_gap(now)
            if now - self._last_at >= self._limit_s:
                self._note_stop(now, is_over=True)

    def _note_gap(self, now: float) -> None:
        self._samples.gaps.append(now - self._last_at)
        if now > self._pauses.calm_until or self._last_at < self._pauses.calm_from:
            self._runtime.accounting.note_pause_in(GAP + self._name, now - self._last_at, now)

    def _note_stop(self, now: float, is_over: bool) -> None:
        if self._pauses.awake_s(self._last_at, now) < self._limit_s:
            return
        accounting, name = self._runtime.accounting, PUSH + self._name
        if not self._is_stopped:
            advice = " If it stops by design, give it `until` or `during`."
            is_bounded = self._measure.until or self._measure.during
            reason = f"it stopped for over {self._limit_s:g} s.{'' if is_bounded else advice}"
            accounting.note_missing_push(name, reason, self._last_at, now)
        self._is_stopped = not is_over
        accounting.starved(name, self._last_at + self._every_s, now, is_over)

    def _on_alarm(self) -> None:
        now = perf_counter()
        if self._context.ending:
            self.rest(now)
        elif self._last_at < inf:
            self._note_stop(now, is_over=False)
            due_at = self._pauses.deadline(self._last_at, self._limit_s, now)
            self._alarm.set(now + _UPDATE_S if self._is_stopped else due_at)
