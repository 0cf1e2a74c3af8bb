"""How hard each level is, and how far a step carries a position among the levels.

A position is in levels, and difficulty is linear between two of them. So a position rounds to the level
that is nearest in difficulty, and a step covers many levels where they are close and few where they are not.
"""

import math
from itertools import pairwise

from robots.ladder.checks import LadderError, number, per_level

# Far beyond any game, and small enough that no product overflows.
MAX_LOGITS = 1e6
# Difficulties within this of even steps are even steps, written with three decimals.
ROUNDING_LOGITS = 0.00051
# Levels that are one bot are this far apart, so that nothing is divided by zero.
MIN_GAP_LOGITS = 0.001
# A shorter table would have steps too small to ever leave the middle.
MIN_SPAN_LOGITS = 0.25


def checked_difficulties(difficulties: object, levels: int) -> tuple[float, ...]:
    checked = tuple(
        number(f"the difficulty of level {level}", difficulty, -MAX_LOGITS, MAX_LOGITS)
        for level, difficulty in per_level("difficulties", difficulties, levels)
    )
    for level, (easier, harder) in enumerate(pairwise(checked), start=2):
        if harder < easier:
            raise LadderError(f"level {level} has a lower difficulty than level {level - 1}.")
    return checked


class LevelScale:
    def __init__(self, levels: int, spacing: float, difficulties: tuple[float, ...]) -> None:
        self._levels = levels
        # The mean logits from one level to the next.
        self.unit = spacing
        # In units: below level 1, from each level to the next, and above the top. Empty for even steps.
        self._widths: tuple[float, ...] = ()
        self.middle = (levels + 1) / 2
        errors = (abs(each - difficulties[0] - index * spacing) for index, each in enumerate(difficulties))
        if any(error > ROUNDING_LOGITS for error in errors):
            gaps = [max(harder - easier, MIN_GAP_LOGITS) for easier, harder in pairwise(difficulties)]
            span = math.fsum(gaps)
            self.unit = max(span, MIN_SPAN_LOGITS) / (levels - 1)
            self._widths = (1, *(gap / self.unit for gap in gaps), 1)
            self.middle = self.shift(1, span / 2)
        self.widest = max(self._widths, default=1)

    def hold(self, position: float) -> float:
        return min(max(position, 0.5), self._levels + 0.5)

    def shift(self, position: float, logits: float) -> float:
        return self.hold(self.walk(self.hold(position), logits, 1 / self.unit, 0, math.inf))

    def walk(self, start: float, amount: float, gain: float, min_rate: float, max_rate: float) -> float:
        """Where `gain * amount` units lead from a held position, which may be beyond an end.

        A rate is in levels for each 1 of `amount`, and `min_rate` is at most `gain`. Limiting the rate, not
        the step, keeps wins and losses in the ratio that the target needs.
        """
        if not self._widths:
            return start + min(gain, max_rate) * amount
        rising = amount > 0
        while True:
            edge = math.floor(start) + 1 if rising else math.ceil(start) - 1
            rate = min(max(gain / self._widths[edge - 1 if rising else edge], min_rate), max_rate)
            end = start + rate * amount
            if not 1 <= edge <= self._levels or (end <= edge if rising else end >= edge):
                return end
            amount -= (edge - start) / rate
            start = edge
