"""An HTTP reply's body, read as its Content-Type declares."""

import re
from collections.abc import Callable
from email.message import Message
from functools import lru_cache
from typing import Any

import webencodings

from robots.client.errors import Undecodable
from robots.wire.serializers import PARSE_FAULTS, describe_fault, read_json, read_msgpack

# Types that hold many JSON values, one after another.
_JSON_STREAM = re.compile(r"ndjson|jsonl|json-seq|stream\+json")
_TEXT = re.compile(r"text/.*|.*[/+-](xml|yaml|javascript|jwt|urlencoded)")


def read_body(data: bytes, content_type: str) -> Any:
    """Raises Undecodable."""
    if not data:
        return ""
    try:
        return _reader(content_type)(data)
    except PARSE_FAULTS as error:
        raise Undecodable(f"the reply is not {content_type[:80]}: {describe_fault(error)}") from None


@lru_cache(maxsize=64)
def _reader(content_type: str) -> Callable[[bytes], Any]:
    header = Message()
    header["Content-Type"] = content_type
    # With no type, this gives text/plain.
    kind, charset = header.get_content_type(), header.get_content_charset("")
    # As in a browser, a name such as "utf8mb4" that is no charset counts as none.
    encoding = webencodings.lookup(charset) or webencodings.UTF8
    if "json" in kind and not _JSON_STREAM.search(kind):
        return lambda data: read_json(webencodings.decode(data, encoding, "strict")[0].encode())
    if "msgpack" in kind or "messagepack" in kind:
        return read_msgpack
    # Some frameworks add a charset to every type, so one does not make a body text.
    if "json" in kind or _TEXT.fullmatch(kind):
        return lambda data: webencodings.decode(data, encoding)[0]
    return bytes
