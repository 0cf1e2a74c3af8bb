"""HTTP/1 messages as a third party sees them pass."""

import re

import h11

from robots.recording.capture.limits import MAX_HEAD_BYTES
from robots.recording.traffic import Headers

_REQUEST_LINE = re.compile(rb"[A-Z]{3,16} [!-~\x80-\xff]+ HTTP/1\.[01]\r?\n")
_REQUEST_LINE_SO_FAR = re.compile(rb"[A-Z]{0,16}|[A-Z]{3,16} [!-~\x80-\xff]*( [HTP/1.0]{0,8}\r?)?")
# Servers refuse longer ones.
_MAX_REQUEST_LINE_BYTES = 16 * 1024


def starts_request(data: bytes | bytearray) -> bool:
    return _REQUEST_LINE.match(data) is not None


def may_start_request(data: bytes | bytearray) -> bool:
    """Whether more bytes could make this a request line."""
    return len(data) < _MAX_REQUEST_LINE_BYTES and _REQUEST_LINE_SO_FAR.fullmatch(data) is not None


class HttpMessage:
    """One request, or one response to a request of the method `answers`."""

    def __init__(self, answers: str | None = None) -> None:
        self.method = self.target = ""
        self.status = 0
        self.headers: Headers = []
        # The bytes that follow the message, once it has ended.
        self.rest: bytes | None = None
        self._parser = h11.Connection(h11.CLIENT if answers else h11.SERVER, MAX_HEAD_BYTES)
        if answers:
            # h11 reads a response only after its request, and a 101 only if that offered an upgrade.
            offer = [("Host", "-"), ("Upgrade", "-")]
            self._parser.send(h11.Request(method=answers, target="/", headers=offer))

    def feed(self, data: bytes) -> bytes:
        """The next part of the body. Empty `data` means that the sender closed. Raises h11.ProtocolError."""
        self._parser.receive_data(data)
        body = bytearray()
        while self.rest is None and (event := self._parser.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Data):
                body += event.data
            elif isinstance(event, h11.Request):
                self.method, self.target = event.method.decode(), event.target.decode()
                self.headers = _headers(event)
            elif isinstance(event, h11.Response):
                self.status, self.headers = event.status_code, _headers(event)
            else:
                if isinstance(event, h11.InformationalResponse):
                    self.status, self.headers = event.status_code, _headers(event)
                self.rest = self._parser.trailing_data[0]
        return bytes(body)

    @property
    def is_interim(self) -> bool:
        """Such as "100 Continue": the real response follows."""
        return 100 <= self.status < 200 and self.status != 101


def _headers(event: h11.Request | h11.Response | h11.InformationalResponse) -> Headers:
    return [(name.decode(), value.decode("latin-1")) for name, value in event.headers.raw_items()]
