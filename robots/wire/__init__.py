"""Game protocols with no I/O: framing, body formats, plug-in hooks, WebSocket and TLS."""

from robots.wire.build import build_protocol
from robots.wire.channel import Channel
from robots.wire.errors import ChannelError, Closed, EncodeError, WireError
from robots.wire.layers import Transport, transport
from robots.wire.message import Frame, Message
from robots.wire.plugins import Codec, Transform, codec, transform
from robots.wire.protocol import Protocol
from robots.wire.spec import ProtocolSpec, TlsSpec, WebSocketSpec

__all__ = [
    "Channel",
    "ChannelError",
    "Closed",
    "Codec",
    "EncodeError",
    "Frame",
    "Message",
    "Protocol",
    "ProtocolSpec",
    "TlsSpec",
    "Transform",
    "Transport",
    "WebSocketSpec",
    "WireError",
    "build_protocol",
    "codec",
    "transform",
    "transport",
]
