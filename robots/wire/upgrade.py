"""The HTTP request that opens a WebSocket, and the server's answer.

`websockets` writes the request, once for all robots that send the same. It also judges every answer but the
usual one, since setting it up for each robot would be a third of a login's cost.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from websockets.client import ClientProtocol
from websockets.exceptions import WebSocketException
from websockets.extensions import Extension
from websockets.protocol import State
from websockets.typing import Subprotocol
from websockets.uri import WebSocketURI, parse_uri
from websockets.utils import accept_key

from robots.system.secrets import redact_bytes, shorten
from robots.wire.deflate import OFFER
from robots.wire.errors import Refused, WireError

_WELL_FORMED = re.compile(rb"HTTP/1\.1 101 [ -~]*\r\n(?:[\w-]+: [ -~]*\r\n)+\r\n")
_DECISIVE = re.compile(rb"\n(upgrade|connection|sec-websocket-[\w-]+): ([ -~]*)", re.IGNORECASE)


class Upgrade(NamedTuple):
    uri: WebSocketURI
    subprotocols: list[Subprotocol] | None
    offers_deflate: bool
    data: bytes
    # What each connection replaces in `data` with a key of its own.
    key: bytes


@lru_cache(maxsize=64)
def upgrade_request(
    url: str, subprotocols: tuple[str, ...], headers: tuple[tuple[str, str], ...], deflate: bool
) -> Upgrade:
    offered = [Subprotocol(name) for name in subprotocols] or None
    try:
        opening = ClientProtocol(
            uri := parse_uri(url), subprotocols=offered, extensions=OFFER if deflate else None
        )
        request = opening.connect()
        for name, value in headers:
            if name in request.headers:
                del request.headers[name]
            request.headers[name] = value
        return Upgrade(uri, offered, deflate, request.serialize(), opening.key.encode())
    except (WebSocketException, ValueError) as error:
        # The error's own text would repeat the URL or the header, and either may hold a ticket.
        raise WireError(f"the WebSocket URL or a header is not valid ({type(error).__name__})") from None


def check_answer(head: bytes, request: Upgrade, key: bytes) -> Extension | None:
    """The compression that the server agreed to, if any. Raises WireError, or Refused for an HTTP error."""
    if _WELL_FORMED.fullmatch(head) and _is_usual(head, request, key):
        return None
    extensions = OFFER if request.offers_deflate else None
    opening = ClientProtocol(request.uri, subprotocols=request.subprotocols, extensions=extensions)
    opening.key = key.decode()
    opening.receive_data(head)
    if opening.state is not State.OPEN:
        status = redact_bytes(head[: head.index(b"\r\n")])[:80]
        cause = f" ({opening.handshake_exc})" if b" 101" in status else ""
        kind = Refused if re.match(rb"HTTP/\S+ [45]", status) else WireError
        raise kind(f"the server refused the WebSocket: {repr(status)[1:]}{shorten(cause, 200)}")
    return opening.extensions[0] if opening.extensions else None


def _is_usual(head: bytes, request: Upgrade, key: bytes) -> bool:
    expected = [(b"connection", b"Upgrade"), (b"sec-websocket-accept", accept_key(key.decode()).encode())]
    if request.subprotocols:
        expected.append((b"sec-websocket-protocol", request.subprotocols[0].encode()))
    found = sorted([(name.lower(), value) for name, value in _DECISIVE.findall(head)])
    return found == [*expected, (b"upgrade", b"websocket")]
