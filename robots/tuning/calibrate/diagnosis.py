"""What can be wrong with a table, each as a test that luck alone seldom trips."""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.special import bdtr, bdtrc, expit, logit

from robots.files import quote
from robots.tuning.calibrate.curve import Fit
from robots.tuning.calibrate.obstacles import CLEAR_Z
from robots.tuning.calibrate.tuned import Check, Diagnosis, TunedLevel
from robots.tuning.knobs import spell
from robots.tuning.logistic import Array
from robots.tuning.plan import FULL_BATTLES, Plan, Side

# Fresh battles refute a level when they are this improbable even with the prediction moved their way.
CHECK_P, CHECK_LEEWAY_ERRORS = 0.0005, 2.0
# A level's standard error, in levels. The ends of a quick tune come near 1.
IMPRECISE_LEVELS = 1.5
# The controller copes with players who feel a level somewhat more or less than planned, up to this factor.
UNEVEN_RESPONSE = 1.5
# Logits from the target at the end level: some 3 points of win rate, and some 12.
UNSERVED_GAP, USELESS_GAP = 0.125, 0.5
LOPSIDED = 0.01
MAX_SIDES_NAMED = 6
_MORE_ROOM = "To serve them, let the knob go further, or ask for more --levels if it does."


def check_served(fit: Fit, plan: Plan, difficulties: Array) -> Diagnosis | None:
    easiest, hardest = fit.best.logits(difficulties[[0, -1]]).reshape(2, -1)
    gaps = np.maximum(plan.target_logit - easiest, hardest - plan.target_logit)
    cases = [
        f"{side} wins only {expit(low):.0%} at level 1"
        if low < plan.target_logit
        else f"{side} still wins {expit(high):.0%} at level {len(difficulties)}"
        for side, low, high, gap in zip(plan.sides, easiest, hardest, gaps, strict=True)
        if gap > UNSERVED_GAP
    ]
    if not cases:
        return None
    listed = "; ".join(cases[:MAX_SIDES_NAMED])
    listed += f"; and {len(cases) - MAX_SIDES_NAMED} more" * (len(cases) > MAX_SIDES_NAMED)
    if gaps.min() > USELESS_GAP:
        message = f"The ladder can bring no player to {plan.target:.0%}: {listed}. Let the knob go further."
        return Diagnosis("serves_nobody", message)
    message = f"The ladder cannot bring every player to {plan.target:.0%}: {listed}. {_MORE_ROOM}"
    return Diagnosis("unserved", message, is_warning=True)


def check_distinct(levels: Sequence[TunedLevel], repeats: Sequence[int], plan: Plan) -> Diagnosis | None:
    """`repeats` are the levels that are not measurably harder than the last distinct one."""
    if repeats:
        listed = ", ".join(map(str, repeats))
        which = f"levels {listed} are" if len(repeats) > 1 else f"level {listed} is"
        message = (
            f"Of {len(levels)} levels, {len(levels) - len(repeats)} are distinct: {which} not measurably "
            "harder than the level before. Leave such values out, or play more battles."
        )
    elif len(levels) < plan.levels and not plan.uses_every_value:
        message = (
            f"The knob gives {len(levels)} levels, not {plan.levels}: its steps are too large or its range "
            f"too short for more, at a --spacing of {plan.spacing:g}."
        )
    else:
        return None
    return Diagnosis("few_levels", message, is_warning=True)


def check_order(fit: Fit, plan: Plan, positions: Array) -> Diagnosis | None:
    difficulties = np.array([curve.difficulty(positions) for curve in fit.plausible])
    gaps = difficulties[:, None, :] - difficulties[:, :, None]
    # The pairs whose later level has the earlier value.
    clearness = np.triu(gaps.mean(axis=0) / (gaps.std(axis=0) + 1e-9) * (positions[:, None] > positions))
    if clearness.max() < CLEAR_Z:
        return None
    easier, harder = np.unravel_index(clearness.argmax(), clearness.shape)
    names = [quote(spell(plan.knob.value(float(positions[index])))) for index in (easier, harder)]
    message = "{} is easier than {}. The table has the values in their measured order.".format(*names)
    return Diagnosis("value_order", message, is_warning=True)


def check_players(fit: Fit, plan: Plan) -> Iterator[Diagnosis]:
    skills = np.array([curve.skills.mean(axis=1) for curve in fit.plausible])
    for weaker, stronger in pairwise(range(len(plan.players))):
        gaps = skills[:, stronger] - skills[:, weaker]
        if gaps.mean() < -CLEAR_Z * gaps.std():
            names = quote(plan.players[weaker]), quote(plan.players[stronger])
            message = (
                "{} is stronger than {}. List --players weakest first: the middle one centres the ladder."
            )
            yield Diagnosis("player_order", message.format(*names), is_warning=True)
    for axis, names_along in ((1, plan.players), (0, plan.contexts)):
        logs = np.array([np.log(curve.responses).mean(axis=axis) for curve in (fit.best, *fit.plausible)])
        logs -= 0 if axis else logs.mean(axis=1, keepdims=True)
        for name, response, error in zip(names_along, logs[0], logs.std(axis=0), strict=False):
            if abs(response) > max(math.log(UNEVEN_RESPONSE), CLEAR_Z * error):
                message = (
                    f"For {quote(name)} a level is worth {math.exp(response):.1f} times what the table says."
                )
                yield Diagnosis("uneven_players", message, is_warning=True)


def check_precision(levels: Sequence[TunedLevel], plan: Plan) -> Diagnosis | None:
    worst = max(levels, key=lambda level: level.error)
    if worst.error <= IMPRECISE_LEVELS * plan.spacing:
        return None
    message = f"Level {worst.level} may be off by {worst.error:.2f} logits. "
    rates = worst.win_rates.values()
    if max(rates) < LOPSIDED or min(rates) > 1 - LOPSIDED:
        verb, player = ("win", "stronger") if max(rates) < LOPSIDED else ("lose", "weaker")
        message += (
            f"The players hardly ever {verb} at {quote(spell(worst.value))}, so more battles will not "
            f"measure it. Leave it out, or add a {player} player."
        )
    else:
        message += "Four times the --battles halves that."
    return Diagnosis("imprecise", message, is_warning=True)


def check_size(battles: int, plan: Plan) -> Diagnosis | None:
    """Of cliffs that swallow five or six levels, 2,000 battles find a sixth, and 5,000 two thirds."""
    if battles >= FULL_BATTLES or plan.uses_every_value or not plan.knob.may_hide_steps:
        return None
    message = f"{battles:,} battles can miss a cliff. Top up to {FULL_BATTLES:,} before you ship the table."
    return Diagnosis("few_battles", message, is_warning=True)


def check_checked(checks: Sequence[Check]) -> Diagnosis | None:
    if checks:
        return None
    message = "No fresh battles have checked this table. Finish the tune, or top it up."
    return Diagnosis("unchecked", message, is_warning=True)


def check_fresh(check: Check, error: float) -> Diagnosis | None:
    """`error` is that of the predicted logit."""
    rate = check.wins / check.games
    leeway = math.copysign(CHECK_LEEWAY_ERRORS * error, rate - check.predicted)
    lenient = float(expit(logit(check.predicted) + leeway))
    at_most, at_least = bdtr(check.wins, check.games, lenient), bdtrc(check.wins - 1, check.games, lenient)
    if (at_least if rate > check.predicted else at_most) > CHECK_P:
        return None
    return Diagnosis(
        "check_failed",
        f"Fresh battles refute level {check.level}: {Side(check.player, check.context)} won {rate:.0%} of "
        f"{check.games:,}, and the table predicts {check.predicted:.0%}. "
        "One curve does not describe this game.",
    )
