"""Protobuf bodies: the message itself, or an envelope that holds it as bytes or in a `oneof`."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import DecodeError
from google.protobuf.message import EncodeError as ProtobufEncodeError

from robots.files import InputError, Location, quote, suggest
from robots.wire.bodies import Body, Success, merge, put
from robots.wire.errors import EncodeError, WireError
from robots.wire.message import UNNAMED, Message
from robots.wire.names import IdTable, Renaming
from robots.wire.proto_schema import Schema
from robots.wire.proto_values import BUILD_FAULTS, LazyProto, from_plain, mistakes_in
from robots.wire.spec import BodyFields

_ENCODE_FAULTS = (LookupError, ProtobufEncodeError, *BUILD_FAULTS)


class ProtobufBody(Body):
    """Each message is of the type with its name. `fields` names fields that the types have in common."""

    def __init__(
        self,
        schema: Schema,
        types: Mapping[str, str],
        fields: BodyFields,
        success: Success,
        constants: Mapping[str, Any],
    ) -> None:
        self._schema = schema
        self._type_names = Renaming(types)
        self._fields = fields
        self._success = success
        self._constants = constants
        # A name with no type raises, so a server cannot fill this with names of its own.
        self._class_of = cache(self._find_class)

    def _find_class(self, name: str) -> Any:
        return self._schema.message_class(self._type_names.apply(name))

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        try:
            data: bytes = self._build(self._class_of(name), name, body, seq).SerializeToString()
        except _ENCODE_FAULTS as error:
            mistakes = self.check_name(name) or self.check(name, body or {})
            raise EncodeError(
                mistakes[0] if mistakes else f"{quote(name)} cannot be built: {error}"
            ) from None
        return data

    def _build(self, message_class: Any, name: str, body: Any, seq: int) -> Any:
        if self._constants or self._fields.seq:
            body = self._with_common(message_class.DESCRIPTOR, body or {}, seq)
        return from_plain(message_class, body)

    def _with_common(self, descriptor: Any, body: Mapping[str, Any], seq: int) -> dict[str, Any]:
        """The body with the constants and the sequence number, where its type has fields for them."""
        whole = {k: v for k, v in _nested(self._common(seq)).items() if k in descriptor.fields_by_name}
        merge(whole, body)
        return whole

    def _common(self, seq: int) -> dict[str, Any]:
        return {**self._constants, self._fields.seq: seq} if self._fields.seq else dict(self._constants)

    def decode(self, data: bytes, message: Message) -> None:
        parsed = self._parse(data, message)
        if parsed is not None:
            message.body = LazyProto(parsed)
            self._read_seq_and_error(parsed, message)

    def _parse(self, data: bytes, message: Message) -> Any:
        """None for a message that has no type, which is then counted as unknown."""
        try:
            message_class = self._class_of(message.name) if message.known else None
        except LookupError:
            message_class = None
        if message_class is None:
            message.known, message.body = False, {}
            if data and self._fields.error:
                # The error code is out of reach, and a reply that may be a refusal is no success.
                message.error = f"unreadable reply ({message.name})"
            return None
        return _parse_as(message_class, data)

    def _read_seq_and_error(self, parsed: Any, message: Message) -> None:
        if self._fields.seq and (found := _lookup(parsed, self._fields.seq)):
            message.seq = found[0]
        if self._fields.error and (found := _lookup(parsed, self._fields.error)):
            code, field = found
            message.error = self._success.error_in(code)
            if message.error is not None and field.enum_type and code in field.enum_type.values_by_number:
                name = field.enum_type.values_by_number[code].name
                message.error = self._success.error_in(name)

    def check(self, name: str, body: Any) -> list[str]:
        descriptor = self._class_of(name).DESCRIPTOR
        if isinstance(body, dict) and self._fields.payload is None:
            body = self._with_common(descriptor, body, 0)
        return list(mistakes_in(descriptor, body))

    def check_name(self, name: str) -> list[str]:
        try:
            self._class_of(name)
        except LookupError as error:
            return [error.args[0]]
        return []


class BytesEnvelope(ProtobufBody):
    """One type wraps every message, which it holds serialised in the `payload` field."""

    def __init__(self, envelope: Any, table: IdTable, *args: Any) -> None:
        super().__init__(*args)
        self._envelope = envelope
        self._table = table

    def _build(self, message_class: Any, name: str, body: Any, seq: int) -> Any:
        values = {**self._common(seq), **self._contents(name, from_plain(message_class, body))}
        return from_plain(self._envelope, _nested(values))

    def _contents(self, name: str, inner: Any) -> dict[str, Any]:
        contents = {str(self._fields.payload): inner.SerializeToString()}
        if self._fields.name:
            contents[self._fields.name] = self._table.id_of(name) if self._table.ids else name
        return contents

    def decode(self, data: bytes, message: Message) -> None:
        outer = _parse_as(self._envelope, data)
        inner = self._open(outer, message)
        if inner is not None:
            message.body = LazyProto(inner)
            self._read_seq_and_error(inner, message)
        self._read_seq_and_error(outer, message)

    def _open(self, outer: Any, message: Message) -> Any:
        if self._fields.name and (label := _lookup(outer, self._fields.name)):
            message.name, message.known = self._table.name_of(label[0])
        payload = _lookup(outer, str(self._fields.payload))
        return self._parse(payload[0] if payload else b"", message)


class OneofEnvelope(BytesEnvelope):
    """One type wraps every message as a member of a `oneof`, whose field names are the message names."""

    names_messages = True

    def _find_class(self, name: str) -> Any:
        members = {
            field.name: field
            for field in self._envelope.DESCRIPTOR.oneofs_by_name[self._fields.payload].fields
        }
        if name not in members or members[name].message_type is None:
            raise LookupError(f"the envelope has no message {quote(name)}.{suggest(name, members)}")
        return self._schema.message_class(members[name].message_type.full_name)

    def _contents(self, name: str, inner: Any) -> dict[str, Any]:
        return {name: inner}

    def _open(self, outer: Any, message: Message) -> Any:
        member = outer.WhichOneof(self._fields.payload)
        inner = getattr(outer, member) if member else None
        message.name, message.body = member or UNNAMED, {}
        message.known = hasattr(inner, "DESCRIPTOR")
        return inner if message.known else None


def _parse_as(message_class: Any, data: bytes) -> Any:
    try:
        return message_class.FromString(data)
    except DecodeError:
        raise WireError(f"the body is not a protobuf {message_class.DESCRIPTOR.name}") from None


def _lookup(parsed: Any, path: str) -> tuple[Any, Any] | None:
    """The value and the field at a dotted path, if this type has a plain one there."""
    *parents, last = path.split(".")
    for parent in parents:
        parsed = getattr(parsed, parent, None)
    field = parsed.DESCRIPTOR.fields_by_name.get(last) if hasattr(parsed, "DESCRIPTOR") else None
    if field is None or field.is_repeated or field.message_type is not None:
        return None
    return getattr(parsed, last), field


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    document: dict[str, Any] = {}
    for path, value in values.items():
        put(document, path.split("."), value)
    return document


def make_body(
    schema: Schema,
    types: Mapping[str, str],
    envelope_name: str | None,
    fields: BodyFields,
    table: IdTable,
    success: Success,
    constants: Mapping[str, Any],
    locate: Callable[[str], Location],
) -> Body:
    """The protobuf body format of one direction. Raises InputError."""
    for type_name in types.values():
        if "*" not in type_name:
            _class_or_refuse(schema, type_name, locate("types"))
    # A misspelt error field would make every refusal a success.
    for part in ".".join(filter(None, (fields.seq, fields.error))).split("."):
        if part and part not in schema.field_names:
            message = f"no message has a field {quote(part)}.{suggest(part, schema.field_names)}"
            raise InputError.at(locate("fields"), message)
    shared = (schema, types, fields, success, constants)
    if envelope_name is None:
        if fields.name or fields.payload:
            message = (
                "a protobuf body cannot name its own type: put an id in the `header`, or add an `envelope`."
            )
            raise InputError.at(locate("fields"), message)
        return ProtobufBody(*shared)
    envelope = _class_or_refuse(schema, envelope_name, locate("envelope"))
    for key in (fields.name, fields.seq):
        if key and _lookup(envelope(), key) is None:
            names = envelope.DESCRIPTOR.fields_by_name
            message = f"{envelope_name} has no plain field {quote(key)}.{suggest(key, names)}"
            raise InputError.at(locate("fields"), message)
    if fields.payload in envelope.DESCRIPTOR.oneofs_by_name:
        return OneofEnvelope(envelope, table, *shared)
    payload = _lookup(envelope(), fields.payload or "")
    if payload is None or payload[1].type != FieldDescriptor.TYPE_BYTES:
        message = f"`fields` needs a `payload`: a bytes field or a oneof of {envelope_name}."
        raise InputError.at(locate("fields"), message)
    return BytesEnvelope(envelope, table, *shared)


def _class_or_refuse(schema: Schema, name: str, location: Location) -> Any:
    try:
        return schema.message_class(name)
    except LookupError as error:
        raise InputError.at(location, error.args[0]) from None
