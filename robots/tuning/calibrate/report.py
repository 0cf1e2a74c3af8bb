"""The HTML report of a tune."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from markupsafe import Markup

from robots.render.chart import Line, line_chart
from robots.render.page import render_page
from robots.render.text import printable
from robots.tuning.calibrate.curve import Fit
from robots.tuning.calibrate.journeys import CAREERS, CONTROLLERS, PLACING_GAMES, Journey, journeys
from robots.tuning.calibrate.tuned import Tuned
from robots.tuning.calibrate.wins import Wins
from robots.tuning.calibrate.wording import describe_contexts, describe_steps, level_table, settling_places
from robots.tuning.knobs import spell
from robots.tuning.plan import Plan
from robots.verdict.intervals import rate_interval

DOTS, CURVE_POINTS, TICKS = 14, 80, 6
MAX_TICK_CHARS = 12
MAX_WIN_CHARTS = 24


def render_report(tuned: Tuned, tally: Wins, fit: Fit | None) -> str:
    by_controller = {title: journeys(tuned, name) for name, title in CONTROLLERS.items() if tuned.levels}
    return render_page(
        Path(__file__).with_name("report.html"),
        tuned=tuned,
        plan=tuned.plan,
        win_charts=_win_charts(tuned.plan, tally, fit),
        level_chart=_level_chart(tuned),
        level_table=level_table(tuned) if tuned.levels else None,
        steps=describe_steps(tuned) if tuned.levels else None,
        places=settling_places(tuned),
        contexts=describe_contexts(tuned),
        journeys=by_controller,
        journey_charts={title: _journey_chart(tuned, found) for title, found in by_controller.items()},
        spell=spell,
        rate_interval=rate_interval,
        careers=CAREERS,
        placing_games=PLACING_GAMES,
    )


def _win_charts(plan: Plan, tally: Wins, fit: Fit | None) -> list[tuple[str, Markup]]:
    """Of very many sides, only the middle player's."""
    if not len(tally.games):
        return []
    low, high = tally.positions[[0, -1]]
    ticks = sorted({plan.knob.snap(position) for position in np.linspace(low, high, TICKS)})
    if fit is not None:
        places = fit.best.measured if len(fit.best.measured) else np.linspace(low, high, CURVE_POINTS)
        best = 100 * fit.best.chances(places)
        lows, highs = np.quantile(
            [100 * curve.chances(places) for curve in fit.plausible], [0.025, 0.975], axis=0
        )
    title = "from easiest to hardest" if isinstance(plan.knob.value(low), Mapping) else "value"
    charts = []
    for index, side in enumerate(plan.sides):
        if len(plan.sides) > MAX_WIN_CHARTS and side.player != plan.players[plan.middle]:
            continue
        lines = [Line("battles", _dots(tally.where(tally.sides == index), plan), dots=True, stroke=False)]
        if fit is not None:
            lines.append(Line("fit", list(zip(places.tolist(), best[:, index].tolist(), strict=True))))
            lines.append(_band(places.tolist(), lows[:, index].tolist(), highs[:, index].tolist()))
        chart = line_chart(
            lines, title, "wins, %", (0, 100), lambda at: printable(plan.knob.mark(at), MAX_TICK_CHARS), ticks
        )
        charts.append((", ".join(filter(None, side)), chart))
    return charts


def _dots(own: Wins, plan: Plan) -> list[tuple[float, float | None]]:
    groups = np.array_split(np.arange(len(own.games)), plan.levels if plan.uses_every_value else DOTS)
    return [
        (
            float(np.average(own.positions[group], weights=own.games[group])),
            float(100 * own.wins[group].sum() / own.games[group].sum()),
        )
        for group in groups
        if len(group)
    ]


def _band(xs: list[float], lows: list[float], highs: list[float]) -> Line:
    gap: list[tuple[float, float | None]] = [(xs[-1], None)]
    return Line(
        "95% interval", [*zip(xs, lows, strict=True), *gap, *zip(xs, highs, strict=True)], dashed=True
    )


def _level_chart(tuned: Tuned) -> Markup | None:
    """What was found: a smooth knob's values, or the difficulties of values that were given."""
    rows = tuned.levels
    if not rows:
        return None
    if tuned.plan.knob.count:
        name, found = "difficulty", [row.difficulty for row in rows]
        lows, highs = ([row.difficulty + sign * 1.96 * row.error for row in rows] for sign in (-1, 1))
    else:
        name, found = "value", [row.multiplier or 0 for row in rows]
        lows, highs = [row.low or 0 for row in rows], [row.high or 0 for row in rows]
    lines = [
        Line(name, list(enumerate(found, start=1)), dots=True),
        _band([row.level for row in rows], lows, highs),
    ]
    margin = 0.02 * (max(highs) - min(lows)) or 1
    return line_chart(lines, "level", name, (min(lows) - margin, max(highs) + margin))


def _journey_chart(tuned: Tuned, found: list[Journey]) -> Markup:
    lines = [Line(journey.player, list(enumerate(journey.example, start=1))) for journey in found]
    return line_chart(lines, "game", "level", (0, len(tuned.levels)))
