"""Accounts from a table or a pattern. The robot with index N plays account N."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import Any

from robots.files import InputError, Location, quote, suggest
from robots.scenario.account_checks import TableBuilder
from robots.scenario.account_files import Block, sheet_blocks, yaml_blocks
from robots.scenario.account_table import Account, AccountTable, TableSummary
from robots.scenario.filling import KNOWN_AT_LOAD, StandIn, references_at, why_unknown
from robots.scenario.path_tables import YAML_SUFFIXES
from robots.scenario.source import Source
from robots.scenario.spec import AccountsSpec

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
        blocks = sheet_blocks(path, [*used, *spec.numbers], spec.numbers, encoding, source.problems)
    elif spec.encoding:
        message = "encoding is for a CSV file. Remove it, and save the YAML as UTF-8."
        raise InputError.at(source.locate("accounts", "encoding"), message)
    else:
        blocks = yaml_blocks(path, spec.numbers, source.problems)
    return _from_blocks(blocks, path, spec, source)


def accounts_of_master(file: str, summary: TableSummary, source: Source) -> AccountTable:
    """For a worker, which does not read the file. Raises InputError."""
    # The master has checked that `encoding` has an effect, which may be on this file alone.
    source.encodings.of(file).is_used = True
    return AccountTable(Path(file), summary)


def column_names(accounts: Sequence[Account]) -> Collection[Any]:
    return accounts.summary.columns if isinstance(accounts, AccountTable) else accounts[0].keys()


def _from_blocks(blocks: Iterator[Block], path: Path, spec: AccountsSpec, source: Source) -> AccountTable:
    if (first := next(blocks, None)) is None:
        raise InputError.at(Location(path), "holds no accounts. It needs a header row and a row for each.")
    for column in spec.numbers:
        if column not in first.columns:
            message = f"{spec.file} has no column {quote(column)}.{suggest(column, first.columns)}"
            raise InputError.at(source.locate("accounts", "numbers"), message)
    builder = TableBuilder(path, first, spec.numbers, source.problems)
    try:
        for block in chain([first], blocks):
            builder.add(block)
        return builder.finish()
    except InputError:
        builder.abandon()
        raise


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
