"""A checked protocol, shared by every robot, from which each connection opens a channel."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar
from urllib.parse import urlsplit

from robots.files import Location, suggest
from robots.wire.channel import Channel
from robots.wire.datagrams import DatagramChannel, open_datagram_framer
from robots.wire.declared import Decoder, Direction, Encode, compile_encoder
from robots.wire.enet_spec import EnetSpec
from robots.wire.errors import EncodeError
from robots.wire.extras import why_not_installed
from robots.wire.field_types import DeclaredField
from robots.wire.framing import Deliver, Framer, Tap, open_framer
from robots.wire.kcp_spec import KcpSpec
from robots.wire.layers import Transport
from robots.wire.message import UNNAMED, Message
from robots.wire.names import Renaming
from robots.wire.phases import DeclaredPhase, Phase, Phases
from robots.wire.pipeline import Pipeline
from robots.wire.plugins import Codec, Transform
from robots.wire.spec import ProtocolSpec, TlsSpec, WebSocketSpec

if TYPE_CHECKING:
    from ssl import SSLContext

    from robots.wire.tls import Tls
    from robots.wire.websocket import WebSocket

STREAM_SCHEMES = ("tcp", "tls", "ws", "wss")
# These keep the boundaries between frames.
DATAGRAM_SCHEMES = ("udp", "kcp", "enet")
SCHEMES = (*STREAM_SCHEMES, *DATAGRAM_SCHEMES)

_shared_framer = lru_cache(maxsize=16)(open_framer)


def scheme_of(url: str) -> str:
    return url.partition("://")[0].lower()


@dataclass(frozen=True, eq=False)
class Protocol:
    """Made by `build_protocol`. A `max_seq` of 0 means that replies match by name."""

    spec: ProtocolSpec
    tls: TlsSpec
    websocket: WebSocketSpec
    folder: Path
    sending: Direction
    receiving: Direction
    replies: Renaming
    max_seq: int
    codec: type[Codec] | None
    transforms: Mapping[str, type[Transform]]
    files: tuple[Path, ...]
    warnings: tuple[tuple[Location, str], ...]
    # Heartbeats that may come as bare text, and pushes that are decoded even if no row reads them.
    bare_texts: frozenset[bytes] = frozenset()
    always_read: frozenset[str] = frozenset()
    # Pushes that have a beat or a sequence. Their `seq` may be the server's own, and a request's by chance.
    rhythms: frozenset[str] = frozenset()
    # The `@transport` plug-in that carries its frames over udp://.
    layer: type[Transport] | None = None
    # For kcp:// and enet://, with what gives a robot their `$values`.
    kcp: KcpSpec = field(default_factory=KcpSpec)
    enet: EnetSpec = field(default_factory=EnetSpec)
    fill_conv: Callable[[Any], Any] | None = None
    fill_connect_data: Callable[[Any], Any] | None = None
    # With phases, `sending` and `receiving` have the messages of them all, for checks at load.
    phases: Mapping[str, DeclaredPhase] | None = None
    # Whether a call that names its `reply` is matched by that name, though the protocol has numbers.
    has_named_replies: ClassVar[bool] = False

    @cached_property
    def always_sends_seq(self) -> bool:
        """Whether one-way messages need a number too, since the header cannot leave it out."""
        return not self.codec and self.sending.layout.position("seq") is not None

    @property
    def carries_bare_text(self) -> bool:
        return not self.codec

    @property
    def carries_server_seq(self) -> bool:
        """Whether a message from the server can have a number of its own, for its answer to repeat."""
        return bool(self.max_seq)

    def is_seq(self, field: str | None) -> bool:
        """Whether this names the `seq` of incoming messages, which is kept out of their bodies."""
        if self.codec or self.receiving.layout.position("seq") is not None:
            return field == "seq"
        return bool(self.receiving.fields.seq) and field in ("seq", self.receiving.fields.seq)

    def reply_name(self, name: str) -> str:
        """The name of the message that answers this request."""
        return self.replies.apply(name) if self.codec or self.receiving.has_names else UNNAMED

    def acknowledgement(self, push: Message, robot: Any) -> tuple[str, Any] | None:
        """The name and the body that answer an AckRequest at once. None leaves that to the robot's rows."""
        return None

    def check_settings(self) -> list[tuple[tuple[str, ...], str]]:
        """Settings that do not go together, each with the keys that lead to it."""
        directions = (self.sending, self.receiving)
        reasons = dict.fromkeys(reason for each in directions for reason in each.body.check_fields())
        mistakes = [(("protocol", "fields"), reason) for reason in reasons]
        is_binary = self.spec.body in ("msgpack", "protobuf", "struct") and not (
            self.codec or self.transforms
        )
        if is_binary and self.websocket.frames == "text":
            reason = f"a text frame must be UTF-8, and {self.spec.body} is not. Leave out `frames`."
            mistakes.append((("websocket", "frames"), reason))
        return list(mistakes)

    def check_message(self, name: str, body: Any) -> list[str]:
        """Mistakes in a message that a row sends."""
        if self.codec:
            return []
        if self.sending.has_ids:
            try:
                self.sending.table.id_of(name)
            except EncodeError as error:
                return [str(error)]
        return self.sending.body.check_name(name) or self.sending.body.check(name, body)

    def check_allowed(self, reply: str, code: str) -> list[str]:
        """Why an entry of a row's `allow` can never match, if so."""
        if self.codec or self.transforms or self.receiving.layout.position("error") is not None:
            return []
        if not self.receiving.fields.error:
            return ["`allow` has no effect: the protocol has no `error` field, so every reply is a success."]
        return self.receiving.body.check_code(reply, code)

    def check_incoming(self, name: str) -> list[str]:
        """Why no message of this name can ever arrive, if so."""
        if self.codec:
            return []
        ids = self.receiving.table.ids
        if not self.receiving.has_names and name != UNNAMED:
            return [f'"{name}" cannot arrive: the protocol carries no names, so all are called "{UNNAMED}".']
        if self.receiving.has_ids and name not in ids and (ids or not name.isdecimal()):
            return [
                f'"{name}" cannot arrive: it has no id in the protocol\'s `messages`.{suggest(name, ids)}'
            ]
        return self.receiving.body.check_name(name)

    def field_type(self, side: str, name: str, field: str) -> DeclaredField | None:
        """What is declared of a dotted field of a message to "send" or "receive". None if it is not known."""
        if self.codec:
            return None
        return (self.sending if side == "send" else self.receiving).body.field_type(name, field.split("."))

    def check_url(self, url: str) -> list[str]:
        """Why this protocol cannot run over the URL's transport, if so."""
        scheme = scheme_of(url)
        if scheme not in SCHEMES:
            *others, last = (f"{each}://" for each in SCHEMES)
            return [f"the URL must begin with {', '.join(others)} or {last}."]
        if reason := why_not_installed(scheme):
            return [reason]
        if self.layer and scheme != "udp":
            return ["a `transport` plug-in works only over udp://."]
        if scheme in DATAGRAM_SCHEMES and url.partition("://")[2].partition("/")[2]:
            return [f"{scheme}:// has no path. Give only the host and the port."]
        if scheme in ("tcp", "tls") and not self.codec and self.receiving.layout.length_at is None:
            return [f"over {scheme}:// the protocol needs a `header` with a length field, or a `codec`."]
        return []

    def upgrade_url(self, url: str) -> str:
        """Where the request that opens a WebSocket goes, which decides its cookies."""
        return url

    def open(
        self,
        url: str,
        robot: Any = None,
        wanted: frozenset[str] | None = None,
        headers: Mapping[str, str] | None = None,
        lazy: bool = False,
        tap: Tap | None = None,
    ) -> Channel:
        """The state of a new connection. Pushes whose names are not `wanted` may come without a body.

        With `lazy`, a body may be a LazyBody.
        """
        scheme = scheme_of(url)
        # KCP loses nothing and keeps the order, and kcp-go cuts a long frame into several messages.
        is_joined = scheme == "kcp" and (self.kcp.stream or self.receiving.layout.length_at is not None)
        is_datagram = scheme in DATAGRAM_SCHEMES and not is_joined
        websocket = self._open_websocket(url, headers) if scheme in ("ws", "wss") else None
        tls = self._open_tls(url) if scheme in ("tls", "wss") else None
        phase = Phase(self._phases, is_reliable=scheme != "udp") if self.phases else None
        if not self.codec and not self.transforms:
            if wanted is not None and self.always_read:
                wanted |= self.always_read
            encode = phase.encode if phase else self._encode
            deliver = (phase or self._decoder).deliver(wanted, lazy)
            if is_datagram:
                framer = open_datagram_framer(self.receiving.layout, deliver, tap)
                return DatagramChannel(encode, framer, None, tap).with_phase(phase)
            return Channel(encode, self._open_framer(deliver, tap), None, websocket, tls, tap).with_phase(
                phase
            )
        # A transform may take its key from a message that no row reads, so all are decoded.
        pipeline = Pipeline(
            self.sending,
            self.receiving.layout,
            self._decoder,
            self.codec() if self.codec else None,
            {name: transform() for name, transform in self.transforms.items()},
            tap,
            open_datagram_framer if is_datagram else partial(open_framer, is_whole=websocket is not None),
            phase,
        )
        pipeline.start(robot, self.spec.max_frame_bytes)
        if is_datagram:
            return DatagramChannel(pipeline.encode, pipeline.framer, pipeline, tap).with_phase(phase)
        return Channel(pipeline.encode, pipeline.framer, pipeline, websocket, tls, tap).with_phase(phase)

    def _open_framer(self, deliver: Deliver, tap: Tap | None) -> Framer:
        """One that holds no bytes between reads is shared, so that it stays in the processor's cache."""
        layout = self.receiving.layout
        return (_shared_framer if layout.length_at is None and not self.phases else open_framer)(
            layout, deliver, tap
        )

    def _open_websocket(self, url: str, headers: Mapping[str, str] | None) -> "WebSocket":
        from robots.wire.websocket import WebSocket

        bare = not (self.sending.layout.slots or self.codec or self.transforms)
        return WebSocket(
            url,
            self.websocket,
            self.websocket.headers if headers is None else headers,
            text=bare and self.spec.body == "json",
            max_bytes=self.spec.max_frame_bytes + self.receiving.layout.min_bytes,
            bare_texts=self.bare_texts,
        )

    def _open_tls(self, url: str) -> "Tls":
        from robots.wire.tls import Tls

        return Tls(self.tls_context, self.tls.server_name or urlsplit(url).hostname)

    @cached_property
    def tls_context(self) -> "SSLContext":
        from robots.wire.tls import make_context

        return make_context(self.tls, self.folder)

    @cached_property
    def _encode(self) -> Encode:
        return compile_encoder(self.sending)

    @cached_property
    def _phases(self) -> Phases:
        return Phases(self.phases or {}, self.bare_texts)

    @cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self.receiving, self.bare_texts)
