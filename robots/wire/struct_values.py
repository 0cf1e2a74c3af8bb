"""The single values of a packed body: numbers, booleans, strings and bytes.

A kind reads and writes one value, and words every error. One that has a `struct` code also lets a record
pack it in one call with its neighbours.
"""

import struct
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import msgspec

from robots.files import quote
from robots.system.secrets import abridge
from robots.wire.bodies import raw_bytes
from robots.wire.errors import EncodeError
from robots.wire.field_types import LENGTH, DeclaredField, is_position, missing
from robots.wire.integers import INTEGER_TYPES

PACK_FAULTS = (struct.error, ArithmeticError, TypeError, ValueError)
# Unix time in microseconds, from 2005 to 2112.
_STAMPS = range(2**50, 2**52)
_STAMP_ADVICE = ". A stamp such as $run.stamp needs a 64-bit type"


class Misfit(Exception):
    """Bytes or a value that a field cannot hold. Records and lists add to `path` as it passes them."""

    def __init__(self, reason: str, at: int = -1) -> None:
        super().__init__(reason)
        self.reason = reason
        # The offset in the body, when reading.
        self.at = at
        self.path = ""

    def within(self, step: str) -> "Misfit":
        self.path = step + self.path
        return self


def bytes_text(count: int) -> str:
    return "1 byte" if count == 1 else f"{count} bytes"


def cut_short(needed_bytes: int, data: bytes, at: int) -> Misfit:
    return Misfit(f"needs {bytes_text(needed_bytes)}, but the body has only {len(data) - at} more", at)


def wrong_kind(expected: str, value: Any) -> Misfit:
    return Misfit(f"must be {expected}, not {'empty' if value is None else abridge(value)}")


class Kind:
    """A type of field."""

    def __init__(self, declared: DeclaredField, min_bytes: int) -> None:
        self.declared = declared
        self.min_bytes = min_bytes
        # Whether it is always `min_bytes` long, and any bytes at all are a value.
        self.is_fixed = False
        # Whether it takes the rest of the body.
        self.is_tail = False
        self.depth = 0
        # For `struct`: its code, its byte order if that matters, and what to do before and after.
        self.code = ""
        self.order = ""
        self.to_wire: Callable[[Any], Any] | None = None
        self.from_wire: Callable[[Any], Any] | None = None

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        """The value at `at`, and where it ends. `record` holds the earlier fields. Raises Misfit."""
        raise NotImplementedError

    def write(self, value: Any) -> bytes:
        """Raises Misfit."""
        raise NotImplementedError

    def measure(self, value: Any) -> int:
        """What the field that holds this one's length or count must say. Raises Misfit."""
        raise NotImplementedError

    def misfits(self, value: Any) -> Iterator[Misfit]:
        """All that is wrong with a row's value, in which None stands for what is not known at load."""
        if type(value) is bool and self.declared.kind in ("integer", "float"):
            yield wrong_kind("a number", value)
        elif _is_known(value):
            try:
                self.write(value)
            except Misfit as misfit:
                yield misfit

    def find(self, steps: Sequence[str], label: str) -> DeclaredField:
        """The field that `steps` lead to from this one, which is called `label`."""
        if not steps:
            return self.declared
        if list(steps) == ["length"] and self.declared.kind in ("text", "bytes", "list", "record"):
            return LENGTH
        if self.declared.kind in ("text", "bytes") and is_position(steps[0]):
            return self.declared if self.declared.kind == "text" else DeclaredField("integer", 8, text="u8")
        return missing(f"{label} is {self.declared.text}, which has no field {quote(steps[0])}.")


def _is_known(value: Any) -> bool:
    return value is not None and not (isinstance(value, dict) and None in value.values())


def _as_number(value: Any, kind: type, expected: str) -> Any:
    """Accounts and the environment give numbers as text."""
    if isinstance(value, int):
        return value
    try:
        return msgspec.convert(value, kind, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        raise wrong_kind(expected, value) from None


class Integer(Kind):
    """With a `scale`, rows see a fraction. `ivarint32` and `ivarint64` are two's complement in a varint."""

    def __init__(self, name: str, scale: float | None = None, wraps: bool = False) -> None:
        self._is_complement = name.startswith("ivarint")
        wire = self._wire = INTEGER_TYPES["varint" if self._is_complement else name]
        bits = int(name[-2:]) if self._is_complement else 8 * (wire.size or 8)
        self._span = 1 << bits
        self.low = -self._span // 2 if self._is_complement else wire.low
        self.high = self.low + self._span - 1
        self._scale = scale
        self._wraps = wraps
        super().__init__(
            DeclaredField("float" if scale else "integer", bits, self.low < 0, name), wire.size or 1
        )
        self.is_fixed = wire.size > 0
        self.code = wire.struct_code
        self.order = wire.struct_order
        self._is_byte = name == "u8"
        if scale or wraps:
            self.to_wire = self._whole
        if scale:
            self.from_wire = scale.__rtruediv__

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        if self._is_byte and at < len(data) and self._scale is None:
            return data[at], at + 1
        try:
            value, end = self._wire.read(data, at)
        except OverflowError as error:
            raise Misfit(str(error), at) from None
        if value is None:
            raise cut_short(end - at, data, at)
        if self._is_complement and self.high < value < self._span:
            value -= self._span
        if not self.low <= value <= self.high:
            raise Misfit(f"is a varint of more than {self.declared.bits} bits", at)
        return value if self._scale is None else value / self._scale, end

    def write(self, value: Any) -> bytes:
        number = value if type(value) is int and self.to_wire is None else self._whole(value)
        if not self.low <= number <= self.high:
            low, high = [f"{end / self._scale:g}" if self._scale else end for end in (self.low, self.high)]
            advice = _STAMP_ADVICE if type(value) is int and value in _STAMPS else ""
            raise Misfit(f"is {abridge(value)}, but {self.declared.text} holds {low} to {high}{advice}")
        return self._wire.write(number % self._span if self._is_complement else number)

    def _whole(self, value: Any) -> Any:
        if self._scale is None:
            number = _as_number(value, int, "a whole number")
        else:
            try:
                number = round(
                    (value if type(value) is float else _as_number(value, float, "a number")) * self._scale
                )
            except (OverflowError, ValueError):
                raise wrong_kind("a finite number", value) from None
        return (number - self.low) % self._span + self.low if self._wraps else number


class Float(Kind):
    def __init__(self, name: str) -> None:
        code, exact_bits = {"f16": ("e", 11), "f32": ("f", 24), "f64": ("d", 53)}[name[:3]]
        super().__init__(DeclaredField("float", exact_bits, True, name), int(name[1:3]) // 8)
        self.is_fixed = True
        self.code = code
        self.order = "<" if name.endswith("le") else ">"
        self._struct = struct.Struct(self.order + code)

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        if at + self.min_bytes > len(data):
            raise cut_short(self.min_bytes, data, at)
        return self._struct.unpack_from(data, at)[0], at + self.min_bytes

    def write(self, value: Any) -> bytes:
        try:
            return self._struct.pack(_as_number(value, float, "a number"))
        except PACK_FAULTS:
            raise Misfit(f"is {abridge(value)}, which is too large for {self.declared.text}") from None

    def misfits(self, value: Any) -> Iterator[Misfit]:
        if type(value) is int and value in _STAMPS and self.min_bytes < 8:
            yield Misfit(f"is {value}, which {self.declared.text} would round{_STAMP_ADVICE}")
        else:
            yield from Kind.misfits(self, value)


def _as_bool(value: Any) -> Any:
    if isinstance(value, int) and 0 <= value <= 1:
        return value
    raise wrong_kind("true or false", value)


class Boolean(Kind):
    def __init__(self) -> None:
        super().__init__(DeclaredField("bool", text="bool"), 1)
        self.is_fixed = True
        self.code = "?"
        self.to_wire = _as_bool

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        if at >= len(data):
            raise cut_short(1, data, at)
        return data[at] != 0, at + 1

    def write(self, value: Any) -> bytes:
        return b"\1" if _as_bool(value) else b"\0"


class Size:
    """How many items or bytes a field has: by a `prefix`, a `fixed` number, an earlier field, or a `word`."""

    def __init__(
        self, prefix: Integer | None = None, fixed: int = 0, source: str = "", word: str = ""
    ) -> None:
        self.prefix = prefix
        self.fixed = fixed
        self.source = source
        self.word = word

    def min_bytes(self, each_bytes: int) -> int:
        return self.fixed * each_bytes if self.prefix is None else self.prefix.min_bytes

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        """Not for a `word`."""
        if self.prefix is not None:
            count, end = self.prefix.read(data, at, record)
        else:
            count, end = self.fixed or record[self.source] or 0, at
        if count < 0:
            raise Misfit(f"has a negative size, {count}", at)
        return count, end

    def write(self, count: int, noun: str) -> bytes:
        if self.prefix is None:
            if self.fixed and count != self.fixed:
                raise Misfit(f"must have {self.fixed} {noun}, not {count}")
            return b""
        if count > self.prefix.high:
            raise Misfit(f"has {count} {noun}, but {self.prefix.declared.text} counts to {self.prefix.high}")
        return self.prefix.write(count)


class Bytes(Kind):
    """Or, with an encoding, a string. A string of a fixed size is filled up with zeros."""

    def __init__(self, size: Size, encoding: str = "", counts_units: bool = False) -> None:
        self._zero = "\0".encode(encoding or "ascii")
        self._unit_bytes = len(self._zero) if counts_units else 1
        super().__init__(
            DeclaredField("text", text="a string") if encoding else DeclaredField("bytes", text="bytes"),
            len(self._zero) if size.word == "zero" else size.min_bytes(self._unit_bytes),
        )
        self.is_fixed = bool(size.fixed and not encoding)
        self.is_tail = size.word == "rest"
        self._size = size
        self._encoding = encoding
        self._is_filled = bool(size.fixed and encoding)
        self._noun = "code units" if counts_units else "bytes"

    def read(self, data: bytes, at: int, record: dict[str, Any]) -> tuple[Any, int]:
        start = at
        if not self._size.word:
            count, start = self._size.read(data, at, record)
            end = stop = start + count * self._unit_bytes
            if end > len(data):
                raise cut_short(end - start, data, start)
            if self._is_filled:
                stop = self._find_zero(data, start, end)
        elif self.is_tail:
            end = stop = len(data)
        else:
            stop = self._find_zero(data, start, len(data))
            end = stop + len(self._zero)
            if end > len(data):
                raise Misfit("has no zero to end it", at)
        if not self._encoding:
            return data[start:stop], end
        try:
            return data[start:stop].decode(self._encoding), end
        except UnicodeError:
            raise Misfit(f"is not {self._encoding} text", start) from None

    def _find_zero(self, data: bytes, start: int, end: int) -> int:
        """`end` if there is none. In UTF-16, halves of two letters can look like one."""
        at = data.find(self._zero, start, end)
        while at >= 0 and (at - start) % len(self._zero):
            at = data.find(self._zero, at + 1, end)
        return end if at < 0 else at

    def write(self, value: Any) -> bytes:
        data = self._encode(value)
        is_ended = self._size.word == "zero"
        if (is_ended or self._is_filled) and self._find_zero(data, 0, len(data)) < len(data):
            raise Misfit("holds a zero, which would end it early")
        if is_ended:
            return data + self._zero
        if self._is_filled:
            if len(data) > self.min_bytes:
                raise Misfit(f"has {len(data)} bytes, but there is room for {self.min_bytes}")
            return data.ljust(self.min_bytes, b"\0")
        return self._size.write(len(data) // self._unit_bytes, self._noun) + data

    def measure(self, value: Any) -> int:
        return len(self._encode(value)) // self._unit_bytes

    def _encode(self, value: Any) -> bytes:
        if not self._encoding:
            try:
                data = raw_bytes(value)
            except EncodeError as error:
                raise Misfit(f"cannot be written: {error}") from None
            if data is None:
                raise wrong_kind('text, {hex: "01 ff"} or received bytes', value)
            return data
        if not isinstance(value, str):
            raise wrong_kind("text", value)
        try:
            return value.encode(self._encoding)
        except UnicodeError:
            raise Misfit(f"has a character that {self._encoding} lacks") from None
