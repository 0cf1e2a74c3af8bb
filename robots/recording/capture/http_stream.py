"""An HTTP/1 connection into exchanges, and into a WebSocket if it is upgraded."""

from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

import h11

from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.http_bodies import plain_body
from robots.recording.capture.http_messages import HttpMessage
from robots.recording.capture.limits import MAX_MESSAGE_BYTES
from robots.recording.capture.server import Server
from robots.recording.capture.websocket_stream import WebSocketStream
from robots.recording.traffic import Chunk, Conversation, HttpExchange, header

# What a parser and a held piece cost beside their data.
_MESSAGE_BYTES, _PIECE_BYTES = 4000, 150
# Each message copies what follows it in the same piece.
_SLICE_BYTES = 16 * 1024


@dataclass
class _Passing:
    message: HttpMessage
    started: float
    body: bytearray = field(default_factory=bytearray)
    reserved: int = 0


class HttpStream:
    def __init__(self, collector: Collector, server: Server, client: str) -> None:
        self._collector, self._server, self._client = collector, server, client
        # The last may be incomplete.
        self._unanswered: deque[_Passing] = deque()
        self._response: _Passing | None = None
        # What the client sent after asking for an upgrade. Only the answer tells what it is.
        self._after_upgrade: list[Chunk] | None = None
        self._websocket: WebSocketStream | None = None
        self._is_over = False

    def feed(self, time: float, is_sent: bool, data: bytes) -> None:
        if self._websocket:
            self._websocket.feed(time, is_sent, data)
            return
        for at in range(0, len(data), _SLICE_BYTES):
            piece = data[at : at + _SLICE_BYTES]
            try:
                while piece and not (self._is_over or self._websocket or self._collector.is_full):
                    piece = self._from_client(time, piece) if is_sent else self._from_server(time, piece)
            except h11.ProtocolError:
                self._give_up(Loss.BAD_HTTP)
            if self._websocket:
                self._websocket.feed(time, is_sent, piece)

    def _from_client(self, time: float, data: bytes) -> bytes:
        """What is left of `data` after the end of a message."""
        if self._after_upgrade is not None:
            self._after_upgrade.append(Chunk(time, True, data))
            self._reserve(self._unanswered[-1], _PIECE_BYTES + len(data))
            return b""
        if not self._unanswered or self._unanswered[-1].message.rest is not None:
            # Old clients end a body with one more line end.
            if not (data := data.lstrip(b"\r\n")):
                return b""
            self._unanswered.append(self._begin(HttpMessage(), time))
        request = self._unanswered[-1]
        rest = self._read(request, data)
        if rest is not None and header(request.message.headers, "upgrade"):
            self._after_upgrade = []
        return rest or b""

    def _from_server(self, time: float, data: bytes) -> bytes:
        if not self._unanswered or not self._unanswered[0].message.method:
            # Such as a 408 before an idle connection is closed.
            return b""
        if self._response is None:
            self._response = self._begin(HttpMessage(self._unanswered[0].message.method), time)
        response = self._response
        if (rest := self._read(response, data)) is None:
            return b""
        self._response = None
        self._collector.release(response.reserved)
        if not response.message.is_interim:
            self._answered(self._unanswered.popleft(), response, time)
        return rest

    def _begin(self, message: HttpMessage, time: float) -> _Passing:
        self._reserve(passing := _Passing(message, time), _MESSAGE_BYTES)
        return passing

    def _read(self, passing: _Passing, data: bytes) -> bytes | None:
        body = passing.message.feed(data)
        rest = passing.message.rest
        if len(passing.body) <= MAX_MESSAGE_BYTES:
            passing.body += body
            self._reserve(passing, len(data) - len(rest or b""))
        if rest:
            passing.message.rest = b""
        return rest

    def _reserve(self, passing: _Passing, size: int) -> None:
        passing.reserved += size
        self._collector.reserve(size)

    def _answered(self, request: _Passing, response: _Passing, time: float) -> None:
        self._collector.release(request.reserved)
        asked, answer = request.message, response.message
        if answer.status == 101 and header(answer.headers, "upgrade").lower() == "websocket":
            conversation = Conversation(
                self._url(asked, "ws", "wss"), self._client, request.started, ended=time
            )
            conversation.request_headers, conversation.response_headers = asked.headers, answer.headers
            self._websocket = WebSocketStream(self._collector, conversation)
        elif answer.status == 101 or (asked.method == "CONNECT" and answer.status < 300):
            self._give_up(Loss.OTHER_UPGRADE)
        else:
            exchange = HttpExchange(
                url=self._url(asked, "http", "https"),
                client=self._client,
                time=request.started,
                answered=max(time, request.started),
                method=asked.method,
                request_headers=asked.headers,
                request_body=plain_body(bytes(request.body), asked.headers, self._collector),
                status=answer.status,
                response_headers=answer.headers,
                response_body=plain_body(bytes(response.body), answer.headers, self._collector),
            )
            self._collector.add_exchange(exchange)
            # After an early refusal, the rest of the request's body would be taken for a new request.
            self._is_over = asked.rest is None
        if not self._unanswered and self._after_upgrade is not None:
            held, self._after_upgrade = self._after_upgrade, None
            for chunk in held:
                self.feed(chunk.time, True, chunk.data)

    def _url(self, request: HttpMessage, plain: str, secure: str) -> str:
        server = self._server
        # A packet has only an address, and a virtual host answers only to its name.
        with suppress(ValueError):
            server = replace(
                server, host=urlsplit(f"//{header(request.headers, 'host')}").hostname or server.host
            )
        if "://" in request.target.partition("?")[0] and not request.target.startswith("/"):
            # The form that is sent to a web proxy.
            return plain + "://" + request.target.partition("://")[2]
        return server.url_as(plain, secure) + (request.target if request.target.startswith("/") else "")

    def _give_up(self, loss: Loss) -> None:
        self._is_over = True
        self._collector.leave_out(loss)

    def end(self, time: float, closed_by: str | None) -> None:
        if self._response and closed_by and not self._is_over:
            # A body with no stated length ends with the connection.
            with suppress(h11.ProtocolError):
                self._from_server(time, b"")
        if self._websocket:
            self._websocket.end(time, closed_by)
        for request in self._unanswered:
            self._collector.release(request.reserved)
            if not self._is_over:
                self._collector.leave_out(Loss.UNANSWERED)
        if self._response:
            self._collector.release(self._response.reserved)
