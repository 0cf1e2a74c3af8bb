"""The fields of a packed body, as a scenario declares them."""

from typing import Annotated, Any, Literal, get_args

from pydantic import Field, StrictInt

from robots.files import Spec
from robots.files.specs import Shorthand

IntegerName = Literal[
    "u8", "u16be", "u16le", "u24be", "u24le", "u32be", "u32le", "u64be", "u64le",
    "i8", "i16be", "i16le", "i24be", "i24le", "i32be", "i32le", "i64be", "i64le",
    "varint", "svarint",
]  # fmt: skip
INTEGER_NAMES = (*get_args(IntegerName), "ivarint32", "ivarint64")
FLOAT_NAMES = ("f16be", "f16le", "f32be", "f32le", "f64be", "f64le")
TYPE_NAMES = (*INTEGER_NAMES, *FLOAT_NAMES, "bool", "string", "bytes")


class Condition(Spec):
    """A test of an earlier field of the same record. By default, that it is neither 0 nor false."""

    field: str
    """The earlier field."""
    equals: Annotated[tuple[bool | int, ...], Shorthand((bool, int), lambda one: [one])] | None = Field(
        None, min_length=1, description="It has this value, or one of these."
    )
    mask: int | None = Field(None, ge=1, description="It has one of these bits set.")


class LayoutField(Spec):
    """One field of a packed body."""

    field: str | None = Field(None, min_length=1, description="The name that rows use.")
    type: str | None = Field(
        None, description="A built-in type, or one of `records`.", examples=list(TYPE_NAMES)
    )
    of: "tuple[LayoutField, ...] | str | None" = None
    """In place of `type`: the fields of a nested record, or of each item of a list."""
    count: StrictInt | str | None = None
    """Makes a list: the integer type of a prefix, a number, an earlier field, or rest."""
    length: StrictInt | str | None = None
    """Of a string or bytes: the integer type of a prefix, a number, an earlier field, zero or rest."""
    encoding: str | None = None
    """Of a string, if not UTF-8."""
    counts: Literal["bytes", "units"] | None = None
    """What a string's length counts: bytes (default), or the code units of UTF-16 or UTF-32."""
    scale: float | None = Field(None, gt=0, description="The integer on the wire is the value times this.")
    wrap: bool = False
    """Send only the low bits of an integer that is too large, as a counter does."""
    value: Any = None
    """A constant: always sent, checked on arrival, and hidden from rows."""
    default: Any = None
    """Sent if a row leaves the field out."""
    when: Annotated[Condition, Shorthand((str,), lambda name: {"field": name})] | None = None
    """The field is there only if an earlier one says so."""
    pad: int | None = Field(None, ge=1, description="This many bytes, sent as zeros and never read.")


# Without `messages`, a message's name is its id.
Name = Annotated[str, Shorthand((int,), str)]
# By message name: its fields, or the name of one of `records`.
Layouts = dict[Name, tuple[LayoutField, ...] | str]
