"""The HTML report of a tune."""

import math
from pathlib import Path

import numpy as np
from markupsafe import Markup

from robots.render.chart import Line, line_chart
from robots.render.page import render_page
from robots.tuning.calibrate.curve import Fit, Wins
from robots.tuning.calibrate.journeys import CAREERS, CONTROLLERS, PLACING_GAMES, Journey, journeys
from robots.tuning.calibrate.rounds import PILOT_MARGIN, span
from robots.tuning.calibrate.tuned import Tuned
from robots.verdict.intervals import rate_interval

DOTS, CURVE_POINTS = 14, 80


def render_report(tuned: Tuned, tally: Wins, fit: Fit | None) -> str:
    by_controller = {title: journeys(tuned, name) for name, title in CONTROLLERS.items() if tuned.levels}
    return render_page(
        Path(__file__).with_name("report.html"),
        tuned=tuned,
        plan=tuned.plan,
        win_charts={name: _win_chart(tuned, tally, fit, at) for at, name in enumerate(tuned.plan.players)},
        level_chart=_level_chart(tuned),
        journeys=by_controller,
        journey_charts={title: _journey_chart(tuned, found) for title, found in by_controller.items()},
        rate_interval=rate_interval,
        careers=CAREERS,
        placing_games=PLACING_GAMES,
    )


def _win_chart(tuned: Tuned, tally: Wins, fit: Fit | None, player: int) -> Markup:
    if fit is not None:
        tally = tally.between(*span(fit.best, tuned.plan, PILOT_MARGIN))
    own = tally.where(tally.players == player)
    dots: list[tuple[float, float | None]] = []
    for group in np.array_split(np.arange(len(own.games)), DOTS):
        if games := own.games[group].sum():
            knob = np.average(own.knobs[group], weights=own.games[group])
            dots.append((math.exp(knob), float(100 * own.wins[group].sum() / games)))
    lines = [Line("battles", dots, dots=True, stroke=False)]
    if fit is not None and len(tally.knobs):
        knobs = np.linspace(tally.knobs[0], tally.knobs[-1], CURVE_POINTS)
        multipliers = np.exp(knobs).tolist()
        plausible = [100 * curve.chances(knobs)[:, player] for curve in fit.plausible]
        low, high = np.quantile(plausible, [0.025, 0.975], axis=0).tolist()
        best = (100 * fit.best.chances(knobs)[:, player]).tolist()
        lines += [Line("fit", list(zip(multipliers, best, strict=True))), _band(multipliers, low, high)]
    return line_chart(lines, "multiplier", "wins, %", (0, 100))


def _band(xs: list[float], lows: list[float], highs: list[float]) -> Line:
    gap: list[tuple[float, float | None]] = [(xs[-1], None)]
    return Line(
        "95% interval", [*zip(xs, lows, strict=True), *gap, *zip(xs, highs, strict=True)], dashed=True
    )


def _level_chart(tuned: Tuned) -> Markup | None:
    rows = tuned.levels
    if not rows:
        return None
    lines = [
        Line("multiplier", [(row.level, row.multiplier) for row in rows], dots=True),
        _band([row.level for row in rows], [row.low for row in rows], [row.high for row in rows]),
    ]
    return line_chart(lines, "level", "multiplier", (rows[0].low * 0.98, rows[-1].high * 1.02))


def _journey_chart(tuned: Tuned, found: list[Journey]) -> Markup:
    lines = [Line(journey.player, list(enumerate(journey.example, start=1))) for journey in found]
    return line_chart(lines, "game", "level", (0, tuned.plan.levels))
