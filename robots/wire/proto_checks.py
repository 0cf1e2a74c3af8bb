"""A row's body, checked against its protobuf type."""

from collections.abc import Callable, Iterator
from math import inf
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from robots.files import quote, suggest
from robots.system.secrets import redact
from robots.wire.bodies import is_literal
from robots.wire.proto_values import Field, MessageType

# protobuf sends a larger `float` as infinity.
MAX_FLOAT = 3.4028235e38

SCALARS: dict[int, tuple[str, Callable[[Any], bool]]] = {
    FieldDescriptor.CPPTYPE_INT32: ("a 32-bit whole number", lambda value: _within(value, -(2**31), 2**31)),
    FieldDescriptor.CPPTYPE_INT64: ("a whole number", lambda value: _within(value, -(2**63), 2**63)),
    FieldDescriptor.CPPTYPE_UINT32: ("a 32-bit whole number from 0", lambda value: _within(value, 0, 2**32)),
    FieldDescriptor.CPPTYPE_UINT64: ("a whole number from 0", lambda value: _within(value, 0, 2**64)),
    FieldDescriptor.CPPTYPE_FLOAT: (
        "a number that fits a float",
        lambda value: type(value) in (int, float) and not MAX_FLOAT < abs(value) < inf,
    ),
    FieldDescriptor.CPPTYPE_DOUBLE: ("a number", lambda value: type(value) in (int, float)),
    FieldDescriptor.CPPTYPE_BOOL: ("true or false", lambda value: isinstance(value, int)),
    FieldDescriptor.CPPTYPE_STRING: ("text", lambda value: isinstance(value, str | bytes)),
}


def mistakes_in(kind: MessageType, body: Any, label: str = "") -> Iterator[str]:
    """Each way in which a row's body cannot be a message of this type."""
    if not is_literal(body):
        return
    try:
        kind, body = kind.written_as(body)
    except UnicodeError:
        yield f"{label or kind.name} holds half an emoji, which protobuf cannot carry."
        return
    except ValueError as error:
        yield f"{label or kind.name} must be {error}, not {_shown(body)}."
        return
    if not isinstance(body, dict):
        if is_literal(body):
            yield f"{kind.name} must be a mapping, not {_shown(body)}."
        return
    given = set()
    for key, value in body.items():
        if field := kind.fields.get(key) or kind.extensions.get(key):
            given.add(field)
            yield from field_mistakes(field, value)
        else:
            yield f"{kind.name} has no field {quote(key)}.{suggest(key, kind.fields)}"
    for field in kind.fields.values():
        if field.descriptor.is_required and field not in given:
            yield f"{kind.name} needs its required field {quote(field.name)}."
    for names in kind.oneofs:
        if len(members := [name for name in names if body.get(name) is not None]) > 1:
            yield f"{kind.name} can have only one of {', '.join(members)}."


def field_mistakes(field: Field, value: Any) -> Iterator[str]:
    label = f"{field.descriptor.containing_type.name}.{field.name}"
    if not is_literal(value):
        return
    if not field.descriptor.is_repeated:
        yield from _item_mistakes(field, value, label)
    elif field.inner and field.is_map and isinstance(value, dict):
        for pair in value.items():
            for part, item in zip(field.inner.fields.values(), pair, strict=True):
                yield from _item_mistakes(part, item, f"a {part.name} of {label}")
    elif not field.is_map and isinstance(value, list | tuple):
        for item in value:
            yield from _item_mistakes(field, item, label)
    else:
        yield f"{label} must be {'a mapping' if field.is_map else 'a list'}, not {_shown(value)}."


def _within(value: Any, low: int, beyond: int) -> bool:
    return type(value) is int and low <= value < beyond


def _item_mistakes(field: Field, value: Any, label: str) -> Iterator[str]:
    if not is_literal(value):
        return
    if field.inner is not None:
        yield from mistakes_in(field.inner, value, label)
    elif (enum := field.descriptor.enum_type) is not None:
        names = enum.values_by_name
        if not (_within(value, -(2**31), 2**31) or (isinstance(value, str) and value in names)):
            yield f"{label} must be a {enum.name}, not {_shown(value)}.{suggest(value, names)}"
    else:
        expected, fits = SCALARS[field.descriptor.cpp_type]
        if not fits(value):
            yield f"{label} must be {expected}, not {_shown(value)}."


def _shown(value: Any) -> str:
    """Masked before the cut, since half a secret would no longer be recognised."""
    return f"{redact(repr(value)):.60}"
