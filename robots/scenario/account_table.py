"""A file's accounts in memory: packed end to end, so that a million are two objects and not millions."""

import re
from array import array
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

import msgpack
import msgspec

from robots.files import InputError, Location, quote
from robots.scenario.filling import fill_text
from robots.system.secret_digests import Digests
from robots.system.secrets import remember_digests, remember_in

Account = Mapping[str, Any]
# A sheet's cells in the order of its columns, or a YAML file's mapping.
Written = Sequence[str] | dict[Any, Any]

MAX_DIGITS = 40
WHOLE_NUMBER = re.compile(rf"(-?\d{{1,{MAX_DIGITS}}})(\.0*)?")
# MessagePack's own numbers end at 64 bits.
_LONG_NUMBER = 0


class EnvironmentCell(msgspec.Struct, frozen=True):
    """The first cell of its column that names this variable."""

    text: str
    column: Any
    line: int | None
    cell: str | None


class TableSummary(msgspec.Struct, frozen=True):
    """All that a worker needs of a table in advance. It holds no account."""

    size: int
    columns: tuple[Any, ...]
    numbers: tuple[str, ...]
    from_environment: tuple[EnvironmentCell, ...]
    secrets: Digests


class PackedRows:
    def __init__(self) -> None:
        self._data = bytearray()
        self._offsets = array("Q", [0])

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __getitem__(self, index: int) -> bytes:
        index = range(len(self))[index]
        return bytes(self._data[self._offsets[index] : self._offsets[index + 1]])

    def __iter__(self) -> Iterator[bytes]:
        return (bytes(self._data[start:end]) for start, end in pairwise(self._offsets))

    def extend(self, rows: Sequence[Written]) -> list[bytes]:
        """Returns them as they are packed."""
        try:
            packed = list(map(msgspec.msgpack.encode, rows))
        except (OverflowError, UnicodeError):
            # The same format from a slower library, which can hold all that YAML can.
            packed = list(
                map(msgpack.Packer(default=_long_number, unicode_errors="surrogatepass").pack, rows)
            )
        self._offsets.fromlist(list(accumulate(map(len, packed), initial=self._offsets.pop())))
        self._data += b"".join(packed)
        return packed


class AccountTable(Sequence[Account]):
    """A worker's has no rows: each of its robots is sent one, which `unpack` turns into the account."""

    def __init__(self, path: Path, summary: TableSummary, rows: PackedRows | None = None) -> None:
        """Reads this process's environment, and masks the table's secrets from now on. Raises InputError."""
        self.summary = summary
        self._rows = rows
        self._environment: dict[str, str] = {}
        remember_digests(summary.secrets)
        for each in summary.from_environment:
            location = Location(path, each.line, each.cell)
            value = self._environment[each.text] = fill_text(each.text, location)
            if each.column in summary.numbers and not WHOLE_NUMBER.fullmatch(value):
                raise InputError.at(location, not_a_number(each.column, each.text))
            remember_in({each.column: value})

    def __len__(self) -> int:
        return self.summary.size

    def __getitem__(self, index: int) -> Account:  # type: ignore[override]  # Nothing takes a slice.
        return self.unpack(self.packed(index))

    def packed(self, index: int) -> bytes:
        """The row as it is written, so with no value from the environment."""
        if self._rows is None:
            raise LookupError("a worker has only the accounts of its own robots.")
        return self._rows[index]

    def unpack(self, packed: bytes) -> Account:
        account = as_written(packed, self.summary.columns)
        for column, value in account.items() if self._environment else ():
            if isinstance(value, str):
                account[column] = self._environment.get(value, value)
        for column in self.summary.numbers:
            if column in account:
                account[column] = as_number(account[column])
        return account


def as_written(packed: bytes, columns: Sequence[Any]) -> dict[Any, Any]:
    row = msgpack.unpackb(
        packed, strict_map_key=False, unicode_errors="surrogatepass", ext_hook=lambda _, text: int(text, 16)
    )
    return row if isinstance(row, dict) else dict(zip(columns, row, strict=True))


def as_number(value: Any) -> Any:
    """A value that is no whole number stays as it is."""
    number = WHOLE_NUMBER.fullmatch(str(value))
    return int(number[1]) if number else value


def not_a_number(column: str, value: object) -> str:
    return f"{column} should be a whole number, not {quote(value)}. Write plain digits."


def _long_number(number: int) -> Any:
    return msgpack.ExtType(_LONG_NUMBER, b"%x" % number)
