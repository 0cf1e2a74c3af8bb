"""Makes a table of a file's blocks of accounts, and reports what is wrong with them."""

import re
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, compress, count, filterfalse, islice
from operator import eq
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, Problems
from robots.files.problems import Repeated
from robots.scenario.account_files import CREDENTIALS, IDENTITIES, Block
from robots.scenario.account_table import (
    MAX_DIGITS,
    WHOLE_NUMBER,
    AccountTable,
    EnvironmentCell,
    PackedRows,
    TableSummary,
    as_number,
    as_written,
    not_a_number,
)
from robots.scenario.arrivals_spec import MAX_USERS
from robots.system.secret_digests import Digester
from robots.system.secrets import is_secret_name, remember_digests, secrets_in_column
from robots.system.sorting import sorted_numbers

# Passwords may hold dollars, so only a cell that is exactly this is looked up.
_FROM_ENVIRONMENT = re.compile(r"\$\{env\.\w+\}")
# As text that was copied from a page or a terminal brings along.
_INVISIBLE = re.compile("[\x00-\x1f\xa0\u200b\u200e\u200f\u2060\ufeff]")


class TableBuilder:
    def __init__(self, path: Path, first: Block, numbers: Sequence[str], problems: Problems) -> None:
        self._path = path
        self._numbers = tuple(numbers)
        self._problems = problems
        self._locate = first.locate
        self._columns = tuple(first.columns)
        self._identity = next((name for name in self._columns if str(name).casefold() in IDENTITIES), None)
        # Each is pointed out once.
        self._clean_credentials = [name for name in self._columns if str(name).casefold() in CREDENTIALS]
        self._rows = PackedRows()
        self._lines = array("Q")
        # Of each row's identity or, if there is none, of all of it.
        self._hashes = array("q")
        self._from_environment: dict[tuple[Any, str], EnvironmentCell] = {}
        self._secrets = Digester()

    def add(self, block: Block) -> None:
        packed = self._rows.extend(block.rows)
        if len(self._rows) > MAX_USERS:
            raise InputError.at(Location(self._path), f"holds more than the limit of {MAX_USERS:,} accounts.")
        self._lines.fromlist(list(block.lines))
        identities = block.texts.get(self._identity, packed) if self._identity else packed
        self._hashes.fromlist(list(map(hash, identities)))
        for column, values in block.columns.items():
            joined = "".join(block.texts[column])
            if column in self._clean_credentials and _may_be_odd(values, joined):
                self._point_out_credential(block, column)
            own = self._without_environment(block, column) if "$" in joined and "${env." in joined else values
            if column in self._numbers and is_secret_name(column):
                own = list(map(as_number, own))
            self._secrets.add(secrets_in_column(column, own))
        for column in self._numbers:
            self._check_numbers(block, column)

    def abandon(self) -> None:
        """A message may quote a cell all the same."""
        remember_digests(self._secrets.finish())

    def finish(self) -> AccountTable:
        self._check_duplicates()
        del self._lines[:], self._hashes[:]
        from_environment, secrets = tuple(self._from_environment.values()), self._secrets.finish()
        summary = TableSummary(len(self._rows), self._columns, self._numbers, from_environment, secrets)
        return AccountTable(self._path, summary, self._rows)

    def _point_out_credential(self, block: Block, column: Any) -> None:
        for line, value in zip(block.lines, block.columns[column], strict=True):
            if value is None or _INVISIBLE.search(str(value)):
                fault = "is empty" if value is None else "holds a no-break space or an invisible character"
                if "\n" in str(value):
                    fault = "holds a line break, as when a quote is not closed on its own line"
                self._problems.warn(self._locate(line), f"the {column} {fault}. Is that meant?")
                self._clean_credentials.remove(column)
                return

    def _without_environment(self, block: Block, column: Any) -> Sequence[Any]:
        """Notes the cells that name a variable, and returns the others."""
        texts = block.texts[column]
        named = set(filter(_FROM_ENVIRONMENT.fullmatch, set(texts)))
        for at in sorted(texts.index(text) for text in named if (column, text) not in self._from_environment):
            where = self._locate(block.lines[at])
            cell = EnvironmentCell(texts[at], column, where.line, where.cell)
            self._from_environment[column, cell.text] = cell
        return [value for value, text in zip(block.columns[column], texts, strict=True) if text not in named]

    def _check_numbers(self, block: Block, column: str) -> None:
        texts = block.texts.get(column, ())
        if all(map(str.isdecimal, texts)) and max(map(len, texts), default=0) <= MAX_DIGITS:
            return
        wrong = set(filterfalse(_FROM_ENVIRONMENT.fullmatch, filterfalse(WHOLE_NUMBER.fullmatch, texts)))
        for line, text in zip(block.lines, texts, strict=True) if wrong else ():
            if text in wrong:
                self._problems.add(self._locate(line), not_a_number(column, text))

    def _check_duplicates(self) -> None:
        """Rows that are the same have the same identity, so most tables need only one search."""
        namesakes = _repeats(self._hashes)
        if (earliest := next(namesakes, None)) is None:
            return
        copies = set()
        for index, first in _repeats(array("q", map(hash, self._rows))):
            if self._rows[index] == self._rows[first]:
                copies.add(index)
                message = f"duplicate account; the first is at {self._where(first)}."
                self._problems.add(self._where(index), message)
        told = Repeated(self._problems, self._path, f"accounts have the same {self._identity} as another")
        for index, first in chain([earliest], namesakes) if self._identity else ():
            if index not in copies and told.has_room() and self._name(index) == self._name(first):
                message = f"this account has the same {self._identity} as {self._where(first)}."
                self._problems.warn(self._where(index), message)
        told.finish()

    def _where(self, index: int) -> Location:
        return self._locate(self._lines[index])

    def _name(self, index: int) -> str:
        return str(as_written(self._rows[index], self._columns).get(self._identity))


def _may_be_odd(values: Sequence[Any], joined: str) -> bool:
    return not all(values) or (not joined.isprintable() and bool(_INVISIBLE.search(joined)))


def _repeats(hashes: "array[int]") -> Iterator[tuple[int, int]]:
    """In order, the index of each hash that came before, with the index of its first."""
    ordered = sorted_numbers(hashes)
    firsts = dict.fromkeys(compress(ordered, map(eq, ordered, islice(ordered, 1, None))), -1)
    del ordered
    for index in compress(count(), map(firsts.__contains__, hashes)) if firsts else ():
        if (first := firsts[hashes[index]]) < 0:
            firsts[hashes[index]] = index
        else:
            yield index, first
