"""The integer types of headers and packed bodies."""

from dataclasses import dataclass
from typing import Literal, get_args

from robots.wire.spec import FieldType

# Ten groups of seven bits hold any 64-bit number.
MAX_VARINT_BYTES = 10


@dataclass(frozen=True, slots=True)
class IntegerType:
    """A fixed-size integer, or with `size` 0 a protobuf-style varint (zigzag if signed)."""

    name: str
    size: int
    order: Literal["big", "little"]
    low: int
    high: int

    @property
    def struct_code(self) -> str:
        code = {1: "B", 2: "H", 4: "I", 8: "Q"}.get(self.size, "")
        return code.lower() if self.low else code

    @property
    def struct_order(self) -> str:
        """Empty if either will do."""
        return "" if self.size < 2 else "<" if self.order == "little" else ">"

    def read(self, data: bytes, at: int) -> tuple[int | None, int]:
        """The value at `at` and where it ends; or None, and how far the data must reach."""
        if self.size:
            end = at + self.size
            if end > len(data):
                return None, end
            return int.from_bytes(data[at:end], self.order, signed=self.low < 0), end
        value = 0
        for count, byte in enumerate(data[at : at + MAX_VARINT_BYTES]):
            value |= (byte & 0x7F) << 7 * count
            if byte < 0x80:
                return (value >> 1) ^ -(value & 1) if self.low else value, at + count + 1
        if len(data) - at >= MAX_VARINT_BYTES:
            raise OverflowError(f"does not end within {MAX_VARINT_BYTES} bytes")
        return None, len(data) + 1

    def write(self, value: int) -> bytes:
        if self.size:
            return value.to_bytes(self.size, self.order, signed=self.low < 0)
        if self.low:
            value = (value << 1) ^ (value >> 63)
        written = bytearray()
        while value >= 0x80:
            written.append(value & 0x7F | 0x80)
            value >>= 7
        written.append(value)
        return bytes(written)


def _describe(name: str) -> IntegerType:
    size = 0 if name.endswith("varint") else int(name.strip("uible")) // 8
    span = 1 << 8 * (size or 8)
    low = -span // 2 if name[0] in "is" else 0
    return IntegerType(name, size, "little" if name.endswith("le") else "big", low, low + span - 1)


INTEGER_TYPES = {name: _describe(name) for name in get_args(FieldType)}
