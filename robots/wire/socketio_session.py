"""One Socket.IO connection inside its WebSocket: the handshake, pings, events and acknowledgements.

An event's name is the message's, with `/namespace:` before it unless that is the first namespace. The body
is its one argument, or `{"args": [...]}` for several. A sequence number is a request for an acknowledgement.
"""

import re
from collections import deque
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from robots.system.secrets import abridge, shorten
from robots.wire.bodies import MAX_CODE_CHARS, Success
from robots.wire.errors import Closed, EncodeError, Refused, WireError, show_bytes
from robots.wire.framing import Reader, Tap
from robots.wire.keys import find
from robots.wire.message import AckRequest, Message, Unreadable
from robots.wire.names import MAX_NAME_CHARS
from robots.wire.serializers import PARSE_FAULTS, read_json
from robots.wire.socketio_packets import (
    ACK,
    CONNECT,
    CONNECT_ERROR,
    DISCONNECT,
    EVENT,
    Packet,
    read_content,
    read_packet,
    write_packet,
)

if TYPE_CHECKING:
    from robots.wire.websocket import WebSocket

# Before an event's name, it names the acknowledgement of that event.
ACK_PREFIX = "ack:"
ARGUMENTS = "args"
# Far more than a player leaves open. Past it the oldest is forgotten, as if it were never answered.
MAX_OWED_ACKS = 1000

# Engine.IO's packets, other than the messages that carry Socket.IO's.
_OPEN, _CLOSE, _PING, _PONG, _NOOP = b"0", b"1", b"2", b"3", b"6"
_EVENT_NAME = re.compile(rb'\["([^"\\]{1,%d})"' % MAX_NAME_CHARS)


def split_name(name: str, namespaces: Sequence[str]) -> tuple[str, str]:
    """The namespace and the event."""
    namespace, colon, event = name.partition(":")
    return (namespace, event) if colon and namespace in namespaces[1:] else (namespaces[0], name)


def arguments_of(body: Any) -> list[Any]:
    if type(body) is dict and len(body) == 1 and isinstance(body.get(ARGUMENTS), list | tuple):
        return list(body[ARGUMENTS])
    return [] if body is None else [body]


def body_of(arguments: list[Any]) -> Any:
    return arguments[0] if len(arguments) == 1 else {ARGUMENTS: arguments} if arguments else {}


def error_in(arguments: list[Any], path: list[str], success: Success) -> Any:
    code = find(arguments, path) if path else None
    # JSON keeps nothing of JavaScript's `new Error("...")`.
    return "Error" if code == {} else success.error_in(code)


class BinaryFrames(Reader):
    def __init__(self, take: Callable[[bytes, list[Message]], None]) -> None:
        self._take = take

    def receive(self, data: bytes, messages: list[Message]) -> None:
        self._take(data, messages)


class Session(Reader):
    """`receive` takes text frames. What it has to answer goes to `outgoing`."""

    __slots__ = (
        "_attachments", "_auth", "_error_path", "_joining", "_max_bytes", "_namespaces", "_owed", "_packet",
        "_room_bytes", "_success", "_tap", "_websocket", "outgoing", "silence_s",
    )  # fmt: skip

    def __init__(
        self,
        websocket: "WebSocket",
        namespaces: Sequence[str],
        auth: Any,
        error_path: list[str],
        success: Success,
        max_bytes: int,
        tap: Tap | None,
    ) -> None:
        self._websocket = websocket
        self._namespaces = namespaces
        self._auth = auth
        self._error_path = error_path
        self._success = success
        self._max_bytes = max_bytes
        self._tap = tap
        self.outgoing = bytearray()
        # None until the server has opened the session.
        self.silence_s: float | None = None
        self._joining = tuple(namespaces)
        # The server's requests for an acknowledgement, each as its message's name and its number.
        self._owed: deque[tuple[str, int]] | None = None
        # The packet whose attachments are arriving.
        self._packet: Packet | None = None
        self._attachments: list[bytes] = []
        self._room_bytes = 0

    @property
    def ready(self) -> bool:
        return not self._joining

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        """WebSocket frames."""
        if type(name) is str and name.startswith(ACK_PREFIX):
            return self._acknowledge(name.removeprefix(ACK_PREFIX), body, seq)
        namespace, event = split_name(str(name), self._namespaces)
        return self._write(EVENT, namespace, seq or None, [event, *arguments_of(body)])

    def _acknowledge(self, name: str, body: Any, seq: int) -> bytes:
        if seq:
            raise EncodeError("an acknowledgement has no reply. Use `send`.")
        owed = next((each for each in self._owed or () if each[0] == name), None)
        if owed is None or self._owed is None:
            raise EncodeError(f'no "{name}" event is waiting for an acknowledgement.')
        data = self._write(ACK, split_name(name, self._namespaces)[0], owed[1], arguments_of(body))
        self._owed.remove(owed)
        return data

    def leave(self) -> None:
        for namespace in self._namespaces:
            self.outgoing += self._write(DISCONNECT, namespace, None, None)

    def unfinished(self) -> str:
        if self._packet is None:
            return ""
        count = f"{len(self._attachments)} of its {self._packet.attachments}"
        return f"a Socket.IO packet has only {count} attachments"

    def _write(self, kind: int, namespace: str, number: int | None, content: Any) -> bytes:
        text, attachments = write_packet(kind, namespace, number, content)
        if (size := len(text) + sum(map(len, attachments))) > self._max_bytes:
            raise EncodeError(f"a body of {size} bytes is over max_frame_bytes ({self._max_bytes})")
        frames = self._wrap(text, True)
        for attachment in attachments:
            frames += self._wrap(attachment, False)
        return frames

    def _wrap(self, data: bytes, is_text: bool) -> bytes:
        if self._tap is not None:
            self._tap("sent", data)
        return self._websocket.wrap(data, is_text)

    def receive(self, data: bytes, messages: list[Message]) -> None:
        if self._tap is not None:
            self._tap("received", data)
        if self.silence_s is None:
            self._open(data)
        elif data[:1] == _PING:
            self.outgoing += self._wrap(_PONG + data[1:], True)
        elif data == _CLOSE:
            raise Closed
        elif data != _NOOP:
            self._receive_packet(data, messages)

    def receive_binary(self, data: bytes, messages: list[Message]) -> None:
        if self._tap is not None:
            self._tap("received", data)
        if (packet := self._packet) is None:
            reason = "a binary frame belongs to no Socket.IO packet, and only the default parser is supported"
            self._lose_message(f"{reason}; received {show_bytes(data)}", messages)
            return
        # Each costs at least a byte, so that empty ones cannot pile up without end.
        self._room_bytes -= len(data) or 1
        if self._room_bytes < 0:
            raise WireError(f"a packet's attachments are over max_frame_bytes ({self._max_bytes})")
        self._attachments.append(data)
        if len(self._attachments) == packet.attachments:
            self._deliver(packet, messages, self._max_bytes - self._room_bytes)
            self._packet, self._attachments = None, []

    def _open(self, data: bytes) -> None:
        try:
            settings = read_json(data[1:]) if data[:1] == _OPEN else None
            self.silence_s = (find(settings, ["pingInterval"]) + find(settings, ["pingTimeout"])) / 1000
        except PARSE_FAULTS:
            raise WireError(f"the server does not speak Socket.IO; received {show_bytes(data)}") from None
        for namespace in self._namespaces:
            self.outgoing += self._write(CONNECT, namespace, None, self._auth)
        self._auth = None

    def _receive_packet(self, data: bytes, messages: list[Message]) -> None:
        if self._packet is not None:
            messages.append(self._unreadable(self._packet, self.unfinished()))
            self._packet, self._attachments = None, []
        try:
            packet = read_packet(data)
        except WireError as error:
            self._lose_message(f"{error}; received {show_bytes(data)}", messages)
            return
        if packet.attachments:
            self._packet, self._room_bytes = packet, self._max_bytes - len(data)
        elif packet.kind in (EVENT, ACK):
            self._deliver(packet, messages, len(data))
        elif packet.namespace in self._namespaces:
            self._follow_namespace(packet)

    def _lose_message(self, reason: str, messages: list[Message]) -> None:
        if self._joining:
            raise WireError(reason)
        messages.append(Unreadable("", reason=reason))

    def _follow_namespace(self, packet: Packet) -> None:
        if packet.kind == DISCONNECT:
            raise Closed(None, f"it disconnected the robot from {packet.namespace}")
        content = read_content(packet, [])
        if packet.kind == CONNECT_ERROR:
            reason = find(content, ["message"]) or content
            told = shorten(reason, MAX_CODE_CHARS) if isinstance(reason, str) else abridge(reason)
            details = "" if (data := find(content, ["data"])) is None else f" {abridge(data)}"
            raise Refused(f"the server refused the Socket.IO namespace {packet.namespace}: {told}{details}")
        if find(content, ["sid"]) is None:
            raise WireError("the server speaks Socket.IO 2 or older, and robots speak versions 3 and 4")
        self._joining = tuple(each for each in self._joining if each != packet.namespace)

    def _deliver(self, packet: Packet, messages: list[Message], size: int) -> None:
        try:
            messages.append(self._message(packet))
        except WireError as error:
            messages.append(self._unreadable(packet, str(error)))
        messages[-1].size = size

    def _message(self, packet: Packet) -> Message:
        arguments = read_content(packet, self._attachments)
        if type(arguments) is not list:
            raise WireError("a packet's arguments must be an array")
        if packet.kind == ACK:
            # If no request takes it, it is no push either.
            error = error_in(arguments, self._error_path, self._success)
            return Message("ack", body_of(arguments), packet.number or 0, error, False)
        event = arguments.pop(0) if arguments else None
        if type(event) not in (str, int, float) or len(str(event)) > MAX_NAME_CHARS:
            raise WireError(f"an event's name must be a number or a short text, not {abridge(event)}")
        name, body, error = self._name(packet, str(event)), body_of(arguments), None
        # An error as a whole argument is a custom of callbacks. An event's first argument is its data.
        if len(self._error_path) > 1:
            error = error_in(arguments, self._error_path, self._success)
        if packet.number is None or packet.namespace not in self._namespaces:
            return Message(name, body, 0, error)
        self._owed = self._owed or deque(maxlen=MAX_OWED_ACKS)
        self._owed.append((name, packet.number))
        return AckRequest(name, body, 0, error)

    def _name(self, packet: Packet, event: str) -> str:
        if packet.namespace == self._namespaces[0]:
            return event
        return f"{packet.namespace[:MAX_NAME_CHARS]}:{event}"

    def _unreadable(self, packet: Packet, fault: str) -> Unreadable:
        reason = f"{fault}; received {show_bytes(packet.json)}"
        if packet.kind == ACK:
            return Unreadable("", None, packet.number or 0, reason=reason)
        event = _EVENT_NAME.match(packet.json)
        return Unreadable(self._name(packet, event[1].decode()) if event else "", reason=reason)
