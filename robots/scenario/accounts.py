"""Accounts from a table or a pattern. The robot with index N plays account N."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, TableRow, load_yaml, quote, read_table, suggest
from robots.files.text import Encoding
from robots.files.unclear import Doubt, doubt_about
from robots.scenario.filling import KNOWN_AT_LOAD, StandIn, fill_text, references_at, why_unknown
from robots.scenario.path_tables import YAML_SUFFIXES
from robots.scenario.source import Source
from robots.scenario.spec import AccountsSpec

Account = Mapping[str, Any]

# Columns that usually say who an account is.
_IDENTITIES = ("account", "name", "username", "login", "email")
_CREDENTIALS = (*_IDENTITIES, "password")
# Passwords may hold dollars, so only a cell that is exactly this is looked up.
_FROM_ENVIRONMENT = re.compile(r"\$\{env\.\w+\}")
_WHOLE_NUMBER = re.compile(r"(-?\d{1,40})(\.0*)?")
_TOTAL = re.compile(r"(grand )?total:?|sum|[合总總小][计計]", re.IGNORECASE)
# As text that was copied from a page or a terminal brings along.
_INVISIBLE = re.compile("[\x00-\x1f\xa0\u200b\u200e\u200f\u2060\ufeff]")
_INDEX = ("robot", "index")


@dataclass(frozen=True)
class PatternAccounts(Sequence[Account]):
    """Made on demand, so that ten million cost no more than one."""

    pattern: Account
    size: int
    stand_in: StandIn

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: int) -> Account:  # type: ignore[override]  # Nothing takes a slice.
        account: Account = replace(self.stand_in, index=range(self.size)[index]).fill(self.pattern)
        return account


def read_accounts(
    spec: AccountsSpec, used: Collection[str], variables: Mapping[str, Any], source: Source
) -> Sequence[Account]:
    """`used` are the columns that rows read; a heading matches one whatever its case. Raises InputError."""
    if spec.file is None:
        return _from_pattern(spec, StandIn(variables), source.locate("accounts", "pattern"))
    path = source.need_file(spec.file, "table", "accounts", "file")
    if spec.encoding and source.encodings.listed(spec.file):
        message = f"{quote(spec.file)} has an encoding at the top level too. Remove one."
        raise InputError.at(source.locate("accounts", "encoding"), message)
    if path.suffix.lower() not in YAML_SUFFIXES:
        encoding = source.encodings.of(spec.file, spec.encoding)
        rows = list(_sheet_rows(path, [*used, *spec.numbers], spec.numbers, encoding, source))
    elif spec.encoding:
        message = "encoding is for a CSV file. Remove it, and save the YAML as UTF-8."
        raise InputError.at(source.locate("accounts", "encoding"), message)
    else:
        rows = list(_yaml_rows(path, spec.numbers, source))
    if not rows:
        raise InputError.at(Location(path), "holds no accounts. It needs a header row and a row for each.")
    columns = rows[0][1]
    for column in spec.numbers:
        if column not in columns:
            message = f"{spec.file} has no column {quote(column)}.{suggest(column, columns)}"
            raise InputError.at(source.locate("accounts", "numbers"), message)
    _check_duplicates(rows, source)
    _check_credentials(rows, source)
    return [_filled(account, location, spec.numbers, source) for location, account in rows]


def _from_pattern(spec: AccountsSpec, stand_in: StandIn, location: Location) -> PatternAccounts:
    found = references_at(location, spec.pattern)
    for reference in found:
        if reference != _INDEX and reference[0] not in KNOWN_AT_LOAD:
            raise InputError.at(location, "a pattern can use only $robot.index, $vars and $env.")
        if reason := why_unknown(reference, stand_in.vars):
            raise InputError.at(location, reason)
    if _INDEX not in found:
        raise InputError.at(
            location, "a pattern needs ${robot.index}, or all robots would share one account."
        )
    return PatternAccounts(spec.pattern or {}, spec.count, stand_in)


def _sheet_rows(
    path: Path, columns: list[str], numbers: Collection[str], encoding: Encoding, source: Source
) -> Iterator[tuple[Location, Account]]:
    known = [*_CREDENTIALS, *columns]
    gaps: set[str] = set()
    doubted: set[tuple[str, Doubt]] = set()
    for row in read_table(
        path, optional=known, keep_others=True, encoding=encoding, problems=source.problems
    ):
        empty = [column for column in known if row.cells.get(column) == ""]
        is_total = _TOTAL.fullmatch(next(filter(None, row.cells.values())))
        if empty and (is_total or not any(row.cells.get(column) for column in known)):
            source.problems.warn(row.locate(), f"this row has no {empty[0]}, so it is left out.")
            continue
        # Once for each column, since a test server may need no passwords at all.
        for column in set(empty) - gaps:
            source.problems.warn(row.locate(column), f"this account has no {column}. Is it an account?")
        gaps.update(empty)
        _check_cells(row, known, numbers, doubted, source)
        # Python reads a column by its heading as written, so only those that rows read are respelt.
        headings = {name: row.header.headings[index] for name, index in row.header.columns.items()}
        yield (
            row.locate(),
            {name if name in columns else headings[name]: str(text) for name, text in row.cells.items()},
        )


def _check_cells(
    row: TableRow,
    read: Collection[str],
    numbers: Collection[str],
    seen: set[tuple[str, Doubt]],
    source: Source,
) -> None:
    """Each kind of doubt is told once for a column, which a spreadsheet changes as a whole."""
    for column, cell in row.cells.items():
        doubt = doubt_about(cell)
        if not doubt or (column, doubt) in seen or (doubt is Doubt.FORMATTED and column in numbers):
            continue
        seen.add((column, doubt))
        is_mistake = column in read if doubt.is_loss else column.casefold() in _CREDENTIALS
        report = source.problems.add if is_mistake else source.problems.warn
        report(row.locate(column), f"the {column} {doubt.value}")


def _yaml_rows(path: Path, numbers: Collection[str], source: Source) -> Iterator[tuple[Location, Account]]:
    document = load_yaml(path, source.problems)
    if not isinstance(document.data, list) or not all(isinstance(row, dict) for row in document.data):
        raise InputError.at(document.locate(), "accounts are a list of mappings, like `- {name: ann}`.")
    for index, row in enumerate(document.data):
        for column in document.data[0].keys() - row.keys():
            source.problems.add(
                document.locate(index), f"this account has no {quote(column)}, unlike the first."
            )
        for keys, _ in document.respelt_numbers(index):
            if keys[1] not in numbers:
                message = f"the {keys[1]} is read as a number, and not as it is written. Put it in quotes."
                source.problems.add(document.locate(*keys), message)
        yield document.locate(index), row


def _check_duplicates(rows: list[tuple[Location, Account]], source: Source) -> None:
    identity = next((column for column in rows[0][1] if str(column).casefold() in _IDENTITIES), None)
    same_rows: dict[str, int] = {}
    same_names: dict[str, int] = {}
    for index, (location, account) in enumerate(rows):
        if (first := same_rows.setdefault(repr(account), index)) != index:
            source.problems.add(location, f"duplicate account; the first is at {rows[first][0]}.")
        elif identity and (first := same_names.setdefault(str(account.get(identity)), index)) != index:
            source.problems.warn(location, f"this account has the same {identity} as {rows[first][0]}.")


def _check_credentials(rows: list[tuple[Location, Account]], source: Source) -> None:
    for column in rows[0][1]:
        for location, account in rows if str(column).casefold() in _CREDENTIALS else ():
            value = account.get(column, "")
            if value is None or _INVISIBLE.search(str(value)):
                fault = "is empty" if value is None else "holds a no-break space or an invisible character"
                if "\n" in str(value):
                    fault = "holds a line break, as when a quote is not closed on its own line"
                source.problems.warn(location, f"the {column} {fault}. Is that meant?")
                break


def _filled(account: Account, location: Location, numbers: Collection[str], source: Source) -> Account:
    filled = dict(account)
    for column, value in account.items():
        if isinstance(value, str) and _FROM_ENVIRONMENT.fullmatch(value):
            filled[column] = fill_text(value, location)
        if column not in numbers:
            continue
        if number := _WHOLE_NUMBER.fullmatch(str(filled[column])):
            filled[column] = int(number[1])
        else:
            source.problems.add(
                location, f"{column} should be a whole number, not {quote(value)}. Write plain digits."
            )
    return filled
