"""The pause between a robot's states: its `interval`, or what is left of its `cadence`."""

from random import Random
from time import perf_counter

from robots.behaviour.context import RunContext
from robots.behaviour.definitions import RobotType
from robots.system.chance import SEED_LIMIT, derive_seed


class Pacer:
    __slots__ = (
        "_cadence_s", "_context", "_due_at", "_is_in_phase", "_longest_s", "_random", "_shift_s",
        "_shortest_s", "late_s",
    )  # fmt: skip

    def __init__(self, kind: RobotType, context: RunContext, random: Random) -> None:
        self._shortest_s, self._longest_s = kind.interval_s
        self._cadence_s = kind.cadence_s or 0.0
        self._context = context
        self._random = random
        self._due_at: float | None = None
        # A new schedule is shifted once, by up to half a period either way. Otherwise robots that started
        # together, or were woken by one push, would hit the server together on every beat.
        self._shift_s = 0.0
        self._is_in_phase = False
        # How far behind its cadence this state began. A real player would have sent on time, so the
        # server is charged for it, which avoids coordinated omission.
        self.late_s = 0.0

    def restart(self, first_index: int) -> None:
        """`first_index` is the robot's own, or the lowest of its party, whose members share one phase."""
        self._due_at, self._is_in_phase = None, False
        if self._cadence_s:
            # Not from the robot's stream, so that a cadence does not change its choices.
            phase = derive_seed(self._context.seed, "phase", first_index) / SEED_LIMIT
            self._shift_s = (phase - 0.5) * self._cadence_s

    def replace_lateness(self, late_s: float) -> float:
        """For login and logout, to which `cadence` does not apply. Returns what it was."""
        before_s, self.late_s = self.late_s, late_s
        return before_s

    def forgive(self, waited_s: float) -> None:
        """A party sets its members' pace, so one that is behind could otherwise never catch up."""
        if self._due_at is not None:
            forgiven_s = min(waited_s, self.late_s)
            self._due_at += forgiven_s
            self.late_s -= forgiven_s

    def next_pause_s(self, idle_s: float) -> float:
        """`idle_s` is how much of the last state went on thinking and on waiting for other players."""
        if not self._cadence_s:
            span_s = self._longest_s - self._shortest_s
            return self._longest_s and self._shortest_s + span_s * self._random.random()
        now = self._context.cadence_clock(perf_counter())
        if idle_s >= self._cadence_s:
            # No server could have kept this cadence, so it starts afresh.
            self._due_at, self._is_in_phase = now, False
        else:
            self._due_at = (now if self._due_at is None else self._due_at) + self._cadence_s
            # The shift neither makes a robot late nor hides that it is.
            if not self._is_in_phase and self._due_at > now:
                self._due_at, self._is_in_phase = max(self._due_at + self._shift_s, now), True
        self.late_s = max(now - self._due_at, 0.0)
        return self._due_at - now
