"""The user's protobuf definitions, from .proto files or descriptor sets."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from robots.files import InputError, Location, Problem, quote, read_bytes, suggest

# The largest games have a few megabytes of definitions.
MAX_PROTO_BYTES = 64 * 1024 * 1024
COMPILE_TIMEOUT_S = 120

COMPILER_ERROR = re.compile(r"(?P<file>.+?):(?P<line>\d+):\d+: (?!warning)(?P<message>.+)")


class Schema:
    """Message and enum types, found by their full names or by any ending of them that is unique."""

    def __init__(self, protos: Sequence[Any], files: Sequence[Path]) -> None:
        self.files = tuple(files)
        pool = descriptor_pool.DescriptorPool()
        for proto in protos:
            pool.Add(proto)
        roots = [pool.FindFileByName(proto.name) for proto in protos]
        messages = [found for root in roots for found in _with_nested(root.message_types_by_name.values())]
        enums = [enum for holder in (*roots, *messages) for enum in holder.enum_types_by_name.values()]
        self._messages = _by_every_ending(messages)
        self._enums = _by_every_ending(enums)
        self.field_names = {field.name for message in messages for field in message.fields}

    def message_class(self, name: str) -> Any:
        """Raises LookupError with a sentence for the user."""
        return message_factory.GetMessageClass(_only(self._messages, name, "message"))

    def ids_in_enum(self, enum_name: str, prefix: str, location: Location) -> dict[str, int]:
        """Ids by message name. A value such as MSG_LOGIN_REQ takes the name of its type, LoginReq."""
        try:
            enum = _only(self._enums, enum_name, "enum")
        except LookupError as error:
            raise InputError.at(location, error.args[0]) from None
        types = {_plain(name): name for name in self._messages if "." not in name}
        ids = {}
        for number, value in enum.values_by_number.items():
            name = value.name.removeprefix(prefix)
            ids[types.get(_plain(name), name)] = number
        return ids


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _with_nested(messages: Iterable[Any]) -> Iterator[Any]:
    for message in messages:
        yield message
        yield from _with_nested(message.nested_types)


def _by_every_ending(descriptors: Iterable[Any]) -> dict[str, list[Any]]:
    found: dict[str, list[Any]] = {}
    for descriptor in descriptors:
        parts = descriptor.full_name.split(".")
        for first in range(len(parts)):
            found.setdefault(".".join(parts[first:]), []).append(descriptor)
    return found


def _only(by_name: dict[str, list[Any]], name: str, kind: str) -> Any:
    if name not in by_name:
        raise LookupError(f"the .proto files have no {kind} {quote(name)}.{suggest(name, by_name)}")
    found = [match for match in by_name[name] if match.full_name == name] or by_name[name]
    # A user's own Empty or Any is meant, not the one that came with an import.
    found = [match for match in found if match.file.package != "google.protobuf"] or found
    if len(found) > 1:
        raise LookupError(f"{quote(name)} could be {' or '.join(match.full_name for match in found)}.")
    return found[0]


def load_schema(paths: Sequence[Path], import_folders: Sequence[Path], location: Location) -> Schema:
    """Raises InputError, with the compiler's own file and line where it gives them."""
    contents = {path: read_bytes(path, MAX_PROTO_BYTES) for path in paths}
    sources = [path.resolve() for path in paths if path.suffix.lower() == ".proto"]
    folders = [folder.resolve() for folder in import_folders]
    for source in sorted(sources, key=lambda path: len(path.parts)):
        if not any(source.is_relative_to(folder) for folder in folders):
            folders.append(source.parent)
    sets = [content for path, content in contents.items() if path.suffix.lower() != ".proto"]
    if sources:
        sets.append(_compile(sources, folders, location))
    try:
        protos = {
            proto.name: proto for proto in descriptor_pb2.FileDescriptorSet.FromString(b"".join(sets)).file
        }
        imported = [folder / name for name in protos for folder in folders if (folder / name).is_file()]
        return Schema(list(protos.values()), [*paths, *imported])
    except (DecodeError, TypeError, KeyError) as error:
        message = f"not a whole descriptor set; make one with `protoc --include_imports -o FILE` ({error})."
        raise InputError.at(location, message) from None


def _compile(sources: Sequence[Path], folders: Sequence[Path], location: Location) -> bytes:
    if find_spec("grpc_tools") is None:
        raise InputError.at(location, '.proto files need an extra: pip install "sparring[protobuf]".')
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "descriptors")
        # In a process of its own, because the compiler writes its errors straight to descriptor 2.
        command = [sys.executable, "-m", "grpc_tools.protoc", "--include_imports", f"-o{output}"]
        command += [*(f"-I{folder}" for folder in folders), *map(str, sources)]
        done = subprocess.run(command, capture_output=True, errors="replace", timeout=COMPILE_TIMEOUT_S)
        if done.returncode == 0:
            return output.read_bytes()
    problems = [
        Problem(Location(_find(match["file"], folders), int(match["line"])), match["message"])
        for match in COMPILER_ERROR.finditer(done.stderr)
    ]
    raise InputError(problems or [Problem(location, f"protoc failed: {done.stderr.strip()}")])


def _find(name: str, folders: Sequence[Path]) -> Path:
    return next((folder / name for folder in folders if (folder / name).is_file()), Path(name))
