"""The files of a finished tune."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from robots.files import write_atomic
from robots.files.disk import writing
from robots.ladder.table import FORMAT
from robots.render.sheet import csv_text
from robots.tuning.calibrate.curve import Fit, Wins
from robots.tuning.calibrate.journal import REPORT_FILE
from robots.tuning.calibrate.report import render_report
from robots.tuning.calibrate.tuned import Tuned


def write_outputs(folder: Path, tuned: Tuned, tally: Wins, fit: Fit | None) -> None:
    """With no levels there is only the report, so that nothing can be shipped by mistake."""
    report = render_report(tuned, tally, fit)
    with writing(folder):
        if tuned.levels:
            write_atomic(folder / "levels.json", _table_json(tuned))
            write_atomic(folder / "levels.csv", _table_csv(tuned))
        write_atomic(folder / REPORT_FILE, report)


def _table_json(tuned: Tuned) -> str:
    plan = tuned.plan
    head = {
        "format": FORMAT,
        "target": plan.target,
        "spacing": plan.spacing,
        "game": tuned.game,
        "content_hash": tuned.content_hash,
        "seed": plan.seed,
        "battles": tuned.battles,
        "settles_at": tuned.settles_at,
    }
    lists: dict[str, tuple[Any, ...]] = {
        "findings": tuned.findings,
        "levels": tuned.levels,
        "checks": tuned.checks,
    }
    # A line for each level keeps the difference between two tables readable.
    parts = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, rows in lists.items():
        lines = ",".join(f"\n    {json.dumps(asdict(row))}" for row in rows)
        parts.append(f'  "{key}": [{lines}\n  ]' if rows else f'  "{key}": []')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _table_csv(tuned: Tuned) -> str:
    header = ["level", "multiplier", "low", "high", *(f"win_rate_{name}" for name in tuned.plan.players)]
    rows = [[row.level, row.multiplier, row.low, row.high, *row.win_rates.values()] for row in tuned.levels]
    return csv_text(header, rows)
