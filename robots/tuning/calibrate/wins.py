"""Battles counted up for a fit. Draws are left out, as the ladder leaves them out."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robots.tuning.logistic import Array
from robots.tuning.plan import Battle, Plan

Played = tuple[Battle, str]


@dataclass(frozen=True)
class Wins:
    """Decisive games and wins for each position and side that were tried, by rising position."""

    positions: Array
    # Indexes into the plan's sides.
    sides: NDArray[np.intp]
    wins: Array
    games: Array

    @classmethod
    def of(cls, played: Iterable[Played], plan: Plan) -> Wins:
        sides = {side: index for index, side in enumerate(plan.sides)}
        counts = Counter(
            (plan.knob.position(battle.value), sides[battle.side], result) for battle, result in played
        )
        cells = sorted({(position, side) for position, side, result in counts if result != "draw"})
        wins = np.array([counts[*cell, "win"] for cell in cells], dtype=float)
        return cls(
            np.array([position for position, _ in cells], dtype=float),
            np.array([side for _, side in cells], dtype=np.intp),
            wins,
            wins + [counts[*cell, "loss"] for cell in cells],
        )

    def where(self, keep: NDArray[np.bool_]) -> Wins:
        return Wins(self.positions[keep], self.sides[keep], self.wins[keep], self.games[keep])

    def between(self, low: float, high: float) -> Wins:
        return self.where((low <= self.positions) & (self.positions <= high))

    def side_columns(self) -> Array:
        return np.asarray(self.sides[:, None] == np.unique(self.sides), dtype=float)

    def by_position(self, amounts: Array) -> tuple[Array, Array]:
        """Each position once, with the sum of its `amounts`."""
        positions, index = np.unique(self.positions, return_inverse=True)
        return positions, np.bincount(index, amounts, len(positions)).astype(float)


def tried_range(played: Iterable[Played], plan: Plan) -> Array:
    positions = np.array([plan.knob.position(battle.value) for battle, _ in played], dtype=float)
    return np.array([positions.min(), positions.max()] if len(positions) else plan.knob.first)
