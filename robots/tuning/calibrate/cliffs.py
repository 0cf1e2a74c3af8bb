"""Finds jumps in a knob that was taken for smooth: one large cliff, or a staircase of smaller steps."""

import math

import numpy as np

from robots.metrics.figures import counted
from robots.tuning.calibrate.curve import Curve
from robots.tuning.calibrate.stairs import PROOF, Stairs, find_stairs, smooth_columns
from robots.tuning.calibrate.tuned import Diagnosis
from robots.tuning.calibrate.wins import Wins
from robots.tuning.knobs import spell
from robots.tuning.logistic import Array, one_thread, regress, scoring
from robots.tuning.plan import Plan

# Twice the gain in log-likelihood that proves one cliff, and each further one. Every place is tried, so
# luck alone gives about 8.
CLIFF_EVIDENCE, FURTHER_CLIFF_EVIDENCE = 20.0, 12.0
# A cliff matters when it swallows this many levels and this many logits.
CLIFF_LEVELS, CLIFF_LOGITS = 2.0, 0.5
# Cliffs hide each other until all are in the model.
MAX_CLIFFS = 8
# Two levels nearer than this in position are one level to any real game.
MIN_LEVEL_GAP = 0.0002
MAX_PLACES_NAMED = 4
_IN_FILE = "give the knob that the game rounds integer: true, or list its real values in the file"


def check_cliffs(tally: Wins, curve: Curve, plan: Plan, levels: Array) -> tuple[Diagnosis, int | None] | None:
    """With the number of different bots among the levels, where that is known."""
    if not plan.knob.may_hide_steps or plan.uses_every_value:
        return None
    least = max(CLIFF_LEVELS * plan.spacing, CLIFF_LOGITS)
    # Battles gather at a sheer wall until it looks like a ramp to them. Its levels then coincide.
    crowded = levels[1:][np.diff(levels) < MIN_LEVEL_GAP]
    if len(crowded) * plan.spacing >= least and not plan.knob.count:
        return _cliff({float(np.median(crowded)): len(crowded) * plan.spacing}, plan), None
    cliffs, evidence = _cliffs(tally, curve, plan, levels)
    large = {position: rise for position, rise in cliffs.items() if rise >= least}
    stairs = find_stairs(tally, curve, plan, levels)
    if stairs and stairs.evidence > PROOF + (evidence if large else 0):
        bots = len(np.unique(np.searchsorted(stairs.edges[1:-1], levels)))
        return _staircase(stairs, plan, bots, len(levels)), bots
    return (_cliff(large, plan), None) if large else None


def _place(plan: Plan, position: float) -> str:
    spelt = spell(plan.knob.value(position), 4)
    return f"({spelt})" if plan.knobs else spelt


def _cliff(rises: dict[float, float], plan: Plan) -> Diagnosis:
    places = [
        f"{_place(plan, position)} by about {min(rise / plan.spacing, plan.levels):.0f} levels"
        for position, rise in sorted(rises.items())
    ]
    return Diagnosis(
        "cliff",
        f"The game has a cliff: difficulty jumps near {', '.join(places)}. If the knob has steps, "
        f"{_IN_FILE if plan.knobs else 'declare them with --integer or --values'}, and tune again in a new "
        "--out. Another cause is a rounded attribute that changes the hits needed to kill: keep fractions, "
        "or vary damage.",
    )


def _staircase(stairs: Stairs, plan: Plan, bots: int, levels: int) -> Diagnosis:
    jumps = [_place(plan, edge) for edge in stairs.edges[1:-1]]
    named = ", ".join(jumps[:MAX_PLACES_NAMED]) + (" and so on" if len(jumps) > MAX_PLACES_NAMED else "")
    fewer = f", so the {levels} levels are only {counted(bots, 'different bot')}" if bots < levels else ""
    if plan.knobs:
        declare = _IN_FILE
    elif stairs.is_whole and not plan.values:
        easiest, hardest = np.array([plan.knob.value(position) for position in plan.knob.limits])
        low, high = math.ceil(min(easiest, hardest)), math.floor(max(easiest, hardest))
        ends = f"{low}..{high}" if easiest < hardest else f"{high}..{low}"
        declare = f"declare them with --range {ends} --integer, or list them with --values"
    else:
        middles = dict.fromkeys(map(plan.knob.mark, (stairs.edges[1:] + stairs.edges[:-1]) / 2))
        declare = f"list one value from each with --values. They seem to be {','.join(middles)}"
    return Diagnosis(
        "cliff",
        f"The knob is a staircase: difficulty stays flat and then jumps, near {named}{fewer}. "
        f"To tune on its steps, {declare}. Use a new --out.",
    )


@one_thread()
def _cliffs(tally: Wins, curve: Curve, plan: Plan, levels: Array) -> tuple[dict[float, float], float]:
    """Sudden rises in difficulty on top of a smooth curve, in logits by position, and their evidence."""
    edges = np.flatnonzero(np.diff(tally.positions) > 0)
    edges = edges[(tally.positions[edges + 1] >= levels[0]) & (tally.positions[edges] <= levels[-1])]
    if not len(edges):
        return {}, 0
    responses = curve.responses.ravel()[tally.sides, None]
    # The battles' ranks follow even a sharp bend, such as where a game levels off.
    before = np.concatenate([[0], np.cumsum(tally.games)])[np.searchsorted(tally.positions, tally.positions)]
    ranks = 2 * before[:, None] / tally.games.sum() - 1
    columns = np.hstack([*smooth_columns(tally, curve, plan), responses * ranks ** [1, 2, 3]])
    steps = -responses * (np.arange(len(tally.games))[:, None] > edges)
    peak, places = regress(columns, tally.wins, tally.games), []
    found: dict[float, float] = {}
    smooth = proven = peak.log_posterior
    to_beat = 2 * smooth + CLIFF_EVIDENCE
    for _ in range(MAX_CLIFFS):
        # A score test of every place at once finds the one that is worth a whole fit.
        known = columns.shape[1]
        scores, information = scoring(columns @ peak.at, np.hstack([columns, steps]), tally.wins, tally.games)
        shared = information[known:, :known]
        variances = information.diagonal()[known:] - ((shared @ peak.covariance) * shared).sum(axis=1)
        likeliest = int((scores[known:] / np.sqrt(np.maximum(variances, 0) + 1e-3)).argmax())
        columns = np.column_stack([columns, steps[:, likeliest]])
        peak = regress(columns, tally.wins, tally.games)
        places.append(float(tally.positions[edges[likeliest]]))
        if 2 * peak.log_posterior > to_beat:
            found = dict(zip(places, peak.at[-len(places) :], strict=True))
            proven, to_beat = peak.log_posterior, 2 * peak.log_posterior
        to_beat += FURTHER_CLIFF_EVIDENCE
    return found, proven - smooth - len(found) * FURTHER_CLIFF_EVIDENCE / 2
