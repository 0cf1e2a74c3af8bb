"""A declared header, compiled once into a reader and a writer.

`Layout` handles every declaration and words every error. `PackedLayout` does the usual ones with a
single `struct` call and hands anything odd back to `Layout`, so the two cannot disagree on a fault.
"""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from robots.wire.errors import EncodeError, WireError
from robots.wire.integers import INTEGER_TYPES, IntegerType
from robots.wire.spec import HeaderField

Values = Sequence[int]


@dataclass(frozen=True, slots=True)
class Slot:
    """A header field, ready to use."""

    name: str
    type: IntegerType
    constant: int | None
    initial: int

    def __str__(self) -> str:
        return f'header field "{self.name}" ({self.type.name})'


class Layout:
    """The header of one direction. Without a length field, the body is all that follows it."""

    def __init__(self, fields: Sequence[HeaderField], max_body_bytes: int) -> None:
        self.fields = tuple(fields)
        self.max_body_bytes = max_body_bytes
        self.slots = tuple(
            Slot(field.field, INTEGER_TYPES[field.type], field.value, field.value or field.default or 0)
            for field in fields
        )
        self.names = tuple(slot.name for slot in self.slots)
        self.min_bytes = sum(slot.type.size or 1 for slot in self.slots)
        self.length_at = self.position("length")
        self.counts: Literal["body", "rest", "all"] = "body"
        if self.length_at is not None:
            self.counts = fields[self.length_at].counts or "body"

    def position(self, name: str) -> int | None:
        """Where a field that varies stands among the values, if the header has it."""
        for at, slot in enumerate(self.slots):
            if slot.name == name and slot.constant is None:
                return at
        return None

    def read(self, data: bytes, at: int) -> tuple[Values | None, int, int]:
        """The values of the frame at `at`, and where its body starts and ends.

        An end beyond `data` says how far the data must reach before another try is worthwhile.
        """
        values: list[int] = []
        ends = [at]
        for slot in self.slots:
            try:
                value, end = slot.type.read(data, ends[-1])
            except OverflowError as error:
                raise WireError(f"{slot} {error}") from None
            if value is None:
                return None, end, end
            if slot.constant is not None and value != slot.constant:
                raise WireError(f"{slot} is {value}, but should always be {slot.constant}")
            values.append(value)
            ends.append(end)
        start = ends[-1]
        if self.length_at is None:
            return values, start, len(data)
        length = values[self.length_at]
        end = {"body": start, "rest": ends[self.length_at + 1], "all": at}[self.counts] + length
        if start <= end <= start + self.max_body_bytes:
            return values, start, end
        fault = f"{self.slots[self.length_at]} is {length}"
        if end < start:
            raise WireError(f"{fault}, too small for `counts: {self.counts}`")
        raise WireError(f"{fault}, which is over max_frame_bytes ({self.max_body_bytes})")

    def write(self, body: bytes, message_id: int, seq: int) -> bytes:
        """A whole frame."""
        return self.write_fields(body, {"id": message_id, "seq": seq})

    def write_fields(self, body: bytes, header: Mapping[str, int]) -> bytes:
        """A whole frame, with any of its fields set by name. The length is always computed."""
        return b"".join((*self.write_parts(len(body), header), body))

    def write_parts(self, body_bytes: int, header: Mapping[str, int]) -> list[bytes]:
        """The bytes of each of the header's fields."""
        if body_bytes > self.max_body_bytes:
            raise EncodeError(f"a body of {body_bytes} bytes is over max_frame_bytes ({self.max_body_bytes})")
        parts = [
            b"" if at == self.length_at else _write(slot, _value_to_send(slot, header))
            for at, slot in enumerate(self.slots)
        ]
        if self.length_at is not None:
            parts[self.length_at] = self._length_field(self.length_at, parts, body_bytes)
        return parts

    def _length_field(self, at: int, parts: list[bytes], body_bytes: int) -> bytes:
        slot = self.slots[at]
        counted = {"body": [], "rest": parts[at:], "all": parts}[self.counts]
        length = body_bytes + sum(map(len, counted))
        if self.counts != "all":
            return _write(slot, length)
        # A varint that counts itself may grow by doing so.
        own_bytes = 1
        while len(written := _write(slot, length + own_bytes)) != own_bytes:
            own_bytes = len(written)
        return written


def _value_to_send(slot: Slot, header: Mapping[str, int]) -> int:
    return header.get(slot.name, slot.initial) if slot.constant is None else slot.constant


def _write(slot: Slot, value: int) -> bytes:
    if not slot.type.low <= value <= slot.type.high:
        raise EncodeError(f"{value} does not fit {slot}")
    return slot.type.write(value)


class PackedLayout(Layout):
    """A header whose fields all have a `struct` code in one byte order."""

    def __init__(self, fields: Sequence[HeaderField], max_body_bytes: int, packing: str) -> None:
        super().__init__(fields, max_body_bytes)
        self._length_at = self.length_at
        self._id_at = self.position("id")
        self._seq_at = self.position("seq")
        self._pack = struct.Struct(packing).pack
        self._unpack = struct.Struct(packing).unpack_from
        self._initial = [slot.initial for slot in self.slots]
        self._length_only = self.names == ("length",)
        self._constants = [(at, s.constant) for at, s in enumerate(self.slots) if s.constant is not None]
        counted = {"body": (), "rest": self.slots[(self.length_at or 0) + 1 :], "all": self.slots}[
            self.counts
        ]
        self._counted_bytes = sum(slot.type.size for slot in counted)

    def read(self, data: bytes, at: int) -> tuple[Values | None, int, int]:
        start = at + self.min_bytes
        if start <= len(data):
            values = self._unpack(data, at)
            if self._constants:
                for position, constant in self._constants:
                    if values[position] != constant:
                        return Layout.read(self, data, at)
            if self._length_at is None:
                return values, start, len(data)
            body_bytes = values[self._length_at] - self._counted_bytes
            if 0 <= body_bytes <= self.max_body_bytes:
                return values, start, start + body_bytes
        return Layout.read(self, data, at)

    def write(self, body: bytes, message_id: int, seq: int) -> bytes:
        body_bytes = len(body)
        if body_bytes > self.max_body_bytes:
            return Layout.write(self, body, message_id, seq)
        try:
            if self._length_only:
                return self._pack(body_bytes + self._counted_bytes) + body
            values = self._initial.copy()
            if self._length_at is not None:
                values[self._length_at] = body_bytes + self._counted_bytes
            if self._id_at is not None:
                values[self._id_at] = message_id
            if self._seq_at is not None:
                values[self._seq_at] = seq
            return self._pack(*values) + body
        except struct.error:
            return Layout.write(self, body, message_id, seq)

    def write_fields(self, body: bytes, header: Mapping[str, int]) -> bytes:
        values = [_value_to_send(slot, header) for slot in self.slots]
        if self._length_at is not None:
            values[self._length_at] = len(body) + self._counted_bytes
        try:
            if len(body) <= self.max_body_bytes:
                return self._pack(*values) + body
        except struct.error:
            pass
        return Layout.write_fields(self, body, header)


def compile_layout(fields: Sequence[HeaderField], max_body_bytes: int) -> Layout:
    """The fastest layout that can serve these fields."""
    layout = Layout(fields, max_body_bytes)
    types = [slot.type for slot in layout.slots]
    orders = {kind.order for kind in types if kind.size > 1}
    if not types or len(orders) > 1 or not all(kind.struct_code for kind in types):
        return layout
    packing = ("<" if orders == {"little"} else ">") + "".join(kind.struct_code for kind in types)
    return PackedLayout(fields, max_body_bytes, packing)
