"""A sheet or a YAML file of accounts, as blocks of rows.

A check looks at a whole column of a block at once, and at single cells only if the column has what it seeks.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import compress, groupby
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, Problems, load_yaml, quote
from robots.files.disk import MEGABYTE
from robots.files.grids import Columns, batches
from robots.files.problems import Repeated
from robots.files.tables import Header, read_grids
from robots.files.text import Encoding
from robots.files.unclear import Doubt, doubts_in
from robots.scenario.account_table import Written

# Columns that usually say who an account is.
IDENTITIES = ("account", "name", "username", "login", "email")
CREDENTIALS = (*IDENTITIES, "password")
# Five million accounts, each with an e-mail address and a token.
MAX_CSV_BYTES = 512 * MEGABYTE

_TOTAL = re.compile(r"(grand )?total:?|sum|[合总總小][计計]", re.IGNORECASE)


@dataclass(frozen=True)
class Block:
    """Accounts that have the same columns."""

    lines: Sequence[int]
    rows: Sequence[Written]
    columns: dict[Any, Sequence[Any]]
    # The same cells, as text.
    texts: dict[Any, Sequence[str]]
    locate: Callable[[int], Location]


def sheet_blocks(
    path: Path, used: list[str], numbers: Collection[str], encoding: Encoding, problems: Problems
) -> Iterator[Block]:
    known = [*CREDENTIALS, *used]
    for header, blocks in read_grids(
        path, optional=known, keep_others=True, encoding=encoding, problems=problems, max_bytes=MAX_CSV_BYTES
    ):
        sheet = _Sheet(header, used, numbers, problems)
        yield from filter(None, map(sheet.block, blocks))
        sheet.left_out.finish()


class _Sheet:
    def __init__(self, header: Header, used: list[str], numbers: Collection[str], problems: Problems) -> None:
        self._header = header
        self._known = [name for name in dict.fromkeys([*CREDENTIALS, *used]) if name in header.columns]
        self._numbers = numbers
        self._problems = problems
        # Python reads a column by its heading as written, so only those that rows read are respelt.
        self._names = [name if name in used else header.headings[at] for name, at in header.columns.items()]
        self._locate = partial(header.locate, index=min(header.columns.values()))
        self._gaps: set[str] = set()
        self._doubted: set[tuple[str, Doubt]] = set()
        self.left_out = Repeated(problems, header.path, "rows are left out for an empty cell")

    def block(self, data: Columns) -> Block | None:
        lines, places = data.lines, self._header.columns
        columns = {name: data.cells[at] for name, at in places.items()}
        if not all(all(columns[name]) for name in self._known):
            kept = list(map(self._is_account, lines, zip(*data.cells, strict=True)))
            if not (lines := list(compress(lines, kept))):
                return None
            columns = {name: list(compress(cells, kept)) for name, cells in columns.items()}
        for name, cells in columns.items():
            self._check_cells(name, cells, lines)
        if self._header.sheet is not None:
            columns = {name: list(map(str, cells)) for name, cells in columns.items()}
        named = dict(zip(self._names, columns.values(), strict=True))
        return Block(lines, list(zip(*named.values(), strict=True)), named, named, self._locate)

    def _is_account(self, line: int, cells: Sequence[str]) -> bool:
        places = self._header.columns
        if not (empty := [name for name in self._known if not cells[places[name]]]):
            return True
        first = next(filter(None, map(cells.__getitem__, places.values())))
        if len(empty) == len(self._known) or _TOTAL.fullmatch(first):
            if self.left_out.has_room():
                self._problems.warn(self._locate(line), f"this row has no {empty[0]}, so it is left out.")
            return False
        # Once for each column, since a test server may need no passwords at all.
        for name in empty:
            if name not in self._gaps:
                self._gaps.add(name)
                message = f"this account has no {name}. Is it an account?"
                self._problems.warn(self._header.locate(line, places[name]), message)
        return True

    def _check_cells(self, column: str, cells: Sequence[str], lines: Sequence[int]) -> None:
        """Each kind of doubt is told once for a column, which a spreadsheet changes as a whole."""
        for at, doubt in doubts_in(cells, is_workbook=self._header.sheet is not None):
            if (column, doubt) in self._doubted or (doubt is Doubt.FORMATTED and column in self._numbers):
                continue
            self._doubted.add((column, doubt))
            is_mistake = column in self._known if doubt.is_loss else column.casefold() in CREDENTIALS
            report = self._problems.add if is_mistake else self._problems.warn
            location = self._header.locate(lines[at], self._header.columns[column])
            report(location, f"the {column} {doubt.value}")


def yaml_blocks(path: Path, numbers: Collection[str], problems: Problems) -> Iterator[Block]:
    document = load_yaml(path, problems)
    if not isinstance(document.data, list) or not all(isinstance(row, dict) for row in document.data):
        raise InputError.at(document.locate(), "accounts are a list of mappings, like `- {name: ann}`.")
    for index, row in enumerate(document.data):
        for column in document.data[0].keys() - row.keys():
            problems.add(document.locate(index), f"this account has no {quote(column)}, unlike the first.")
        for keys, _ in document.respelt_numbers(index):
            if keys[1] not in numbers:
                message = f"the {keys[1]} is read as a number, and not as it is written. Put it in quotes."
                problems.add(document.locate(*keys), message)
    for _, alike in groupby(enumerate(document.data), lambda each: each[1].keys()):
        for batch in batches(alike):
            indexes, rows = zip(*batch, strict=True)
            columns: dict[Any, Sequence[Any]] = {name: [row[name] for row in rows] for name in rows[0]}
            yield Block(
                [document.place.parts[index].line for index in indexes],
                rows,
                columns,
                {name: list(map(str, values)) for name, values in columns.items()},
                partial(Location, path),
            )
