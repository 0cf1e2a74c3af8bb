"""Relays one TCP client to the server.

The capture gets the bytes as the server sees them, without TLS, and with the time at which they were read.
"""

import asyncio
import os
import socket
import ssl
from collections.abc import Callable
from typing import cast

from robots.recording.capture.capture_format import CLIENT_CLOSED, RECEIVED, SENT, SERVER_CLOSED, UNREACHED
from robots.recording.capture.encryption import starts_tls
from robots.recording.capture.http_rewriting import HttpRewriter
from robots.recording.capture.recorder import TrafficRecorder
from robots.recording.capture.server import Server
from robots.wire.errors import Closed, WireError
from robots.wire.framing import Reader
from robots.wire.message import Message
from robots.wire.tls import Tls

# Covers the TLS handshake too.
_CONNECT_TIMEOUT_S = 10
# The client is not read further while this much waits for the server to be reached.
_MAX_EARLY_BYTES = 256 * 1024


class _Plaintext(Reader):
    def __init__(self) -> None:
        self.data = bytearray()

    def receive(self, data: bytes, messages: list[Message]) -> None:
        self.data += data


class _End(asyncio.Protocol):
    """One of a relay's two sockets. It is not read while the other cannot be written."""

    other: "_End"

    def __init__(
        self, on_open: Callable[[], None], on_data: Callable[[bytes], None], on_end: Callable[[bool], None]
    ) -> None:
        self._on_open, self._on_data, self._on_end = on_open, on_data, on_end
        self.transport: asyncio.Transport | None = None
        self.has_ended = False

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        # asyncio does this itself only for sockets that were made with an explicit protocol number.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._on_open()

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def eof_received(self) -> bool:
        self._on_end(False)
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_end(True)

    def pause_writing(self) -> None:
        self.other.set_reading(False)

    def resume_writing(self) -> None:
        self.other.set_reading(True)

    def set_reading(self, is_wanted: bool) -> None:
        if self.transport and not self.has_ended:
            (self.transport.resume_reading if is_wanted else self.transport.pause_reading)()

    def write(self, data: bytes) -> None:
        if data and self.transport and not self.transport.is_closing():
            self.transport.write(data)

    def write_eof(self) -> None:
        if self.transport:
            try:
                self.transport.write_eof()
            except OSError:
                self.transport.abort()


class TcpRelay:
    """`relays` holds it while it is open."""

    def __init__(
        self, server: Server, tls: Tls | None, recorder: TrafficRecorder, relays: set["TcpRelay"]
    ) -> None:
        self._server, self._tls, self._recorder, self._relays = server, tls, recorder, relays
        self.client = _End(self._client_opened, self._from_client, self._client_ended)
        self._upstream = _End(self._server_opened, self._from_server, self._server_ended)
        self.client.other, self._upstream.other = self._upstream, self.client
        self._http = HttpRewriter(server)
        self._plaintext = _Plaintext()
        # What the client sent before the server was reached. None from then on.
        self._early: bytearray | None = bytearray()
        self._is_first_read = True

    def _client_opened(self) -> None:
        assert self.client.transport
        self._relays.add(self)
        peer = self.client.transport.get_extra_info("peername") or [""]
        self._number = self._recorder.opened(peer[0], self._recorder.now())
        self._connecting = asyncio.create_task(self._connect())
        self._deadline = asyncio.get_running_loop().call_later(
            _CONNECT_TIMEOUT_S, self._fail, f"it gave no answer in {_CONNECT_TIMEOUT_S} s"
        )

    async def _connect(self) -> None:
        loop, server = asyncio.get_running_loop(), self._server
        try:
            # Addresses race, so that a name with a dead IPv6 address still works.
            await loop.create_connection(
                lambda: self._upstream, server.host, server.port, happy_eyeballs_delay=0.25
            )
        except OSError as error:
            self._fail(why_unreached(error))

    def _server_opened(self) -> None:
        if self not in self._relays:
            assert self._upstream.transport
            self._upstream.transport.close()
        elif self._tls:
            self._tls.start(self._plaintext)
            self._upstream.write(self._tls.seal())
        else:
            self._reached()

    def _reached(self) -> None:
        self._deadline.cancel()
        early, self._early = bytes(self._early or b""), None
        self.client.set_reading(True)
        self._to_server(early)
        if self.client.has_ended:
            self._half_close_server()

    def _from_client(self, data: bytes) -> None:
        now = self._recorder.now()
        if self._is_first_read and starts_tls(data):
            self._recorder.warn(
                "A client speaks TLS to the proxy, which cannot be read. Turn TLS off in the client, "
                "and record a tls://, wss:// or https:// URL."
            )
        self._is_first_read = False
        self._send(self._http.requests.rewrite(data), now)

    def _send(self, data: bytes, now: float) -> None:
        if data:
            self._recorder.add(SENT, self._number, now, data)
            self._to_server(data)

    def _to_server(self, data: bytes) -> None:
        if self._early is not None:
            self._early += data
            self.client.set_reading(len(self._early) < _MAX_EARLY_BYTES)
        elif self._tls:
            self._tls.unsealed += data
            self._upstream.write(self._tls.seal())
        else:
            self._upstream.write(data)

    def _from_server(self, data: bytes) -> None:
        now = self._recorder.now()
        if not self._tls:
            self._to_client(data, now)
            return
        fault: Exception | None = None
        try:
            self._tls.receive(data, [])
        except (Closed, WireError) as error:
            fault = error
        if self._early is not None and self._tls.ready:
            self._reached()
        elif self._early is not None or not self.client.has_ended:
            self._upstream.write(self._tls.seal())
        self._to_client(bytes(self._plaintext.data), now)
        self._plaintext.data.clear()
        if isinstance(fault, Closed):
            self._server_ended(False)
        elif fault:
            self._fail(_why_tls_failed(fault.__context__))

    def _to_client(self, data: bytes, now: float) -> None:
        if data and not self._upstream.has_ended:
            self._recorder.add(RECEIVED, self._number, now, data)
            self.client.write(self._http.responses.rewrite(data))

    def _client_ended(self, is_lost: bool) -> None:
        if self in self._relays and not self.client.has_ended:
            now = self._recorder.now()
            self._send(self._http.requests.give_up(), now)
            self._recorder.add(CLIENT_CLOSED, self._number, now)
            self.client.has_ended = True
            if self._early is None:
                self._half_close_server()
        if is_lost or self._upstream.has_ended:
            self.close()

    def _half_close_server(self) -> None:
        if self._tls:
            self._upstream.write(self._tls.close())
        self._upstream.write_eof()

    def _server_ended(self, is_lost: bool) -> None:
        if self._early is not None:
            self._fail("it closed the connection during the TLS handshake")
        elif self in self._relays and not self._upstream.has_ended:
            self._recorder.add(SERVER_CLOSED, self._number, self._recorder.now())
            self._upstream.has_ended = True
            self.client.write(self._http.responses.give_up())
            self.client.write_eof()
        if is_lost or self.client.has_ended:
            self.close()

    def _fail(self, reason: str) -> None:
        if self in self._relays:
            what = "Lost" if self._early is None else "Could not reach"
            self._recorder.warn(f"{what} {self._server.url}: {reason}. Recording goes on.")
            kind = SERVER_CLOSED if self._early is None else UNREACHED
            self._recorder.add(kind, self._number, self._recorder.now())
            self.close()

    def close(self) -> None:
        if self not in self._relays:
            return
        self._relays.remove(self)
        self._recorder.closed()
        self._deadline.cancel()
        if not self._upstream.transport:
            self._connecting.cancel()
        for end in (self.client, self._upstream):
            if end.transport:
                end.transport.close()


def why_unreached(error: OSError) -> str:
    if isinstance(error, socket.gaierror):
        return "its name was not found"
    # Windows reports a closed UDP port as a reset.
    if isinstance(error, ConnectionRefusedError | ConnectionResetError):
        return "it refused the connection"
    return os.strerror(error.errno).lower() if error.errno else "none of its addresses took the connection"


def _why_tls_failed(error: BaseException | None) -> str:
    if isinstance(error, ssl.SSLCertVerificationError):
        reason = error.verify_message.rstrip(".")
        return f"its certificate is not trusted: {reason}. Give --ca, --server-name or --no-verify"
    reason = getattr(error, "reason", None) or "no reason given"
    if reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        return "it does not speak TLS. Use tcp://, ws:// or http://"
    return f"TLS failed ({reason})"
