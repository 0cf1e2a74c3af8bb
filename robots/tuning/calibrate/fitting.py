"""Fits a curve to battles.

The logarithms of the trend's slopes take a random walk, so it cannot fall. How far they wander, how far
values lie off the trend, and how much sides differ in their response is all left to the evidence: a simple
game is fitted as tightly as by parallel lines, and another is followed.
"""

import math
from itertools import product

import numpy as np
from scipy.linalg import block_diag
from scipy.special import softmax

from robots.tuning.calibrate.curve import Curve, Fit
from robots.tuning.calibrate.wins import Wins
from robots.tuning.logistic import Array, Peak, climb, log_likelihood, one_thread, scoring
from robots.tuning.plan import Plan

SEGMENTS = 24
# Standard deviations of the step in log slope from one segment to the next.
BENDS = (0.02, 0.05, 0.1, 0.2, 0.4, 0.8, 1.6)
# Standard deviations of a measured value's distance from the trend, in logits.
BUMPS = (0.02, 0.12, 0.35, 1.2)
# Standard deviations of a player's or a context's log response, and of a context's worth between players.
SPREADS = (0.02, 0.25)
# Wide priors: games gain from a tenth of a logit to hundreds for each unit of position.
TYPICAL_LOG_SLOPE, LOG_SLOPE_SD, SKILL_SD, OFFSET_SD = math.log(4), 2.5, 10.0, 3.0
JUMP_SD = 0.7
# Enough curves to place a 95% interval's ends within a twentieth of its width.
PLAUSIBLE_CURVES = 1000
# The end segments run on this far, beyond any position that a plan allows.
REACH = 50.0
NOWHERE = np.empty(0)


@one_thread()
def fit(tally: Wins, plan: Plan, measured: Array = NOWHERE, draws: int = PLAUSIBLE_CURVES) -> Fit:
    """`measured` are the positions that may lie off the trend."""
    model = _Model(tally, plan, measured)
    peaks: list[Peak] = []
    evidence, start = [], model.prior_mean
    for widths in product(
        BUMPS if len(measured) else BUMPS[:1], BENDS, SPREADS, SPREADS if plan.contexts else SPREADS[:1]
    ):
        precision = model.precision(*widths)
        # The loosest bend can leave slopes so flat that no later climb would lift them.
        peak = model.fit(precision, peaks[0].at if peaks and widths[1] == BENDS[0] else start)
        occam = np.linalg.slogdet(precision).logabsdet - np.linalg.slogdet(peak.information).logabsdet
        evidence.append(peak.log_posterior + occam / 2)
        peaks.append(peak)
        start = peak.at
    weights = softmax(evidence)
    curves = [model.curve(peak.at, peak.at) for peak in peaks]
    means = {
        part: np.average([getattr(curve, part) for curve in curves], axis=0, weights=weights)
        for part in ("heights", "bumps", "skills", "responses")
    }
    dice = np.random.default_rng(0)
    plausible = [
        model.curve(at, peak.at)
        for weight, peak in zip(weights, peaks, strict=True)
        if (count := round(weight * draws))
        for at in dice.multivariate_normal(peak.at, peak.covariance, count, method="cholesky")
    ]
    return Fit(Curve(knots=curves[0].knots, measured=measured, **means), tuple(plausible))


class _Model:
    """The parameters are the terms of the skills, the terms of the log responses, log slopes and bumps."""

    def __init__(self, tally: Wins, plan: Plan, measured: Array) -> None:
        self._tally, self._plan, self._measured = tally, plan, measured
        # Knots follow the battles, which gather where the curve is steep.
        played = np.repeat(tally.positions, tally.games.astype(int))
        inner = np.unique(np.quantile(played, np.linspace(0, 1, SEGMENTS + 1)[1:-1], method="nearest"))
        self._knots = np.concatenate([[-REACH], inner, [REACH]])
        self._centre = float(np.median(played))
        self._runs, self._knot_runs = self._runs_to(tally.positions), self._runs_to(self._knots)
        self._jumps = np.array(plan.knob.jumps if len(measured) and not plan.uses_every_value else ())
        self._bump_terms, self._measured_terms = self._bumps_at(tally.positions), self._bumps_at(measured)
        self._measured_runs = self._runs_to(measured)

        # A row for each side. Contexts' terms add up to 0, and the middle player's response is 1.
        players, contexts = len(plan.players), len(plan.contexts) or 1
        centred = (np.eye(contexts) - 1 / contexts)[:, : len(plan.contexts)]
        by_player = np.kron(np.eye(players), np.ones((contexts, 1)))
        by_context = np.kron(np.ones((players, 1)), centred)
        self._skill_terms = np.hstack([by_player, by_context, np.kron(np.eye(players), centred)])
        self._response_terms = np.hstack([np.delete(by_player, plan.middle, axis=1), by_context])
        sizes = [
            self._skill_terms.shape[1],
            self._response_terms.shape[1],
            len(inner) + 1,
            self._bump_terms.shape[1],
        ]
        self._parts = [slice(end - size, end) for size, end in zip(sizes, np.cumsum(sizes), strict=True)]
        self.prior_mean = np.repeat([0, 0, TYPICAL_LOG_SLOPE, 0], sizes)

    def _runs_to(self, positions: Array) -> Array:
        """How much of each segment lies between the centre and each position."""
        starts, ends = self._knots[:-1], self._knots[1:]
        return np.asarray(np.clip(positions[:, None], starts, ends) - np.clip(self._centre, starts, ends))

    def _bumps_at(self, positions: Array) -> Array:
        """A column for each measured value, and one for each known jump, which is 0 at the centre."""
        beyond = (positions[:, None] >= self._jumps).astype(float) - (self._centre >= self._jumps)
        return np.hstack([positions[:, None] == self._measured, beyond])

    def _unpack(self, at: Array) -> tuple[Array, Array, Array, Array]:
        skills, responses, slopes, bumps = (at[part] for part in self._parts)
        return self._skill_terms @ skills, np.exp(self._response_terms @ responses), np.exp(slopes), bumps

    def precision(self, bump: float, bend: float, player_spread: float, context_spread: float) -> Array:
        players, contexts, segments = len(self._plan.players), len(self._plan.contexts), len(self._knots) - 1
        widths = np.repeat(
            [SKILL_SD, OFFSET_SD, context_spread, player_spread, context_spread],
            [players, contexts, players * contexts, players - 1, contexts],
        )
        steps = np.diff(np.eye(segments), axis=0)
        walk = steps.T @ steps / bend**2 + (segments * LOG_SLOPE_SD) ** -2
        bumps = np.repeat([bump, JUMP_SD], [len(self._measured), len(self._jumps)])
        return np.asarray(block_diag(np.diag(widths**-2), walk, np.diag(bumps**-2)))

    def fit(self, precision: Array, start: Array) -> Peak:
        sides, wins, games = self._tally.sides, self._tally.wins, self._tally.games
        skill_terms, response_terms = self._skill_terms[sides], self._response_terms[sides]

        def height(at: Array) -> float:
            skills, responses, slopes, bumps = self._unpack(at)
            logits = skills[sides] - responses[sides] * (self._runs @ slopes + self._bump_terms @ bumps)
            offset = at - self.prior_mean
            return log_likelihood(logits, wins, games) - float(offset @ precision @ offset) / 2

        def slope(at: Array) -> tuple[Array, Array]:
            skills, responses, slopes, bumps = self._unpack(at)
            rises, jolts = (
                responses[sides, None] * self._runs * slopes,
                responses[sides, None] * self._bump_terms,
            )
            felt = rises.sum(axis=1) + jolts @ bumps
            jacobian = np.hstack([skill_terms, -felt[:, None] * response_terms, -rises, -jolts])
            gradient, information = scoring(skills[sides] - felt, jacobian, wins, games)
            return gradient - precision @ (at - self.prior_mean), information + precision

        return climb(start, height, slope)

    def curve(self, at: Array, peak: Array) -> Curve:
        skills, responses, slopes, bumps = self._unpack(at)
        # Bumps make up for slopes only to the first order, so a draw far from the peak must keep to that.
        straight = np.exp(peak[self._parts[2]]) * (1 + (at - peak)[self._parts[2]])
        bumps = self._measured_terms @ bumps + self._measured_runs @ (straight - slopes)
        skills, responses = (part.reshape(len(self._plan.players), -1) for part in (skills, responses))
        middle = self._plan.middle
        shift = (skills[middle].mean() - self._plan.target_logit) / responses[middle].mean()
        heights = self._knot_runs @ slopes - shift
        return Curve(self._knots, heights, self._measured, bumps, skills - responses * shift, responses)
