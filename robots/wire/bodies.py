"""Body formats: what a frame's body holds besides the message, and how both become bytes."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from robots.system.secrets import abridge, shorten
from robots.wire.errors import EncodeError, WireError, utf8
from robots.wire.field_types import DeclaredField
from robots.wire.keys import MAX_POSITION, array_of, find, is_position, steps_of, take
from robots.wire.keys import merge as merge
from robots.wire.keys import put as put
from robots.wire.message import Message
from robots.wire.names import IdTable
from robots.wire.serializers import DUMP_FAULTS, PARSE_FAULTS, Serializer, describe_fault
from robots.wire.serializers import SERIALIZERS as SERIALIZERS
from robots.wire.spec import BodyFields

# Error codes become labels in reports, and the server chooses them.
MAX_CODE_CHARS = 200
_MAX_WORD_BYTES = 16


class Success:
    """Which error codes mean that nothing went wrong."""

    def __init__(self, codes: tuple[bool | int | str, ...]) -> None:
        self._codes = {str(code) for code in codes}

    def error_in(self, code: Any) -> Any:
        """None for success, else the code as a number or a short text."""
        if type(code) is float and code.is_integer():
            code = int(code)
        elif isinstance(code, dict | list):
            # `str` would follow nesting to any depth.
            code = abridge(code) if code else None
        if code is None or (str(code) in self._codes if self._codes else not code or code == "0"):
            return None
        return code if isinstance(code, int) else shorten(str(code), MAX_CODE_CHARS)


def as_seq(value: Any) -> int:
    """A sequence number as servers echo it: some turn it into text or a float, or write null."""
    try:
        return 0 if isinstance(value, bool) else msgspec.convert(value, int, strict=False)
    except (msgspec.ValidationError, UnicodeError):
        return 0


class Body(ABC):
    """The body format of one direction."""

    # Whether the format tells messages apart with no `name` field.
    names_messages = False

    @abstractmethod
    def encode(self, name: str, body: Any, seq: int) -> bytes: ...

    @abstractmethod
    def decode(self, data: bytes, message: Message) -> None:
        """Complete `message`, which holds what the header gave.

        Raises WireError, after setting the name and the sequence number if those can still be read.
        """

    def check(self, name: str, body: Any) -> list[str]:
        """Mistakes in a row's message. Text with a `$` in it stands for a value not yet known."""
        return []

    def check_code(self, reply: str, code: str) -> list[str]:
        """Why a reply of this name never has this error code, if so."""
        return []

    def check_name(self, name: str) -> list[str]:
        return []

    def check_fields(self) -> list[str]:
        """Mistakes in the protocol's `fields` and `constants`."""
        return []

    def field_type(self, name: str, steps: Sequence[str]) -> DeclaredField | None:
        """What the format declares of a field of this message, if anything."""
        return None


def is_literal(value: Any) -> bool:
    """Whether a value in a row is known at load, or filled in as the robot plays."""
    if isinstance(value, str):
        return "$" not in value
    return isinstance(value, int | float | bytes | list | tuple | dict)


def raw_bytes(value: Any) -> bytes | None:
    """Bytes as rows write them, or None for anything else. Raises EncodeError."""
    match value:
        case bytes(data) | {"data": bytes(data)}:
            return data
        case str(text) | {"text": str(text)} | {"data": str(text)}:
            return utf8(text)
        case {"hex": str(digits)} | {"data": {"hex": str(digits)}}:
            try:
                return bytes.fromhex(digits)
            except ValueError as error:
                raise EncodeError(f"`hex` must be pairs of hex digits: {error}") from None
    return None


class RawBody(Body):
    """Bytes as they are. Rows write them as text, `{text: ...}`, `{hex: ...}` or `{data: BYTES}`."""

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        if (data := raw_bytes(body)) is not None:
            return data
        if body is None or body == {}:
            return b""
        raise EncodeError('a raw body is text, {text: "..."}, {hex: "01 ff"} or {data: $bytes}')

    def decode(self, data: bytes, message: Message) -> None:
        message.body = {"data": data}

    def check(self, name: str, body: Any) -> list[str]:
        if all(map(is_literal, body.values() if isinstance(body, dict) else [body])):
            try:
                self.encode(name, body, 0)
            except EncodeError as error:
                return [str(error)]
        return []


class DocumentBody(Body):
    """JSON or msgpack: either the message itself, or an envelope around it."""

    def __init__(
        self,
        serializer: Serializer,
        fields: BodyFields,
        table: IdTable,
        success: Success,
        constants: Mapping[str, Any],
    ) -> None:
        self.serializer = serializer
        self.fields = fields
        self.table = table
        self.success = success
        self.constants = constants
        keys = (fields.name, fields.seq, fields.error, fields.payload)
        self.paths = [path for path in map(steps_of, keys) if path]
        self._name_path, self._seq_path, self._error_path, self._payload_path = map(steps_of, keys)
        self.is_array = any(map(is_position, keys))
        self._adds_keys = bool(constants or self._name_path or self._seq_path)
        self._hidden_steps = [path[0] for path in (self._name_path, self._seq_path) if path]

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        if mistakes := self._mistakes(body):
            raise EncodeError(mistakes[0])
        label = self.table.id_of(name) if self._name_path and self.table.ids else name
        document = (self._array if self.is_array else self._mapping)(label, body, seq)
        try:
            return self.serializer.dump_any(document)
        except DUMP_FAULTS as error:
            raise EncodeError(f"the body cannot be written as {self.serializer.name}: {error}") from None

    def _mapping(self, label: int | str, body: Any, seq: int) -> Any:
        if body is None:
            body = {}
        if not self._adds_keys and not self._payload_path:
            return body
        document = dict(self.constants)
        if self._name_path:
            put(document, self._name_path, label)
        if self._seq_path and seq:
            put(document, self._seq_path, seq)
        if self._payload_path:
            put(document, self._payload_path, body)
        else:
            merge(document, body)
        return document

    def _array(self, label: int | str, body: Any, seq: int) -> Any:
        entries = [(self._name_path, label), (self._seq_path, seq), (self._payload_path, body)]
        entries += [(key.split("."), value) for key, value in self.constants.items()]
        return array_of([entry for entry in entries if entry[0]], () if self._payload_path else body or ())

    def decode(self, data: bytes, message: Message) -> None:
        try:
            document = self.serializer.parse(data) if data else {}
        except PARSE_FAULTS:
            document = self._parse_unusual(data, message)
        if self._adds_keys:
            self._identify(document, message)
        if self._error_path:
            message.error = self.success.error_in(find(document, self._error_path))
        if self._payload_path and type(document) is (list if self.is_array else dict):
            payload = find(document, self._payload_path)
            message.body = {} if payload is None else payload
        elif self.is_array and type(document) is list:
            message.body = [item for at, item in enumerate(document) if str(at) not in self._hidden_steps]
        else:
            message.body = document

    def _parse_unusual(self, data: bytes, message: Message) -> Any:
        try:
            return self.serializer.parse_any(data)
        except PARSE_FAULTS as error:
            with suppress(WireError):
                self._identify(self.serializer.opening(data), message)
            is_word = len(data) <= _MAX_WORD_BYTES and data.isalpha()
            advice = ". If it is a heartbeat, name it in `heartbeat.answer` or `.reply`" if is_word else ""
            raise WireError(
                f"the body is not {self.serializer.name} ({describe_fault(error)}){advice}"
            ) from None

    def _identify(self, document: Any, message: Message) -> None:
        if self._seq_path:
            seq = take(document, self._seq_path)
            message.seq = seq if type(seq) is int else as_seq(seq or 0)
        if self._name_path:
            message.name, message.known = self.table.name_of(take(document, self._name_path))

    def check(self, name: str, body: Any) -> list[str]:
        return self._mistakes(body) if is_literal(body) else []

    def check_fields(self) -> list[str]:
        if not self.is_array:
            return []
        paths = [*self.paths, *(key.split(".") for key in self.constants)]
        steps = [path[0] for path in paths] + [step for path in paths for step in path if step.isdecimal()]
        if wrong := [step for step in steps if not step.isdecimal() or int(step) > MAX_POSITION]:
            return [
                f'a number in `fields` makes the message an array, so "{wrong[0]}" '
                f"must be a position from 0 to {MAX_POSITION}."
            ]
        if len(set(map(tuple, paths))) < len(paths):
            return ["each of `fields` and `constants` needs a position of its own."]
        return []

    def _mistakes(self, body: Any) -> list[str]:
        if self._payload_path or body is None or not self._adds_keys:
            return []
        if not isinstance(body, (list, tuple) if self.is_array else dict):
            return [
                f"the body must be {'a list' if self.is_array else 'a mapping'}, not {type(body).__name__}, "
                "since the protocol adds its `fields` or `constants` to it. Is `fields.payload` missing?"
            ]
        return [
            f'the body has the key "{".".join(path)}", where the protocol puts the message\'s {role}'
            for role, path in (("name", self._name_path), ("sequence number", self._seq_path))
            if path and not self.is_array and isinstance(at := find(body, path[:-1]), dict) and path[-1] in at
        ]
