"""What a protocol declares of one field of a message, for checks at load."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True, slots=True)
class DeclaredField:
    kind: Literal["integer", "float", "bool", "text", "bytes", "list", "record", "missing"]
    # Of an integer: it wraps after 2**bits values. Of a float: the bits of a whole number that it keeps.
    bits: int = 0
    is_signed: bool = False
    # Its type as the user wrote it. For a missing field, a sentence that says so, with a suggestion.
    text: str = ""


# Rows can read `.length` of a list, a mapping or a text.
LENGTH = DeclaredField("integer", 64, text="a length")


def is_position(step: str) -> bool:
    return step.removeprefix("-").isdecimal()


def missing(reason: str) -> DeclaredField:
    return DeclaredField("missing", text=reason)
