"""CSV that a spreadsheet will not run."""

import csv
import io
from collections.abc import Iterable, Sequence

from robots.render.text import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def _cell(value: object) -> object:
    if value is None or isinstance(value, int | float):
        return value
    text = printable(value)
    return "'" + text if text.lstrip().startswith(_FORMULA_STARTS) else text


def csv_text(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Numbers stay numbers; text that could be taken for a formula gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_cell, row) for row in (header, *rows))
    return out.getvalue()
