"""enet://, on the `pyenet` library. ENet owns its socket, so each robot's connection is a host with one peer.

What the library leaves to us:
- A peer points into its host, and must not be used once that is freed.
- A packet that `send` refuses is never freed.
- Its socket is not connected, so it would hear of no closed port, and its errors do not say what went wrong.
- It has no limit on what waits to be sent.
"""

import _socket
import atexit
from collections.abc import Callable
from functools import cache, partial
from time import perf_counter
from typing import Any

from gevent import get_hub

from robots.client.destination import connect_udp, show_address
from robots.client.errors import Disconnected
from robots.client.loop import Alarm, get_loop
from robots.client.routes import Route
from robots.client.transport import Receiver, Stamped, Transport
from robots.metrics.recorder import Recorder
from robots.system.sockets import CAN_SEND_TO_WHEN_CONNECTED, leave_from
from robots.system.udp import dropped_on_arrival, socket_for_strangers, widen_receive_buffer
from robots.wire.enet_datagrams import MAX_DATAGRAM_BYTES, why_refused
from robots.wire.enet_spec import EnetSpec
from robots.wire.errors import Closed, EncodeError

# ENet resends and pings only when it is called.
_BUSY_TICK_S, _IDLE_TICK_S = 0.01, 0.25
# While the server is silent, the next call comes after this share of the silence so far.
_BACKOFF_SHARE = 0.1
# ENet's own timeout takes 5 s or more, and ends a connection with the same event as a goodbye does.
_SURELY_SILENT_S = 2.0
# How long a closed connection goes on resending its last messages and its goodbye.
LINGER_S = 2.0
# A server that leaves this much unacknowledged has stopped reading. ENet takes no larger message.
MAX_BACKLOG_BYTES = 32 * 1024 * 1024
# What ENet and we hold for a message besides its bytes.
_MESSAGE_OVERHEAD_BYTES = 512
_ALL_CHANNELS = 255
_FLAGS = {"unreliable": 0, "reliable": 1, "unsequenced": 2}
_READABLE = 1
_UNREAD = f"ENet could not read a datagram, which may be longer than {MAX_DATAGRAM_BYTES} bytes"

_loop = get_loop()
_lingering: set["EnetTransport"] = set()


@cache
def library() -> Any:
    import enet  # type: ignore[import-not-found]

    # After the library's own, so that it runs first.
    atexit.register(_end_lingering)
    return enet


def _end_lingering() -> None:
    for transport in list(_lingering):
        transport.release(with_goodbye=True)


class _Backlog:
    """Apart from the transport, or a packet's callback would keep its own host alive."""

    __slots__ = ("bytes",)

    def __init__(self) -> None:
        self.bytes = 0

    def remove(self, size: int) -> None:
        self.bytes -= size


class EnetTransport(Transport):
    __slots__ = (
        "_alarm", "_backlog", "_connect_data", "_counted_drops", "_enet", "_had_error", "_has_unsent",
        "_heard_at", "_host", "_is_connected", "_news", "_peer", "_place", "_reader", "_recorder", "_socket",
        "_spec", "_stamped", "_strangers", "_strangers_reader", "_until", "_upper",
    )  # fmt: skip

    def __init__(
        self, route: Route, spec: EnetSpec, connect_data: int, recorder: Recorder, source: str | None
    ) -> None:
        """Raises OSError."""
        self._enet = library()
        self._place, self._spec, self._connect_data, self._recorder = (
            route.place,
            spec,
            connect_data,
            recorder,
        )
        try:
            self._host: Any = self._enet.Host(None, 1, 0, 0, 0)
        except MemoryError:
            # That is all it says. This says why, if no descriptor is left.
            _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM).close()
            raise
        # Only a view of the host's own socket, which the host closes.
        self._socket = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM, 0, self._host.socket.fileno())
        try:
            self._socket.setblocking(False)
            widen_receive_buffer(self._socket)
            if source:
                leave_from(self._socket, source)
            if CAN_SEND_TO_WHEN_CONNECTED:
                connect_udp(self._socket, route)
            self._strangers: Any = socket_for_strangers(self._socket)
        except OSError:
            self._socket.detach()
            raise
        self._counted_drops = 0
        self._peer: Any = None
        self._upper: Receiver | None = None
        self._stamped: Stamped | None = None
        self._backlog = _Backlog()
        # What the loop's first pass found, for its second to tell the receiver.
        self._news: list[Callable[[Receiver], None]] = []
        self._had_error = self._has_unsent = self._is_connected = False
        self._heard_at = self._until = perf_counter()
        self._alarm = Alarm(self._on_alarm)
        self._reader: Any = get_hub().loop.io(self._socket.fileno(), _READABLE)

    def start(self, receiver: Receiver) -> None:
        self._upper = receiver
        Transport.start(self, _FromLoop(self))
        if self._strangers is not None:
            self._strangers_reader: Any = get_hub().loop.io(self._strangers.fileno(), _READABLE)
            self._strangers_reader.start(self._read_stranger)

    def open(self) -> None:
        host, (address, port) = self._host, self._place
        host.intercept = self._intercept
        if self._spec.compress:
            host.compress_with_range_coder()
        channels = self._spec.channels or _ALL_CHANNELS
        self._peer = host.connect(self._enet.Address(address.encode(), port), channels, self._connect_data)
        self._reader.start(self._read)
        self._send_now()
        self._alarm.set(perf_counter() + _BUSY_TICK_S)

    def is_ready(self) -> bool:
        return self._is_connected

    def read_ahead(self) -> None:
        self._service()

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        peer, (channel, delivery) = self._peer, self._spec.route(name)
        if peer is None or peer.state != self._enet.PEER_STATE_CONNECTED:
            return  # The receiver is about to hear of the end.
        if channel >= peer.channelCount:
            raise EncodeError(
                f"the server allows no ENet channel {channel}: its last is {peer.channelCount - 1}"
            )
        if self._backlog.bytes > MAX_BACKLOG_BYTES:
            self._alarm.set(perf_counter())
            return
        packet = self._enet.Packet(data, _FLAGS[delivery])
        size = len(data) + _MESSAGE_OVERHEAD_BYTES
        self._backlog.bytes += size
        packet.set_free_callback(partial(self._backlog.remove, size))
        if peer.send(channel, packet) < 0:
            packet.sent = False
            raise EncodeError(f"{len(data)} bytes do not fit an ENet message")
        if self._has_unsent:
            self.flush()
        else:
            self._has_unsent = True
            self._stamped = stamped
            if _loop.writers is None:
                self.flush()
            else:
                _loop.writers.append(self)

    def flush(self) -> None:
        if self._has_unsent and self._host is not None:
            self._has_unsent = False
            now = perf_counter()
            if self._stamped is not None:
                self._stamped.sent_at, self._stamped = now, None
            self._send_now()
            if self._backlog.bytes:
                self._alarm.set(now + _BUSY_TICK_S)

    def close(self, abrupt: bool) -> None:
        """A cut says nothing to the server. Otherwise the goodbye follows what is still on its way."""
        if self._upper is None:
            return
        self.flush()
        self._count_datagrams()
        self._upper = None
        self._news.clear()
        if self._strangers is not None:
            self._strangers_reader.close()
            self._strangers.close()
        Transport.close(self, abrupt)
        if abrupt or self._peer is None or self._peer.state != self._enet.PEER_STATE_CONNECTED:
            self.release(with_goodbye=not abrupt)
            return
        (self._peer.disconnect_later if self._backlog.bytes else self._peer.disconnect)()
        self._send_now()
        self._until = perf_counter() + LINGER_S
        _lingering.add(self)

    def release(self, with_goodbye: bool) -> None:
        if with_goodbye and self._peer is not None:
            self._peer.disconnect_now()
        _lingering.discard(self)
        self._alarm.close()
        self._reader.close()
        self._socket.detach()
        self._host.intercept = None
        self._peer = self._host = None

    def tell_news(self) -> None:
        news, self._news = self._news, []
        for tell in news:
            if self._upper is not None:
                tell(self._upper)

    def _read(self) -> None:
        try:
            first = self._socket.recv(65536, _socket.MSG_PEEK)
            if not 0 < len(first) <= MAX_DATAGRAM_BYTES:
                # ENet would take this for a broken socket, or for no datagram.
                self.received_bytes += len(self._socket.recv(65536))
                self._intercept(None, first)
        except BlockingIOError:
            return
        except OSError as error:
            # An error is told before the datagrams that came earlier, which may be the server's last words.
            self._service()
            self._end(self._describe(error))
            return
        self._service()

    def _describe(self, error: OSError) -> str:
        place = show_address(self._place)
        # Windows calls a closed port a reset.
        if not isinstance(error, ConnectionRefusedError | ConnectionResetError):
            return f"cannot send to {place}: {error.strerror or error}"
        state = "has been closed" if self._is_connected else "is closed: nothing listens there"
        return f"the UDP port {place} {state}"

    def _read_stranger(self) -> None:
        try:
            _, sender = self._strangers.recvfrom(1)
        except OSError:
            return
        reason = f"a foreign datagram came from {show_address(sender)}"
        self._note(lambda receiver: receiver.on_unreadable(reason, perf_counter()))

    def _on_alarm(self) -> None:
        if self._upper is None and perf_counter() >= self._until:
            self.release(with_goodbye=True)
            return
        self._service()
        if self._host is None:
            return
        self._count_datagrams()
        now, limit_s = perf_counter(), self._spec.dead_after
        if self._backlog.bytes > MAX_BACKLOG_BYTES:
            self._fail(f"the server left more than {MAX_BACKLOG_BYTES >> 20} MB unacknowledged")
        elif (
            limit_s
            and self._is_connected
            and now >= self._recorder.pauses.deadline(self._heard_at, limit_s, now)
        ):
            self._fail(f"the server was silent for {limit_s:g} s")
        is_busy = self._backlog.bytes or self._peer.state != self._enet.PEER_STATE_CONNECTED
        busy_s = max(_BUSY_TICK_S, (now - self._heard_at) * _BACKOFF_SHARE)
        self._alarm.set(now + (min(busy_s, _IDLE_TICK_S) if is_busy else _IDLE_TICK_S))

    def _service(self) -> None:
        """Let ENet read, acknowledge and resend."""
        enet, host = self._enet, self._host
        if host is None:
            return
        self.flush()
        try:
            event = host.service(0, True)
            while event is not None:
                if event.type == enet.EVENT_TYPE_RECEIVE:
                    self._note(partial(_tell_data, event.packet.data, self._heard_at))
                elif event.type == enet.EVENT_TYPE_CONNECT:
                    self._on_connect()
                else:
                    self._on_disconnect(event.data)
                    return
                event = host.check_events()
        except OSError:
            # If the port is closed, this brings the error again, for `_read` to see. If not, an answer comes.
            self._had_error = True
            self._peer.ping()
            self._send_now()
        self._count_bytes()

    def _intercept(self, _: Any, datagram: bytes) -> bool:
        """ENet shows us each datagram first. True drops it."""
        now, session = perf_counter(), self._peer.incomingSessionID if self._is_connected else None
        if reason := why_refused(datagram, session, self._spec.compress):
            self._note(lambda receiver: receiver.on_unreadable(reason, now))
            return True
        if self._had_error:
            self._had_error = False
            self._note(lambda receiver: receiver.on_unreadable(_UNREAD, now))
        self._heard_at = now
        self._note(lambda receiver: receiver.on_heard(now))
        return False

    def _on_connect(self) -> None:
        self._is_connected = True
        if not self._spec.throttle:
            self._peer.packetThrottleDeceleration = 0
        # The server takes the connection as made once it has our acknowledgement.
        self._send_now()
        self._note(lambda receiver: receiver.on_heard(self._heard_at))

    def _on_disconnect(self, code: int) -> None:
        self._count_bytes()
        silent_s = perf_counter() - self._heard_at
        if silent_s < _SURELY_SILENT_S or self._upper is None:
            self._end(str(Closed(code or None)))
        else:
            self._fail("ENet gave up: the server had stopped acknowledging")

    def _end(self, reason: str) -> None:
        if self._upper is None and self._host is not None:
            self.release(with_goodbye=False)
        self._note(lambda receiver: receiver.on_end(reason))

    def _fail(self, reason: str) -> None:
        self._note(lambda receiver: receiver.on_fault(Disconnected, reason))

    def _note(self, tell: Callable[[Receiver], None]) -> None:
        if self._upper is not None:
            if not self._news:
                _loop.add_read(self, b"")
            self._news.append(tell)

    def _send_now(self) -> None:
        self._host.flush()
        self._count_bytes()

    def _count_datagrams(self) -> None:
        if read := self._host.totalReceivedPackets:
            drops = dropped_on_arrival(self._socket)
            self._recorder.datagrams(read, drops - self._counted_drops)
            self._host.totalReceivedPackets, self._counted_drops = 0, drops

    def _count_bytes(self) -> None:
        """The host's own totals wrap at 4 GB."""
        host = self._host
        self.sent_bytes += host.totalSentData
        self.received_bytes += host.totalReceivedData
        host.totalSentData = host.totalReceivedData = 0


def _tell_data(data: bytes, now: float, receiver: Receiver) -> None:
    receiver.on_data(data, now)


class _FromLoop(Receiver):
    __slots__ = ("_owner",)

    def __init__(self, owner: EnetTransport) -> None:
        self._owner = owner

    def on_data(self, data: bytes, now: float) -> None:
        self._owner.tell_news()
