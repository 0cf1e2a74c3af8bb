"""The files of a finished tune."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from robots.files import write_atomic
from robots.files.disk import writing
from robots.ladder.table import FORMAT
from robots.render.sheet import csv_text
from robots.tuning.calibrate.curve import Fit
from robots.tuning.calibrate.journal import REPORT_FILE, TABLE_FILES
from robots.tuning.calibrate.report import render_report
from robots.tuning.calibrate.tuned import Tuned, TunedLevel
from robots.tuning.calibrate.wins import Wins
from robots.tuning.knobs import value_keys


def write_outputs(folder: Path, tuned: Tuned, tally: Wins, fit: Fit | None) -> None:
    """With no levels there is only the report, so that nothing can be shipped by mistake."""
    report = render_report(tuned, tally, fit)
    with writing(folder):
        for name, render in zip(TABLE_FILES, (_table_json, _table_csv), strict=True):
            if tuned.levels:
                write_atomic(folder / name, render(tuned))
            elif (folder / name).exists():
                (folder / name).replace(folder / f"{name}.old")
        write_atomic(folder / REPORT_FILE, report)


def _table_json(tuned: Tuned) -> str:
    plan = tuned.plan
    head = {
        "format": FORMAT,
        "target": plan.target,
        "spacing": plan.spacing,
        "start_level": tuned.start_level,
        "contexts": {name: offset.logits for name, offset in tuned.contexts.items()},
        "distinct_levels": tuned.distinct_levels,
        "game": tuned.game,
        "content_hash": tuned.content_hash,
        "seed": plan.seed,
        "battles": tuned.battles,
        "settles_at": tuned.settles_at,
    }
    lists = {
        "findings": [asdict(finding) for finding in tuned.findings],
        "levels": [_level_json(level) for level in tuned.levels],
        "checks": [asdict(check) for check in tuned.checks],
    }
    # A line for each level keeps the difference between two tables readable.
    parts = [f'  "{key}": {json.dumps(value)}' for key, value in head.items()]
    for key, rows in lists.items():
        lines = ",".join(f"\n    {json.dumps(row)}" for row in rows)
        parts.append(f'  "{key}": [{lines}\n  ]' if rows else f'  "{key}": []')
    return "{\n" + ",\n".join(parts) + "\n}\n"


def _level_json(level: TunedLevel) -> dict[str, Any]:
    row = {"level": level.level} | value_keys(level.value) | asdict(level)
    return {key: entry for key, entry in row.items() if entry not in (None, {})}


def _table_csv(tuned: Tuned) -> str:
    rows = [_level_cells(level) for level in tuned.levels]
    return csv_text([heading for heading, _ in rows[0]], [[cell for _, cell in row] for row in rows])


def _level_cells(level: TunedLevel) -> list[tuple[str, object]]:
    cells: list[tuple[str, object]] = [("level", level.level)]
    if level.low is not None:
        cells += [("multiplier", level.value), ("low", level.low), ("high", level.high)]
    else:
        cells += level.value.items() if isinstance(level.value, Mapping) else [("value", level.value)]
    cells += [(f"win_rate_{player}", rate) for player, rate in level.win_rates.items()]
    cells += [("difficulty", level.difficulty), ("error", level.error)]
    for context, rates in level.win_rates_in.items():
        cells += [(f"win_rate_{player}_{context}", rate) for player, rate in rates.items()]
    return cells
