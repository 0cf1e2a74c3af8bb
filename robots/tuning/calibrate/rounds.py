"""Which battles to play next."""

import math
from itertools import cycle

import numpy as np

from robots.system.chance import SEED_LIMIT, stream
from robots.tuning.calibrate.curve import Curve
from robots.tuning.logistic import Array
from robots.tuning.plan import FIRST_RANGE, Battle, Plan

PILOT_SHARE, CHECK_SHARE = 0.2, 0.1
PILOT_ROUNDS, CLOSE_ROUNDS = 4, 5
CHECKED_LEVELS = 5
# Different multipliers in one round. Each round's fall between those of the others.
GRID_POINTS = 48
# Logits beyond the end levels that are played, since a curve is least sure at the edge of its data.
PILOT_MARGIN, CLOSE_MARGIN = 1.0, 0.4
# Every level is placed from the middle player, whose own error would otherwise be most of theirs.
MIDDLE_WEIGHT = 5.0
# A round goes no further than double or half of what was tried, where a game may not have been run before.
MAX_WIDENING = math.log(2)


def multiplier_at(knob: float) -> float:
    """Six digits: finer than any level, and short enough to type in order to replay a battle."""
    return float(f"{math.exp(knob):.6g}")


def span(curve: Curve, plan: Plan, margin: float = 0.0) -> Array:
    """The knobs of the lowest and the highest level, `margin` logits further out."""
    return curve.knob([plan.difficulty(1) - margin, plan.difficulty(plan.levels) + margin])


class Rounds:
    """Deals out the plan's battles. No seed is used twice."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._random = stream(plan.seed, "tune")
        self._seeds = self._random.sample(range(SEED_LIMIT), plan.battles)
        self._pilot_size = round(plan.battles * PILOT_SHARE / PILOT_ROUNDS)
        self._close_size = round(plan.battles * (1 - PILOT_SHARE - CHECK_SHARE) / CLOSE_ROUNDS)
        self.tried = np.log(plan.range or FIRST_RANGE)

    def pilot(self, curve: Curve | None) -> list[Battle]:
        """All players alike, evenly over where the levels seem to lie."""
        low, high = self.tried if curve is None else self._allowed(span(curve, self._plan, PILOT_MARGIN))
        knobs = self._note(np.linspace(low, high, min(GRID_POINTS, self._pilot_size)))
        turns = cycle(self._plan.players)
        places = np.arange(self._pilot_size) * len(knobs) // self._pilot_size
        return [self._battle(multiplier_at(knobs[place]), next(turns)) for place in places]

    def close(self, curve: Curve) -> list[Battle]:
        """Evenly over the levels, each played mostly by those whose games there are close."""
        plan, points = self._plan, min(GRID_POINTS, self._close_size)
        low, high = plan.difficulty(1) - CLOSE_MARGIN, plan.difficulty(plan.levels) + CLOSE_MARGIN
        shares = (np.arange(points) + self._random.random()) / points
        knobs = self._note(self._allowed(curve.knob(low + shares * (high - low))))
        chances = curve.chances(knobs)
        # The constant leaves someone to draw where every game is lopsided.
        closeness = (chances * (1 - chances)) ** 2 + 1e-12
        closeness[:, plan.middle] *= MIDDLE_WEIGHT
        return [
            self._battle(multiplier_at(knobs[place]), *self._random.choices(plan.players, closeness[place]))
            for place in np.arange(self._close_size) * points // self._close_size
        ]

    def check(self, curve: Curve, multipliers: list[float]) -> dict[int, list[Battle]]:
        """All the battles that are left, at levels from end to end, by whoever is closest there."""
        plan = self._plan
        levels = sorted({round(level) for level in np.linspace(1, plan.levels, CHECKED_LEVELS)})
        battles = {}
        for done, level in enumerate(levels):
            player = plan.players[
                int(np.abs(curve.skills - curve.responses * plan.difficulty(level)).argmin())
            ]
            size = len(self._seeds) // (len(levels) - done)
            battles[level] = [self._battle(multipliers[level - 1], player) for _ in range(size)]
        return battles

    def _allowed(self, knobs: Array) -> Array:
        near = np.clip(knobs, self.tried[0] - MAX_WIDENING, self.tried[1] + MAX_WIDENING)
        return np.asarray(np.clip(near, *np.log(self._plan.limits)))

    def _note(self, knobs: Array) -> Array:
        self.tried = np.array([min(self.tried[0], knobs[0]), max(self.tried[1], knobs[-1])])
        return knobs

    def _battle(self, multiplier: float, player: str) -> Battle:
        low, high = self._plan.limits
        return Battle(min(max(multiplier, float(low)), float(high)), player, self._seeds.pop())
