"""Reads the `levels.json` that `sparring tune` writes."""

import warnings
from pathlib import Path
from typing import Any

from robots.ladder.checks import LadderError, number, stored_whole, versioned

FORMAT = 2
# A table of a thousand levels with all their details is under a megabyte.
MAX_TABLE_BYTES = 8 * 2**20


def read_settings(path: Path) -> dict[str, Any]:
    """The table as arguments for `Ladder`, which checks their values. Unknown keys are notes."""
    try:
        with path.open("rb") as file:
            text = file.read(MAX_TABLE_BYTES + 1)
    except OSError as error:
        raise LadderError(f"cannot be read: {error.strerror}.") from None
    if len(text) > MAX_TABLE_BYTES:
        raise LadderError(f"this is no level table: it is over {MAX_TABLE_BYTES // 2**20} MB.")
    data = versioned(text, "level table", FORMAT)
    rows = _rows(data.get("levels"))
    settings = {"levels": len(rows), **{key: data.get(key) for key in ("target", "spacing", "content_hash")}}
    if data["format"] == 1:
        settings["values"] = _multipliers(rows)
    else:
        settings["values"] = tuple(row.get("value") for row in rows)
        if any("difficulty" in row for row in rows):
            settings["difficulties"] = tuple(row.get("difficulty") for row in rows)
        if data.get("contexts") is not None:
            settings["contexts"] = data["contexts"]
        if data.get("start_level") is not None:
            settings["start_level"] = stored_whole("start_level", data["start_level"], 1, len(rows))
    _warn_if_unfit(path, data.get("findings"))
    return settings


def _rows(rows: object) -> list[dict[str, Any]]:
    """One row for each level, level 1 first."""
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise LadderError('"levels" should be a list such as [{"level": 1, "value": 0.7}].')
    by_level = {stored_whole("level", row.get("level"), 1): row for row in rows}
    levels = range(1, len(rows) + 1)
    if missing := [level for level in levels if level not in by_level]:
        raise LadderError(
            f"level {missing[0]} is missing: {len(rows)} rows should be levels 1 to {len(rows)}."
        )
    return [by_level[level] for level in levels]


def _multipliers(rows: list[dict[str, Any]]) -> tuple[float, ...]:
    """The values of format 1, which are above 0 and never fall."""
    multipliers: list[float] = []
    for level, row in enumerate(rows, start=1):
        multiplier = number(f"the multiplier of level {level}", row.get("multiplier"))
        if multiplier <= 0:
            raise LadderError(f"the multiplier of level {level} should be above 0, not {multiplier:g}.")
        if multipliers and multiplier < multipliers[-1]:
            raise LadderError(f"level {level} has a lower multiplier than level {level - 1}.")
        multipliers.append(multiplier)
    return tuple(multipliers)


def _warn_if_unfit(path: Path, findings: object) -> None:
    for finding in findings if isinstance(findings, list) else ():
        if isinstance(finding, dict) and finding.get("is_warning") is False:
            # Attributed to whoever called `Ladder.from_file`.
            warnings.warn(f"{path} is not fit for use: {finding.get('message')!r}", stacklevel=4)
