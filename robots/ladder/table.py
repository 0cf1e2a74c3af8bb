"""Reads the `levels.json` that `sparring tune` writes."""

import warnings
from pathlib import Path
from typing import Any

from robots.ladder.checks import LadderError, versioned, whole

FORMAT = 1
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
    rows = data.get("levels")
    if not isinstance(rows, list) or not rows or not all(isinstance(row, dict) for row in rows):
        raise LadderError('"levels" should be a list such as [{"level": 1, "multiplier": 0.7}].')
    multipliers = {whole("level", row.get("level"), 1): row.get("multiplier") for row in rows}
    levels = range(1, len(rows) + 1)
    if missing := [level for level in levels if level not in multipliers]:
        raise LadderError(
            f"level {missing[0]} is missing: {len(rows)} rows should be levels 1 to {len(rows)}."
        )
    _warn_if_unfit(path, data.get("findings"))
    return {
        "levels": len(rows),
        "target": data.get("target"),
        "spacing": data.get("spacing"),
        "multipliers": tuple(multipliers[level] for level in levels),
        "content_hash": data.get("content_hash"),
    }


def _warn_if_unfit(path: Path, findings: object) -> None:
    for finding in findings if isinstance(findings, list) else ():
        if isinstance(finding, dict) and finding.get("is_warning") is False:
            # Attributed to whoever called `Ladder.from_file`.
            warnings.warn(f"{path} is not fit for use: {finding.get('message')!r}", stacklevel=4)
