"""Makes the HTTP of one connection fit both ends: the client knows only the proxy's address.

Only headers change. Bodies, and all that is not HTTP, pass byte for byte.
"""

import re
from collections import deque
from collections.abc import Callable

import h11

from robots.recording.capture.http_messages import HttpMessage, may_start_request, starts_request
from robots.recording.capture.limits import MAX_HEAD_BYTES
from robots.recording.capture.server import Server

_HEAD_END = re.compile(rb"\n\r?\n")
_HOST = re.compile(rb"(?im)^(host:[ \t]*)([^\r\n]*)")
_ACCEPTED_ENCODINGS = re.compile(rb"(?im)^accept-encoding:[^\r\n]*")
_COOKIE = re.compile(rb"(?im)^set-cookie:[^\r\n]*")
# A client would not send such a cookie back to a plain connection to another host.
_COOKIE_LIMITS = re.compile(rb"(?i);[ \t]*(domain=[^;]*|secure|samesite=none|partitioned)[ \t]*(?=;|$)")
# Browsers accept these only with `Secure`, and count the loopback address as secure.
_PREFIXED_COOKIE = re.compile(rb"(?i)set-cookie:[ \t]*__(secure|host)-")
_COOKIE_DOMAIN = re.compile(rb"(?i);[ \t]*domain=[^;]*")


class _Direction:
    def __init__(
        self,
        can_be_http: Callable[[bytearray], bool],
        begin: Callable[[bytes], tuple[bytes, HttpMessage]],
        is_last: Callable[[HttpMessage], bool],
    ) -> None:
        self._can_be_http, self._begin, self._is_last = can_be_http, begin, is_last
        self._head = bytearray()
        self._message: HttpMessage | None = None
        self._is_http = True

    def rewrite(self, data: bytes) -> bytes:
        """What to pass on now. A head is held until it is whole."""
        if not self._is_http:
            return data
        passed = bytearray()
        while data and self._is_http:
            if self._message is None:
                searched = max(0, len(self._head) - 2)
                self._head += data
                if not self._can_be_http(self._head) or searched > MAX_HEAD_BYTES:
                    return bytes(passed) + self.give_up()
                if not (end := _HEAD_END.search(self._head, searched)):
                    return bytes(passed)
                head, self._message = self._begin(bytes(self._head[: end.end()]))
                data, self._head = head + self._head[end.end() :], bytearray()
            try:
                self._message.feed(data)
            except h11.ProtocolError:
                # The other end judges it.
                self._is_http = False
                break
            rest = self._message.rest
            passed += data[: len(data) - len(rest or b"")]
            data = rest or b""
            if rest is not None:
                self._is_http, self._message = not self._is_last(self._message), None
        return bytes(passed) + data

    def give_up(self) -> bytes:
        """What was held. All later bytes pass as they are."""
        held, self._head, self._is_http = bytes(self._head), bytearray(), False
        return held


class HttpRewriter:
    def __init__(self, server: Server) -> None:
        self._server = server
        self._origin = server.url_as("http", "https").encode()
        self._proxy_origin = b""
        self._unanswered: deque[str] = deque()
        self.requests = _Direction(self._can_be_request, self._begin_request, lambda _: False)
        self.responses = _Direction(self._can_be_response, self._begin_response, self._end_response)

    def _can_be_request(self, data: bytearray) -> bool:
        # A game's own protocol may begin with capital letters, and must not be kept waiting.
        is_web = self._server.is_web or bool(self._proxy_origin)
        return starts_request(data) or (is_web and may_start_request(data))

    def _begin_request(self, head: bytes) -> tuple[bytes, HttpMessage]:
        self._unanswered.append(head.partition(b" ")[0].decode())
        if host := _HOST.search(head):
            self._proxy_origin = b"http://" + host[2].strip()
            head = head[: host.start(2)] + self._origin.partition(b"//")[2] + head[host.end(2) :]
            # A page from any other origin would send the same without the proxy.
            head = _replace_origin(head, b"origin|referer", self._proxy_origin, self._origin)
        return _ACCEPTED_ENCODINGS.sub(_without_zstd, head), HttpMessage()

    def _can_be_response(self, data: bytearray) -> bool:
        return bool(self._unanswered) and b"HTTP/".startswith(data[:5])

    def _begin_response(self, head: bytes) -> tuple[bytes, HttpMessage]:
        if self._proxy_origin:
            head = _replace_origin(
                head, b"location|access-control-allow-origin", self._origin, self._proxy_origin
            )
        return _COOKIE.sub(_cookie_for_proxy, head), HttpMessage(self._unanswered[0])

    def _end_response(self, response: HttpMessage) -> bool:
        if not response.is_interim:
            self._unanswered.popleft()
        return response.status == 101


def _replace_origin(head: bytes, names: bytes, old: bytes, new: bytes) -> bytes:
    pattern = rb"(?im)^((?:%s):[ \t]*)%s(?=[/?#\s])" % (names, re.escape(old))
    return re.sub(pattern, lambda found: found[1] + new, head)


def _cookie_for_proxy(line: re.Match[bytes]) -> bytes:
    return (_COOKIE_DOMAIN if _PREFIXED_COOKIE.match(line[0]) else _COOKIE_LIMITS).sub(b"", line[0])


def _without_zstd(line: re.Match[bytes]) -> bytes:
    """Browsers offer it after gzip and br, and a body in it could not be read."""
    return re.sub(rb"(?i),[ \t]*zstd[^,]*", b"", line[0])
