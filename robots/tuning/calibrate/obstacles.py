"""What can leave a knob without any table, each as a test that luck alone seldom trips."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc, ndtr

from robots.files import quote
from robots.tuning.calibrate.curve import Curve
from robots.tuning.calibrate.placing import LEAST_HEIGHT_SHARE, level_positions
from robots.tuning.calibrate.tuned import Diagnosis
from robots.tuning.calibrate.wins import Played, Wins
from robots.tuning.knobs import spell
from robots.tuning.logistic import Array
from robots.tuning.plan import Plan

# Standard errors. Luck goes this far once in 2,000 tries.
CLEAR_Z = 3.5
# How many places are tried for a peak or a trough in difficulty.
TURN_PLACES = 20
# A pilot's error in the worth of its range is about 14 logits over the root of its size. This is four such.
HOPELESS_SHORTFALL = 56.0


def check_played(played: Sequence[Played], plan: Plan) -> Diagnosis | None:
    """The fit would make up figures for whatever has no battles."""
    knob, battles = plan.knob, [battle for battle, _ in played]
    positions = {knob.position(battle.value) for battle in battles}
    wanted = knob.every_position() if plan.uses_every_value else ()
    names = {("player", battle.player) for battle in battles} | {
        ("context", battle.context) for battle in battles
    }
    missing = [
        f"value {quote(spell(knob.value(position)))}" for position in wanted if position not in positions
    ]
    for kind, listed in (("player", plan.players), ("context", plan.contexts)):
        missing += [f"{kind} {quote(name)}" for name in listed if (kind, name) not in names]
    if not missing:
        return None
    others = f", or {len(missing) - 1} more" * (len(missing) > 1)
    return Diagnosis(
        "unplayed",
        f"No battle has been played with {missing[0]}{others}. "
        f"If that is no typing mistake, {_play_more(len(played))}.",
    )


def _play_more(battles: float) -> str:
    return f"name the game and give more --battles, such as {max(math.ceil(1.5 * battles / 1000), 1) * 1000}"


def effect_z(tally: Wins) -> float:
    """How clearly each side wins less as the knob moves on, in standard errors (Cochran and Armitage)."""
    score = variance = 0.0
    for side in np.unique(tally.sides):
        own = tally.where(tally.sides == side)
        # Two more wins and losses, or one upset among lopsided games would pass for a clear effect.
        rate = (own.wins.sum() + 2) / (own.games.sum() + 4)
        offsets = own.positions - np.average(own.positions, weights=own.games)
        score -= float(offsets @ own.wins)
        variance += rate * (1 - rate) * (offsets**2 @ own.games)
    return score / math.sqrt(variance) if variance > 1e-12 else 0.0


def _values_differ(tally: Wins) -> bool:
    """Whether they do in any order, by Pearson's test within each side."""
    total = freedom = 0.0
    for side in np.unique(tally.sides):
        own = tally.where(tally.sides == side)
        rate = own.wins.sum() / own.games.sum()
        # Rarer results make the test unsound.
        if own.games.mean() * min(rate, 1 - rate) >= 2:
            total += float(((own.wins - rate * own.games) ** 2 / own.games).sum()) / (rate * (1 - rate))
            freedom += len(own.games) - 1
    return bool(freedom and chdtrc(freedom, total) < ndtr(-CLEAR_Z))


def check_effect(tally: Wins, plan: Plan, tried: Array) -> Diagnosis | None:
    z, games, where = effect_z(tally), int(tally.games.sum()), _from_to(plan, tried)
    if z < -CLEAR_Z:
        return Diagnosis(
            "backwards",
            f"The knob runs backwards: {where}, players win more and more. Check that the result is the "
            f"player's, not the bot's. If it is, {_turn_round(plan, tried)}.",
        )
    if z > CLEAR_Z or (plan.uses_every_value and _values_differ(tally)):
        return None
    if not games:
        return Diagnosis("no_effect", f"The knob has no effect: every battle {where} was a draw.")
    rate = tally.wins.sum() / games
    advice = "Check that it reaches the bot, let it go further or play more battles."
    if not 0.02 < rate < 0.98:
        advice = (
            f"Check that it reaches the bot, or let it make the bot {'stronger' if rate > 0.5 else 'weaker'}."
        )
    return Diagnosis(
        "no_effect",
        f"The knob has no effect that {games:,} decisive battles can show: {where}, "
        f"players won {rate:.0%} throughout. {advice}",
    )


def _turn_round(plan: Plan, tried: Array) -> str:
    if plan.knobs or plan.values:
        return "swap easiest and hardest in the file" if plan.knobs else "list --values easiest first"
    hardest, easiest = (spell(plan.knob.value(position)) for position in tried)
    return f"give the easiest value first: --range {easiest}..{hardest}"


def check_turn(tally: Wins, plan: Plan) -> Diagnosis | None:
    """A knob that helps the bot only up to a point, or only from one, looks weak or backwards as a whole."""
    if plan.uses_every_value or not len(tally.positions):
        return None
    turns = []
    for position in np.unique(np.quantile(tally.positions, np.linspace(0, 1, TURN_PLACES))):
        before, after = effect_z(tally.between(-np.inf, position)), effect_z(tally.between(position, np.inf))
        if min(before, after) < -CLEAR_Z and max(before, after) > CLEAR_Z:
            turns.append((before**2 + after**2, position, before > 0))
    if not turns:
        return None
    _, position, peaks = max(turns)
    turn, change = ("hardest", "End") if peaks else ("easiest", "Start")
    return Diagnosis(
        "turns",
        f"The knob works both ways: the game is {turn} somewhere near {plan.knob.mark(position)}. "
        f"{change} {'the knobs' if plan.knobs else '--values' if plan.values else '--range'} there.",
    )


def is_hopeless(curve: Curve, plan: Plan, games: float) -> bool:
    """Whether the range is so surely too short that more battles would be wasted."""
    easiest, hardest = curve.trend(plan.knob.limits)
    return bool(
        LEAST_HEIGHT_SHARE * plan.height - (hardest - easiest) > HOPELESS_SHORTFALL / math.sqrt(games)
    )


def check_span(curve: Curve, plan: Plan, tried: Array, battles: int) -> Diagnosis | None:
    """A knob with steps gives as many levels as it has, if that is two or more."""
    easiest, hardest = curve.trend(tried)
    height = hardest - easiest
    if (
        len(level_positions(curve, plan, tried)) > 1
        if plan.knob.count
        else height >= LEAST_HEIGHT_SHARE * plan.height
    ):
        return None
    levels, spacing = (
        math.floor(height / plan.spacing) + 1,
        math.floor(100 * height / (plan.levels - 1)) / 100,
    )
    options = [f"--levels {levels}"] * (levels > 1) + [f"--spacing {spacing:g}"] * (spacing > 0)
    further = "let the knob go further"
    if np.ptp(curve.trend(plan.knob.limits)) > height + plan.spacing:
        further = f"play the rest of the range: {_play_more(max(battles, plan.battles))}"
    advice = f"Ask for {' or '.join(options)}, or {further}" if options else further[0].upper() + further[1:]
    return Diagnosis(
        "cannot_span",
        f"The knob cannot span {plan.levels} levels: {_from_to(plan, tried)} it moves the game by "
        f"{height:.1f} logits, and they need {plan.height:.1f}. {advice}.",
    )


def _from_to(plan: Plan, positions: Array) -> str:
    return "from {} to {}".format(*map(plan.knob.mark, positions))
