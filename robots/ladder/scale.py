"""How hard each level is."""

from itertools import pairwise

from robots.ladder.checks import LadderError, number, per_level

# Far beyond any game, and small enough that no product overflows.
MAX_LOGITS = 1e6


def checked_difficulties(difficulties: object, levels: int) -> tuple[float, ...]:
    checked = tuple(
        number(f"the difficulty of level {level}", difficulty, -MAX_LOGITS, MAX_LOGITS)
        for level, difficulty in per_level("difficulties", difficulties, levels)
    )
    for level, (easier, harder) in enumerate(pairwise(checked), start=2):
        if harder < easier:
            raise LadderError(f"level {level} has a lower difficulty than level {level - 1}.")
    return checked
