"""Socket.IO 3 and 4 over a WebSocket, as a protocol that needs no declaration."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, model_validator

from robots.files import Spec, suggest
from robots.files.specs import one_or_many
from robots.system.secrets import learn_from
from robots.wire.channel import Channel
from robots.wire.declared import Encode
from robots.wire.framing import Reader, Tap
from robots.wire.keys import steps_of
from robots.wire.message import Message
from robots.wire.protocol import Protocol
from robots.wire.socketio_packets import MAIN_NAMESPACE
from robots.wire.socketio_session import ACK_PREFIX, BinaryFrames, Session, split_name
from robots.wire.spec import ProtocolSpec

if TYPE_CHECKING:
    from robots.wire.tls import Tls
    from robots.wire.websocket import WebSocket

# The client library raises these itself, and a server drops a client that sends one.
RESERVED_EVENTS = ("connect", "connect_error", "disconnect", "disconnecting", "newListener", "removeListener")
_QUERY = "EIO=4&transport=websocket"


class SocketIoSpec(Spec):
    """Settings for a Socket.IO server."""

    path: str = "/socket.io/"
    """The server's `path` option."""
    namespaces: Annotated[tuple[str, ...], one_or_many()] = ()
    """The namespaces to join. By default the URL's path."""
    auth: dict[str, Any] | str | None = None
    """What the server reads as `handshake.auth`. It may hold `$values`."""
    acks: dict[str, Any] = Field(default_factory=dict)
    """By event, the body that acknowledges it at once. It may hold `$message` and other `$values`."""
    manual_acks: Annotated[tuple[str, ...], one_or_many()] = ()
    """The events that a row acknowledges, by sending `ack:EVENT`."""

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        for path in (self.path, *self.namespaces):
            if not path.startswith("/"):
                raise ValueError(f'"{path}" must begin with a slash: "/{path}"')
            if marks := sorted(set(path) & set(",:?# ")):
                raise ValueError(f'"{path}" may not hold "{marks[0]}"')
        if len(set(self.namespaces)) < len(self.namespaces):
            raise ValueError("a namespace is listed twice")
        if isinstance(self.auth, str) and not self.auth.startswith("$"):
            raise ValueError('"auth" is a mapping, such as {token: $account.token}')
        if both := sorted(self.acks.keys() & set(self.manual_acks)):
            raise ValueError(f'"{both[0]}" is in both "acks" and "manual_acks"')
        return self


@dataclass(frozen=True, eq=False)
class SocketIoProtocol(Protocol):
    socketio: SocketIoSpec = field(default_factory=SocketIoSpec)
    # These fill in the settings' `$values`: for a robot, and for a robot and an event's body.
    fill_auth: Callable[[Any], Any] = field(default=lambda robot: None)
    fill_acks: Mapping[str, Callable[[Any, Any], Any]] = field(default_factory=dict)
    has_named_replies: ClassVar[bool] = True

    @property
    def carries_bare_text(self) -> bool:
        return False

    @property
    def carries_server_seq(self) -> bool:
        return False

    def reply_name(self, name: str) -> str:
        return name

    def acknowledgement(self, push: Message, robot: Any) -> tuple[str, Any] | None:
        if push.name in self.socketio.manual_acks:
            return None
        fill = self.fill_acks.get(push.name)
        return ACK_PREFIX + push.name, fill and fill(robot, push.body)

    def check_settings(self) -> list[tuple[tuple[str, ...], str]]:
        """The keys that are set here would have no effect."""
        spec = self.spec
        unused: list[tuple[str, ...]] = [
            ("protocol", key) for key in spec.model_fields_set - {"fields", "success", "max_frame_bytes"}
        ]
        unused += [("protocol", "fields", key) for key in spec.fields.model_fields_set - {"error"}]
        unused += [("websocket", "frames")] if self.websocket.frames else []
        return [
            (keys, f'Socket.IO has its own format, so leave out "{keys[-1]}".') for keys in sorted(unused)
        ]

    def check_message(self, name: str, body: Any) -> list[str]:
        event, manual = name.removeprefix(ACK_PREFIX), self.socketio.manual_acks
        if event != name and event not in manual:
            return [f'to send "{name}", list "{event}" under `socketio.manual_acks`.{suggest(event, manual)}']
        return self.check_incoming(event)

    def check_incoming(self, name: str) -> list[str]:
        namespaces = self.socketio.namespaces or (MAIN_NAMESPACE,)
        event = split_name(name, namespaces)[1]
        if event in RESERVED_EVENTS:
            return [
                f'"{event}" is never on the wire: Socket.IO keeps that name. Robots connect by themselves.'
            ]
        namespace, colon, rest = name.partition(":")
        if colon and event == name and namespace.startswith("/"):
            if namespace == namespaces[0]:
                return [f'events of the first namespace have no prefix: write "{rest}".']
            return [f'"{namespace}" is not in `socketio.namespaces`.{suggest(namespace, namespaces)}']
        return []

    def check_url(self, url: str) -> list[str]:
        scheme, _, rest = url.partition("://")
        if scheme.lower() not in ("ws", "wss"):
            return ["for Socket.IO, begin the URL with ws:// in place of http://, or wss:// for https://."]
        place, _, query = rest.partition("?")
        path = "/" + place.partition("/")[2]
        is_engine_path = path != "/" and path.rstrip("/") == self.socketio.path.rstrip("/")
        if is_engine_path or parse_qs(query).keys() & {"EIO", "transport"}:
            return [
                "give the URL that the game passes to io(), in which the path is the namespace. "
                f"Robots add `socketio.path` and {_QUERY}."
            ]
        if self.socketio.namespaces and path not in (MAIN_NAMESPACE, self.socketio.namespaces[0]):
            return ["its path is a namespace too. Put it first in `socketio.namespaces`, or leave it out."]
        return []

    def upgrade_url(self, url: str) -> str:
        parts = urlsplit(url)
        # As the official client does, since a server's default is to want the last slash.
        path = self.socketio.path.rstrip("/") + "/"
        return parts._replace(path=path, query="&".join(filter(None, (parts.query, _QUERY)))).geturl()

    def open(
        self,
        url: str,
        robot: Any = None,
        wanted: frozenset[str] | None = None,
        headers: Mapping[str, str] | None = None,
        lazy: bool = False,
        tap: Tap | None = None,
    ) -> Channel:
        from robots.wire.websocket import WebSocket

        parts, max_bytes = urlsplit(url), self.spec.max_frame_bytes
        headers = self.websocket.headers if headers is None else headers
        websocket = WebSocket(self.upgrade_url(url), self.websocket, headers, text=False, max_bytes=max_bytes)
        namespaces = self.socketio.namespaces or (parts.path or MAIN_NAMESPACE,)
        auth = self.fill_auth(robot)
        if not isinstance(auth, dict | None):
            raise ValueError(f"`socketio.auth` must be a mapping, not {type(auth).__name__}")
        learn_from(auth)
        session = Session(
            websocket, namespaces, auth, self._error_path, self.receiving.success, max_bytes, tap
        )
        tls = self._open_tls(url) if parts.scheme == "wss" else None
        return SocketIoChannel(session, websocket, tls)

    @cached_property
    def _error_path(self) -> list[str]:
        return error_path_of(self.spec)


def error_path_of(spec: ProtocolSpec) -> list[str]:
    """Into the list of arguments. A key is one of the first argument."""
    path = steps_of(spec.fields.error)
    return ["0", *path] if path and not path[0].isdecimal() else path


class SocketIoChannel(Channel):
    __slots__ = ("_session",)

    def __init__(self, session: Session, websocket: "WebSocket", tls: "Tls | None") -> None:
        super().__init__(session.encode, session, None, websocket, tls)
        websocket.read_binary_with(BinaryFrames(session.receive_binary))
        session.outgoing = self.outgoing if tls is None else tls.unsealed
        self._session = session

    @property
    def ready(self) -> bool:
        return self._session.ready

    @property
    def silence_s(self) -> float | None:
        return self._session.silence_s

    def shortcuts(self) -> tuple[Reader, Encode]:
        return (
            (self, self.encode)
            if self._tls or self._websocket is None
            else (self._websocket, self._session.encode)
        )

    def encode(self, name: str, body: Any, seq: int) -> bytes:
        self._session.outgoing += self._session.encode(name, body, seq)
        self._flush()
        return self.take_outgoing()

    def close(self) -> bytes:
        if self.ready and self._websocket is not None and self._websocket.is_open:
            self._session.leave()
        return super().close()
