"""The steps in which a record's fields are read and written.

A `Run` packs neighbouring fields with one `struct` call, and hands anything odd back to the fields
themselves, so the two cannot disagree on a fault.
"""

import struct
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from robots.files import quote
from robots.wire.field_types import DeclaredField
from robots.wire.layout_spec import Condition
from robots.wire.struct_values import PACK_FAULTS, Kind, Misfit, cut_short

_RUN_FAULTS = (Misfit, *PACK_FAULTS)


class Step:
    """Reads some fields into a record, and writes them from one."""

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        raise NotImplementedError

    def write(self, record: dict[str, Any]) -> bytes:
        raise NotImplementedError


class Member(Step):
    """A field that rows see. `source` is the earlier field that holds its length or count."""

    def __init__(
        self, name: str, kind: Kind, when: Condition | None = None, default: Any = None, source: str = ""
    ) -> None:
        self.name = name
        self.kind = kind
        self.when = when
        self.default = default
        self.source = source

    def is_present(self, record: dict[str, Any]) -> bool:
        if self.when is None:
            return True
        flag = record[self.when.field]
        if self.when.equals is not None:
            return flag in self.when.equals
        return bool(flag and (self.when.mask is None or flag & self.when.mask))

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        if self.when is not None and not self.is_present(record):
            record[self.name] = None
            return at
        try:
            record[self.name], end = self.kind.read(data, at, record)
        except Misfit as misfit:
            raise misfit.within(f".{self.name}") from None
        return end

    def write(self, record: dict[str, Any]) -> bytes:
        value = record[self.name]
        if value is None and self.when is not None and self.is_present(record):
            raise Misfit(f"needs its field {quote(self.name)}")
        try:
            if self.when is None or self.is_present(record):
                return self.kind.write(value)
            if value is not None and value != self.default:
                raise self.left_out()
        except Misfit as misfit:
            raise misfit.within(f".{self.name}") from None
        return b""

    def left_out(self) -> Misfit:
        assert self.when is not None
        return Misfit(f"has a value, but {quote(self.when.field)} says that it is not sent")


class Flag(Member):
    """A field that a later one depends on, which must see it as it is on the wire."""

    def write(self, record: dict[str, Any]) -> bytes:
        data = Member.write(self, record)
        record[self.name] = self.kind.read(data, 0, record)[0] if data else None
        return data


class Constant(Member):
    """Rows neither see nor set it."""

    def __init__(self, name: str, kind: Kind, when: Condition | None, value: Any) -> None:
        super().__init__(name, kind, when)
        self._data = kind.write(value)
        self._value = kind.read(self._data, 0, {})[0]

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        if not self.is_present(record):
            return at
        try:
            value, end = self.kind.read(data, at, record)
            if value != self._value and data[at:end] != self._data:
                found = f"is {value}" if isinstance(value, int | float) else "differs"
                raise Misfit(f"{found}, but should always be {self._value!r}", at)
        except Misfit as misfit:
            raise misfit.within(f".{self.name}") from None
        return end

    def write(self, record: dict[str, Any]) -> bytes:
        return self._data if self.is_present(record) else b""


class Padding(Member):
    def __init__(self, name: str, size_bytes: int, when: Condition | None) -> None:
        super().__init__(name, Kind(DeclaredField("bytes"), size_bytes), when)
        self.kind.is_fixed = True
        self.kind.code = f"{size_bytes}x"

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        if not self.is_present(record):
            return at
        if at + self.kind.min_bytes > len(data):
            raise cut_short(self.kind.min_bytes, data, at).within(f".{self.name}")
        return at + self.kind.min_bytes

    def write(self, record: dict[str, Any]) -> bytes:
        return bytes(self.kind.min_bytes if self.is_present(record) else 0)


class Run(Step):
    """Neighbours that have `struct` codes in one byte order."""

    def __init__(self, members: Sequence[Member]) -> None:
        self._members = tuple(members)
        shown = [member for member in members if type(member) is not Padding]
        self.names = tuple([member.name for member in shown])
        self._places = tuple(enumerate(self.names))
        self.order = max([member.kind.order for member in members])
        self.codes = "".join([member.kind.code for member in members])
        packing = struct.Struct((self.order or "<") + self.codes)
        self.size_bytes = packing.size
        self._pack, self._unpack, self._unpack_all = packing.pack, packing.unpack_from, packing.iter_unpack
        self._readers = [(each.name, each.kind.from_wire) for each in shown if each.kind.from_wire]
        self.values_of = _values_getter(shown)

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        end = at + self.size_bytes
        if end > len(data):
            for member in self._members:
                at = member.read(data, at, record)
        self._fill(record, self._unpack(data, at))
        return end

    def read_all(self, data: bytes) -> list[Any]:
        """A record from each `size_bytes` of the data."""
        records = []
        for row in self._unpack_all(data):
            record: dict[str, Any] = {}
            self._fill(record, row)
            records.append(record)
        return records

    def _fill(self, record: dict[str, Any], row: tuple[Any, ...]) -> None:
        # Compiled, this loop is several times faster than `dict(zip(...))`.
        for at, name in self._places:
            record[name] = row[at]
        for name, convert in self._readers:
            record[name] = convert(record[name])

    def write(self, record: dict[str, Any]) -> bytes:
        try:
            return self._pack(*self.values_of(record))
        except _RUN_FAULTS:
            return b"".join([member.write(record) for member in self._members])


def _values_getter(members: Sequence[Member]) -> Callable[[Any], Sequence[Any]]:
    """From a record to what `struct` packs."""
    names = [member.name for member in members]
    writers = [(at, member.kind.to_wire) for at, member in enumerate(members) if member.kind.to_wire]
    if len(names) > 1 and not writers:
        return itemgetter(*names)

    def get(record: Any) -> list[Any]:
        values = list(map(record.__getitem__, names))
        for at, convert in writers:
            values[at] = convert(values[at])
        return values

    return get


def steps_for(members: Sequence[Member]) -> tuple[Step, ...]:
    steps: list[Step] = []
    run: list[Member] = []
    order = ""
    for member in members:
        fits = member.kind.code and member.when is None and type(member) in (Member, Padding)
        if run and (not fits or order + member.kind.order in ("<>", "><")):
            steps.append(Run(run))
            run, order = [], ""
        if fits:
            run.append(member)
            order = order or member.kind.order
        else:
            steps.append(member)
    return (*steps, Run(run)) if run else tuple(steps)
