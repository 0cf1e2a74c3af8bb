"""Row ids, and what an op returns to steer its path."""

from dataclasses import dataclass
from enum import Enum, auto

END_ID = "0"
# Stands for the next row in coverage counts when a row fails.
FAILED_ID = "!"


class Move(Enum):
    GO = auto()
    # Run the row as a sub-path, then come back.
    ENTER = auto()
    # End this path and every path that entered it.
    LEAVE = auto()


@dataclass(frozen=True, slots=True)
class Jump:
    row: str
    move: Move = Move.GO


def row_id(value: object) -> str:
    """One spelling for an id, since a sheet may give 10, 10.0 or "10.0" for the same row."""
    if isinstance(value, bool) or not isinstance(value, int | float | str) or not str(value).strip():
        raise ValueError(f"a row id is a number or a name, not {value!r}")
    text = str(value).strip()
    whole, _, fraction = text.partition(".")
    return str(int(whole)) if whole.isdecimal() and not fraction.strip("0") else text


def goto(row: int | str) -> Jump:
    """Return this from an op to go on at another row."""
    return Jump(row_id(row))


END = Jump(END_ID)
