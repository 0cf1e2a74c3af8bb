"""Protobuf messages as plain values, and rows checked against their types.

Unlike protobuf's JSON mapping, this keeps 64-bit numbers as numbers and bytes as bytes, so that a value
from a reply can be compared, or sent back, as it is.
"""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from robots.files import quote, suggest
from robots.system.secrets import redact
from robots.wire.bodies import is_literal
from robots.wire.message import LazyBody

BUILD_FAULTS = (ValueError, TypeError, AttributeError, OverflowError, RecursionError)

Convert = Callable[[Any], Any]


class LazyProto(LazyBody):
    message: Any
    converted: dict[str, Any] | None = None

    def plain(self) -> dict[str, Any]:
        if self.converted is None:
            self.converted = to_plain(self.message)
        return self.converted

    def narrowed(self, key: str) -> dict[str, Any]:
        message = self.message
        if self.converted is None:
            for name, optional, convert in _fields_of(message.DESCRIPTOR):
                if name == key and convert is None and not optional:
                    return {key: getattr(message, key)}
                if name == key and convert is to_plain:
                    return {key: LazyProto(getattr(message, key)) if message.HasField(key) else None}
        return self.plain()


def to_plain(message: Any) -> dict[str, Any]:
    """Every field by name. An unset message or `oneof` member is None; other fields have their defaults."""
    plain: dict[str, Any] = {}
    for name, optional, convert in _fields_of(message.DESCRIPTOR):
        if optional and not message.HasField(name):
            plain[name] = None
        else:
            value = getattr(message, name)
            plain[name] = value if convert is None else convert(value)
    return plain


@cache
def _fields_of(descriptor: Any) -> list[tuple[str, bool, Convert | None]]:
    return [
        (
            field.name,
            not field.is_repeated and bool(field.message_type or field.containing_oneof),
            _converter(field),
        )
        for field in descriptor.fields
    ]


def _converter(field: Any) -> Convert | None:
    if _is_map(field):
        of_value = _item_converter(field.message_type.fields_by_name["value"])
        return dict if of_value is None else lambda items: {key: of_value(items[key]) for key in items}
    of_item = _item_converter(field)
    if field.is_repeated:
        return list if of_item is None else lambda items: list(map(of_item, items))
    return of_item


def _item_converter(field: Any) -> Convert | None:
    if field.enum_type is not None:
        names = {number: value.name for number, value in field.enum_type.values_by_number.items()}
        return lambda number: names.get(number, number)
    return None if field.message_type is None else to_plain


def _is_map(field: Any) -> bool:
    return field.message_type is not None and bool(field.message_type.GetOptions().map_entry)


def from_plain(message_class: Any, body: Any) -> Any:
    """Raises one of BUILD_FAULTS if the body does not fit the type."""
    _refuse_what_would_change(message_class.DESCRIPTOR, body)
    try:
        return message_class(**(body or {}))
    except TypeError:
        return message_class(**_with_bytes(message_class.DESCRIPTOR, body))


def _refuse_what_would_change(descriptor: Any, body: Any) -> None:
    """protobuf itself splits text into a list of letters, and keeps only the last member of a `oneof`."""
    if not isinstance(body, dict):
        return
    compound, oneofs = _risks_of(descriptor)
    for names in oneofs:
        if sum(body.get(name) is not None for name in names) > 1:
            raise ValueError(f"{descriptor.name} can have only one of {', '.join(names)}")
    for name, is_list, inner in compound:
        if (value := body.get(name)) is None:
            continue
        if is_list and isinstance(value, str | bytes | dict):
            raise ValueError(f"{descriptor.name}.{name} must be a list")
        for item in () if inner is None else value if is_list else (value,):
            _refuse_what_would_change(inner, item)


@cache
def _risks_of(descriptor: Any) -> tuple[list[tuple[str, bool, Any]], list[list[str]]]:
    compound = [
        (field.name, field.is_repeated, field.message_type)
        for field in descriptor.fields
        if (field.is_repeated or field.message_type) and not _is_map(field)
    ]
    oneofs = [[field.name for field in oneof.fields] for oneof in descriptor.oneofs]
    return compound, [names for names in oneofs if len(names) > 1]


def _with_bytes(descriptor: Any, body: Any) -> Any:
    """The body with text in `bytes` fields encoded, since a table can hold only text."""
    if not isinstance(body, dict):
        return body
    fields = descriptor.fields_by_name
    return {
        key: _field_with_bytes(fields[key], value) if key in fields else value for key, value in body.items()
    }


def _field_with_bytes(field: Any, value: Any) -> Any:
    if _is_map(field) and isinstance(value, dict):
        of_value = field.message_type.fields_by_name["value"]
        return {key: _field_with_bytes(of_value, item) for key, item in value.items()}
    if isinstance(value, list):
        return [_field_with_bytes(field, item) for item in value]
    if field.type == FieldDescriptor.TYPE_BYTES and isinstance(value, str):
        return value.encode()
    return value if field.message_type is None else _with_bytes(field.message_type, value)


def mistakes_in(descriptor: Any, body: Any) -> Iterator[str]:
    """Each way in which a row's body cannot be a message of this type."""
    if not is_literal(body):
        return
    if not isinstance(body, dict):
        yield f"{descriptor.name} must be a mapping, not {_shown(body)}."
        return
    fields = descriptor.fields_by_name
    for key, value in body.items():
        if key in fields:
            yield from _field_mistakes(fields[key], value)
        else:
            yield f"{descriptor.name} has no field {quote(key)}.{suggest(key, fields)}"
    for field in descriptor.fields:
        if field.is_required and field.name not in body:
            yield f"{descriptor.name} needs its required field {quote(field.name)}."
    for oneof in descriptor.oneofs:
        given = [field.name for field in oneof.fields if body.get(field.name) is not None]
        if len(given) > 1:
            yield f"{descriptor.name} can have only one of {', '.join(given)}."


def _field_mistakes(field: Any, value: Any) -> Iterator[str]:
    label = f"{field.containing_type.name}.{field.name}"
    if not is_literal(value):
        return
    if not field.is_repeated:
        yield from _item_mistakes(field, value, label)
    elif _is_map(field) and isinstance(value, dict):
        for pair in value.items():
            for part, item in zip(field.message_type.fields, pair, strict=True):
                yield from _item_mistakes(part, item, f"a {part.name} of {label}")
    elif not _is_map(field) and isinstance(value, list | tuple):
        for item in value:
            yield from _item_mistakes(field, item, label)
    else:
        yield f"{label} must be {'a mapping' if _is_map(field) else 'a list'}, not {_shown(value)}."


SCALARS: dict[int, tuple[str, Callable[[Any], bool]]] = {
    FieldDescriptor.CPPTYPE_INT32: ("a 32-bit whole number", lambda value: _within(value, -(2**31), 2**31)),
    FieldDescriptor.CPPTYPE_INT64: ("a whole number", lambda value: _within(value, -(2**63), 2**63)),
    FieldDescriptor.CPPTYPE_UINT32: ("a 32-bit whole number from 0", lambda value: _within(value, 0, 2**32)),
    FieldDescriptor.CPPTYPE_UINT64: ("a whole number from 0", lambda value: _within(value, 0, 2**64)),
    FieldDescriptor.CPPTYPE_FLOAT: ("a number", lambda value: type(value) in (int, float)),
    FieldDescriptor.CPPTYPE_DOUBLE: ("a number", lambda value: type(value) in (int, float)),
    FieldDescriptor.CPPTYPE_BOOL: ("true or false", lambda value: isinstance(value, int)),
    FieldDescriptor.CPPTYPE_STRING: ("text", lambda value: isinstance(value, str | bytes)),
}


def _within(value: Any, low: int, beyond: int) -> bool:
    return type(value) is int and low <= value < beyond


def _item_mistakes(field: Any, value: Any, label: str) -> Iterator[str]:
    if not is_literal(value):
        return
    if field.message_type is not None:
        yield from mistakes_in(field.message_type, value)
    elif field.enum_type is not None:
        names = field.enum_type.values_by_name
        if not (_within(value, -(2**31), 2**31) or (isinstance(value, str) and value in names)):
            yield f"{label} must be a {field.enum_type.name}, not {_shown(value)}.{suggest(value, names)}"
    else:
        expected, fits = SCALARS[field.cpp_type]
        if not fits(value):
            yield f"{label} must be {expected}, not {_shown(value)}."


def _shown(value: Any) -> str:
    """Masked before the cut, since half a secret would no longer be recognised."""
    return f"{redact(repr(value)):.60}"
