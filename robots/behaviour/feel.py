"""Measures pushes as a player feels them: gaps, loss and order, and a rhythm that stops.

A rhythm is due on a connection from its first push until the connection closes, an `until` message passes,
the robot leaves the states of `during`, or it begins to log out. The next push then starts it afresh.
"""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Endpoint, PushMeasure
from robots.behaviour.echoes import EchoWatch
from robots.behaviour.gaps import GapMeter
from robots.behaviour.stamp_delay import StampMeter
from robots.behaviour.values import dig
from robots.client.errors import ScriptError
from robots.metrics.feel import PUSH
from robots.metrics.sequence import COPY, NEWEST, OLD, Sequence
from robots.wire.message import LazyBody

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime
    from robots.wire import Message, Protocol

# A wider number, such as a varint, may well wrap before its type does.
_WIDEST_WRAP_BITS = 32
_ENDS_GAP = (NEWEST, OLD)


@lru_cache(maxsize=256)
def _wrap_of(protocol: Protocol, push: str, field: str) -> int | None:
    found = protocol.field_type("receive", push, field)
    return 1 << found.bits if found and found.kind == "integer" and found.bits <= _WIDEST_WRAP_BITS else None


class PushMeter:
    """One push on one connection."""

    __slots__ = (
        "_delay", "_echo", "_gaps", "_has_complained", "_keys", "_measure", "_name", "_rhythms",
        "_runtime", "_samples", "_sequence", "_source", "_uses_seq", "has_rhythm", "is_due",
    )  # fmt: skip

    def __init__(
        self, runtime: Runtime, name: str, measure: PushMeasure, endpoint: Endpoint, opened_at: float
    ) -> None:
        self._runtime = runtime
        assert runtime.real_time is not None
        self._rhythms = runtime.real_time.rhythms
        self._samples = runtime.recorder.feel(name)
        self._name = name
        self._measure = measure
        self._keys = (measure.sequence or "").split(".")
        self._source = endpoint.name
        self._uses_seq = endpoint.protocol.is_seq(measure.sequence)
        self._delay = runtime.context.delays.new_meter(name, opened_at, runtime.accounting)
        self._sequence: Sequence | None = None
        if measure.sequence:
            wrap = measure.wrap or _wrap_of(endpoint.protocol, name, measure.sequence)
            self._sequence = Sequence(measure.step, wrap, measure.every_s)
        self._has_complained = False
        self._gaps = GapMeter(runtime, name, measure, measure.every_s) if measure.every_s else None
        self._echo: EchoWatch | None = None
        if measure.every_s and isinstance(self._delay, StampMeter):
            self._echo = EchoWatch(runtime, name, measure.every_s, self._delay)
        self.has_rhythm = bool(measure.every_s)
        self.is_due = False

    def add(self, push: Message, now: float) -> int:
        """Says what the push is, as `Sequence.add` does."""
        if not self.is_due:
            self.is_due = self._rhythms.may_begin(self._name, self._source, now)
            if not self.is_due:
                if self._delay is not None:
                    self._delay.receive(push.body, now, not self._measure.during)
                return NEWEST
        kind = NEWEST if self._sequence is None else self._count(self._sequence, push, now)
        if self._delay is not None and kind != COPY:
            self._delay.receive(push.body, now, True)
            if self._echo is not None:
                self._echo.check(now)
        if self._gaps is not None and kind in _ENDS_GAP:
            self._gaps.add(now)
        return kind

    def note_stamped_input(self, every_s: float) -> None:
        """A stream has just sent one on this connection."""
        if self._echo is not None and self.is_due:
            self._echo.note_input(every_s)

    def set_excused(self, is_excused: bool, now: float) -> None:
        """While a robot sends no inputs, a server that only answers them owes it nothing."""
        if self._gaps is not None and is_excused:
            self._gaps.excuse(now)
        elif self._gaps is not None:
            self._gaps.resume(now)

    def rest(self, now: float) -> None:
        """No more of them are due."""
        self.is_due = False
        if self._echo is not None:
            self._echo.rest()
        if self._gaps is not None:
            self._gaps.rest(now)
        if self._sequence is not None:
            self._sequence.forget()

    def close(self, now: float) -> None:
        if self.is_due:
            self._rhythms.expect_again(self._name)
        self.rest(now)
        if self._gaps is not None:
            self._gaps.close(now)

    def _count(self, sequence: Sequence, push: Message, now: float) -> int:
        body, keys = push.body, self._keys
        fields = body.narrowed(keys[0]) if isinstance(body, LazyBody) else body
        number = fields.get(keys[0]) if type(fields) is dict and len(keys) == 1 else dig(body, keys)
        if type(number) is not int and (number := self._as_number(number, push)) is None:
            return NEWEST
        counts = self._samples.counts
        if self._gaps is not None and self._gaps.ends_excused_gap(now):
            lost = counts.lost
            kind = sequence.add(number, body, now, counts)
            self._samples.hold(lost=counts.lost - lost)
            counts.lost = lost
        else:
            kind = sequence.add(number, body, now, counts)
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
