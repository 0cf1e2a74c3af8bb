"""What the terminal and the report both say of a table."""

from collections.abc import Mapping
from itertools import pairwise

from scipy.special import expit

from robots.files import quote
from robots.tuning.calibrate.tuned import Tuned, TunedLevel
from robots.tuning.knobs import spell


def level_table(tuned: Tuned) -> tuple[list[str], list[list[str]]]:
    rows = [_cells(level) for level in tuned.levels]
    return [heading for heading, _ in rows[0]], [[cell for _, cell in row] for row in rows]


def _cells(row: TunedLevel) -> list[tuple[str, str]]:
    cells = [("level", str(row.level))]
    if row.low is not None and row.high is not None:
        value, low, high = (spell(number, 4) for number in (row.value, row.low, row.high))
        cells += [("value", value), ("95% interval", f"{low} to {high}")]
    else:
        settings = row.value if isinstance(row.value, Mapping) else {"value": row.value}
        cells += [(name, spell(setting)) for name, setting in settings.items()]
    cells += [("difficulty", f"{row.difficulty:.2f}"), ("error", f"{row.error:.2f}")]
    return cells + [(player, f"{rate:.0%}") for player, rate in row.win_rates.items()]


def describe_steps(tuned: Tuned) -> str:
    if tuned.distinct_levels is None or any(finding.kind == "cliff" for finding in tuned.findings):
        return "These difficulties are those of a smooth curve, which this game does not follow."
    steps = [harder.difficulty - easier.difficulty for easier, harder in pairwise(tuned.levels)]
    size = f"{min(steps):.2f}" + f" to {max(steps):.2f}" * (max(steps) - min(steps) > 0.01)
    return f"{tuned.distinct_levels} of the {len(tuned.levels)} levels are distinct. A step is {size} logits."


def settling_places(tuned: Tuned) -> dict[str, str]:
    top = len(tuned.levels)
    return {
        player: "below level 1"
        if level < 0.5
        else f"above level {top}"
        if level > top + 0.5
        else f"at level {level:.1f}"
        for player, level in tuned.settles_at.items()
    }


def describe_contexts(tuned: Tuned) -> list[str]:
    if not tuned.contexts:
        return []
    ranked = sorted(tuned.contexts.items(), key=lambda each: -each[1].logits)
    (best, most), (worst, least) = ranked[0], ranked[-1]
    gap = f"{quote(best)} is {most.logits - least.logits:.2f} logits easier than {quote(worst)}"
    lead = (
        f"Contexts differ: {gap}." if most.low > least.high else "No context is clearly easier than another."
    )
    return [
        f"{lead} Where a player wins {tuned.plan.target:.0%} on average:",
        *(
            f"  {name} wins {expit(tuned.plan.target_logit + offset.logits):.0%}, an offset of "
            f"{offset.logits:+.2f} ({offset.low:+.2f} to {offset.high:+.2f})"
            for name, offset in ranked
        ),
    ]
