"""What a plug-in writes when a declaration is not enough: a codec, or a transform."""

import re
import zlib
from collections.abc import Iterable
from typing import Any, ClassVar, TypeVar

from robots.wire.errors import WireError
from robots.wire.message import Frame, Message
from robots.wire.spec import DEFAULT_MAX_FRAME_BYTES


class Plugin:
    """One instance is made for each connection, with no arguments."""

    sparring_plugin: ClassVar[tuple[str, str]]
    # These are set as soon as `__init__` returns.
    robot: Any = None
    # The connection's `Phase`, if the protocol has `phases`.
    phase: Any = None
    max_frame_bytes: int = DEFAULT_MAX_FRAME_BYTES
    _outbox: list[tuple[str, Any]]

    def attach(self, robot: Any, max_frame_bytes: int, outbox: list[tuple[str, Any]]) -> None:
        self.robot = robot
        self.max_frame_bytes = max_frame_bytes
        self._outbox = outbox

    def opened(self) -> None:
        """Called once, before any frame. What it sends goes out first."""

    def send(self, name: str, body: Any = None) -> None:
        """Send a message of the protocol's own, such as an acknowledgement. It is not counted."""
        self._outbox.append((name, body))

    def inflate(self, data: bytes, wbits: int = zlib.MAX_WBITS) -> bytes:
        """`zlib.decompress`, but a body that grows past `max_frame_bytes` is refused."""
        inflater = zlib.decompressobj(wbits)
        try:
            inflated = inflater.decompress(data, self.max_frame_bytes + 1)
        except zlib.error as error:
            raise WireError(f"the body cannot be decompressed ({error})") from None
        if len(inflated) > self.max_frame_bytes:
            raise WireError(f"the body decompresses to over max_frame_bytes ({self.max_frame_bytes})")
        if not inflater.eof:
            raise WireError("the compressed body is cut short")
        return inflated


class Codec(Plugin):
    """Turns messages into frames and back, in place of `body` and `fields`."""

    # The largest sequence number; 0 if replies match by name.
    max_seq: ClassVar[int] = 0

    def encode(self, name: str, body: Any, seq: int) -> Frame | bytes | str:
        """The frame for a message. `seq` is 0 when no reply is awaited."""
        raise NotImplementedError

    def decode(self, frame: Frame) -> Iterable[Message]:
        """The messages in a frame: none, one or many."""
        raise NotImplementedError

    def decode_sent(self, frame: Frame) -> Iterable[Message]:
        """The messages in a recorded client's frame. Needed only if `decode` cannot read those."""
        raise NotImplementedError


class Transform(Plugin):
    """Changes bytes on their way: a cipher, a checksum or compression. Override what you need."""

    # While false, bytes pass unchanged; `received` and `sent` are still called.
    active: bool = True

    def encode(self, frame: Frame) -> None:
        """Change an outgoing frame's body or header values in place."""

    def decode(self, frame: Frame) -> None:
        """Undo that on an incoming frame, or raise WireError."""

    def encode_stream(self, data: bytes) -> bytes:
        """Change outgoing bytes after framing, header and all."""
        return data

    def decode_stream(self, data: bytes) -> bytes:
        """Undo that before framing. One call never spans two frames that have a length."""
        return data

    def received(self, message: Message) -> None:
        """Called before the next frame is touched: the place to take a key and become active."""

    def sent(self, message: Message) -> None:
        """Called once a message is encoded, so a change applies from the next one."""


class Zlib(Transform):
    """Compresses every body that is not empty."""

    wbits = zlib.MAX_WBITS

    def encode(self, frame: Frame) -> None:
        frame.body = frame.body and zlib.compress(frame.body, wbits=self.wbits)

    def decode(self, frame: Frame) -> None:
        frame.body = frame.body and self.inflate(frame.body, self.wbits)


class Gzip(Zlib):
    wbits = zlib.MAX_WBITS + 16


BUILT_IN_TRANSFORMS: dict[str, type[Transform]] = {"zlib": Zlib, "gzip": Gzip}

CodecClass = TypeVar("CodecClass", bound=type[Codec])
TransformClass = TypeVar("TransformClass", bound=type[Transform])


def codec(cls: CodecClass) -> CodecClass:
    """Offer a `Codec` subclass to scenarios: `class MyGame` becomes `codec: my_game`."""
    mark(cls, Codec)
    if cls.encode is Codec.encode or cls.decode is Codec.decode:
        raise TypeError(f"codec {cls.__name__} needs both an `encode` and a `decode` method")
    return cls


def transform(cls: TransformClass) -> TransformClass:
    """Offer a `Transform` subclass to scenarios: `class XorKey` becomes `transforms: [xor_key]`."""
    mark(cls, Transform)
    return cls


def mark(cls: Any, base: type) -> None:
    kind = base.__name__.lower()
    if not (isinstance(cls, type) and issubclass(cls, base)):
        raise TypeError(f"@{kind} goes on a subclass of robots.{base.__name__}")
    plugin: Any = cls
    plugin.sparring_plugin = (kind, re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower())
