"""The types of google.protobuf that rows may write as protobuf's JSON mapping does, or field by field."""

from datetime import datetime, timedelta
from functools import cached_property
from typing import Any

from google.protobuf.message import DecodeError

from robots.files import parse_duration
from robots.wire.proto_values import MessageType

# A Struct holds every number as a double.
MAX_EXACT_INTEGER = 2**53
# Each level is parsed on its own, so protobuf's own limit on nesting does not count them.
MAX_ANY_DEPTH = 8
TYPE_KEY = "@type"
TYPE_URL = "type.googleapis.com/"
VALUE_KINDS = ("null_value", "number_value", "string_value", "bool_value", "struct_value", "list_value")


class ShortForm(MessageType):
    """A type that has a shorter spelling than a mapping of its fields."""

    def prepare(self, body: Any) -> Any:
        return super().prepare(body if isinstance(body, self.message_class) else self.written_as(body)[1])


class Wrapper(ShortForm):
    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        return self, body if isinstance(body, dict) else {"value": body}


class Timestamp(ShortForm):
    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        if isinstance(body, dict):
            return self, body
        message = self.message_class()
        try:
            message.FromJsonString(body.isoformat() if isinstance(body, datetime) else body)
        except (ValueError, AttributeError, TypeError):
            raise ValueError('a time such as "2030-01-31T12:00:00Z", or {seconds: N}') from None
        return self, message


class Duration(ShortForm):
    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        if isinstance(body, dict):
            return self, body
        message = self.message_class()
        try:
            try:
                # Only protobuf's own spelling has a sign and nanoseconds.
                message.FromJsonString(str(body))
            except ValueError:
                message.FromTimedelta(timedelta(seconds=parse_duration(body)))
        except (ValueError, OverflowError):
            raise ValueError("a duration such as 1.5s, or {seconds: N}") from None
        return self, message


class FieldMask(ShortForm):
    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        if isinstance(body, str):
            body = body.replace(",", " ").split()
        return self, body if isinstance(body, dict) else {"paths": body}


class Json(ShortForm):
    """Struct, Value and ListValue, which rows see as the values that they stand for."""

    @cached_property
    def direct_fields(self) -> dict[str, Any]:
        return {}

    def to_plain(self, message: Any) -> Any:
        return _read_json(self.name, message)

    def prepare(self, body: Any) -> Any:
        made = super().prepare(body)
        # protobuf would take a mapping for the Struct's contents.
        return self.message_class(**made) if isinstance(made, dict) else made

    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        if _is_field_by_field(self.name, body):
            return self, body
        message = self.message_class()
        _write_json(self.name, message, body)
        return self, message


def _is_field_by_field(type_name: str, body: Any) -> bool:
    if not isinstance(body, dict) or len(body) != 1:
        return False
    ((key, inner),) = body.items()
    if type_name == "Struct":
        values = inner.values() if key == "fields" and isinstance(inner, dict) else ()
        return bool(values) and all(_is_field_by_field("Value", value) for value in values)
    return key in (VALUE_KINDS if type_name == "Value" else ("values",))


def _read_json(type_name: str, message: Any) -> Any:
    if type_name == "Struct":
        return {key: _read_json("Value", value) for key, value in message.fields.items()}
    if type_name == "ListValue":
        return [_read_json("Value", value) for value in message.values]
    match kind := message.WhichOneof("kind"):
        case None | "null_value":
            return None
        case "struct_value":
            return _read_json("Struct", message.struct_value)
        case "list_value":
            return _read_json("ListValue", message.list_value)
        case "number_value":
            number = message.number_value
            return int(number) if number.is_integer() and abs(number) <= MAX_EXACT_INTEGER else number
    return getattr(message, kind)


def _write_json(type_name: str, message: Any, value: Any) -> None:
    match type_name, value:
        case "Struct", dict():
            message.SetInParent()
            for key, item in value.items():
                _write_json("Value", message.fields[str(key)], item)
        case "ListValue", list() | tuple():
            message.SetInParent()
            for item in value:
                _write_json("Value", message.values.add(), item)
        case "Struct" | "ListValue", _:
            raise ValueError("a mapping" if type_name == "Struct" else "a list")
        case _, dict():
            _write_json("Struct", message.struct_value, value)
        case _, list() | tuple():
            _write_json("ListValue", message.list_value, value)
        case _, None:
            message.null_value = 0
        case _, bool():
            message.bool_value = value
        case _, str():
            message.string_value = value
        case _, int() if abs(value) > MAX_EXACT_INTEGER:
            raise ValueError("JSON whose whole numbers are at most 2^53 (write larger ones as text)")
        case _, int() | float():
            message.number_value = value
        case _:
            raise ValueError("JSON: mappings, lists, text, numbers, true, false and null")


class Packed(MessageType):
    """An Any: the fields of the message in it, beside `@type`. One that cannot be read stays packed."""

    _depth = 0

    @cached_property
    def direct_fields(self) -> dict[str, Any]:
        return {}

    def to_plain(self, message: Any) -> Any:
        if self._depth >= MAX_ANY_DEPTH:
            return super().to_plain(message)
        self._depth += 1
        try:
            kind = self.definitions.find_exact(message.type_url.rpartition("/")[2])
            plain = kind.to_plain(kind.message_class.FromString(message.value))
        except (KeyError, DecodeError):
            return super().to_plain(message)
        finally:
            self._depth -= 1
        return {
            TYPE_KEY: message.type_url,
            **({"value": plain} if isinstance(kind, Json | Packed) else plain),
        }

    def written_as(self, body: Any) -> tuple[MessageType, Any]:
        if not isinstance(body, dict) or not (TYPE_KEY in body or body.keys() <= self.fields.keys()):
            raise ValueError(f'a mapping with the name of its type under "{TYPE_KEY}"')
        if TYPE_KEY not in body:
            return self, body
        if body[TYPE_KEY] is None:
            # A `$value`, which is not known at load.
            return self, {}
        kind, contents = self._contents(body)
        return kind.written_as(contents)

    def prepare(self, body: Any) -> Any:
        if isinstance(body, dict) and TYPE_KEY in body:
            kind, contents = self._contents(body)
            url = body[TYPE_KEY] if "/" in body[TYPE_KEY] else TYPE_URL + kind.descriptor.full_name
            return {"type_url": url, "value": kind.build(contents).SerializeToString()}
        return super().prepare(body)

    def _contents(self, body: dict[str, Any]) -> tuple[MessageType, Any]:
        try:
            kind = self.definitions.find(str(body[TYPE_KEY]).rpartition("/")[2])
        except LookupError as error:
            raise ValueError(f"of a known type ({error.args[0].removesuffix('.')})") from None
        fields = {key: value for key, value in body.items() if key != TYPE_KEY}
        is_short = isinstance(kind, ShortForm | Packed) and fields.keys() == {"value"}
        return kind, fields["value"] if is_short else fields


_WRAPPED = ("Double", "Float", "Int64", "UInt64", "Int32", "UInt32", "Bool", "String", "Bytes")
WELL_KNOWN_TYPES: dict[str, type[MessageType]] = {
    **{f"google.protobuf.{name}Value": Wrapper for name in _WRAPPED},
    **{f"google.protobuf.{name}": Json for name in ("Struct", "Value", "ListValue")},
    "google.protobuf.Any": Packed,
    "google.protobuf.Duration": Duration,
    "google.protobuf.FieldMask": FieldMask,
    "google.protobuf.Timestamp": Timestamp,
}
