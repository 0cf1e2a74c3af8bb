"""Protobuf messages as plain values, and back.

Unlike protobuf's JSON mapping, this keeps 64-bit numbers as numbers and bytes as bytes, so that a value
from a reply can be compared, or sent back, as it is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from google.protobuf.descriptor import FieldDescriptor

from robots.wire.message import LazyBody

BUILD_FAULTS = (LookupError, ValueError, TypeError, AttributeError, OverflowError, RecursionError)

Convert = Callable[[Any], Any]


class Definitions(Protocol):
    def fields_of(self, descriptor: Any) -> dict[str, "Field"]: ...

    def find(self, name: str) -> "MessageType": ...

    def find_exact(self, full_name: str) -> "MessageType": ...


@dataclass(frozen=True, eq=False)
class Field:
    """A field or an extension, under the name that rows use."""

    name: str
    descriptor: Any
    inner: "MessageType | None"
    in_oneof: bool
    # For an extension, its key in `message.Extensions`.
    handle: Any

    @property
    def is_map(self) -> bool:
        return self.inner is not None and bool(self.inner.descriptor.GetOptions().map_entry)

    @property
    def is_nullable(self) -> bool:
        """Whether it reads as None while unset. A declared default is what the sender means by that."""
        return bool(self.descriptor.has_presence and not self.descriptor.has_default_value)

    def is_set(self, message: Any) -> Any:
        return message.HasField(self.name) if self.handle is None else message.HasExtension(self.handle)

    def get(self, message: Any) -> Any:
        return getattr(message, self.name) if self.handle is None else message.Extensions[self.handle]


class LazyProto(LazyBody):
    message: Any
    kind: Any
    converted: Any = None

    def plain(self) -> Any:
        if self.converted is None:
            self.converted = self.kind.to_plain(self.message)
        return self.converted

    def narrowed(self, key: str) -> Any:
        if self.converted is None:
            found = self.kind.direct_fields.get(key)
            if found is not None:
                message = self.message
                nullable, inner = found
                if nullable and not message.HasField(key):
                    return {key: None}
                value = getattr(message, key)
                return {key: value if inner is None else LazyProto(value, inner)}
        return self.plain()


class MessageType:
    """How one type is read and written. Types may hold each other, so each table is made on first use."""

    def __init__(self, descriptor: Any, message_class: Any, definitions: Definitions) -> None:
        self.name: str = descriptor.name
        self.descriptor = descriptor
        self.message_class = message_class
        self.definitions = definitions

    @cached_property
    def fields(self) -> dict[str, Field]:
        return self.definitions.fields_of(self.descriptor)

    @cached_property
    def extensions(self) -> dict[str, Field]:
        """By each spelling that a row may use."""
        return {
            spelling: field
            for field in self.fields.values()
            if field.handle is not None
            for spelling in (field.name, field.descriptor.full_name, f"[{field.descriptor.full_name}]")
            if self.fields.get(spelling, field) is field
        }

    @cached_property
    def oneofs(self) -> list[list[str]]:
        members = [[field.name for field in oneof.fields] for oneof in self.descriptor.oneofs]
        return [names for names in members if len(names) > 1]

    @cached_property
    def direct_fields(self) -> dict[str, tuple[bool, "MessageType | None"]]:
        """Those that a lazy body can give with no converting."""
        return {
            name: (field.is_nullable, field.inner)
            for name, field in self.fields.items()
            if not (field.handle or field.descriptor.is_repeated or field.descriptor.enum_type)
        }

    @cached_property
    def _readers(self) -> list[tuple[str, bool, Convert | None]]:
        return [(f.name, f.is_nullable, _reader(f)) for f in self.fields.values() if f.handle is None]

    @cached_property
    def _extension_readers(self) -> list[tuple[Field, bool, Convert | None]]:
        return [(f, f.is_nullable, _reader(f)) for f in self.fields.values() if f.handle is not None]

    @cached_property
    def _writers(self) -> list[tuple[str, Convert]]:
        """For the values that protobuf does not take as they are."""
        fields = {**self.fields, **self.extensions}
        return [(name, write) for name, field in fields.items() if (write := _writer(field))]

    def to_plain(self, message: Any) -> Any:
        """Every field by name."""
        plain: dict[str, Any] = {}
        for name, nullable, convert in self._readers:
            if nullable and not message.HasField(name):
                plain[name] = None
            else:
                value = getattr(message, name)
                plain[name] = value if convert is None else convert(value)
        for field, nullable, convert in self._extension_readers:
            if nullable and not field.is_set(message):
                plain[field.name] = None
            else:
                value = field.get(message)
                plain[field.name] = value if convert is None else convert(value)
        return plain

    def written_as(self, body: Any) -> tuple["MessageType", Any]:
        """The type and the fields that a row's value stands for, or its whole message. Raises ValueError."""
        return self, body

    def build(self, body: Any) -> Any:
        """A message. Raises one of BUILD_FAULTS if the body does not fit the type."""
        made = self.prepare(body)
        return self.message_class(**made) if isinstance(made, dict) else made

    def prepare(self, body: Any) -> Any:
        """What protobuf takes for a field of this type: a mapping, which is faster, or a message."""
        if not isinstance(body, dict):
            if isinstance(body, self.message_class):
                return body
            raise TypeError(f"{self.name} must be a mapping")
        # protobuf itself would keep only the last member.
        for names in self.oneofs:
            if len([name for name in names if body.get(name) is not None]) > 1:
                raise ValueError(f"{self.name} can have only one of {', '.join(names)}")
        values = body
        for name, write in self._writers:
            value = body.get(name)
            if value is not None:
                if values is body:
                    values = dict(body)
                values[name] = write(value)
        return self._extended(values) if self.extensions else values

    def _extended(self, values: dict[str, Any]) -> Any:
        extensions = self.extensions
        message = self.message_class(**{key: value for key, value in values.items() if key not in extensions})
        for key, value in values.items():
            if key in extensions and value is not None:
                field = extensions[key]
                if field.descriptor.is_repeated:
                    field.get(message).extend(value)
                elif field.inner is not None:
                    field.get(message).SetInParent()
                    field.get(message).MergeFrom(value)
                else:
                    message.Extensions[field.handle] = value
        return message


def enum_names(enum: Any) -> dict[int, str]:
    """Of several names for one number, protobuf reads the first."""
    return {value.number: value.name for value in reversed(list(enum.values))}


def _reader(field: Field) -> Convert | None:
    if field.inner is not None and field.is_map:
        of_value = _item_reader(field.inner.fields["value"])
        return dict if of_value is None else lambda items: {key: of_value(items[key]) for key in items}
    of_item = _item_reader(field)
    if field.descriptor.is_repeated:
        return list if of_item is None else lambda items: list(map(of_item, items))
    return of_item


def _item_reader(field: Field) -> Convert | None:
    if field.descriptor.enum_type is not None:
        names = enum_names(field.descriptor.enum_type)
        return lambda number: names.get(number, number)
    return None if field.inner is None else field.inner.to_plain


def _writer(field: Field) -> Convert | None:
    if field.inner is not None and field.is_map:
        of_value = _item_writer(field.inner.fields["value"], True)
        return of_value and (lambda items: {key: of_value(item) for key, item in items.items()})
    of_item = _item_writer(field, field.handle is not None)
    if not field.descriptor.is_repeated:
        return of_item

    def write_list(items: Any) -> Any:
        # protobuf itself would split text into a list of letters.
        if isinstance(items, (str, bytes, dict)):
            raise ValueError(f"{field.name} must be a list")
        return items if of_item is None else list(map(of_item, items))

    return write_list


def _item_writer(field: Field, is_strict: bool) -> Convert | None:
    """In maps and extensions, protobuf takes only whole messages and the numbers of enum values."""
    enum = field.descriptor.enum_type
    if field.inner is not None:
        return field.inner.build if is_strict else field.inner.prepare
    if enum is not None and (is_strict or enum.is_closed):
        numbers = {value.name: value.number for value in enum.values}
        return lambda value: numbers[value] if isinstance(value, str) else value
    return _as_bytes if field.descriptor.type == FieldDescriptor.TYPE_BYTES else None


def _as_bytes(value: Any) -> Any:
    """A table can hold only text."""
    return value.encode() if isinstance(value, str) else value
