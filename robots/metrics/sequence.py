"""Loss, reordering and duplicates, from the numbers in one stream of pushes.

A skipped number is lost at once, and is taken off again if it comes late. Numbers that the stream cannot have
reached in the time, or that keep going up from an earlier one, are a new beginning, as in a new match.
"""

from collections import deque
from math import gcd
from typing import Any

from robots.metrics.feel import Feel

# What a push is: the newest so far; more of the newest; one that a newer has overtaken; an old number, which
# may be a new beginning; or an exact copy.
NEWEST, PART, STALE, OLD, COPY = range(5)

# A push that is later than this many others stays lost.
WINDOW = 1024
_IN_WINDOW = 2**WINDOW - 1
_BODIES_KEPT = 8
# This many old numbers in a row, each above the last, are a new beginning.
_RESTART_AFTER = 3
# The most that may be lost at once: with no rhythm; and with one, beyond twice what the time allows.
_MAX_JUMP, _JUMP_SLACK = 3000, 16
# Where numbers of an unknown type are seen to wrap, give or take this many pushes.
_USUAL_WRAPS, _NEAR_WRAP = (2**8, 2**15, 2**16, 2**24, 2**31, 2**32), 32
# After this many pushes of which none followed the last by one, the numbers go in larger steps.
_STEPS_TO_DOUBT = 20


class Sequence:
    __slots__ = (
        "_bodies", "_every_s", "_highest", "_highest_at", "_jumps", "_jumps_s", "_known", "_missing", "_old",
        "_step", "_wrap", "seen_step",
    )  # fmt: skip

    def __init__(self, step: float | None, wrap: int | None, every_s: float | None) -> None:
        self._step = step or 1
        self._wrap = wrap
        self._every_s = every_s
        self._highest: int | None = None
        self._highest_at = 0.0
        # Bit N is set if the push N before the highest has not come. `_known` is how far back that goes.
        self._missing = 0
        self._known = 0
        self._bodies: deque[tuple[int, Any]] = deque(maxlen=_BODIES_KEPT)
        # The old numbers since the last new one, each with whether it has come before.
        self._old: list[tuple[int, bool]] = []
        # The first jumps, while `step` is only assumed and none has borne it out.
        self._jumps: list[int] | None = None if step else []
        self._jumps_s = 0.0
        # Set once those show another step.
        self.seen_step: float | None = None

    def forget(self) -> None:
        """The next number is a new beginning."""
        self._highest = None
        self._bodies.clear()
        self._old.clear()

    def add(self, number: int, body: Any, now: float, feel: Feel) -> int:
        """Counts it in `feel`, and says what it is."""
        if self._highest is None:
            return self._begin(number, body, now, feel)
        jump = number - self._highest
        if jump == self._step:
            self._jumps = None
            if self._missing:
                self._missing = self._missing << 1 & _IN_WINDOW
            return self._advance(1, number, body, now, feel)
        if (number, body) in self._bodies:
            feel.duplicated += 1
            return COPY
        if not jump:
            self._bodies.append((number, body))
            return PART
        jump = self._unwrapped(jump, now)
        steps = max(round(abs(jump) / self._step), 1)
        if jump < 0:
            return self._add_old(steps, number, body, now, feel)
        if steps > self._most_steps(now):
            return self._begin(number, body, now, feel)
        self._check_step(jump, now)
        feel.lost += steps - 1
        shift = min(steps, WINDOW)
        self._missing = (self._missing << shift | (1 << shift) - 2) & _IN_WINDOW
        return self._advance(steps, number, body, now, feel)

    def _begin(self, number: int, body: Any, now: float, feel: Feel) -> int:
        self._missing = self._known = 0
        return self._advance(0, number, body, now, feel)

    def _advance(self, steps: int, number: int, body: Any, now: float, feel: Feel) -> int:
        self._highest, self._highest_at = number, now
        self._known += steps
        self._bodies.append((number, body))
        if self._old:
            self._count_old(feel)
        feel.numbered += 1
        return NEWEST

    def _add_old(self, back: int, number: int, body: Any, now: float, feel: Feel) -> int:
        self._bodies.append((number, body))
        if back < WINDOW and self._missing >> back & 1:
            self._missing ^= 1 << back
            feel.lost -= 1
            feel.numbered += 1
            feel.reordered += 1
            return STALE
        if self._old and number <= self._old[-1][0]:
            self._count_old(feel)
        if len(self._old) == _RESTART_AFTER - 1:
            feel.numbered += len(self._old)
            self._old.clear()
            return self._begin(number, body, now, feel)
        self._old.append((number, back <= self._known and back < WINDOW))
        return OLD

    def _count_old(self, feel: Feel) -> None:
        """They were no new beginning."""
        for _, is_duplicate in self._old:
            feel.duplicated += is_duplicate
            feel.reordered += not is_duplicate
        self._old.clear()

    def _unwrapped(self, jump: int, now: float) -> int:
        wrap = self._wrap
        if wrap is None:
            near = _NEAR_WRAP * self._step
            wrap = next((each for each in _USUAL_WRAPS if 0 < each - abs(jump) <= near), None)
        if wrap is None:
            return jump
        ahead = jump % wrap or wrap
        # After a long silence, more than half of all numbers may have gone by.
        due = (now - self._highest_at) / self._every_s * self._step if self._every_s else 0
        return ahead if ahead <= (wrap + due) / 2 else ahead - wrap

    def _most_steps(self, now: float) -> float:
        if self._every_s is None:
            return _MAX_JUMP
        return _JUMP_SLACK + 2 * (now - self._highest_at) / self._every_s

    def _check_step(self, jump: int, now: float) -> None:
        if self._jumps is None or jump == 1:
            self._jumps = None
            return
        jumps = self._jumps
        jumps.append(jump)
        self._jumps_s += now - self._highest_at
        if len(jumps) < _STEPS_TO_DOUBT:
            return
        self._jumps = None
        # Had the numbers between been lost, their time would have gone by too.
        if self._every_s and self._jumps_s / self._every_s < 0.75 * sum(jumps):
            self.seen_step = gcd(*jumps) if gcd(*jumps) > 1 else round(sum(jumps) / len(jumps), 1)
        elif not self._every_s and gcd(*jumps) > 1:
            self.seen_step = gcd(*jumps)
