"""KCP on the game's port number. Each conversation is a stream of bytes to a `Link`, as a TCP socket is.

KCP has no greeting and no goodbye. A conversation opens with its first data, and ends when the client stops
acknowledging, stays silent, or opens another from the same address.
"""

import asyncio
import socket
from collections.abc import Callable
from contextlib import suppress
from typing import Any, cast

from robots.wire.errors import WireError
from robots.wire.kcp import HEADER_BYTES, Conversation, conversation_of, is_opening, prepare
from robots.wire.kcp_spec import KcpSpec

# Nothing else would free the place of a client that has left. Three of the starter's heartbeats.
IDLE_S = 30.0
MAX_CONVERSATIONS = 20_000
# With the window, this bounds what one client can have us hold.
MAX_DATAGRAM_BYTES = 1500
# How long a closed conversation goes on resending its last words.
LINGER_S = 2.0
# All clients share the socket, so its buffer must hold a moment's inputs of all.
_SOCKET_BUFFER_BYTES = 4 << 20
_SPEC = KcpSpec(stream=True, receive_window=128)


class KcpGate(asyncio.DatagramProtocol):
    def __init__(self, new_link: Callable[[], asyncio.Protocol]) -> None:
        prepare()
        self.loop = asyncio.get_running_loop()
        self.streams: dict[Any, KcpStream] = {}
        self._new_link = new_link

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.socket = cast(asyncio.DatagramTransport, transport)
        with suppress(OSError):
            bare = transport.get_extra_info("socket")
            bare.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, _SOCKET_BUFFER_BYTES)
        self._reaper = self.loop.call_later(IDLE_S / 4, self._reap)

    def connection_lost(self, exc: Exception | None) -> None:
        self._reaper.cancel()
        for stream in list(self.streams.values()):
            stream.abort()

    def datagram_received(self, data: bytes, addr: Any) -> None:
        if len(data) > MAX_DATAGRAM_BYTES:
            return
        try:
            conv = conversation_of(data)
        except WireError:
            return
        stream = self.streams.get(addr)
        if stream is None or stream.conv != conv:
            if not is_opening(data):
                return
            if stream is not None:
                stream.abort()
            if len(self.streams) >= MAX_CONVERSATIONS:
                return
            stream = self.streams[addr] = KcpStream(self, addr, conv, self._new_link())
        stream.receive(data)

    def _reap(self) -> None:
        cutoff = self.loop.time() - IDLE_S
        for stream in [stream for stream in self.streams.values() if stream.heard_at < cutoff]:
            stream.abort()
        self._reaper = self.loop.call_later(IDLE_S / 4, self._reap)


class KcpStream(asyncio.Transport):
    def __init__(self, gate: KcpGate, address: Any, conv: int, link: asyncio.Protocol) -> None:
        super().__init__()
        self.conv = conv
        self.heard_at = gate.loop.time()
        self._gate, self._address = gate, address
        self._datagrams: list[bytes] = []
        self._conversation = Conversation(conv, _SPEC, self._datagrams, self.heard_at)
        self._link: asyncio.Protocol | None = link
        self._timer: asyncio.TimerHandle | None = None
        self._is_closing = False
        link.connection_made(self)

    def receive(self, datagram: bytes) -> None:
        self.heard_at = self._gate.loop.time()
        pieces = self._conversation.receive(datagram, self.heard_at)
        self._send_datagrams()
        for piece in pieces:
            if self._link and not self._is_closing:
                self._link.data_received(piece)

    def write(self, data: Any) -> None:
        if data and not self._is_closing:
            self._conversation.send(data, self._gate.loop.time())
            self._send_datagrams()

    def get_write_buffer_size(self) -> int:
        """At most: each segment is held in memory as if it were full."""
        return self._conversation.backlog * (_SPEC.mtu - HEADER_BYTES)

    def is_closing(self) -> bool:
        return self._is_closing

    def close(self) -> None:
        if not self._is_closing:
            self._is_closing = True
            self._gate.loop.call_later(LINGER_S, self.abort)

    def abort(self) -> None:
        link, self._link, self._is_closing = self._link, None, True
        if link is not None:
            del self._gate.streams[self._address]
            if self._timer:
                self._timer.cancel()
            self._gate.loop.call_soon(link.connection_lost, None)

    def _send_datagrams(self) -> None:
        for datagram in self._datagrams:
            self._gate.socket.sendto(datagram, self._address)
        self._datagrams.clear()
        if self._conversation.backlog and self._timer is None:
            self._timer = self._gate.loop.call_later(self._conversation.plan_tick(), self._tick)

    def _tick(self) -> None:
        self._timer = None
        try:
            self._conversation.tick(self._gate.loop.time())
        except WireError:
            self.abort()
        else:
            self._send_datagrams()
