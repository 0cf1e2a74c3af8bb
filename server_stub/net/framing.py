"""The two ways in which messages are cut from a stream of bytes. No I/O."""

from collections.abc import Callable
from http import HTTPStatus

from websockets.frames import DATA_OPCODES, CloseCode, Frame, Opcode
from websockets.http11 import Request
from websockets.protocol import State
from websockets.server import ServerProtocol

# The largest real request, a GM item list, is under 2 KB.
MAX_REQUEST_BYTES = 65_536
HEADER_BYTES = 4
# Read as a length this is over a gigabyte, so no TCP client starts with it.
HTTP_OPENING = b"GET "


class BadClient(Exception):
    """The client broke the protocol and loses its connection. The argument is the reason it is given."""


class LengthFraming:
    """Four big-endian bytes of length, then that many bytes."""

    def __init__(self) -> None:
        self._buffer = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        buffer = self._buffer
        buffer += data
        messages, start = [], 0
        while len(buffer) - start >= HEADER_BYTES:
            body = start + HEADER_BYTES
            size = int.from_bytes(buffer[start:body])
            if size > MAX_REQUEST_BYTES:
                raise BadClient("oversized")
            if len(buffer) < body + size:
                break
            start = body + size
            messages.append(bytes(buffer[body:start]))
        del buffer[:start]
        return messages

    def pack(self, messages: list[bytes]) -> bytes:
        return b"".join([len(message).to_bytes(HEADER_BYTES) + message for message in messages])


class WebFraming:
    """WebSocket on any path, and plain HTTP for the metrics. It answers as text or binary, as it is asked."""

    def __init__(self, metrics: Callable[[], str]) -> None:
        self.finished = False
        # Frames in the last feed, pings and fragments included, for the flood limit.
        self.frames = 0
        self._metrics = metrics
        self._protocol = ServerProtocol(max_size=MAX_REQUEST_BYTES)
        self._send = self._protocol.send_text
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[bytes]:
        protocol = self._protocol
        protocol.receive_data(data)
        events = protocol.events_received()
        self.frames = len(events)
        messages = []
        for event in events:
            if isinstance(event, Request):
                self._answer(event)
            elif isinstance(event, Frame) and event.opcode in DATA_OPCODES:
                messages += self._gather(event)
        self.finished = protocol.close_expected() or protocol.state is State.CLOSED
        return messages

    def pack(self, messages: list[bytes]) -> bytes:
        if self._protocol.state is State.OPEN:
            for message in messages:
                self._send(message)
        return b"".join(self._protocol.data_to_send())

    def closing_bytes(self, reason: str | None) -> bytes:
        if self._protocol.state is State.OPEN:
            code = CloseCode.POLICY_VIOLATION if reason else CloseCode.NORMAL_CLOSURE
            self._protocol.send_close(code, reason or "")
        return self.pack([])

    def _answer(self, request: Request) -> None:
        protocol = self._protocol
        if request.path.partition("?")[0] == "/metrics":
            response = protocol.reject(HTTPStatus.OK, self._metrics())
            del response.headers["Content-Type"]
            response.headers["Content-Type"] = "text/plain; version=0.0.4; charset=utf-8"
        else:
            response = protocol.accept(request)
        protocol.send_response(response)

    def _gather(self, frame: Frame) -> list[bytes]:
        if frame.opcode is not Opcode.CONT:
            self._send = (
                self._protocol.send_text if frame.opcode is Opcode.TEXT else self._protocol.send_binary
            )
        self._partial += frame.data
        if not frame.fin:
            return []
        message, self._partial = bytes(self._partial), bytearray()
        return [message]
