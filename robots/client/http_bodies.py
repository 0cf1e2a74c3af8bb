"""An HTTP reply's body, read as its Content-Type declares."""

import json
import re
from collections.abc import Callable
from email.message import Message
from functools import lru_cache, partial
from typing import Any

import msgspec

from robots.client.errors import Undecodable

# Types that hold many JSON values, one after another.
_JSON_STREAM = re.compile(r"ndjson|jsonl|json-seq|stream\+json")
_TEXT = re.compile(r"text/.*|.*[/+-](xml|yaml|javascript|jwt|urlencoded)")


def read_body(data: bytes, content_type: str) -> Any:
    """Raises Undecodable."""
    if not data:
        return ""
    try:
        return _reader(content_type)(data)
    except (msgspec.DecodeError, ValueError, TypeError, LookupError, RecursionError) as error:
        raise Undecodable(f"the reply is not {content_type[:80]}: {error}") from None


@lru_cache(maxsize=64)
def _reader(content_type: str) -> Callable[[bytes], Any]:
    header = Message()
    header["Content-Type"] = content_type
    # With no type, this gives text/plain.
    kind, charset = header.get_content_type(), header.get_content_charset()
    if "json" in kind and not _JSON_STREAM.search(kind):
        return partial(_json, charset=charset or "utf-8")
    if "msgpack" in kind or "messagepack" in kind:
        return msgspec.msgpack.decode
    # Some frameworks add a charset to every type, so one does not make a body text.
    if "json" in kind or _TEXT.fullmatch(kind):
        return lambda data: data.decode(charset or "utf-8", "replace").removeprefix("\ufeff")
    return bytes


def _json(data: bytes, charset: str) -> Any:
    # Not msgspec, which refuses the half of a surrogate pair that JavaScript writes for a cut emoji.
    return json.loads(data.decode(charset).removeprefix("\ufeff"), parse_constant=_refuse)


def _refuse(constant: str) -> None:
    raise ValueError(f"JSON has no {constant}")
