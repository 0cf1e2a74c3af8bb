"""The records and lists of a packed body.

A `Run` packs neighbouring fields with one `struct` call, and hands anything odd back to the fields
themselves, so the two cannot disagree on a fault.

Each item of a list takes at least one byte, which is checked at load. So the work of reading is bounded by
the bytes that came, whatever a count claims.
"""

import struct
from collections.abc import Callable, Iterator, Mapping, Sequence
from operator import itemgetter
from typing import Any

from robots.files import quote, suggest
from robots.wire.field_types import DeclaredField, is_position, missing
from robots.wire.layout_spec import Condition
from robots.wire.message import plain
from robots.wire.struct_values import PACK_FAULTS, Kind, Misfit, Size, cut_short, is_known, wrong_kind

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


def _steps(members: Sequence[Member]) -> tuple[Step, ...]:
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


class Record(Kind):
    def __init__(self, members: Sequence[Member]) -> None:
        always = [member for member in members if member.when is None]
        super().__init__(
            DeclaredField("record", text="a record"), sum([member.kind.min_bytes for member in always])
        )
        self.is_fixed = all(m.kind.is_fixed and m.when is None and type(m) is not Constant for m in members)
        self.is_tail = any(member.kind.is_tail for member in members)
        self.depth = 1 + max([member.kind.depth for member in members], default=0)
        self.members = {member.name: member for member in members if type(member) in (Member, Flag)}
        self._keys = self.members.keys()
        self._steps = _steps(members)
        only = self._steps[0] if len(self._steps) == 1 else None
        self.run = only if isinstance(only, Run) else None
        shown = self.members.values()
        self._sized = [member for member in shown if member.source]
        # What a row may leave out.
        self.defaults = {m.name: m.default for m in shown if m.default is not None or m.when is not None}
        self._is_copied = bool(self.defaults) or Flag in map(type, members)

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        own: dict[str, Any] = {}
        return own, self.read_into(data, at, own)

    def read_into(self, data: bytes, at: int, record: dict[str, Any]) -> int:
        for step in self._steps:
            at = step.read(data, at, record)
        return at

    def write(self, value: Any) -> bytes:
        given = value if type(value) is dict else _as_mapping(value)
        record = {**self.defaults, **given} if self._is_copied else given
        if record.keys() != self._keys:
            raise next(self._wrong_keys(given))
        for member in self._sized:
            if record[member.name] is not None:
                _note_size(member, record, given)
                if member.source not in given:
                    given = {**given, member.source: record[member.source]}
        return b"".join([step.write(record) for step in self._steps])

    def _wrong_keys(self, given: Mapping[Any, Any]) -> Iterator[Misfit]:
        absent = [name for name in self.members if name not in given]
        advice = [(key, suggest(key, absent)) for key in given if key not in self.members]
        for key, hint in advice:
            hint = hint or f" Its fields are: {', '.join(self.members) or 'none'}."
            yield Misfit(f"has no field {quote(key)}.{hint}")
        for name in absent:
            if name not in self.defaults and suggest(name, [name]) not in dict(advice).values():
                yield Misfit(f"needs its field {quote(name)}")

    def misfits(self, value: Any) -> Iterator[Misfit]:
        if not isinstance(value, dict):
            yield from Kind.misfits(self, value)
            return
        yield from self._wrong_keys(value)
        record = {**self.defaults, **value}
        # The fields whose values on the wire are known, and right.
        known: dict[str, Any] = {}
        for member in self._sized:
            if is_known(record.get(member.name)) and record.get(member.source) is not None:
                try:
                    _note_size(member, record, value)
                except Misfit as misfit:
                    if not any(member.kind.misfits(record[member.name])):
                        yield misfit
            elif member.name in value and member.source not in value:
                record[member.source] = None
        for name, member in self.members.items():
            found = list(member.kind.misfits(record.get(name)))
            if member.when is not None and member.when.field in known:
                if member.is_present(known):
                    if name not in value and member.default is None:
                        yield Misfit(f"needs its field {quote(name)}")
                elif value.get(name) not in (None, member.default):
                    found = [member.left_out()]
            for each in found:
                yield each.within(f".{name}")
            if not found and member.when is None and isinstance(record.get(name), int):
                known[name] = record[name]

    def find(self, steps: Sequence[str], label: str) -> DeclaredField:
        if steps and steps[0] in self.members:
            return self.members[steps[0]].kind.find(steps[1:], f"field {quote(steps[0])}")
        found = Kind.find(self, steps, label)
        if found.kind == "missing":
            return missing(f"{label} has no field {quote(steps[0])}.{suggest(steps[0], self.members)}")
        return found


def _as_mapping(value: Any) -> Any:
    value = plain(value)
    if not isinstance(value, Mapping):
        raise wrong_kind("a mapping", value)
    return dict(value)


def _note_size(member: Member, record: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Fill in the earlier field that holds this one's size."""
    try:
        size = member.kind.measure(record[member.name])
        if given.get(member.source) not in (None, size):
            raise Misfit(f"has a size of {size}, which is not what {quote(member.source)} says")
    except Misfit as misfit:
        raise misfit.within(f".{member.name}") from None
    record[member.source] = size


class List(Kind):
    """One that `is_deferred` is only measured when read, and gives its offsets for `items` to use later."""

    def __init__(self, item: Kind, size: Size, may_defer: bool = False) -> None:
        super().__init__(DeclaredField("list", text="a list"), size.min_bytes(item.min_bytes))
        self.is_fixed = bool(size.fixed) and item.is_fixed
        self.is_tail = size.word == "rest"
        self.depth = item.depth
        self.is_deferred = may_defer and item.is_fixed
        self._item = item
        self._size = size
        self._run = item.run if isinstance(item, Record) else None

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        count = -1
        if not self.is_tail:
            count, at = self._size.read(data, at, record)
        if not self._item.is_fixed:
            return self._read_each(data, at, 0, count)
        each_bytes = self._item.min_bytes
        end = len(data) if self.is_tail else at + count * each_bytes
        if end > len(data) or (end - at) % each_bytes:
            whole = (len(data) - at) // each_bytes
            self._read_each(data, at + whole * each_bytes, whole, count)
        return (at, end) if self.is_deferred else self.items(data, at, end), end

    def items(self, data: bytes, at: int, end: int) -> list[Any]:
        """Of a fixed size, between offsets that are checked already."""
        item = self._item
        if self._run is not None:
            return self._run.read_all(data[at:end])
        if item.code:
            values = struct.unpack_from(
                f"{item.order or '<'}{(end - at) // item.min_bytes}{item.code}", data, at
            )
            return list(values if item.from_wire is None else map(item.from_wire, values))
        return [item.read(data, start, {})[0] for start in range(at, end, item.min_bytes)]

    def _read_each(self, data: bytes, at: int, index: int, count: int) -> tuple[Any, int]:
        """From item `index` on. A `count` of -1 means until the data ends."""
        items = []
        try:
            while index < count or (count < 0 and at < len(data)):
                value, at = self._item.read(data, at, {})
                items.append(value)
                index += 1
        except Misfit as misfit:
            if count >= 0 and not misfit.reason.endswith(")"):
                misfit.reason += f" (the list's count is {count})"
            raise misfit.within(f"[{index}]") from None
        return items, at

    def write(self, value: Any) -> bytes:
        parts = [self._size.write(self.measure(value), "items")]
        try:
            for item in value:
                parts.append(self._item.write(item))
        except Misfit as misfit:
            raise misfit.within(f"[{len(parts) - 1}]") from None
        return b"".join(parts)

    def measure(self, value: Any) -> int:
        if not isinstance(value, (list, tuple)):
            raise wrong_kind("a list", value)
        return len(value)

    def misfits(self, value: Any) -> Iterator[Misfit]:
        if value is None:
            return
        try:
            self._size.write(self.measure(value), "items")
        except Misfit as misfit:
            yield misfit
            return
        for index, item in enumerate(value):
            for each in self._item.misfits(item):
                yield each.within(f"[{index}]")

    def find(self, steps: Sequence[str], label: str) -> DeclaredField:
        if steps and is_position(steps[0]):
            return self._item.find(steps[1:], f"an item of {label}")
        return Kind.find(self, steps, label)
