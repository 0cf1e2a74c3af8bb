"""The delays that one load process measures, and what the master needs to settle them."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import KeyRule, PushMeasure
from robots.behaviour.key_delay import KeyedPush, KeyMeter
from robots.behaviour.stamp_delay import StampedPush, StampMeter
from robots.client.accounting import Accounting
from robots.client.clock import SharedClock
from robots.metrics.pauses import BEAT_S
from robots.metrics.recorder import Recorder
from robots.metrics.timings import Timings

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

DelayMeter = StampMeter | KeyMeter


class Delays:
    def __init__(self, measures: Mapping[str, PushMeasure], clock: SharedClock, recorder: Recorder) -> None:
        self._clock = clock
        self._pauses = recorder.pauses
        self._taken_at = -inf
        self._pushes: dict[str, StampedPush | KeyedPush] = {}
        # By the name of the message that is sent.
        self.keyed: dict[str, list[KeyedPush]] = {}
        for name, measure in measures.items():
            if isinstance(measure.delay, KeyRule):
                push = self._pushes[name] = KeyedPush(name, measure.delay, clock)
                self.keyed.setdefault(measure.delay.source, []).append(push)
            elif measure.delay:
                self._pushes[name] = StampedPush(name, measure.delay, bool(measure.every_s), clock, recorder)

    def share(self, salt: bytes) -> None:
        """The run has other load processes, which hash their keys with the same salt."""
        for push in self._pushes.values():
            if isinstance(push, KeyedPush):
                push.salt = salt
            else:
                push.expect_other_senders()
                self._clock.made = []

    def new_meter(self, name: str, opened_at: float, accounting: Accounting) -> DelayMeter | None:
        """For one connection."""
        push = self._pushes.get(name)
        if isinstance(push, StampedPush):
            return StampMeter(push, opened_at, accounting)
        return None if push is None else KeyMeter(push, opened_at)

    def note_sent(self, robot: Robot, name: str, body: Any) -> None:
        for push in self.keyed.get(name, ()):
            push.note_sent(robot, body, perf_counter())

    def take(self, now: float, clock_error_s: float = 0.0) -> Timings | None:
        """All since the last call. None if the scenario measures no delay."""
        if not self._pushes:
            return None
        time_s = self._clock.time_s
        pauses = [(time_s(began), time_s(ended)) for began, ended in self._pauses.spans(self._taken_at, now)]
        self._taken_at = now
        pushes = {name: push.take() for name, push in self._pushes.items()}
        for timings in pushes.values():
            times = [send.at for send in timings.sends] if pauses else []
            for index, ended in _held(times, pauses, 1):
                timings.sends[index].held_s = ended - times[index]
        stamps = self._clock.made or []
        held_s = {stamps[index]: ended - stamps[index] / 1e6 for index, ended in _held(stamps, pauses, 1e6)}
        stamps.clear()
        return Timings(time_s(now), clock_error_s, pauses, held_s, pushes)


def _held(
    times: Sequence[float], pauses: list[tuple[float, float]], per_s: float
) -> Iterator[tuple[int, float]]:
    """The index of each message that may have waited for a pause to end, with that end.

    A message leaves when the loop's turn is over, and a pause may have begun a beat before it was seen.
    """
    for began, ended in pauses:
        for index in range(bisect_left(times, (began - BEAT_S) * per_s), bisect_left(times, ended * per_s)):
            yield index, ended
