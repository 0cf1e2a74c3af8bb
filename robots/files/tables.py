"""Tables as designers save them: any separator, a title above the header, a type row, notes, gaps."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TextIO

from robots.files.disk import reading
from robots.files.grids import GridRow, csv_rows, read_text
from robots.files.problems import InputError, Location, Problems, closest, quote
from robots.files.workbooks import column_letters, workbook_sheets

# Titles, legends and empty rows above the header take no more than this.
MAX_HEADER_ROW = 50
# Type rows and captions lie within this many rows under the header.
CAPTION_ROWS = 3
SEPARATORS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")

_TYPE_NAME = re.compile(
    r"(u?int(eger)?\d*|long|float\d*|double|number|str(ing)?|text|bool(ean)?|list|array|table|map|dict|json"
    r"|yaml|lua|any|date(time)?|整数|整型|数字|字符串|文本|数组|列表)\??(\[\w*\]|<[\w, ]*>)*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Header:
    path: Path
    sheet: str | None
    line: int
    headings: Sequence[str]
    columns: dict[str, int]

    @property
    def width(self) -> int:
        return len(self.headings)

    def locate(self, line: int, index: int) -> Location:
        cell = None if self.sheet is None else f"{self.sheet}!{column_letters(index)}{line}"
        return Location(self.path, line, cell)


@dataclass(frozen=True, slots=True)
class TableRow:
    """`cells` has trimmed text for each column that the table has. A workbook's `10.0` is `10`."""

    cells: dict[str, str]
    line: int
    header: Header

    @property
    def is_near_header(self) -> bool:
        return self.line - self.header.line <= CAPTION_ROWS

    def locate(self, column: str | None = None) -> Location:
        columns = self.header.columns
        return self.header.locate(self.line, columns.get(column or "", min(columns.values())))


def read_table(
    path: Path,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    *,
    keep_others: bool = False,
    stream: bool = False,
    problems: Problems | None = None,
) -> Iterator[TableRow]:
    """The rows of a CSV file, or of each sheet of a workbook that has the `required` columns.

    Where none is required, only the sheet that looks most like a table is read.
    Headings match whatever their case, spaces and punctuation, and `aliases` maps other headings to columns.
    Other columns are notes, unless `keep_others`. With `stream`, a UTF-8 CSV of any size is read in constant
    memory. Raises InputError; given `problems`, a row with too many cells goes there and reading goes on.
    """
    names = {_plain(alias): column for alias, column in (aliases or {}).items()}
    names |= {_plain(column): column for column in (*required, *optional)}
    reader = _Reader(path, required, names, keep_others, problems)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        yield from reader.workbook()
    elif path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError.at(Location(path), f"{path.suffix} files cannot be read. Save it as .xlsx or .csv.")
    else:
        try:
            with reading(path), _open(path, stream) as lines:
                yield from reader.csv(lines)
        except UnicodeDecodeError:
            raise InputError.at(Location(path), 'this is not UTF-8 text. Save it as "CSV UTF-8".') from None


def _open(path: Path, stream: bool) -> TextIO:
    return path.open(encoding="utf-8-sig", newline="") if stream else io.StringIO(read_text(path), newline="")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", heading)).casefold()


@dataclass(frozen=True)
class _Reader:
    path: Path
    required: Sequence[str]
    names: Mapping[str, str]
    keep_others: bool
    problems: Problems | None

    def csv(self, lines: Iterator[str]) -> Iterator[TableRow]:
        top = list(islice(lines, MAX_HEADER_ROW))
        candidates = {
            separator: self._likeliest_header(self._split(top, separator)) for separator in SEPARATORS
        }
        separator = max(candidates, key=lambda each: self._likeness(candidates[each]))
        header = self._header(candidates[separator], sheet=None)
        below = csv_rows(
            chain(["\n"] * (header.line - 1), top[header.line - 1 :], lines), separator, self.path
        )
        yield from self._rows(header, below)

    def _split(self, lines: list[str], separator: str) -> list[GridRow]:
        rows: list[GridRow] = []
        # The wrong separator, or the cut after the top lines, may well fall inside quotes.
        with suppress(InputError):
            rows.extend(csv_rows(lines, separator, self.path))
        return rows

    def workbook(self) -> Iterator[TableRow]:
        has_table = False
        best: tuple[GridRow, str | None, Iterable[GridRow]] = ((1, []), None, ())
        for sheet, rows in workbook_sheets(self.path):
            top = list(islice(rows, MAX_HEADER_ROW))
            candidate = self._likeliest_header(top)
            # A sheet with most of the columns is a table with a mistake; one with fewer holds notes.
            if self._likeness(candidate)[0] * 2 > len(self.required):
                has_table = True
                yield from self._rows(self._header(candidate, sheet), chain(top, rows))
            elif self._likeness(candidate) > self._likeness(best[0]):
                best = candidate, sheet, chain(top, rows)
        if not has_table:
            yield from self._rows(self._header(*best[:2]), best[2])

    def _likeliest_header(self, rows: list[GridRow]) -> GridRow:
        return max(rows, key=self._likeness, default=(1, []))

    def _likeness(self, row: GridRow) -> tuple[int, int, int]:
        """How much a row looks like the header. Of equals the first wins."""
        known = {self.names[name] for name in map(_plain, row[1]) if name in self.names}
        filled = [cell for cell in row[1] if cell]
        if self.required:
            exact = sum(cell.casefold() in self.required for cell in filled)
            return len(known.intersection(self.required)), exact, len(known)
        if known:
            return 0, len(known), len(filled) > 1
        # With no names to go by, the header is the first of the widest rows.
        return 0, 0, 0 if _is_type_row(filled) else len(filled)

    def _header(self, row: GridRow, sheet: str | None) -> Header:
        line, headings = row
        header = Header(self.path, sheet, line, headings, {})
        for index, heading in enumerate(headings):
            column = self.names.get(_plain(heading), heading if self.keep_others else "")
            if column in header.columns:
                twins = " and ".join(quote(headings[at]) for at in (header.columns[column], index))
                message = f"two columns, {twins}, stand for {quote(column)}. Rename or remove one."
                raise InputError.at(header.locate(line, index), message)
            if column:
                header.columns[column] = index
        missing = [column for column in self.required if column not in header.columns]
        if not header.columns:
            wanted = f" with the columns {', '.join(missing)}" if missing else ""
            raise InputError.at(Location(self.path), f"has no header row{wanted}.")
        if missing:
            others = [heading for heading in headings if _plain(heading) not in self.names]
            slips = [(slip, column) for column in missing if (slip := closest(column, others))]
            advice = "".join(f' Should "{slip}" be "{column}"?' for slip, column in slips)
            message = f"the header has no column {' or '.join(map(quote, missing))}.{advice}"
            raise InputError.at(header.locate(line, 0), message)
        return header

    def _rows(self, header: Header, rows: Iterable[GridRow]) -> Iterator[TableRow]:
        for line, cells in rows:
            if line <= header.line:
                continue
            cells += [""] * (header.width - len(cells))
            row = TableRow({column: cells[index] for column, index in header.columns.items()}, line, header)
            if not any(row.cells.values()) or self._repeats_header(row):
                continue
            if row.is_near_header and _is_type_row(row.cells.values()):
                continue
            if any(cells[header.width :]):
                self._refuse_wide(row, len(cells))
            else:
                yield row

    def _repeats_header(self, row: TableRow) -> bool:
        """As it does in files joined end to end, or under a header in a second language."""
        columns = self.required or row.cells
        return all(self.names.get(_plain(row.cells[name]), row.cells[name]) == name for name in columns)

    def _refuse_wide(self, row: TableRow, width: int) -> None:
        message = (
            f"this row has {width} cells and the header has {row.header.width}. "
            "Put double quotes around a cell that holds the separator."
        )
        if self.problems is None:
            raise InputError.at(row.locate(), message)
        self.problems.add(row.locate(), message)


def _is_type_row(cells: Iterable[str]) -> bool:
    return all(_TYPE_NAME.fullmatch(cell) for cell in cells if cell)
