"""One connection's protocol state, with no I/O: messages in, bytes out, and the reverse.

The layers, from the socket inward, are TLS, WebSocket, plug-ins and framing; any but the last may be
absent. Each passes what it reads straight to the next, which appends to one list of messages, so
whatever was decoded before a fault survives it.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from robots.wire.framing import Framer, Tap
from robots.wire.message import Message
from robots.wire.pipeline import Pipeline
from robots.wire.plugins import Codec, Transform

if TYPE_CHECKING:
    from robots.wire.tls import Tls
    from robots.wire.websocket import WebSocket

NO_TRANSFORMS: Mapping[str, Transform] = MappingProxyType({})


class Channel:
    """Made by `Protocol.open`. After opening and after each `receive`, send whatever is `outgoing`."""

    __slots__ = (
        "_encode", "_framer", "_pipeline", "_plain", "_receive", "_tls", "_websocket", "outgoing", "receive",
    )  # fmt: skip

    def __init__(
        self,
        encode: Callable[[str, Any, int], Any],
        framer: Framer,
        pipeline: Pipeline | None,
        websocket: "WebSocket | None",
        tls: "Tls | None",
    ) -> None:
        self.outgoing = bytearray()
        self._encode = encode
        self._framer = framer
        self._pipeline = pipeline
        self._websocket = websocket
        self._tls = tls
        self._plain = pipeline is None and tls is None
        self._receive = framer.receive if pipeline is None else pipeline.receive
        if websocket is not None:
            websocket.start(self._receive, self.outgoing if tls is None else tls.unsealed)
            self._receive = websocket.receive
        if tls is not None:
            tls.start(self._receive)
            self._receive = tls.receive
        self._flush()
        # Appends the messages that these bytes complete. Raises WireError or Closed.
        self.receive = self._receive if self._plain else self._receive_and_flush

    @property
    def ready(self) -> bool:
        """Whether the TLS and WebSocket handshakes are done, so that messages may be sent."""
        return (self._tls is None or self._tls.ready) and (self._websocket is None or self._websocket.ready)

    @property
    def codec(self) -> Codec | None:
        return None if self._pipeline is None else self._pipeline.codec

    @property
    def transforms(self) -> Mapping[str, Transform]:
        return NO_TRANSFORMS if self._pipeline is None else self._pipeline.transforms

    @property
    def tap(self) -> Tap | None:
        """Called with "sent" or "received" and each game frame, as it is inside TLS and WebSocket."""
        return self._framer.tap

    @tap.setter
    def tap(self, tap: Tap | None) -> None:
        self._framer.tap = tap

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        """The bytes to write for a message. Raises EncodeError if the protocol cannot carry it."""
        frame: bytes = self._encode(name, body, seq)
        if self._plain and self._framer.tap is None:
            return frame if self._websocket is None else self._websocket.wrap(frame)
        # Ciphers keep state, so bytes must leave in the order in which they were made.
        self._queue(frame)
        self._flush()
        return self.take_outgoing()

    def _receive_and_flush(self, data: bytes, messages: list[Message]) -> None:
        try:
            self._receive(data, messages)
        finally:
            self._flush()

    def take_outgoing(self) -> bytes:
        data = bytes(self.outgoing)
        self.outgoing.clear()
        return data

    def unfinished(self) -> str:
        """What is wrong, should no more bytes come: empty unless a frame is half received."""
        return self._framer.unfinished() or ("" if self._websocket is None else self._websocket.unfinished())

    def close(self) -> bytes:
        """The bytes of a polite goodbye, to write before closing the socket."""
        if self._websocket is not None:
            self._websocket.close()
        if self._tls is not None:
            self.outgoing += self._tls.close()
        return self.take_outgoing()

    def _queue(self, frame: bytes | str) -> None:
        data = frame.encode() if isinstance(frame, str) else frame
        if self._framer.tap is not None:
            self._framer.tap("sent", data)
        if self._websocket is not None:
            data = self._websocket.wrap(data, isinstance(frame, str))
        (self.outgoing if self._tls is None else self._tls.unsealed).extend(data)

    def _flush(self) -> None:
        if self._pipeline is not None and self._pipeline.answers and self.ready:
            for frame in self._pipeline.answers:
                self._queue(frame)
            self._pipeline.answers.clear()
        if self._tls is not None:
            self.outgoing += self._tls.seal()
