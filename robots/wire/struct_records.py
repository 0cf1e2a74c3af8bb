"""The records and lists of a packed body.

Each item of a list takes at least one byte, which is checked at load. So the work of reading is bounded by
the bytes that came, whatever a count claims.
"""

import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from robots.files import quote, suggest
from robots.wire.field_types import DeclaredField, is_position, missing
from robots.wire.message import plain
from robots.wire.struct_steps import Constant, Flag, Member, Run, Step, steps_for
from robots.wire.struct_values import Kind, Misfit, Size, wrong_kind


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
        self._steps: tuple[Step, ...] = steps_for(members)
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
        if self._sized:
            for misfit in self._fill_sizes(record, given):
                raise misfit
        return b"".join([step.write(record) for step in self._steps])

    def _fill_sizes(self, record: dict[str, Any], given: Mapping[str, Any]) -> list[Misfit]:
        """Set the fields that hold the sizes of later ones. Returns where the two disagree."""
        sizes: dict[str, int] = {}
        misfits = []
        for member in self._sized:
            source, holder = member.source, self.members[member.source].kind
            try:
                size = member.kind.measure(record.get(member.name))
                if source not in sizes and given.get(source) is not None:
                    sizes[source] = holder.read(holder.write(given[source]), 0, record)[0]
            except Misfit:
                # The field itself says what is wrong with its value.
                continue
            record[source] = sizes.setdefault(source, size)
            if record[source] != size:
                misfit = Misfit(f"has a size of {size}, which is not what {quote(source)} says")
                misfits.append(misfit.within(f".{member.name}"))
        return misfits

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
        for member in self._sized:
            if member.name in value and member.source not in value:
                record[member.source] = None
        yield from self._fill_sizes(record, value)
        # The fields whose values on the wire are known, and right.
        known: dict[str, Any] = {}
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
