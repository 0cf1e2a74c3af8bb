"""Difficulty against the knob's position, and what it means for each side.

logit(chance of winning) = the side's skill - the side's response * difficulty(position)
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from robots.tuning.logistic import Array


@dataclass(frozen=True)
class Curve:
    """Difficulty is 0 where the middle player meets the target, on average over the contexts."""

    # The trend, which always rises and is straight between its knots.
    knots: Array
    heights: Array
    # Positions that were measured one by one, and how far each lies above the trend.
    measured: Array
    bumps: Array
    # A row for each player and a column for each context.
    skills: Array
    responses: Array

    def trend(self, positions: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(positions, dtype=float), self.knots, self.heights))

    def position(self, difficulties: ArrayLike) -> Array:
        """The inverse of the trend."""
        return np.asarray(np.interp(np.asarray(difficulties, dtype=float), self.heights, self.knots))

    def difficulty(self, positions: ArrayLike) -> Array:
        bumps = (np.asarray(positions)[..., None] == self.measured) @ self.bumps
        return np.asarray(self.trend(positions) + bumps)

    def logits(self, difficulties: ArrayLike) -> Array:
        """With two more axes: players and contexts."""
        return np.asarray(self.skills - self.responses * np.asarray(difficulties)[..., None, None])

    def chances(self, positions: ArrayLike) -> Array:
        """With one more axis: the plan's sides."""
        return np.asarray(expit(self.logits(self.difficulty(positions))).reshape(*np.shape(positions), -1))

    def settles(self, target_logit: float) -> Array:
        """The difficulty at which each player meets the target, on average over the contexts."""
        return np.asarray((self.skills.mean(axis=1) - target_logit) / self.responses.mean(axis=1))


@dataclass(frozen=True)
class Fit:
    best: Curve
    # Drawn from the posterior, for intervals.
    plausible: tuple[Curve, ...]
