"""Body formats: what a frame's body holds besides the message, and how both become bytes."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import msgspec

from robots.system.secrets import abridge, shorten
from robots.wire.errors import EncodeError, WireError
from robots.wire.message import Message
from robots.wire.names import IdTable
from robots.wire.spec import BodyFields

# Error codes become labels in reports, and the server chooses them.
MAX_CODE_CHARS = 200

PARSE_FAULTS = (msgspec.DecodeError, ValueError, TypeError, RecursionError)
DUMP_FAULTS = (msgspec.EncodeError, ValueError, TypeError, OverflowError, RecursionError)


class Serializer(NamedTuple):
    name: str
    dump: Callable[[Any], bytes]
    parse: Callable[[bytes], Any]


SERIALIZERS = {
    "json": Serializer("JSON", msgspec.json.Encoder().encode, msgspec.json.Decoder().decode),
    "msgpack": Serializer("msgpack", msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder().decode),
}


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
    except msgspec.ValidationError:
        return 0


class Body(ABC):
    """The body format of one direction."""

    # Whether the format tells messages apart with no `name` field.
    names_messages = False

    @abstractmethod
    def encode(self, name: str, body: Any, seq: int) -> bytes: ...

    @abstractmethod
    def decode(self, data: bytes, message: Message) -> None:
        """Complete `message`, which holds what the header gave."""

    def check(self, name: str, body: Any) -> list[str]:
        """Mistakes in a row's message. Text with a `$` in it stands for a value not yet known."""
        return []

    def check_name(self, name: str) -> list[str]:
        return []


def is_literal(value: Any) -> bool:
    """Whether a value in a row is known at load, or filled in as the robot plays."""
    if isinstance(value, str):
        return "$" not in value
    return isinstance(value, int | float | bytes | list | tuple | dict)


class RawBody(Body):
    """Bytes as they are. Rows write them as text, `{text: ...}`, `{hex: ...}` or `{data: BYTES}`."""

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        match body:
            case bytes(data) | {"data": bytes(data)}:
                return data
            case str(text) | {"text": str(text)} | {"data": str(text)}:
                return text.encode()
            case {"hex": str(digits)}:
                try:
                    return bytes.fromhex(digits)
                except ValueError as error:
                    raise EncodeError(f"`hex` must be pairs of hex digits: {error}") from None
            case _ if body is None or body == {}:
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
    """JSON or msgpack: a mapping, either the message itself or an envelope around it."""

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
        self._name_path, self._seq_path, self._error_path, self._payload_path = (
            key.split(".") if key else [] for key in (fields.name, fields.seq, fields.error, fields.payload)
        )

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        if mistakes := self._mistakes(body):
            raise EncodeError(mistakes[0])
        document = dict(self.constants)
        if self._name_path:
            put(document, self._name_path, self.table.id_of(name) if self.table.ids else name)
        if self._seq_path and seq:
            put(document, self._seq_path, seq)
        if self._payload_path:
            put(document, self._payload_path, {} if body is None else body)
        elif body:
            merge(document, body)
        try:
            return self.serializer.dump(document)
        except DUMP_FAULTS as error:
            raise EncodeError(f"the body cannot be written as {self.serializer.name}: {error}") from None

    def decode(self, data: bytes, message: Message) -> None:
        try:
            document = self.serializer.parse(data) if data else {}
        except PARSE_FAULTS as error:
            raise WireError(f"the body is not {self.serializer.name} ({error})") from None
        if type(document) is not dict:
            raise WireError(f"the body is {self.serializer.name}, but not a mapping")
        if self._name_path:
            message.name, message.known = self.table.name_of(_find(document, self._name_path, dict.pop))
        if self._seq_path:
            seq = _find(document, self._seq_path, dict.pop)
            message.seq = seq if type(seq) is int else as_seq(seq or 0)
        if self._error_path:
            message.error = self.success.error_in(_find(document, self._error_path, dict.get))
        payload = _find(document, self._payload_path, dict.get) if self._payload_path else document
        message.body = {} if payload is None else payload

    def check(self, name: str, body: Any) -> list[str]:
        return self._mistakes(body) if is_literal(body) else []

    def _mistakes(self, body: Any) -> list[str]:
        if self._payload_path or body is None:
            return []
        if not isinstance(body, dict):
            return [f"a {self.serializer.name} body must be a mapping, not {type(body).__name__}"]
        return [
            f'the body has the key "{".".join(path)}", where the protocol puts the message\'s {role}'
            for role, path in (("name", self._name_path), ("sequence number", self._seq_path))
            if path and _find(body, path, lambda holder, key, _: key in holder)
        ]


def _find(document: Any, path: list[str], take: Callable[[Any, str, None], Any]) -> Any:
    for key in path[:-1]:
        document = document.get(key)
        if not isinstance(document, dict):
            return None
    return take(document, path[-1], None)


def put(document: dict[str, Any], path: list[str], value: Any) -> None:
    """Set a nested key."""
    for key in reversed(path):
        value = {key: value}
    merge(document, value)


def merge(document: dict[str, Any], more: Mapping[str, Any]) -> None:
    """Add keys at any depth, copying the nested mappings that change: they may be a row's own."""
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            document[key] = dict(document[key])
            merge(document[key], value)
        else:
            document[key] = value
