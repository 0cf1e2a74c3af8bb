"""From battles to a judged table. Nothing here plays, so a refit is the same as the end of a tune."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from robots.ladder.checks import is_number
from robots.tuning.calibrate import diagnosis
from robots.tuning.calibrate.cliffs import check_cliffs
from robots.tuning.calibrate.curve import Curve, Fit
from robots.tuning.calibrate.fitting import fit
from robots.tuning.calibrate.obstacles import check_effect, check_played, check_span, check_turn
from robots.tuning.calibrate.placing import LEAST_STEP_SHARE, level_positions, measured_values, span
from robots.tuning.calibrate.rounds import PILOT_MARGIN
from robots.tuning.calibrate.tuned import Check, Diagnosis, Offset, Tuned, TunedLevel
from robots.tuning.calibrate.wins import Played, Wins, tried_range
from robots.tuning.logistic import Array
from robots.tuning.plan import Plan

# Even a small step makes a distinct level when it is this many standard errors.
DISTINCT_Z = 2.0
INTERVAL = (0.025, 0.975)


@dataclass(frozen=True)
class Draft:
    """Levels that are not judged yet."""

    # The battles that the fit has seen.
    tally: Wins
    fit: Fit
    positions: Array


class Confirmed(NamedTuple):
    levels: Draft
    # Each with the standard error of its prediction.
    checks: list[tuple[Check, float]]


def draft(played: Sequence[Played], plan: Plan) -> Draft | Diagnosis:
    tally, tried = Wins.of(played, plan), tried_range(played, plan)
    if obstacle := check_effect(tally, plan, tried):
        return check_turn(tally, plan) or obstacle
    if obstacle := check_played(played, plan):
        return obstacle
    near = tally
    if not plan.uses_every_value:
        # Far from the levels, games level off, and that must not bend the curve.
        near = tally.between(*span(fit(tally, plan, draws=0).best, plan, tried, PILOT_MARGIN))
        near = near if 2 * near.games.sum() > tally.games.sum() else tally
    final = fit(near, plan, measured_values(near, plan))
    if obstacle := check_span(final.best, plan, tried, len(played)):
        return check_turn(tally, plan) or obstacle
    # A turn beyond the levels does them no harm.
    return check_turn(near, plan) or Draft(near, final, level_positions(final.best, plan, tried))


def confirm(checked: Draft, played: Sequence[Played], check_start: int, plan: Plan) -> Confirmed:
    """A check that is passed has done its job, and its battles can improve the table."""
    fresh = played[check_start:]
    refuted = any(diagnosis.check_fresh(*check) for check in _checks(checked, checked, plan, fresh))
    final = draft(played, plan) if fresh and not refuted else checked
    final = final if isinstance(final, Draft) else checked
    return Confirmed(final, _checks(checked, final, plan, fresh))


def conclude(tuned: Tuned, confirmed: Confirmed) -> Tuned:
    """`tuned`, with the table and its findings."""
    levels, checks = confirmed
    plan, final, positions = tuned.plan, levels.fit, levels.positions
    difficulties = final.best.difficulty(positions)
    plausible = np.array([curve.difficulty(positions) for curve in final.plausible])
    rows = _rows(final, plan, positions, plausible.std(axis=0))
    repeats = _repeats(difficulties, plausible, plan) if plan.knob.count else []
    tuned = replace(
        tuned,
        levels=rows,
        settles_at=_settling_levels(final.best, plan, difficulties),
        contexts=_offsets(final, plan, difficulties),
        checks=tuple(check for check, _ in checks),
    )
    if cliff := check_cliffs(levels.tally, final.best, plan, positions):
        return replace(tuned, findings=cliff[:1], distinct_levels=cliff[1])
    findings = [
        *(diagnosis.check_fresh(*check) for check in checks),
        diagnosis.check_served(final, plan, difficulties),
        diagnosis.check_order(final, plan, positions) if (np.diff(positions) < 0).any() else None,
        diagnosis.check_distinct(rows, repeats, plan),
        *diagnosis.check_players(final, plan),
        diagnosis.check_precision(rows, plan),
        diagnosis.check_size(tuned.battles, plan),
        diagnosis.check_checked(tuned.checks),
    ]
    return replace(tuned, findings=tuple(filter(None, findings)), distinct_levels=len(rows) - len(repeats))


def _rows(final: Fit, plan: Plan, positions: Array, errors: Array) -> tuple[TunedLevel, ...]:
    difficulties = final.best.difficulty(positions)
    ends = np.quantile([curve.position(difficulties) for curve in final.plausible], INTERVAL, axis=0)

    def rates(logits: Array) -> dict[str, float]:
        return dict(zip(plan.players, expit(logits).round(4).tolist(), strict=True))

    rows = []
    for index, logits in enumerate(final.best.logits(difficulties)):
        interval = (
            [] if plan.knob.count else [plan.knob.value(at) for at in (*ends[:, index], positions[index])]
        )
        rows.append(
            TunedLevel(
                level=index + 1,
                value=plan.knob.value(positions[index]),
                difficulty=_difficulty(difficulties, index, plan),
                error=round(float(errors[index]), 3),
                low=min(filter(is_number, interval), default=None),
                high=max(filter(is_number, interval), default=None),
                win_rates=rates(logits.mean(axis=1)),
                win_rates_in={name: rates(logits[:, column]) for column, name in enumerate(plan.contexts)},
            )
        )
    return tuple(rows)


def _difficulty(difficulties: Array, index: int, plan: Plan) -> float:
    """A smooth knob's steps are even but for the rounding of its values, which should not show."""
    even = np.linspace(difficulties[0], difficulties[-1], len(difficulties))
    return round(float((difficulties if plan.knob.count else even)[index] - difficulties[0]), 3)


def _repeats(difficulties: Array, plausible: Array, plan: Plan) -> list[int]:
    last, repeats = 0, []
    for index in range(1, len(difficulties)):
        luck = DISTINCT_Z * (plausible[:, index] - plausible[:, last]).std()
        if difficulties[index] - difficulties[last] >= min(luck, LEAST_STEP_SHARE * plan.spacing):
            last = index
        else:
            repeats.append(index + 1)
    return repeats


def _settling_levels(curve: Curve, plan: Plan, difficulties: Array) -> dict[str, float]:
    """Beyond the ends, levels are counted on at the mean step."""
    wanted = curve.settles(plan.target_logit)
    beyond = (wanted - np.clip(wanted, difficulties[0], difficulties[-1])) / np.diff(difficulties).mean()
    levels = np.interp(wanted, difficulties, np.arange(1, len(difficulties) + 1)) + beyond
    return dict(zip(plan.players, levels.round(2).tolist(), strict=True))


def _offsets(final: Fit, plan: Plan, difficulties: Array) -> dict[str, Offset]:
    """Each player counts at their own level, since that is where the ladder will need it."""
    own = np.clip(final.best.settles(plan.target_logit), difficulties[0], difficulties[-1])[:, None]
    logits = np.array(
        [(curve.skills - curve.responses * own).mean(axis=0) for curve in (final.best, *final.plausible)]
    )
    logits -= logits.mean(axis=1, keepdims=True)
    figures = np.vstack([logits[0], np.quantile(logits[1:], INTERVAL, axis=0)]).T.round(3).tolist()
    return {name: Offset(*row) for name, row in zip(plan.contexts, figures, strict=False)}


def _checks(levels: Draft, final: Draft, plan: Plan, fresh: Sequence[Played]) -> list[tuple[Check, float]]:
    """What `levels` predicted, under the numbers of the `final` levels."""
    tally = Wins.of(fresh, plan).between(levels.tally.positions[0], levels.tally.positions[-1])
    best, checks = levels.fit.best, []
    logits = np.array([curve.logits(curve.difficulty(tally.positions)) for curve in levels.fit.plausible])
    errors = logits.std(axis=0).reshape(len(tally.games), len(plan.sides))
    for index, (position, side) in enumerate(zip(tally.positions, tally.sides, strict=True)):
        check = Check(
            int(np.abs(best.difficulty(final.positions) - best.difficulty(position)).argmin()) + 1,
            plan.knob.value(position),
            plan.sides[side].player,
            plan.sides[side].context,
            int(tally.wins[index]),
            int(tally.games[index]),
            round(float(best.chances(position)[side]), 4),
        )
        checks.append((check, float(errors[index, side])))
    return sorted(checks, key=lambda each: each[0].level)
