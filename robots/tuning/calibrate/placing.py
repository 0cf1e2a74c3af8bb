"""Where on a curve the levels lie. The ladder is centred on the middle player if the range allows."""

import math

import numpy as np
from numpy.typing import ArrayLike

from robots.tuning.calibrate.curve import Curve
from robots.tuning.calibrate.wins import Wins
from robots.tuning.logistic import Array
from robots.tuning.plan import Plan

# A range's worth is only measured, so one that seems a little short gets slightly smaller steps.
LEAST_HEIGHT_SHARE = 0.9
# Where a knob's own steps skip levels, the ladder may grow this much to make up their number.
MAX_STRETCH = 1.5
# Values closer than this share of the spacing would only be one level under two names.
LEAST_STEP_SHARE = 0.6
# A value is measured when it has this share of a typical value's games. The pilot's have far less.
MEASURED_SHARE = 0.25
# A value that stands for several levels has more than this share of all games, and is not typical.
MAX_TYPICAL_SHARE = 1 / 32
# Places at which a knob with many values is sampled.
SAMPLES = 1000


def slide(height: float, easiest: float, hardest: float) -> tuple[float, float]:
    """The lowest and highest difficulty of a ladder, as near to centred as the two bounds allow."""
    low = max(min(-height / 2, hardest - height), easiest)
    return low, min(low + height, hardest)


def snap(plan: Plan, positions: ArrayLike) -> Array:
    return np.array([plan.knob.snap(position) for position in np.asarray(positions).tolist()])


def measured_values(tally: Wins, plan: Plan) -> Array:
    """The positions from which a knob with steps gets its levels. A smooth knob has none."""
    if plan.knob.count is None:
        return np.empty(0)
    if plan.uses_every_value:
        return np.array(plan.knob.every_position())
    positions, games = tally.by_position(tally.games)
    typical = min(np.median(np.repeat(games, games.astype(int))), games.sum() * MAX_TYPICAL_SHARE)
    return np.asarray(positions[games >= MEASURED_SHARE * typical])


def level_positions(curve: Curve, plan: Plan, limits: ArrayLike) -> Array:
    """From the easiest level to the hardest."""
    easiest, hardest = curve.trend(limits)
    if plan.knob.count is None:
        return snap(plan, curve.position(np.linspace(*slide(plan.height, easiest, hardest), plan.levels)))
    if plan.uses_every_value:
        values = np.array(plan.knob.every_position())
        return values[np.argsort(curve.difficulty(values), kind="stable")]
    if len(curve.measured):
        values = curve.measured
    else:
        values = np.unique(snap(plan, curve.position(np.linspace(easiest, hardest, SAMPLES))))
    return values[_evenly(curve.difficulty(values), plan)]


def span(curve: Curve, plan: Plan, limits: ArrayLike, margin: float) -> Array:
    """The positions `margin` logits beyond the lowest and the highest level."""
    trend = curve.trend(level_positions(curve, plan, limits))
    ends = curve.position([trend.min() - margin, trend.max() + margin])
    return np.asarray(np.clip(ends, *plan.knob.limits))


def _evenly(difficulties: Array, plan: Plan) -> list[int]:
    """Those nearest to even steps. Each is both harder and further along the knob than the last."""
    best: list[int] = []
    for slots in range(plan.levels, math.ceil(plan.levels * MAX_STRETCH) + 1):
        low, high = slide((slots - 1) * plan.spacing, difficulties.min(), difficulties.max())
        count = min(math.floor((high - low) / (plan.spacing * LEAST_HEIGHT_SHARE)) + 1, slots)
        chosen: list[int] = []
        for wanted in np.linspace(low, high, max(count, 2)):
            first = chosen[-1] if chosen else 0
            index = first + int(np.abs(difficulties[first:] - wanted).argmin())
            if not chosen or difficulties[index] - difficulties[first] >= LEAST_STEP_SHARE * plan.spacing:
                chosen.append(index)
        if len(best) < len(chosen) <= plan.levels:
            best = chosen
    return best
