"""Protobuf bodies: the message itself, or an envelope that holds it as bytes or as a member."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.message import EncodeError as ProtobufEncodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from robots.files import quote
from robots.wire.bodies import Body, as_seq, merge, put
from robots.wire.errors import EncodeError, WireError
from robots.wire.field_types import DeclaredField
from robots.wire.message import Message
from robots.wire.names import IdTable
from robots.wire.proto_checks import mistakes_in
from robots.wire.proto_fields import Codes, ErrorField, find_path, getter, is_label, is_text
from robots.wire.proto_names import MessageTypes
from robots.wire.proto_schema import AmbiguousName
from robots.wire.proto_types import declared_field
from robots.wire.proto_values import BUILD_FAULTS, LazyProto, MessageType
from robots.wire.spec import BodyFields

_ZIGZAG = (FieldDescriptor.TYPE_SINT32, FieldDescriptor.TYPE_SINT64)
_ENCODE_FAULTS = (ProtobufEncodeError, *BUILD_FAULTS)


class Carrier:
    """A type, with those of the protocol's fields and constants that it has."""

    def __init__(
        self,
        kind: MessageType,
        seq: str | None,
        error: str | None,
        success: Codes,
        constants: Mapping[str, Any],
    ) -> None:
        self.kind = kind
        self._parse = kind.message_class.FromString
        seq_path, error_path = find_path(kind, seq), find_path(kind, error)
        self._seq_keys = [field.name for field in seq_path] if is_label(seq_path) else []
        self.get_seq = getter(seq_path) if self._seq_keys else None
        self._is_seq_text = bool(self._seq_keys) and is_text(seq_path[-1])
        is_plain = len(self._seq_keys) == 1 and seq_path[0].descriptor.type not in _ZIGZAG
        self._seq_number = seq_path[0].descriptor.number if is_plain else None
        self._is_seq_required = any(field.descriptor.is_required for field in seq_path)
        self.error = ErrorField(error_path, success) if error_path and not error_path[-1].is_map else None
        self.constants = {key: value for key, value in constants.items() if key in kind.fields}
        self.adds_fields = bool(self.constants or self._seq_keys)

    def with_common(self, body: Mapping[str, Any], seq: int) -> dict[str, Any]:
        """The body with the constants and the sequence number."""
        whole = dict(self.constants)
        if self._seq_keys and not seq and (self._is_seq_required or not self._is_seq_text):
            put(whole, self._seq_keys, "" if self._is_seq_text else 0)
        merge(whole, body)
        # Last, since a row may send back a head that it received, with the old number in it.
        if self._seq_keys and seq:
            put(whole, self._seq_keys, str(seq) if self._is_seq_text else seq)
        return whole

    def parse(self, data: bytes, message: Message) -> Any:
        try:
            parsed = self._parse(data)
        except DecodeError:
            message.seq = message.seq or self._seq_beside_damage(data)
            raise WireError(f"the body is not a protobuf {self.kind.name}") from None
        if self.get_seq is not None:
            seq = self.get_seq(parsed)
            if type(seq) is not int:
                seq = as_seq(seq.decode(errors="replace") if type(seq) is bytes else seq)
            message.seq = seq
        return parsed

    def _seq_beside_damage(self, data: bytes) -> int:
        """A fault inside a nested message leaves the outer fields readable."""
        with suppress(DecodeError):
            fields: Any = UnknownFieldSet(Empty.FromString(data))
            for field in fields:
                if field.field_number == self._seq_number:
                    return as_seq(
                        field.data.decode(errors="replace") if type(field.data) is bytes else field.data
                    )
        return 0

    def read_error(self, parsed: Any, message: Message) -> None:
        if self.error is not None and message.error is None:
            message.error = self.error.read(parsed)


class ProtobufBody(Body):
    """Each message is of the type with its name. `fields` names fields that the types have in common."""

    def __init__(
        self, types: MessageTypes, fields: BodyFields, success: Codes, constants: Mapping[str, Any]
    ) -> None:
        self.types = types
        self._fields = fields
        self._success = success
        self._constants = constants
        # Whether an error code would be out of reach in a message of an unknown type.
        self._is_error_inside = bool(fields.error)
        # A name with no type raises, so a server cannot fill this with names of its own.
        self._carrier_of = cache(lambda name: self.carrier(types.find(name)))

    def carrier(self, kind: MessageType) -> Carrier:
        return Carrier(kind, self._fields.seq, self._fields.error, self._success, self._constants)

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        if body is None:
            body = {}
        try:
            data: bytes = self._build(self._carrier_of(name), name, body, seq).SerializeToString()
        except _ENCODE_FAULTS as error:
            mistakes = self.check_name(name) or self.check(name, body)
            raise EncodeError(
                mistakes[0] if mistakes else f"{quote(name)} cannot be built: {error}"
            ) from None
        return data

    def _build(self, carrier: Carrier, name: str, body: Any, seq: int) -> Any:
        return carrier.kind.build(carrier.with_common(body, seq) if carrier.adds_fields else body)

    def decode(self, data: bytes, message: Message) -> None:
        try:
            carrier = self._carrier_of(message.name) if message.known else None
        except AmbiguousName as error:
            raise WireError(f"{error.args[0]} Say which in `types`") from None
        except LookupError:
            carrier = None
        if carrier is None:
            self._note_unknown(message, bool(data))
        else:
            parsed = carrier.parse(data, message)
            message.body = LazyProto(parsed, carrier.kind)
            carrier.read_error(parsed, message)

    def _note_unknown(self, message: Message, has_content: bool) -> None:
        message.known, message.body = False, {}
        if has_content and self._is_error_inside:
            # A reply that may be a refusal is no success.
            message.error = f"unreadable reply ({message.name})"

    def check(self, name: str, body: Any) -> list[str]:
        carrier = self._carrier_of(name)
        return list(
            mistakes_in(carrier.kind, carrier.with_common(body, 0) if isinstance(body, dict) else body)
        )

    def check_code(self, reply: str, code: str) -> list[str]:
        try:
            fields = self._error_fields(reply)
        except LookupError:
            return []
        reasons = [field.why_never(code) for field in fields]
        return reasons[:1] if all(reasons) else []

    def _error_fields(self, reply: str) -> list[ErrorField]:
        return [error] if (error := self._carrier_of(reply).error) else []

    def check_name(self, name: str) -> list[str]:
        try:
            self._carrier_of(name)
        except LookupError as error:
            return [error.args[0]]
        return []

    def field_type(self, name: str, steps: Sequence[str]) -> DeclaredField | None:
        return None if self.check_name(name) else declared_field(self._carrier_of(name).kind, steps)


class Envelope(ProtobufBody):
    """Wraps every message, and has the seq and the constants. The error may be in it or in the message."""

    def __init__(self, envelope: MessageType, table: IdTable, *args: Any) -> None:
        super().__init__(*args)
        self.outer = ProtobufBody.carrier(self, envelope)
        self._table = table
        self._is_error_inside = self._is_error_inside and self.outer.error is None
        name_path = find_path(envelope, self._fields.name)
        self._name_keys = [field.name for field in name_path]
        self._get_name = getter(name_path) if name_path else None
        self._is_name_text = bool(name_path) and is_text(name_path[-1])

    def carrier(self, kind: MessageType) -> Carrier:
        return Carrier(kind, None, self._fields.error, self._success, {})

    def _build(self, carrier: Carrier, name: str, body: Any, seq: int) -> Any:
        values = self.outer.with_common(self._contents(name, carrier.kind.build(body)), seq)
        if self._name_keys:
            label = name if self._is_name_text and not self._table.ids else self._table.id_of(name)
            put(values, self._name_keys, str(label) if self._is_name_text else label)
        return self.outer.kind.build(values)

    def _error_fields(self, reply: str) -> list[ErrorField]:
        return [*super()._error_fields(reply), *filter(None, [self.outer.error])]

    def _contents(self, name: str, inner: Any) -> dict[str, Any]:
        raise NotImplementedError

    def _open(self, data: bytes, message: Message) -> Any:
        outer = self.outer.parse(data, message)
        if self._get_name is not None:
            label = self._get_name(outer)
            label = label.decode(errors="replace") if type(label) is bytes else label
            message.name, message.known = self._table.name_of(label)
        self.outer.read_error(outer, message)
        return outer


class BytesEnvelope(Envelope):
    """Holds the message serialised, in the `payload` field."""

    def __init__(self, envelope: MessageType, *args: Any) -> None:
        super().__init__(envelope, *args)
        path = find_path(envelope, self._fields.payload)
        self._payload_keys = [field.name for field in path]
        self._get_payload = getter(path)

    def _contents(self, name: str, inner: Any) -> dict[str, Any]:
        contents: dict[str, Any] = {}
        put(contents, self._payload_keys, inner.SerializeToString())
        return contents

    def decode(self, data: bytes, message: Message) -> None:
        ProtobufBody.decode(self, self._get_payload(self._open(data, message)), message)


class MemberEnvelope(Envelope):
    """Holds the message in a member of a `oneof`, or in an extension. Their names are the message names."""

    names_messages = True

    def __init__(self, envelope: MessageType, *args: Any) -> None:
        super().__init__(envelope, *args)
        self._members = self.types.members or {}
        self._by_handle = {field.handle: name for name, field in self._members.items() if field.handle}

    def _contents(self, name: str, inner: Any) -> dict[str, Any]:
        return {name: inner}

    def decode(self, data: bytes, message: Message) -> None:
        outer = self._open(data, message)
        if self._by_handle:
            held = [self._by_handle[field] for field, _ in outer.ListFields() if field in self._by_handle]
            name = message.name if message.name in held else held[0] if held else None
        else:
            name = outer.WhichOneof(self._fields.payload)
        if name is not None and name in self._members:
            carrier, inner = self._carrier_of(name), self._members[name].get(outer)
            message.name, message.known, message.body = name, True, LazyProto(inner, carrier.kind)
            carrier.read_error(inner, message)
        else:
            message.name = name or message.name
            self._note_unknown(message, len(UnknownFieldSet(outer)) > 0)
