"""The sample as a table: a row for each message, and a column for each place that may hold a field."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robots.recording.protocol.frames import Frame, Framing
from robots.wire.header import Layout
from robots.wire.integers import INTEGER_TYPES, IntegerType

# A number is a position in an array.
Path = tuple[str | int, ...]

_DEEPEST = 3
# More keys or items than this are data, not an envelope.
_MOST_KEYS = 32
_MOST_POSITIONS = 8
_MOST_VARINT_CELLS = 5
_VARINT = re.compile(rb"[\x80-\xff]{0,9}[\x01-\x7f]|\0")
_KEY = re.compile(r"[^.\s]{1,40}")


@dataclass(eq=False)
class Column:
    # For each message of one direction. None where it has no such place.
    values: list[Any]


@dataclass(eq=False)
class Key(Column):
    """A place in the body."""

    path: Path

    def __str__(self) -> str:
        return f"position {self.setting}" if type(self.setting) is int else f"`{self.setting}`"

    @property
    def setting(self) -> str | int:
        return self.path[0] if len(self.path) == 1 else ".".join(map(str, self.path))

    @property
    def word(self) -> str:
        """The last step, without what differs between naming styles."""
        return word_of(self.path[-1])


@dataclass(eq=False)
class Reading(Column):
    """Some cells of the header, read as one type. A cell is a byte, or a varint whose size changes."""

    start: int
    end: int
    type: IntegerType

    def __str__(self) -> str:
        return f"{self.type.name} at byte {self.start}"

    @cached_property
    def cells(self) -> int:
        """A bit for each."""
        return (1 << self.end) - (1 << self.start)

    @cached_property
    def distinct(self) -> frozenset[int]:
        return frozenset(self.values)


@dataclass(eq=False)
class Side:
    """The messages of one direction."""

    is_sent: bool
    frames: list[Frame]
    # For each cell of the header, its bytes in each message.
    cells: list[Sequence[bytes]] = field(default_factory=list)

    @cached_property
    def leaves(self) -> list[dict[Path, Any]]:
        return [dict(leaves_of(frame.document)) for frame in self.frames]

    @cached_property
    def shapes(self) -> list[frozenset[Any]]:
        """What tells kinds of messages apart without their names: the keys, and the types of items."""
        return [
            frozenset(
                (path, type(value)) if type(path[-1]) is int else path
                for path, value in leaves.items()
                if not any(map(str.isdigit, str(path[-1])[-2:])) or len(path) == 1
            )
            for leaves in self.leaves
        ]

    @cached_property
    def keys(self) -> dict[Path, Key]:
        counts: dict[Path, int] = {}
        for leaves in self.leaves:
            for path in leaves:
                counts[path] = counts.get(path, 0) + 1
        # Mappings keyed by ids have no end of paths.
        paths = sorted(counts, key=lambda path: (len(path), -counts[path]))[: _MOST_KEYS * 10]
        return {path: Key([leaves.get(path) for leaves in self.leaves], path) for path in paths}

    @cached_property
    def readings(self) -> list[Reading]:
        return [reading for start in range(len(self.cells)) for reading in self._readings_at(start)]

    def _readings_at(self, start: int) -> Iterator[Reading]:
        joined = self.cells[start]
        for end in range(start + 1, min(start + 8, len(self.cells)) + 1):
            if end > start + 1:
                joined = list(map(bytes.__add__, joined, self.cells[end - 1]))
            distinct = set(joined)
            sizes = {end - start} if max(map(len, distinct)) == end - start else set()
            if end - start <= _MOST_VARINT_CELLS and all(map(_VARINT.fullmatch, distinct)):
                sizes.add(0)
            for kind in INTEGER_TYPES.values():
                if kind.size in sizes and (not kind.low or _may_be_signed(kind, distinct)):
                    numbers = {data: kind.read(data, 0)[0] for data in distinct}
                    yield Reading([numbers[data] for data in joined], start, end, kind)


def word_of(step: str | int) -> str:
    return str(step).replace("_", "").replace("-", "").lower()


def _may_be_signed(kind: IntegerType, distinct: set[bytes]) -> bool:
    """Otherwise a signed type would only repeat an unsigned one."""
    if not kind.size:
        return len(distinct) > 1 and not any(data[0] & 1 for data in distinct)
    top = 0 if kind.order == "big" else -1
    return any(data[top] == 0xFF for data in distinct)


def side_of(is_sent: bool, framing: Framing, frames: list[Frame]) -> Side:
    if all(slot.type.size for slot in framing.layout.slots):
        size = framing.layout.min_bytes
        return Side(is_sent, frames, [[each.header[at : at + 1] for each in frames] for at in range(size)])
    rows = [cells_of(framing.layout, each.header) for each in frames]
    return Side(is_sent, frames, list(zip(*rows, strict=True)))


def cells_of(layout: Layout, header: bytes) -> list[bytes]:
    at, cells = 0, []
    for slot in layout.slots:
        end = at + slot.type.size if slot.type.size else slot.type.read(header, at)[1]
        if slot.type.size > 1:
            cells += [header[each : each + 1] for each in range(at, end)]
        else:
            cells.append(header[at:end])
        at = end
    return cells


def leaves_of(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    items: Any = ()
    if type(value) is dict and len(value) <= _MOST_KEYS:
        items = [(key, item) for key, item in value.items() if type(key) is str and _KEY.fullmatch(key)]
    elif type(value) is list and not path:
        items = enumerate(value[:_MOST_POSITIONS])
    for key, item in items:
        if item is not None:
            yield (*path, key), item
            if type(item) is dict and len(path) + 1 < _DEEPEST:
                yield from leaves_of(item, (*path, key))
