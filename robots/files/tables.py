"""Tables as designers save them: any separator, a title above the header, a type row, notes, gaps."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, groupby, islice
from pathlib import Path

from robots.files.captions import (
    CAPTION_ROWS,
    COMPARED_ROWS,
    Role,
    is_caption_word,
    is_like_data,
    is_type_row,
    leading_roles,
    plain,
)
from robots.files.disk import read_chunks
from robots.files.grids import MAX_TABLE_BYTES, Columns, GridRow, Rows, batches, csv_blocks
from robots.files.problems import InputError, Location, Problems, closest, quote
from robots.files.row_filter import COMMENT, MARK, RowFilter
from robots.files.text import Encoding, decode_lines
from robots.files.workbooks import column_letters, workbook_sheets

# Titles, legends and empty rows above the header take no more than this.
MAX_HEADER_ROW = 50
SEPARATORS = ",;\t|"
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")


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

    @property
    def has_mark_column(self) -> bool:
        return 0 not in self.columns.values() and self.headings[0].startswith("##")

    def locate(self, line: int, index: int) -> Location:
        cell = None if self.sheet is None else f"{self.sheet}!{column_letters(index)}{line}"
        return Location(self.path, line, cell)


@dataclass(frozen=True, slots=True)
class TableRow:
    """`cells` has trimmed text for each column that the table has. A workbook's `10.0` is `10`."""

    cells: dict[str, str]
    line: int
    header: Header
    # Every cell, notes too, in the order of the header's headings.
    whole: Sequence[str]

    @property
    def is_near_header(self) -> bool:
        return self.line - self.header.line <= CAPTION_ROWS

    def locate(self, column: str | None = None) -> Location:
        columns = self.header.columns
        return self.header.locate(self.line, columns[column] if column in columns else min(columns.values()))


# A header, and the data under it. Each block has a column for every heading.
Grid = tuple[Header, Iterator[Columns]]


def read_table(
    path: Path,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    *,
    keep_others: bool = False,
    stream: bool = False,
    encoding: str | Encoding | None = None,
    problems: Problems | None = None,
) -> Iterator[TableRow]:
    """The rows of a CSV file, or of each visible sheet of a workbook that has the `required` columns.

    Where none is required, only the sheet that looks most like a table is read.
    Headings match whatever their case, spaces and punctuation, and `aliases` maps other headings to columns.
    Other columns are notes, unless `keep_others`. With `stream`, a CSV of any size is read in constant
    memory. `encoding` is for a CSV that is not UTF-8 and has no byte order mark.

    Raises InputError. Given `problems`, a row with too many cells goes there and reading goes on.
    What is left out but could be data is a warning there, and without `problems` an error.
    """
    for header, blocks in read_grids(
        path, required, optional, aliases, keep_others=keep_others, encoding=encoding, problems=problems,
        max_bytes=None if stream else MAX_TABLE_BYTES,
    ):  # fmt: skip
        for block in blocks:
            for line, *cells in zip(block.lines, *block.cells, strict=True):
                yield _table_row(header, line, cells)


def read_grids(
    path: Path,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Mapping[str, str] | None = None,
    *,
    keep_others: bool,
    encoding: str | Encoding | None,
    problems: Problems | None,
    max_bytes: int | None,
) -> Iterator[Grid]:
    """What `read_table` reads, with no object made for a row. `max_bytes` limits a CSV file."""
    names = {plain(alias): column for alias, column in (aliases or {}).items()}
    names |= {plain(column): column for column in (*required, *optional)}
    reader = _Reader(path, required, names, keep_others, problems)
    encoding = encoding if isinstance(encoding, Encoding) else Encoding(encoding)
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        encoding.overrule(path, "a workbook is always Unicode")
        yield from reader.workbook()
    elif path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError.at(Location(path), f"{path.suffix} files cannot be read. Save it as .xlsx or .csv.")
    else:
        yield reader.csv(decode_lines(read_chunks(path, max_bytes), path, encoding))


@dataclass(frozen=True)
class _Reader:
    path: Path
    required: Sequence[str]
    names: Mapping[str, str]
    keep_others: bool
    problems: Problems | None

    def csv(self, lines: Iterator[str]) -> Grid:
        top = list(islice(lines, MAX_HEADER_ROW))
        splits = {separator: self._split(top, separator) for separator in SEPARATORS}
        candidates = {separator: self._likeliest_header(rows) for separator, rows in splits.items()}
        separator = max(candidates, key=lambda each: self._likeness(candidates[each]))
        header = self._header(candidates[separator], sheet=None)
        above = [row for row in splits[separator] if row[0] < header.line]
        below = csv_blocks(
            chain(["\n"] * (header.line - 1), top[header.line - 1 :], lines), separator, self.path
        )
        return header, self._rows(header, above, below)

    def _split(self, lines: list[str], separator: str) -> list[GridRow]:
        rows: list[GridRow] = []
        # The wrong separator, or the cut after the top lines, may well fall inside quotes.
        with suppress(InputError):
            for block in csv_blocks(lines, separator, self.path):
                rows.extend(block.each())
        return rows

    def workbook(self) -> Iterator[Grid]:
        has_table = False
        others: list[tuple[GridRow, str, list[GridRow], Iterator[GridRow]]] = []
        for sheet in workbook_sheets(self.path):
            top = list(islice(sheet.rows, MAX_HEADER_ROW))
            found = self._likeliest_header(top)
            # A sheet with most of the columns is a table with a mistake; one with fewer holds notes.
            is_table = self._likeness(found)[0] * 2 > len(self.required)
            if sheet.is_hidden:
                if is_table or (not self.required and self._known(found)):
                    message = (
                        f"the sheet {quote(sheet.name)} is hidden, so it is not read. Unhide or delete it."
                    )
                    self._say(Location(self.path), message)
            elif is_table:
                has_table = True
                yield self._sheet(found, sheet.name, top, sheet.rows)
            else:
                others.append((found, sheet.name, top, sheet.rows))
        if has_table:
            return
        best = max(others, key=lambda each: self._likeness(each[0]), default=((1, []), "", [], iter(())))
        yield self._sheet(*best)
        for found, name, *_ in others:
            if name != best[1] and any(found[1]) and set(map(plain, found[1])) >= set(map(plain, best[0][1])):
                message = f"only the sheet {quote(best[1])} is read. Move the rows of {quote(name)} there."
                self._say(Location(self.path), message)

    def _sheet(self, found: GridRow, name: str, top: list[GridRow], rest: Iterator[GridRow]) -> Grid:
        header = self._header(found, name)
        return header, self._rows(header, top[: found[0] - 1], map(Rows.of, batches(chain(top, rest))))

    def _likeliest_header(self, rows: list[GridRow]) -> GridRow:
        named = [row for row in rows if row[1] and row[1][0].startswith("##var")]
        return max(named or rows, key=self._likeness, default=(1, []))

    def _known(self, row: GridRow) -> set[str]:
        return {self.names[name] for name in map(plain, row[1]) if name in self.names}

    def _likeness(self, row: GridRow) -> tuple[int, int, int, int]:
        """How much a row looks like the header. Of equals the first wins."""
        known = self._known(row)
        filled = [cell for cell in row[1] if cell]
        is_unmarked = not (filled and MARK.fullmatch(filled[0]))
        if self.required:
            exact = sum(cell.casefold() in self.required for cell in filled)
            return len(known.intersection(self.required)), exact, len(known), is_unmarked
        if known:
            # A caption above the header may be a known name too, as `Login` is above `name`.
            return 0, len(known), len(filled) > 1, is_unmarked + len(known.intersection(filled))
        # With no names to go by, the header is the first of the widest rows.
        return 0, 0, 0, 0 if is_type_row(filled) else len(filled)

    def _header(self, row: GridRow, sheet: str | None) -> Header:
        line, headings = row
        header = Header(self.path, sheet, line, headings, {})
        is_marked = bool(headings and MARK.fullmatch(headings[0]))
        for index, heading in enumerate(headings):
            # In Luban's layout, such a column holds the marks or notes.
            if is_marked and heading.startswith("#"):
                continue
            column = self.names.get(plain(heading), heading if self.keep_others else "")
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
            others = [heading for heading in headings if plain(heading) not in self.names]
            slips = [(slip, column) for column in missing if (slip := closest(column, others))]
            advice = "".join(f' Should "{slip}" be "{column}"?' for slip, column in slips)
            message = f"the header has no column {' or '.join(map(quote, missing))}.{advice}"
            raise InputError.at(header.locate(line, 0), message)
        return header

    def _rows(self, header: Header, above: list[GridRow], blocks: Iterator[Rows]) -> Iterator[Columns]:
        sieve = RowFilter(header.columns, header.width, self.required, self.names)
        top: list[GridRow] = []
        while len(top) < CAPTION_ROWS + COMPARED_ROWS and (block := next(blocks, None)):
            top += sieve.data(block, below=header.line)
        first = [_table_row(header, *row) for row in top[: CAPTION_ROWS + COMPARED_ROWS]]
        roles = leading_roles([row.cells for row in first], is_free_text=not self.required)
        # Whoever marks rows has marked the captions.
        if header.has_mark_column and Role.UNSURE in roles:
            roles = roles[: roles.index(Role.UNSURE)]
        for row, role in zip(first, roles, strict=False):
            if role is Role.UNSURE:
                self._say(
                    row.locate(),
                    "this row looks like types or captions, so it is left out. If so, start it with ## "
                    "and a space. If it is data, move it down, or add an empty first column headed ##.",
                )
        self._check_header(header, above, [row.cells for row in first[len(roles) :]], sieve)
        yield from self._fitting(header, top[len(roles) :])
        for block in blocks:
            if (columns := block.by_column()) and sieve.is_all_data(columns):
                yield columns
            else:
                yield from self._fitting(header, sieve.data(block, below=header.line))
        if count := sieve.marked_count:
            which = f"this row and {count - 1:,} more start" if count > 1 else "this row starts"
            self._say(
                header.locate(sieve.first_marked, 0),
                f"{which} with ##, which leaves a row out. If so meant, put a space after the ##. "
                "If it is data, add an empty first column headed ##.",
            )

    def _fitting(self, header: Header, rows: Iterable[GridRow]) -> Iterator[Columns]:
        width = header.width
        for is_wide, run in groupby(rows, lambda row: any(row[1][width:])):
            if is_wide:
                for line, cells in run:
                    self._refuse_wide(_table_row(header, line, cells), len(cells))
            else:
                lines, cells_by_row = zip(*run, strict=True)
                yield Columns(lines, list(zip(*cells_by_row, strict=False)))

    def _check_header(
        self, header: Header, above: list[GridRow], data: list[dict[str, str]], sieve: RowFilter
    ) -> None:
        """A sheet that was sorted with its header, or that has none, would lose rows without a word."""
        if not data or header.has_mark_column:
            return
        if self.names and not any(
            plain(heading) in self.names or is_caption_word(heading) for heading in header.headings
        ):
            message = (
                "this row is read as the header. If it is data, put a row of column names above it. "
                "If not, add an empty first column headed ##."
            )
            self._say(header.locate(header.line, 0), message)
        for line, cells in above:
            row = _table_row(header, line, cells)
            is_marked = COMMENT.match(cells[0]) or sieve.repeats_header(cells)
            if not is_marked and is_like_data(row.cells, data):
                self._say(
                    row.locate(),
                    f"this row looks like data, but is left out: the header is on line {header.line}. "
                    "Move the header to the top, or start this row with ## and a space.",
                )
                return

    def _say(self, location: Location, message: str) -> None:
        if self.problems is None:
            raise InputError.at(location, message)
        self.problems.warn(location, message)

    def _refuse_wide(self, row: TableRow, width: int) -> None:
        message = (
            f"this row has {width} cells and the header has {row.header.width}. "
            "Put double quotes around a cell that holds the separator."
        )
        if self.problems is None:
            raise InputError.at(row.locate(), message)
        self.problems.add(row.locate(), message)


def _table_row(header: Header, line: int, cells: list[str]) -> TableRow:
    cells += [""] * (header.width - len(cells))
    return TableRow({column: cells[index] for column, index in header.columns.items()}, line, header, cells)
