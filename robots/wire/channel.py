"""One connection's protocol state, with no I/O: messages in, bytes out, and the reverse.

The layers, from the socket inward, are TLS, WebSocket, plug-ins and framing; any but the last may be
absent. Each passes what it reads straight to the next, which appends to one list of messages, so
whatever was decoded before a fault survives it.
"""

from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

from robots.wire.declared import Encode
from robots.wire.errors import utf8
from robots.wire.framing import Reader, Tap
from robots.wire.header import Layout
from robots.wire.message import Message
from robots.wire.phases import Phase
from robots.wire.pipeline import Pipeline
from robots.wire.plugins import Codec, Transform

if TYPE_CHECKING:
    from robots.wire.tls import Tls
    from robots.wire.websocket import WebSocket

NO_TRANSFORMS: Mapping[str, Transform] = MappingProxyType({})


class Channel(Reader):
    """Made by `Protocol.open`. After opening and after each `receive`, send whatever is `outgoing`."""

    __slots__ = (
        "_encode", "_framer", "_outermost", "_pipeline", "_tap", "_tls", "_websocket", "framed_bytes",
        "outgoing", "phase",
    )  # fmt: skip

    def __init__(
        self,
        encode: Callable[[str, Any, int], Any],
        framer: Reader,
        pipeline: Pipeline | None,
        websocket: "WebSocket | None",
        tls: "Tls | None",
        tap: Tap | None = None,
    ) -> None:
        self.outgoing = bytearray()
        self.framed_bytes = 0
        self.phase: Phase | None = None
        self._encode = encode
        self._framer = framer
        self._pipeline = pipeline
        self._websocket = websocket
        self._tls = tls
        self._tap = tap
        self._outermost: Reader = pipeline or framer
        if websocket is not None:
            websocket.start(self._outermost, encode, self.outgoing if tls is None else tls.unsealed)
            self._outermost = websocket
        if tls is not None:
            tls.start(self._outermost)
            self._outermost = tls
        self._flush()

    def with_phase(self, phase: Phase | None) -> "Channel":
        self.phase = phase
        return self

    @property
    def ready(self) -> bool:
        """Whether the TLS and WebSocket handshakes are done, so that messages may be sent."""
        return (self._tls is None or self._tls.ready) and (self._websocket is None or self._websocket.ready)

    @property
    def silence_s(self) -> float | None:
        """The longest that the server has promised to send nothing, once the channel is ready."""
        return None

    @property
    def codec(self) -> Codec | None:
        return None if self._pipeline is None else self._pipeline.codec

    @property
    def transforms(self) -> Mapping[str, Transform]:
        return NO_TRANSFORMS if self._pipeline is None else self._pipeline.transforms

    def wrapper(self) -> "WebSocket | Channel | None":
        """Where `encode` gives more than a frame: what adds up the frames' own sizes in `framed_bytes`."""
        return self._websocket or (self if self._tls else None)

    def shortcuts(self) -> tuple[Reader, Encode]:
        """What does the same as `receive` and `encode` with the least work."""
        if self._pipeline or self._tls or self._tap:
            return self, self.encode
        return self._outermost, self._encode if self._websocket is None else self._websocket.encode

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        """The bytes to write for a message. Raises EncodeError if the protocol cannot carry it."""
        # Ciphers keep state, so bytes must leave in the order in which they were made.
        self._queue(self._encode(name, body, seq))
        self._flush()
        return self.take_outgoing()

    def encode_text(self, text: str, layout: Layout, is_framed: bool) -> bytes:
        """The bytes to write for a bare text. Only a WebSocket can carry one that is not framed."""
        if self._websocket is not None and not is_framed:
            self._queue(text)
        elif self._pipeline is not None:
            self._queue(self._pipeline.frame(utf8(text), text, None, 0))
        else:
            self._queue(layout.write(utf8(text), 0, 0))
        self._flush()
        return self.take_outgoing()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        try:
            self._outermost.receive(data, messages)
        finally:
            self._flush()

    def unsent(self) -> Any:
        """One object for the channel's life, which is true whenever `take_unsent` has something."""
        return self.outgoing

    def take_unsent(self) -> list[tuple[str, bytes]]:
        """What the channel has to say of its own: the name of each message, if it has one, and its bytes."""
        return [("", self.take_outgoing())] if self.outgoing else []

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
        data = utf8(frame) if isinstance(frame, str) else frame
        if self._tap is not None:
            self._tap("sent", data)
        self.framed_bytes += len(data)
        if self._websocket is not None:
            data = self._websocket.wrap(data, isinstance(frame, str))
        (self.outgoing if self._tls is None else self._tls.unsealed).extend(data)

    def _flush(self) -> None:
        if self._pipeline is not None and self._pipeline.answers and self.ready:
            for _, frame in self._pipeline.answers:
                self._queue(frame)
            self._pipeline.answers.clear()
        if self._tls is not None:
            self.outgoing += self._tls.seal()
