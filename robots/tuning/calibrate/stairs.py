"""Tells a staircase from a smooth curve.

No one step of half a logit shows in 10,000 battles, but together they do. Each way to cut the knob into
flat steps makes the results so many times likelier than the smooth curve does. The mean of that ratio over
all the ways is a Bayes factor, which a smooth game takes above N at most once in N tunes.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, product
from random import Random

import numpy as np
from numpy.typing import NDArray
from scipy.interpolate import BSpline
from scipy.special import expit, logsumexp

from robots.ladder.checks import is_number
from robots.tuning.calibrate.curve import Curve
from robots.tuning.calibrate.wins import Wins
from robots.tuning.logistic import Array, one_thread, regress
from robots.tuning.plan import Plan

# Logarithms of the factor: enough to prove a staircase, and enough to be worth aiming battles at.
PROOF, SUSPICION = math.log(20), -2.0
# Aimed battles fall between these shares of a step from its edge, where the two curves differ most.
AIM = (0.02, 0.15)
# Smaller steps put a level less than a tenth of a logit rms from its place. Larger ones are cliffs.
LEAST_STEP, LARGEST_STEP = 0.33, 2.0
# A rounded knob has few ways to be cut, so it shows at smaller steps.
LEAST_ROUNDED_STEP = 0.25
# Uneven steps are tried around each of these heights, with this standard deviation of their logarithm.
TYPICAL_STEPS, STEP_SPREAD = (0.45, 0.6, 0.8, 1.1, 1.5), 0.3
# Even steps of any width are tried this finely, as shares of a step.
PHASES, COUNT_STEP = 10, 0.2
# Stiff enough not to follow the steps themselves.
SPLINE_PIECES, SPLINE_DEGREE = 4, 2
# Neighbouring values that are this share of all positions apart are about a level apart.
COARSE_SHARE = 1 / 25
# More places than this are pooled, since the work grows with their square.
MAX_PLACES = 500
MIN_PLACES = 20
# Logits. Only a wall rises further within the levels and their margins, unless the ladder is as tall.
MAX_RISE = 40.0

# Indexes of the first place of each step, and then the number of places.
Cuts = NDArray[np.intp]


@dataclass(frozen=True)
class Stairs:
    """The likeliest staircase."""

    # The logarithm of the Bayes factor.
    evidence: float
    # Positions of both ends and of the jumps between them.
    edges: Array
    # Whether each whole number is a step.
    is_whole: bool

    def aim(self, positions: Array, dice: Random) -> Array:
        """Each position moved near to the closer edge of its step. That triples what its battles tell."""
        steps = np.interp(positions, self.edges, np.arange(len(self.edges)))
        shares = np.array([dice.uniform(*AIM) for _ in positions])
        aimed = steps.round() + np.where(steps < steps.round(), -shares, shares)
        return np.asarray(np.interp(aimed, np.arange(len(self.edges)), self.edges))


def smooth_columns(tally: Wins, curve: Curve, plan: Plan) -> tuple[Array, Array]:
    """What a game with no hidden steps is made of: skills and declared jumps, and a gently bent curve."""
    # Battles are spread evenly in difficulty, so knots that follow them can follow any smooth bend.
    played = np.repeat(tally.positions, tally.games.astype(int))
    knots = np.pad(
        np.unique(np.quantile(played, np.linspace(0, 1, SPLINE_PIECES + 1))), SPLINE_DEGREE, "edge"
    )
    bends = BSpline.design_matrix(tally.positions, knots, SPLINE_DEGREE).toarray()[:, 1:]
    responses = curve.responses.ravel()[tally.sides, None]
    jumps = tally.positions[:, None] >= _declared_jumps(tally, plan)
    return np.hstack([tally.side_columns(), responses * jumps]), responses * bends


def _declared_jumps(tally: Wins, plan: Plan) -> Array:
    """A knob file's, and those between neighbours that lie far apart, as 1 and 2 do in a count."""
    positions = np.unique(tally.positions)
    coarse = [
        after
        for before, after in pairwise(positions.tolist() if plan.knob.count else ())
        if after - before > COARSE_SHARE * np.ptp(positions)
        and plan.knob.snap((before + after) / 2) in (before, after)
    ]
    return np.array([*plan.knob.jumps, *coarse])


@one_thread()
def find_stairs(tally: Wins, curve: Curve, plan: Plan, levels: Array) -> Stairs | None:
    # Further out a game may level off, and that is no step.
    tally = tally.between(
        *(levels[[0, -1]] + np.diff(levels)[[0, -1]].clip(0, np.ptp(levels) / 10) * [-1, 1])
    )
    if len(np.unique(tally.positions)) < MIN_PLACES:
        return None
    positions, heights, gains = _gains(tally, *smooth_columns(tally, curve, plan), curve)
    rise = heights[-1] - heights[0]
    if not 3 * LEAST_STEP < rise < MAX_RISE:
        return None
    numbers = [value for value in map(plan.knob.value, positions) if is_number(value)]
    values = np.array(numbers, dtype=float) if numbers else positions
    rounded = list(_rounded(values, rise)) if numbers else []
    families = [
        _best_of(gains, [cuts for width, cuts in rounded if width == 1]),
        _best_of(gains, [cuts for width, cuts in rounded if width != 1]),
        _best_of(gains, [cuts for scale in (values, positions) for cuts in _even(scale, rise)]),
        _uneven(gains, heights),
    ]
    factors = np.array([factor for factor, _ in families])
    cuts = families[factors.argmax()][1]
    return Stairs(
        evidence=float(logsumexp(factors) - np.log(np.isfinite(factors).sum())),
        edges=(positions[np.maximum(cuts - 1, 0)] + positions[np.minimum(cuts, len(positions) - 1)]) / 2,
        # Other families can find the same steps, a little better by luck.
        is_whole=bool(factors[0] > factors.max() - PROOF),
    )


def _gains(tally: Wins, fixed: Array, bends: Array, curve: Curve) -> tuple[Array, Array, Array]:
    """Places, their smooth difficulty, and the log-likelihood gained by flattening places i to j - 1."""
    columns = np.hstack([fixed, bends])
    at = regress(columns, tally.wins, tally.games).at
    responses, chances = curve.responses.ravel()[tally.sides], expit(columns @ at)
    smooth = -(bends @ at[fixed.shape[1] :]) / responses
    places = np.unique(tally.positions, return_inverse=True)[1]
    places = places * min(places[-1] + 1, MAX_PLACES) // (places[-1] + 1)
    games = np.bincount(places, tally.games)
    positions = np.bincount(places, tally.positions * tally.games) / games
    heights = np.maximum.accumulate(np.bincount(places, smooth * tally.games) / games)
    # What a logit more at each place would gain, to the first and the second order.
    pulls = np.bincount(places, responses * (tally.games * chances - tally.wins)).astype(float)
    weights = np.bincount(places, responses**2 * tally.games * chances * (1 - chances)).astype(float)

    def sums(amounts: Array) -> Array:
        running = np.concatenate([[0], np.cumsum(amounts)])
        return np.asarray(running - running[:, None])

    weight, moment = sums(weights), sums(weights * heights)
    level = moment / np.where(weight > 0, weight, 1)
    gains = level * sums(pulls) - sums(pulls * heights) - (sums(weights * heights**2) - level * moment) / 2
    return positions, heights, gains


def _cuts(steps: Array) -> Cuts:
    return np.concatenate([[0], np.flatnonzero(np.diff(np.floor(steps))) + 1, [len(steps)]])


def _rounded(values: Array, rise: float) -> Iterator[tuple[float, Cuts]]:
    """As programs round: to the nearest or downward, and to a round width such as 1, 0.25 or 50."""
    extent = abs(values[-1] - values[0])
    power = math.floor(math.log10(extent))
    for digit, shift, phase in product((1, 2, 2.5, 5), (2, 1, 0), (0, 0.5)):
        width = digit * 10.0 ** (power - shift)
        if LEAST_ROUNDED_STEP <= rise * width / extent <= LARGEST_STEP:
            yield width, _cuts(values / width + phase)


def _even(scale: Array, rise: float) -> Iterator[Cuts]:
    shares = (scale - scale[0]) / (scale[-1] - scale[0])
    for count in np.arange(max(rise / LARGEST_STEP, 2), rise / LEAST_STEP, COUNT_STEP):
        yield from (_cuts(shares * count + phase / PHASES) for phase in range(PHASES))


def _best_of(gains: Array, ways: list[Cuts]) -> tuple[float, Cuts]:
    """The log of the family's Bayes factor, and its likeliest member."""
    if not ways:
        return -math.inf, np.array([0, len(gains) - 1])
    totals = [gains[cuts[:-1], cuts[1:]].sum() for cuts in ways]
    return float(logsumexp(totals)) - math.log(len(ways)), ways[int(np.argmax(totals))]


def _uneven(gains: Array, heights: Array) -> tuple[float, Cuts]:
    """As `_best_of`, over every way to cut, by the forward and Viterbi algorithms."""
    bounds = np.concatenate([heights[:1], (heights[:-1] + heights[1:]) / 2, heights[-1:]])
    rises = np.maximum(bounds - bounds[:, None], 1e-9)
    typical = np.reshape(TYPICAL_STEPS, (-1, 1, 1))
    odds = -(np.log(rises / typical) ** 2) / (2 * STEP_SPREAD**2)
    # The first and the last step may be cut short.
    short = rises < typical
    odds[:, 0] *= ~short[:, 0]
    odds[:, :, -1] *= ~short[:, :, -1]
    odds += np.log(np.gradient(bounds) + 1e-9) - np.log(STEP_SPREAD * math.tau**0.5 * typical)
    # For each typical height: the sum over all ways, the same without the results, and the best way.
    total, prior, best = np.zeros((3, len(TYPICAL_STEPS), len(bounds)))
    came_from = np.zeros(best.shape, dtype=np.intp)
    for end in range(1, len(bounds)):
        step = odds[:, :end, end]
        prior[:, end] = np.logaddexp.reduce(prior[:, :end] + step, axis=1)
        total[:, end] = np.logaddexp.reduce(total[:, :end] + step + gains[:end, end], axis=1)
        ways = best[:, :end] + step + gains[:end, end]
        best[:, end], came_from[:, end] = ways.max(axis=1), ways.argmax(axis=1)
    factors = total[:, -1] - prior[:, -1]
    cuts = [len(heights)]
    while cuts[0]:
        cuts.insert(0, came_from[factors.argmax(), cuts[0]])
    return float(logsumexp(factors)) - math.log(len(factors)), np.array(cuts)
