"""A match log's context columns: the deck, hero, map or seat of each game.

A column that was only recognised never stops an audit, whatever it holds.
"""

from array import array
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from robots.files import Problems, TableRow, quote
from robots.files.captions import plain
from robots.files.tables import Header
from robots.files.unclear import doubt_about
from robots.tuning.audit.cells import folded, is_blank
from robots.tuning.audit.columns import place_of, places_of

# Each column adds parameters to the fit, and takes games from its sample.
MAX_COLUMNS = 4
# Different values in one column, which bounds memory.
MAX_VALUES = 1_000_000
# The code of an empty cell.
EMPTY = 0

# Each may also have `player` before it, or `id` or `name` after it.
USUAL_HEADINGS = (
    "context deck hero character champion faction map seat side color colour went_first turn_order "
    "卡组 卡組 牌组 英雄 地图 地圖 座位 先手 先后手"
)
_USUAL = {
    before + plain(word) + after
    for word in USUAL_HEADINGS.split()
    for before in ("", "player")
    for after in ("", "id", "name")
}


@dataclass(frozen=True)
class ContextColumn:
    heading: str
    # By code. The first stands for an empty cell.
    names: Sequence[str]
    # One for each game.
    codes: NDArray[np.int64]


class Contexts:
    def __init__(self, named: Sequence[str] | None, header: Header, problems: Problems) -> None:
        """With no headings `named`, those of `header` that are usual are read."""
        self._is_named = named is not None
        self._problems = problems
        self._columns = [
            _Column(each, problems) for each in (self._usual(header) if named is None else named)
        ]
        self._header: Header | None = None
        self._places: list[int | None] = []

    def _usual(self, header: Header) -> list[str]:
        free = [each for at, each in enumerate(header.headings) if at not in header.columns.values()]
        # An id says the same as the name beside it, and less readably.
        ids = {name.removesuffix("name") + "id" for name in map(plain, free) if name.endswith("name")}
        uses = Counter(each for each in free if plain(each) in _USUAL - ids)
        usual = [heading for heading, count in uses.items() if count == 1]
        where = header.locate(header.line, 0)
        for heading in (heading for heading, count in uses.items() if count > 1):
            self._problems.warn(
                where, f"two columns are headed {quote(heading)}, so neither is read. Rename one."
            )
        if len(usual) > MAX_COLUMNS:
            unread = ", ".join(map(quote, usual[MAX_COLUMNS:]))
            message = f"only {MAX_COLUMNS} context columns are read, and not {unread}. Choose with --context."
            self._problems.warn(where, message)
        return usual[:MAX_COLUMNS]

    def add(self, row: TableRow) -> None:
        """Raises InputError."""
        if row.header is not self._header:
            self._places = [self._place(column.heading, row.header) for column in self._columns]
            self._header = row.header
        for column, place in zip(self._columns, self._places, strict=True):
            column.add(row, place)

    def _place(self, heading: str, header: Header) -> int | None:
        if self._is_named:
            return place_of(heading, header, "--context")
        places = places_of(heading, header.headings)
        return places[0] if len(places) == 1 else None

    def in_order(self, order: NDArray[np.int64]) -> list[ContextColumn]:
        return [
            ContextColumn(each.heading, each.names, np.array(each.codes)[order]) for each in self._columns
        ]


class _Column:
    def __init__(self, heading: str, problems: Problems) -> None:
        self.heading, self.names, self.codes = heading, [""], array("q")
        self._problems = problems
        self._known: dict[str, int] = {}
        self._has_warned = False

    def add(self, row: TableRow, place: int | None) -> None:
        self.codes.append(EMPTY if place is None else self._code(row, place))

    def _code(self, row: TableRow, place: int) -> int:
        text = row.whole[place]
        # `None` is a usual name for playing with no deck, hero or item.
        if is_blank(text) and text.lower() != "none":
            return EMPTY
        if (doubt := doubt_about(text)) and doubt.is_loss:
            return self._unread(row, place, f"this cell {doubt.value}")
        # An export writes the id 7 as 7.0 when its column has empty cells.
        name = text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text
        key = folded(name)
        if key not in self._known:
            if len(self._known) == MAX_VALUES:
                return self._unread(row, place, f"this value comes after {MAX_VALUES:,} different ones.")
            self._known[key] = len(self.names)
            self.names.append(name)
        return self._known[key]

    def _unread(self, row: TableRow, place: int, why: str) -> int:
        if not self._has_warned:
            message = f"in {quote(self.heading)}, {why} Such cells count as empty."
            self._problems.warn(row.header.locate(row.line, place), message)
            self._has_warned = True
        return EMPTY
