"""What a protobuf type declares of one of its fields."""

from collections.abc import Sequence

from google.protobuf.descriptor import FieldDescriptor

from robots.files import quote, suggest
from robots.wire.field_types import DeclaredField, missing
from robots.wire.proto_values import MessageType

_SCALARS = {
    FieldDescriptor.CPPTYPE_INT32: DeclaredField("integer", 32, True, "int32"),
    FieldDescriptor.CPPTYPE_INT64: DeclaredField("integer", 64, True, "int64"),
    FieldDescriptor.CPPTYPE_UINT32: DeclaredField("integer", 32, False, "uint32"),
    FieldDescriptor.CPPTYPE_UINT64: DeclaredField("integer", 64, False, "uint64"),
    FieldDescriptor.CPPTYPE_FLOAT: DeclaredField("float", 24, True, "float"),
    FieldDescriptor.CPPTYPE_DOUBLE: DeclaredField("float", 53, True, "double"),
    FieldDescriptor.CPPTYPE_BOOL: DeclaredField("bool", text="bool"),
    FieldDescriptor.CPPTYPE_STRING: DeclaredField("text", text="a string"),
}


def declared_field(kind: MessageType, steps: Sequence[str]) -> DeclaredField | None:
    """None for an enum, and within a list, a map or a well-known type, which rows see in other forms."""
    if type(kind) is not MessageType or any("." in name for name in kind.fields):
        return None
    if not steps:
        return DeclaredField("record", text="a message")
    field = kind.fields.get(steps[0])
    if field is None:
        reason = f"{kind.name} has no field {quote(steps[0])}.{suggest(steps[0], kind.fields)}"
        return None if steps[0] == "length" else missing(reason)
    if field.inner is not None and not field.descriptor.is_repeated:
        return declared_field(field.inner, steps[1:])
    if len(steps) > 1 or field.is_map:
        return None
    if field.descriptor.is_repeated:
        return DeclaredField("list", text="a list")
    if field.descriptor.type == FieldDescriptor.TYPE_BYTES:
        return DeclaredField("bytes", text="bytes")
    return _SCALARS.get(field.descriptor.cpp_type)
