"""Leaves out the rows under a header that are empty, marked, comments or the header again."""

import re
import string
import unicodedata
from collections.abc import Iterator, Mapping, Sequence

from robots.files.captions import plain
from robots.files.grids import Columns, GridRow, Rows

# Luban's marks, which stand in a first column of their own.
MARK = re.compile(r"##+|##(?:var|type|group|comment|desc|default)(?:#.*)?")
COMMENT = re.compile(r"(?:#+|//|--)\s|##")


class RowFilter:
    def __init__(
        self, columns: Mapping[str, int], width: int, required: Sequence[str], names: Mapping[str, str]
    ) -> None:
        """`names` has the column that each heading stands for."""
        self._columns = columns
        self._width = width
        self._required = required
        self._names = names
        # ## may be how a name or a password starts, but not the id that a table requires.
        self._is_text_first = 0 in columns.values() and not ("id" in required and columns["id"] == 0)
        # By column, a search for a letter or a digit that none of its headings has.
        self._foreign = {columns[name]: self._foreign_letter(name).search for name in required or columns}
        # Of the rows left out for a ## that could be data.
        self.marked_count, self.first_marked = 0, 0

    def is_all_data(self, block: Columns) -> bool:
        """Whether `data` is sure to keep every row as it is."""
        if len(block.cells) < self._width or any(map(any, block.cells[self._width :])):
            return False
        first = "\n" + "\n".join(block.cells[0])
        if any(mark[0] in first and f"\n{mark}" in first for mark in ("#", "//", "--")):
            return False
        return any(all(map(search, block.cells[at])) for at, search in self._foreign.items())

    def data(self, rows: Rows, below: int) -> Iterator[GridRow]:
        """Each has a cell for every heading."""
        places = self._columns
        for line, cells in rows.each():
            if line <= below:
                continue
            cells += [""] * (self._width - len(cells))
            if cells[0].startswith("##"):
                is_whole = all(cells[places[column]] for column in self._required) and any(cells[1:] or cells)
                if self._is_text_first and is_whole and not MARK.fullmatch(cells[0].split()[0]):
                    self.marked_count, self.first_marked = self.marked_count + 1, self.first_marked or line
            elif len(places) > 1 and COMMENT.match(cells[0]) and not any(cells[1:]):
                continue
            elif any(map(cells.__getitem__, places.values())) and not self.repeats_header(cells):
                yield line, cells

    def repeats_header(self, cells: Sequence[str]) -> bool:
        """As it does in files joined end to end, or under a header in a second language."""
        for name in self._required or self._columns:
            cell = cells[at := self._columns[name]]
            if self._foreign[at](cell) or self._names.get(plain(cell), cell) != name:
                return False
        return True

    def _foreign_letter(self, column: str) -> re.Pattern[str]:
        spellings = [column, *(name for name, meant in self._names.items() if meant == column)]
        used = unicodedata.normalize("NFKD", "".join(spellings)).casefold()
        foreign = [each for each in string.ascii_letters + string.digits if each.lower() not in used]
        return re.compile(f"[{''.join(foreign)}]" if foreign else "(?!)")
