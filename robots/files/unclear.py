"""Cells whose text may not be what was typed, because a spreadsheet has changed or lost it."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum

_ERROR = re.compile(r"#(?:REF!|N/A|VALUE!|DIV/0!|NAME\?|NUM!|NULL!|SPILL!|CALC!|ERROR!)")
# How a spreadsheet saves a number of twelve digits or more in a CSV file.
_SHORTENED = re.compile(r"\d(?:[.,]\d{1,14})?E\+[1-9]\d")
_RETYPE = "Format the column as Text, and type or import it again."


class Doubt(Enum):
    """Each value ends a sentence about the cell, and does not quote it: it may be a password."""

    ERROR = "holds a spreadsheet's error. Mend its formula, or type the value."
    FORMULA = "is a formula that was never calculated. Open the workbook in a spreadsheet, and save it."
    ROUNDED = f"is a long number that a spreadsheet has rounded. {_RETYPE}"
    DATE = f"is stored as a date or a time, and not as it is shown. {_RETYPE}"
    BOOLEAN = f"is stored as true or false, and not as it was typed. {_RETYPE}"
    FORMATTED = f"is a number that is not stored as it is shown. {_RETYPE}"

    @property
    def is_loss(self) -> bool:
        """Whether the value is gone, and not only its spelling."""
        return self in (Doubt.ERROR, Doubt.FORMULA, Doubt.ROUNDED)


class UnclearCell(str):
    """The stored value of a workbook's cell, as text."""

    doubt: Doubt


def unclear(text: str, doubt: Doubt) -> str:
    cell = UnclearCell(text)
    cell.doubt = doubt
    return cell


def doubts_in(cells: Sequence[str], is_workbook: bool) -> Iterator[tuple[int, Doubt]]:
    """With the index of each cell in doubt."""
    joined = "\n" + "\n".join(cells)
    if is_workbook or ("+" in joined and "E+" in joined) or ("#" in joined and "\n#" in joined):
        yield from ((at, doubt) for at, doubt in enumerate(map(doubt_about, cells)) if doubt)


def doubt_about(cell: str) -> Doubt | None:
    if isinstance(cell, UnclearCell):
        return cell.doubt
    if "E+" in cell and _SHORTENED.fullmatch(cell):
        return Doubt.ROUNDED
    return Doubt.ERROR if cell.startswith("#") and _ERROR.fullmatch(cell) else None
