"""What can be wrong with a knob or a table, each as a test that luck alone seldom trips."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import bdtr, bdtrc, expit, logit

from robots.files import quote
from robots.tuning.calibrate.curve import Curve, Fit, Wins
from robots.tuning.calibrate.rounds import span
from robots.tuning.calibrate.tuned import Check, Diagnosis, TunedLevel
from robots.tuning.logistic import Array, one_thread, regress, scoring
from robots.tuning.plan import FULL_BATTLES, Plan

# Standard errors. Luck goes this far once in 2,000 tries.
CLEAR_Z = 3.5
# How many places are tried for a peak or a trough in difficulty.
TURN_PLACES = 20
# Twice the gain in log-likelihood that proves one step, and each further one. Every place is tried, so
# luck alone gives about 8.
CLIFF_EVIDENCE, FURTHER_CLIFF_EVIDENCE = 20.0, 12.0
# A step matters when it swallows this many levels and this many logits.
CLIFF_LEVELS, CLIFF_LOGITS = 2.0, 0.5
# Rounded attributes make a staircase, whose steps hide each other until all are in the model.
MAX_CLIFFS = 8
# Two levels nearer than this share of their multiplier are one level to any real game.
MIN_LEVEL_GAP = 0.0002
# A pilot's error at an end of its range is about 10 logits over the root of its size. This is four such.
HOPELESS_SHORTFALL = 40.0
# Fresh battles refute a level when they are this improbable even with the prediction moved their way.
CHECK_P, CHECK_LEEWAY_ERRORS = 0.0005, 2.0
# A level's standard error, in levels. The ends of a quick tune come near 1.
IMPRECISE_LEVELS = 1.5
# The controller copes with players who feel a level somewhat more or less than planned, up to this factor.
UNEVEN_RESPONSE = 1.5


def effect_z(tally: Wins) -> float:
    """How clearly each player wins less as the knob rises, in standard errors (Cochran and Armitage)."""
    score = variance = 0.0
    for player in np.unique(tally.players):
        own = tally.where(tally.players == player)
        rate = own.wins.sum() / own.games.sum()
        offsets = own.knobs - np.average(own.knobs, weights=own.games)
        score -= float(offsets @ own.wins)
        variance += rate * (1 - rate) * (offsets**2 @ own.games)
    return score / math.sqrt(variance) if variance > 1e-12 else 0.0


def check_effect(tally: Wins, tried: Array) -> Diagnosis | None:
    z, games = effect_z(tally), int(tally.games.sum())
    if z > CLEAR_Z:
        return None
    if not games:
        return Diagnosis(
            "no_effect", f"The multiplier has no effect: every battle {_from_to(tried)} was a draw."
        )
    if z < -CLEAR_Z:
        return Diagnosis(
            "backwards",
            f"The multiplier runs backwards: {_from_to(tried)}, players win more as it rises. It should "
            "make the bot stronger, and the result should be the player's, not the bot's.",
        )
    rate = tally.wins.sum() / games
    advice = "Check that it reaches the bot's attributes, widen --range or play more battles."
    if not 0.02 < rate < 0.98:
        advice = (
            "That range cannot span the levels. Check that it reaches the bot's attributes, or move --range."
        )
    return Diagnosis(
        "no_effect",
        f"The multiplier has no effect that {games:,} decisive battles can show: {_from_to(tried)}, "
        f"players won {rate:.0%} throughout. {advice}",
    )


def check_turn(tally: Wins) -> Diagnosis | None:
    """A knob that helps the bot only up to a point, or only from one, looks weak or backwards as a whole."""
    turns = []
    for knob in (
        np.unique(np.quantile(tally.knobs, np.linspace(0, 1, TURN_PLACES))) if len(tally.knobs) else ()
    ):
        below, above = effect_z(tally.between(-np.inf, knob)), effect_z(tally.between(knob, np.inf))
        if min(below, above) < -CLEAR_Z and max(below, above) > CLEAR_Z:
            turns.append((below**2 + above**2, math.exp(knob), below > 0))
    if not turns:
        return None
    _, multiplier, peaks = max(turns)
    turn, side = ("hardest", "below") if peaks else ("easiest", "above")
    return Diagnosis(
        "turns",
        f"The multiplier works both ways: the game is {turn} somewhere near {multiplier:.2g}. "
        f"Keep --range {side} that, where a higher multiplier makes the bot stronger.",
    )


def is_hopeless(curve: Curve, plan: Plan, games: float) -> bool:
    """Whether the levels so surely lie outside the plan's limits that more battles would be wasted."""
    easiest, hardest = curve.difficulty(np.log(plan.limits))
    shortfall = max(easiest - plan.difficulty(1), plan.difficulty(plan.levels) - hardest)
    return bool(shortfall > HOPELESS_SHORTFALL / math.sqrt(games))


def check_span(curve: Curve, plan: Plan, tried: Array) -> Diagnosis | None:
    low, high = span(curve, plan)
    if tried[0] <= low and high <= tried[1]:
        return None
    easiest, hardest = curve.difficulty(tried)
    first, last = (
        max(math.ceil(plan.level_at(easiest)), 1),
        min(math.floor(plan.level_at(hardest)), plan.levels),
    )
    reached = f"only levels {first} to {last}" if first <= last else "none of them"
    ends = [end for end, short in (("lower", first > 1), ("higher", last < plan.levels)) if short]
    return Diagnosis(
        "cannot_span",
        f"The multiplier cannot span the {plan.levels} levels: {_from_to(tried)} it reaches {reached}. "
        f"It moves the game by {hardest - easiest:.1f} logits there, and the ladder needs "
        f"{(plan.levels - 1) * plan.spacing:.1f}. Let --range go {' and '.join(ends)}, scale more "
        "attributes, or ask for fewer --levels or a smaller --spacing.",
    )


def check_cliff(tally: Wins, curve: Curve, plan: Plan) -> Diagnosis | None:
    knobs = curve.knob([plan.difficulty(level) for level in range(1, plan.levels + 1)])
    least = max(CLIFF_LEVELS * plan.spacing, CLIFF_LOGITS)
    # Battles gather at a sheer wall until it looks like a ramp to them. Its levels then coincide.
    crowded = knobs[1:][np.diff(knobs) < MIN_LEVEL_GAP]
    steps = {float(np.median(crowded)): len(crowded) * plan.spacing} if len(crowded) else {}
    if not any(drop >= least for drop in steps.values()):
        steps = _steps(tally, curve, plan, knobs[0], knobs[-1])
    cliffs = [
        f"{math.exp(knob):.4g} (about {min(drop / plan.spacing, plan.levels):.0f} levels)"
        for knob, drop in sorted(steps.items())
        if drop >= least
    ]
    if not cliffs:
        return None
    return Diagnosis(
        "cliff",
        f"The game has a cliff: difficulty jumps near multiplier {', '.join(cliffs)}, so the levels there "
        "are not evenly spaced. The usual cause is a rounded attribute that changes the hits needed to "
        "kill. Keep fractions, or vary damage.",
    )


@one_thread()
def _steps(tally: Wins, curve: Curve, plan: Plan, low: float, high: float) -> dict[float, float]:
    """Sudden rises in difficulty on top of a smooth curve, in logits by knob."""
    edges = np.flatnonzero(np.diff(tally.knobs) > 0)
    edges = edges[(tally.knobs[edges + 1] >= low) & (tally.knobs[edges] <= high)]
    if not len(edges):
        return {}
    responses = curve.responses[tally.players, None]
    knobs = (tally.knobs - tally.knobs.mean()) / tally.knobs.std()
    # Battles are spread evenly in difficulty, so their ranks follow any smooth bend.
    before = np.concatenate([[0], np.cumsum(tally.games)])[np.searchsorted(tally.knobs, tally.knobs)]
    ranks = 2 * before / tally.games.sum() - 1
    smooth = responses * np.column_stack([knobs, knobs**2, ranks, ranks**2, ranks**3])
    columns = np.hstack([tally.player_columns(plan), smooth])
    steps = -responses * (np.arange(len(knobs))[:, None] > edges)
    peak, places = regress(columns, tally.wins, tally.games), []
    found: dict[float, float] = {}
    to_beat = 2 * peak.log_posterior + CLIFF_EVIDENCE
    for _ in range(MAX_CLIFFS):
        # A score test of every place at once finds the one that is worth a whole fit.
        known = columns.shape[1]
        scores, information = scoring(columns @ peak.at, np.hstack([columns, steps]), tally.wins, tally.games)
        shared = information[known:, :known]
        variances = information.diagonal()[known:] - ((shared @ peak.covariance) * shared).sum(axis=1)
        likeliest = int((scores[known:] / np.sqrt(np.maximum(variances, 0) + 1e-3)).argmax())
        columns = np.column_stack([columns, steps[:, likeliest]])
        peak = regress(columns, tally.wins, tally.games)
        places.append(float(tally.knobs[edges[likeliest]]))
        if 2 * peak.log_posterior > to_beat:
            found = dict(zip(places, peak.at[-len(places) :], strict=True))
            to_beat = 2 * peak.log_posterior
        to_beat += FURTHER_CLIFF_EVIDENCE
    return found


def check_players(fit: Fit, plan: Plan) -> Iterator[Diagnosis]:
    skills = np.array([curve.skills for curve in fit.plausible])
    for weaker, stronger in pairwise(range(len(plan.players))):
        gaps = skills[:, stronger] - skills[:, weaker]
        if gaps.mean() < -CLEAR_Z * gaps.std():
            names = quote(plan.players[weaker]), quote(plan.players[stronger])
            message = (
                "{} is stronger than {}. List --players weakest first: the middle one centres the ladder."
            )
            yield Diagnosis("player_order", message.format(*names), is_warning=True)
    errors = np.std([np.log(curve.responses) for curve in fit.plausible], axis=0)
    for name, response, error in zip(plan.players, fit.best.responses, errors, strict=True):
        if abs(math.log(response)) > max(math.log(UNEVEN_RESPONSE), CLEAR_Z * error):
            worth = f"{response * plan.spacing:.2f} logits, not {plan.spacing:g}"
            yield Diagnosis("uneven_players", f"For {quote(name)} a level is worth {worth}.", is_warning=True)


def check_precision(levels: Sequence[TunedLevel], plan: Plan) -> Diagnosis | None:
    worst = max(levels, key=lambda level: level.error)
    if worst.error <= IMPRECISE_LEVELS * plan.spacing:
        return None
    message = (
        f"Level {worst.level} may be off by {worst.error:.2f} logits, more than a level. "
        "Four times the --battles halves that; so may a player whose games there are closer."
    )
    return Diagnosis("imprecise", message, is_warning=True)


def check_size(plan: Plan) -> Diagnosis | None:
    """Of cliffs that swallow five or six levels, 2,000 battles find a sixth, and 5,000 two thirds."""
    if plan.battles >= FULL_BATTLES:
        return None
    message = f"{plan.battles:,} battles can miss a cliff. Play {FULL_BATTLES:,} before you ship the table."
    return Diagnosis("few_battles", message, is_warning=True)


def check_fresh(check: Check, level: TunedLevel) -> Diagnosis | None:
    if not check.games:
        return None
    rate = check.wins / check.games
    leeway = math.copysign(CHECK_LEEWAY_ERRORS * level.error, rate - check.predicted)
    lenient = float(expit(logit(check.predicted) + leeway))
    at_most, at_least = bdtr(check.wins, check.games, lenient), bdtrc(check.wins - 1, check.games, lenient)
    if (at_least if rate > check.predicted else at_most) > CHECK_P:
        return None
    return Diagnosis(
        "check_failed",
        f"Fresh battles refute level {check.level}: {quote(check.player)} won {rate:.0%} of {check.games:,}, "
        f"and the table predicts {check.predicted:.0%}. One rising curve does not describe this game.",
    )


def _from_to(knobs: Array) -> str:
    return "from {:.3g} to {:.3g}".format(*np.exp(knobs))
