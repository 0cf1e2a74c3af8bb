"""The user's protobuf definitions, by name.

They are held twice. The declared pool says what each field is. Messages are made from a copy in which
the fields of closed (proto2) enums are integers. The bytes are the same, but protobuf would hide a value
that is newer than our .proto, and a new error code would then read as none.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from robots.files import InputError, Location, quote, suggest
from robots.wire.proto_files import ProtoFiles
from robots.wire.proto_values import Field, MessageType
from robots.wire.proto_well_known import WELL_KNOWN_TYPES


class AmbiguousName(LookupError):
    """A name fits more than one definition."""


class Schema:
    """Definitions, found by their full names or by any ending of them that is unique."""

    def __init__(self, protos: Sequence[Any], files: Sequence[Path]) -> None:
        self.files = tuple(files)
        self._declared = _pool_of(protos)
        fields = [pair for proto in protos for pair in _field_protos(proto.package, proto)]
        # protobuf puts each `optional` field of proto3 in a oneof of its own.
        self._optional = {name for name, field in fields if field.proto3_optional}
        for _, field in fields:
            self._open_enum(field)
        self._parsing = _pool_of(protos)
        roots = [self._declared.FindFileByName(proto.name) for proto in protos]
        self.messages = [each for root in roots for each in _with_nested(root.message_types_by_name.values())]
        holders = (*roots, *self.messages)
        self._messages = by_every_ending(self.messages)
        self.enums = by_every_ending(enum for each in holders for enum in each.enum_types_by_name.values())
        self._types: dict[str, MessageType] = {}

    def _open_enum(self, field: Any) -> None:
        if field.type != field.TYPE_ENUM:
            return
        enum = self._declared.FindEnumTypeByName(field.type_name.removeprefix("."))
        if enum.is_closed:
            default = enum.values_by_name[field.default_value] if field.default_value else enum.values[0]
            field.type = field.TYPE_INT32
            field.ClearField("type_name")
            field.ClearField("default_value")
            if default.number and field.label != field.LABEL_REPEATED:
                field.default_value = str(default.number)

    def find(self, name: str) -> MessageType:
        """Raises LookupError with a sentence for the user."""
        return self.type_of(only(self._messages, name, "message"))

    def find_exact(self, full_name: str) -> MessageType:
        """Raises KeyError."""
        return self.type_of(self._declared.FindMessageTypeByName(full_name))

    def type_names(self) -> Iterable[str]:
        return self._messages.keys()

    def type_of(self, descriptor: Any) -> MessageType:
        name = descriptor.full_name
        if name not in self._types:
            message_class = message_factory.GetMessageClass(self._parsing.FindMessageTypeByName(name))
            self._types[name] = WELL_KNOWN_TYPES.get(name, MessageType)(descriptor, message_class, self)
        return self._types[name]

    def fields_of(self, descriptor: Any) -> dict[str, Field]:
        """With the extensions, each under the shortest ending of its name that is free."""
        fields = {}
        for each in descriptor.fields:
            in_oneof = each.containing_oneof is not None and each.full_name not in self._optional
            fields[each.name] = Field(each.name, each, self._inner(each), in_oneof, None)
        extensions = sorted(self._declared.FindAllExtensions(descriptor), key=lambda each: each.number)
        for name, each in shortest_names(extensions, taken=fields.keys()).items():
            handle = self._parsing.FindExtensionByName(each.full_name)
            fields[name] = Field(name, each, self._inner(each), False, handle)
        return fields

    def _inner(self, field: Any) -> MessageType | None:
        return None if field.message_type is None else self.type_of(field.message_type)


def _pool_of(protos: Sequence[Any]) -> Any:
    pool = descriptor_pool.DescriptorPool()
    for proto in protos:
        pool.AddSerializedFile(proto.SerializeToString())
    return pool


def _field_protos(scope: str, holder: Any) -> Iterator[tuple[str, Any]]:
    """The fields and extensions of a file or a message at any depth, with their full names."""
    is_file = isinstance(holder, descriptor_pb2.FileDescriptorProto)
    for field in (*holder.extension, *(() if is_file else holder.field)):
        yield f"{scope}.{field.name}".removeprefix("."), field
    for message in holder.message_type if is_file else holder.nested_type:
        yield from _field_protos(f"{scope}.{message.name}", message)


def _with_nested(messages: Iterable[Any]) -> Iterator[Any]:
    for message in messages:
        if not message.GetOptions().map_entry:
            yield message
            yield from _with_nested(message.nested_types)


def _endings(descriptor: Any) -> list[str]:
    """The shortest first."""
    parts = descriptor.full_name.split(".")
    return [".".join(parts[first:]) for first in reversed(range(len(parts)))]


def by_every_ending(descriptors: Iterable[Any]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for descriptor in descriptors:
        for ending in _endings(descriptor):
            found.setdefault(ending, []).append(descriptor)
    return found


def shortest_names(descriptors: Sequence[Any], taken: Iterable[str] = ()) -> dict[str, Any]:
    """Each descriptor under the shortest ending of its name that no other has."""
    found, used = by_every_ending(descriptors), set(taken)
    names = {}
    for each in descriptors:
        free = (ending for ending in _endings(each) if len(found[ending]) == 1 and ending not in used)
        names[next(free, f"[{each.full_name}]" if each.full_name in used else each.full_name)] = each
    return names


def only(by_ending: dict[str, list[Any]], name: str, kind: str) -> Any:
    """Raises LookupError with a sentence for the user."""
    name = name.removeprefix(".")
    if name not in by_ending:
        raise LookupError(f"the .proto files have no {kind} {quote(name)}.{suggest(name, by_ending)}")
    found = [match for match in by_ending[name] if match.full_name == name] or by_ending[name]
    # A user's own Empty or Any is meant, not the one that came with an import.
    found = [match for match in found if match.file.package != "google.protobuf"] or found
    # Item is game.Item without its package, while game.Bag.Item is Bag.Item.
    found = [match for match in found if match.full_name == f"{match.file.package}.{name}"] or found
    if len(found) > 1:
        raise AmbiguousName(f"{quote(name)} could be {' or '.join(match.full_name for match in found[:5])}.")
    return found[0]


def load_schema(
    folder: Path, entries: Sequence[str], import_paths: Sequence[str], locate: Callable[..., Location]
) -> Schema:
    """Raises InputError. `locate` takes keys of the protocol."""
    files = ProtoFiles(folder, entries, import_paths, locate)
    try:
        whole = descriptor_pb2.FileDescriptorSet.FromString(files.descriptor_set)
        protos = {proto.name: proto for proto in whole.file}
        return Schema(list(protos.values()), files.used(list(protos)))
    except (DecodeError, TypeError, KeyError) as error:
        message = f"not a whole descriptor set; make one with `protoc --include_imports -o FILE` ({error})."
        raise InputError.at(locate("proto"), message) from None
