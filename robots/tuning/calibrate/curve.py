"""One rising curve of difficulty against the knob, ln(multiplier), shared by all players.

    logit(chance of winning) = the player's skill - the player's response * difficulty(knob)

The curve is straight between knots, and the logarithms of its slopes take a random walk, so it cannot
fall. The middle player's response is 1. How far slopes wander and responses differ is left to the
evidence: a simple game is fitted as tightly as by parallel lines, and another is followed. Draws are
left out, as the ladder leaves them out.
"""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit, softmax

from robots.tuning.logistic import Array, Peak, climb, log_likelihood, one_thread, scoring
from robots.tuning.plan import Battle, Plan

SEGMENTS = 24
# Standard deviations of the step in log slope from one segment to the next.
BENDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
# Standard deviations of the log response of the other players.
RESPONSE_SPREADS = (0.02, 0.25)
# Wide priors: games gain from a tenth of a logit to hundreds for each unit of the knob.
TYPICAL_LOG_SLOPE, LOG_SLOPE_SD, SKILL_SD = math.log(4), 2.5, 10.0
# Enough curves to place a 95% interval's ends within a twentieth of its width.
PLAUSIBLE_CURVES = 1000
# The end segments run on this far, beyond any multiplier that a plan allows.
REACH = 50.0


@dataclass(frozen=True)
class Wins:
    """Decisive games and wins for each knob and player that were tried, by rising knob."""

    knobs: Array
    players: NDArray[np.intp]
    wins: Array
    games: Array

    @classmethod
    def of(cls, results: Mapping[Battle, str], plan: Plan) -> Wins:
        counts = Counter((battle.multiplier, battle.player, result) for battle, result in results.items())
        cells = sorted({(multiplier, player) for multiplier, player, result in counts if result != "draw"})
        wins = np.array([counts[*cell, "win"] for cell in cells], dtype=float)
        return cls(
            np.log([multiplier for multiplier, _ in cells]),
            np.array([plan.players.index(player) for _, player in cells], dtype=np.intp),
            wins,
            wins + [counts[*cell, "loss"] for cell in cells],
        )

    def where(self, keep: NDArray[np.bool_]) -> Wins:
        return Wins(self.knobs[keep], self.players[keep], self.wins[keep], self.games[keep])

    def between(self, low: float, high: float) -> Wins:
        return self.where((low <= self.knobs) & (self.knobs <= high))

    def player_columns(self, plan: Plan) -> Array:
        return np.eye(len(plan.players))[self.players]


@dataclass(frozen=True)
class Curve:
    """Difficulty is 0 where the middle player meets the target."""

    knots: Array
    heights: Array
    skills: Array
    responses: Array

    def difficulty(self, knobs: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(knobs, dtype=float), self.knots, self.heights))

    def knob(self, difficulties: ArrayLike) -> Array:
        return np.asarray(np.interp(np.asarray(difficulties, dtype=float), self.heights, self.knots))

    def chances(self, knobs: ArrayLike) -> Array:
        """Each player's chance of winning, along the last axis."""
        return np.asarray(expit(self.skills - self.responses * self.difficulty(knobs)[..., None]))


@dataclass(frozen=True)
class Fit:
    best: Curve
    # Drawn from the posterior, for intervals.
    plausible: tuple[Curve, ...]


@one_thread()
def fit(tally: Wins, plan: Plan) -> Fit:
    model = _Model(tally, plan)
    peaks, evidence, start = [], [], model.prior_mean
    for bend, spread in product(BENDS, RESPONSE_SPREADS):
        precision = model.precision(bend, spread)
        peak = model.fit(precision, start)
        occam = np.linalg.slogdet(precision).logabsdet - np.linalg.slogdet(peak.information).logabsdet
        evidence.append(peak.log_posterior + occam / 2)
        peaks.append(peak)
        start = peak.at
    weights = softmax(evidence)
    curves = [model.curve(peak.at) for peak in peaks]
    best = Curve(
        curves[0].knots,
        weights @ np.array([curve.heights for curve in curves]),
        weights @ np.array([curve.skills for curve in curves]),
        weights @ np.array([curve.responses for curve in curves]),
    )
    dice = np.random.default_rng(0)
    draws = [
        dice.multivariate_normal(
            peak.at, peak.covariance, round(weight * PLAUSIBLE_CURVES), method="cholesky"
        )
        for weight, peak in zip(weights, peaks, strict=True)
    ]
    return Fit(best, tuple(map(model.curve, np.concatenate(draws))))


class _Model:
    """The parameters are each player's skill, the log responses but the middle one, and the log slopes."""

    def __init__(self, tally: Wins, plan: Plan) -> None:
        self._tally, self._plan = tally, plan
        self._count = len(plan.players)
        self._players = tally.player_columns(plan)
        # Knots follow the battles, which gather where the curve is steep.
        played = np.repeat(tally.knobs, tally.games.astype(int))
        inner = np.unique(np.quantile(played, np.linspace(0, 1, SEGMENTS + 1)[1:-1], method="nearest"))
        self._knots = np.concatenate([[-REACH], inner, [REACH]])
        self._centre = float(np.median(played))
        self._runs, self._knot_runs = self._runs_to(tally.knobs), self._runs_to(self._knots)
        self._responders = np.delete(np.eye(self._count), plan.middle, axis=1)
        self._first_slope = 2 * self._count - 1
        self.prior_mean = np.pad(np.full(len(inner) + 1, TYPICAL_LOG_SLOPE), (self._first_slope, 0))

    def _runs_to(self, knobs: Array) -> Array:
        """How much of each segment lies between the centre and each knob."""
        starts, ends = self._knots[:-1], self._knots[1:]
        return np.asarray(np.clip(knobs[:, None], starts, ends) - np.clip(self._centre, starts, ends))

    def _unpack(self, at: Array) -> tuple[Array, Array, Array]:
        """Skills, responses and slopes."""
        responses = np.exp(self._responders @ at[self._count : self._first_slope])
        return at[: self._count], responses, np.exp(at[self._first_slope :])

    def precision(self, bend: float, spread: float) -> Array:
        segments = len(self._knots) - 1
        steps = np.diff(np.eye(segments), axis=0)
        precision = np.diag([SKILL_SD**-2] * self._count + [spread**-2] * (self._count - 1) + [0] * segments)
        slopes = slice(self._first_slope, None)
        precision[slopes, slopes] = steps.T @ steps / bend**2 + (segments * LOG_SLOPE_SD) ** -2
        return precision

    def fit(self, precision: Array, start: Array) -> Peak:
        players, wins, games = self._tally.players, self._tally.wins, self._tally.games

        def height(at: Array) -> float:
            skills, responses, slopes = self._unpack(at)
            logits, offset = (
                skills[players] - responses[players] * (self._runs @ slopes),
                at - self.prior_mean,
            )
            return log_likelihood(logits, wins, games) - float(offset @ precision @ offset) / 2

        def slope(at: Array) -> tuple[Array, Array]:
            skills, responses, slopes = self._unpack(at)
            rises = responses[players, None] * self._runs * slopes
            felt = rises.sum(axis=1)
            jacobian = np.hstack([self._players, -felt[:, None] * self._responders[players], -rises])
            gradient, information = scoring(skills[players] - felt, jacobian, wins, games)
            return gradient - precision @ (at - self.prior_mean), information + precision

        return climb(start, height, slope)

    def curve(self, at: Array) -> Curve:
        skills, responses, slopes = self._unpack(at)
        shift = skills[self._plan.middle] - self._plan.target_logit
        return Curve(self._knots, self._knot_runs @ slopes - shift, skills - responses * shift, responses)
