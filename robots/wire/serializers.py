"""JSON and msgpack: every valid document is read, and whatever was read can be written again.

msgspec does nearly all the work. The few valid documents that it refuses go to a slower library.
"""

import json
import re
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import msgpack
import msgspec

PARSE_FAULTS = (msgspec.DecodeError, msgpack.UnpackException, ValueError, TypeError, RecursionError)
DUMP_FAULTS = (msgspec.EncodeError, ValueError, TypeError, OverflowError, RecursionError)

_TIMESTAMP_CODE = -1
# The one byte that begins no msgpack value.
_NOT_MSGPACK = b"\xc1"
# A name and a sequence number stand near the start, and a broken document deserves little time.
_MOST_OPENING_PARTS = 64
_JSON_PUNCTUATION = re.compile(r"\s*([\[\]{}:,])\s*")

_dump_json, _parse_json = msgspec.json.Encoder().encode, msgspec.json.Decoder().decode
_dump_msgpack, _parse_msgpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder().decode


def read_json(data: bytes) -> Any:
    """Raises one of PARSE_FAULTS."""
    try:
        return _parse_json(data)
    except msgspec.DecodeError:
        # It refuses half a surrogate pair, and numbers beyond a float's range.
        return _any_json.decode(data.decode())


def write_json(value: Any, enc_hook: Callable[[Any], Any] | None = None) -> bytes:
    """Always valid UTF-8. Raises one of DUMP_FAULTS."""
    try:
        return msgspec.json.encode(value, enc_hook=enc_hook)
    except UnicodeEncodeError:
        plain = msgspec.to_builtins(value, str_keys=True, enc_hook=enc_hook)
        # JSON has no infinity, and the text must be what msgspec would have written.
        finite = json.loads(json.dumps(plain), parse_constant=lambda _: None)
        text = json.dumps(finite, ensure_ascii=False, separators=(",", ":"))
        return text.encode(errors="backslashreplace")


def as_json_text(value: Any) -> str:
    """For people and templates, so a value that JSON lacks is spelled somehow."""
    return write_json(value, _spelled).decode()


def _spelled(value: Any) -> Any:
    if isinstance(value, msgspec.msgpack.Ext):
        return f"ext {value.code}: {bytes(value.data).hex()}"
    return str(value)


def describe_fault(error: Exception) -> str:
    """One of PARSE_FAULTS, in words that do not change with each bad byte."""
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    return "it is not UTF-8" if isinstance(error, UnicodeError) else str(error)


def _integer(digits: str) -> int | float:
    try:
        return int(digits)
    except ValueError:
        # Python refuses thousands of digits, which take quadratic time. To JavaScript they are infinity.
        return float(digits)


def _refuse_constant(name: str) -> None:
    raise ValueError(f"JSON has no {name}")


_any_json = json.JSONDecoder(parse_int=_integer, parse_constant=_refuse_constant)


def read_msgpack(data: bytes) -> Any:
    """Raises one of PARSE_FAULTS."""
    try:
        return _parse_msgpack(data)
    except (msgspec.DecodeError, UnicodeDecodeError):
        # It refuses text that is not UTF-8, keys that Python cannot hash, and times outside `datetime`.
        msgspec.msgpack.decode(data, type=msgspec.Raw)
        return _with_times(msgpack.unpackb(data, **_ANY_MSGPACK))


def write_msgpack(value: Any) -> bytes:
    """Raises one of DUMP_FAULTS."""
    try:
        return _dump_msgpack(value)
    except UnicodeEncodeError:
        data: bytes = msgpack.packb(value, unicode_errors="surrogateescape", default=_library_value)
        return data


def pack_value(value: Any) -> bytes:
    """Anything that either format gave, for `unpack_value` in another process."""
    try:
        return write_msgpack(value)
    except (UnicodeEncodeError, OverflowError):
        return _NOT_MSGPACK + write_json(value)


def unpack_value(data: bytes) -> Any:
    return read_json(data[1:]) if data.startswith(_NOT_MSGPACK) else read_msgpack(data)


def _hashable(key: Any) -> Any:
    if isinstance(key, msgspec.msgpack.Ext):
        return key.code, bytes(key.data)
    if isinstance(key, list | tuple | dict):
        return tuple(map(_hashable, key.items() if isinstance(key, dict) else key))
    return key


def _with_times(value: Any) -> Any:
    if isinstance(value, msgpack.Timestamp):
        try:
            return value.to_datetime()
        except OverflowError:
            return msgspec.msgpack.Ext(_TIMESTAMP_CODE, value.to_bytes())
    if isinstance(value, dict):
        return {_hashable(_with_times(key)): _with_times(item) for key, item in value.items()}
    return list(map(_with_times, value)) if isinstance(value, list) else value


def _library_value(value: Any) -> Any:
    """A time or an extension, as the `msgpack` library holds it."""
    return msgpack.unpackb(_dump_msgpack(value))


_ANY_MSGPACK = {
    "strict_map_key": False,
    "unicode_errors": "surrogateescape",
    "ext_hook": msgspec.msgpack.Ext,
    "object_pairs_hook": lambda pairs: {_hashable(key): item for key, item in pairs},
}


def _json_parts(data: bytes) -> Iterator[Any]:
    text = data.decode(errors="replace")
    mark = _JSON_PUNCTUATION.match(text)
    if mark and mark[1] in "{[":
        yield mark[1] == "{"
        while mark[1] not in "]}":
            part, end = _any_json.raw_decode(text, mark.end())
            # Without what follows it, 12 may be the start of 123.
            if not (mark := _JSON_PUNCTUATION.match(text, end)):
                return
            yield part


def _msgpack_parts(data: bytes) -> Iterator[Any]:
    reader = msgpack.Unpacker(max_buffer_size=len(data), **_ANY_MSGPACK)
    reader.feed(data)
    is_mapping = data[0] >> 4 == 0x8 or data[0] in (0xDE, 0xDF)
    count = 2 * reader.read_map_header() if is_mapping else reader.read_array_header()
    yield is_mapping
    for _ in range(count):
        yield reader.unpack()


class Serializer(NamedTuple):
    name: str
    # For the usual documents, in one call.
    dump: Callable[[Any], bytes]
    parse: Callable[[bytes], Any]
    # For all of them.
    dump_any: Callable[[Any], bytes]
    parse_any: Callable[[bytes], Any]
    # Whether a document is a mapping, and then its keys and items in order.
    parts: Callable[[bytes], Iterator[Any]]

    def opening(self, data: bytes) -> Any:
        """The whole entries at the start of a broken document, which often say what it answers."""
        parts: list[Any] = []
        try:
            for part in islice(self.parts(data), _MOST_OPENING_PARTS):
                parts.append(part)
        except PARSE_FAULTS:
            pass
        is_mapping, *items = parts or [True]
        return dict(zip(map(_hashable, items[::2]), items[1::2], strict=False)) if is_mapping else items


SERIALIZERS = {
    "json": Serializer("JSON", _dump_json, _parse_json, write_json, read_json, _json_parts),
    "msgpack": Serializer(
        "msgpack", _dump_msgpack, _parse_msgpack, write_msgpack, read_msgpack, _msgpack_parts
    ),
}
