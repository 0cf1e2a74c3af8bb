"""A robot's measured pushes over all its connections: when each is due, and the rhythm that never begins.

A first push may take as long as finding a match does. So a robot is blocked for want of one only if it never
comes, though the robot streamed or was in a state of `during`, and others of its type got theirs much sooner.
Time in a state that others play without the push, such as a town between matches, is no wait.
"""

from __future__ import annotations

from collections.abc import Iterable
from math import inf
from typing import TYPE_CHECKING

from robots.behaviour.definitions import PushMeasure, Stream
from robots.behaviour.feel import PushMeter
from robots.behaviour.gaps import stopped_after_s
from robots.metrics.feel import PUSH

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# Times the longest that another robot has waited for its first.
_LONG_WAIT_RATIO = 2


class Rhythms:
    __slots__ = (
        "_came", "_is_playing", "_measures", "_rests_until", "_runtime", "_state", "_streams", "_waited_s",
        "_waiting_from",
    )  # fmt: skip

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._measures = runtime.context.playbook.push_measures
        self._is_playing = False
        self._state: str | None = None
        self._streams: tuple[Stream, ...] = ()
        # The pushes that have come; and for the others, how long it has expected them in each state.
        self._came: set[str] = set()
        self._waited_s: dict[str, dict[str | None, float]] = {}
        self._waiting_from: dict[str, float] = {}
        self._rests_until: dict[str, float] = {}

    def begin_session(self) -> None:
        self._is_playing = True

    def set_state(self, state: str | None, streams: tuple[Stream, ...], now: float) -> None:
        """None in the pause between two states."""
        for name in self._measures:
            self._stop_waiting(name, now)
        self._state, self._streams = state, streams
        for name, measure in self._measures.items():
            if measure.during and state not in measure.during:
                self._rest(name, now)
                self._came.discard(name)
            self._wait_if_due(name, now)
            is_excused = self._is_excused(name)
            meters = self._meters(name)
            for meter in meters:
                meter.set_excused(is_excused, now)
            if name in self._came:
                self._note_state(name, any(meter.is_due for meter in meters))

    def may_begin(self, name: str, source: str, now: float) -> bool:
        """A push has come on a connection, and none was due there."""
        during, runtime = self._measures[name].during, self._runtime
        if not self._is_playing or runtime.context.ending or (during and self._state not in during):
            return False
        if now < self._rests_until.get(name, now):
            return False
        self._note_state(name, True)
        if name not in self._came:
            self._came.add(name)
            self._stop_waiting(name, now)
            runtime.context.note_first_push(runtime.robot.type, name, source, self._take_wait_s(name))
        return True

    def expect_again(self, name: str) -> None:
        """Its connection has closed. The robot waits for a first push again from its next state."""
        self._came.discard(name)

    def forgive(self, from_at: float, ended_at: float) -> None:
        """The run has ended a wait for other players, who may not have been enough for one more match."""
        for name, waiting_from in self._waiting_from.items():
            self._waiting_from[name] = ended_at - max(from_at - waiting_from, 0)

    def passed(self, message: str, now: float) -> None:
        """A message that some push's `until` names was sent or received."""
        for name, measure in self._measures.items():
            if message in measure.until:
                # Pushes that are on their way already must not begin it again.
                self._rests_until[name] = now + stopped_after_s(measure.every_s or 0.0)
                self._rest(name, now)

    def end_session(self, now: float) -> None:
        self._is_playing = False
        for name, measure in self._measures.items():
            self._rest(name, now)
            self._stop_waiting(name, now)
            self._judge_wait(name, measure, now)
        self._came.clear()

    def _meters(self, name: str) -> list[PushMeter]:
        return [connection.meters[name] for connection in self._runtime.connections.by_name.values()]

    def _rest(self, name: str, now: float) -> None:
        for meter in self._meters(name):
            meter.rest(now)

    def _has_inputs(self, name: str, streams: Iterable[Stream]) -> bool:
        """Whether any of these go to where the push comes from."""
        source = self._runtime.context.push_sources.get(name)
        return any(source in (None, stream.connection) for stream in streams)

    def _is_excused(self, name: str) -> bool:
        """The robot has paused its inputs, and the push has not been seen to come without them."""
        return (
            not self._measures[name].during
            and name not in self._runtime.context.unprompted_pushes
            and not self._has_inputs(name, self._streams)
            and self._has_inputs(name, self._runtime.kind.all_streams)
        )

    def _note_state(self, name: str, has_push: bool) -> None:
        seen, key = self._runtime.context.has_push_in_state, (self._runtime.robot.type, name, self._state)
        seen[key] = has_push or seen.get(key, False)

    def _wait_if_due(self, name: str, now: float) -> None:
        measure = self._measures[name]
        is_due = self._state in measure.during if measure.during else self._has_inputs(name, self._streams)
        if is_due and measure.every_s and name not in self._came:
            self._waiting_from[name] = now

    def _stop_waiting(self, name: str, now: float) -> None:
        if name in self._waiting_from:
            waited_s = self._runtime.recorder.players.span_s(self._waiting_from.pop(name), now)
            by_state = self._waited_s.setdefault(name, {})
            by_state[self._state] = by_state.get(self._state, 0.0) + waited_s

    def _take_wait_s(self, name: str) -> float:
        seen, kind = self._runtime.context.has_push_in_state, self._runtime.robot.type
        by_state = self._waited_s.pop(name, {})
        return sum(waited_s for state, waited_s in by_state.items() if seen.get((kind, name, state), True))

    def _judge_wait(self, name: str, measure: PushMeasure, now: float) -> None:
        runtime, waited_s = self._runtime, self._take_wait_s(name)
        context = runtime.context
        usual_s = context.longest_first_push_s.get((runtime.robot.type, name), inf)
        least_s = _LONG_WAIT_RATIO * stopped_after_s(measure.every_s or 0.0)
        if waited_s > max(least_s, _LONG_WAIT_RATIO * usual_s):
            now = min(now, context.ended_at)
            reason = "the robot waited for it to begin, or to begin again, and it never did."
            runtime.accounting.note_missing_push(PUSH + name, reason, now - waited_s, now)
            runtime.accounting.starved(PUSH + name, now - waited_s, now, False)
