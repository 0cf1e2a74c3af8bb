"""A connected UDP socket on gevent's loop. The system passes it only the datagrams of its server."""

import _socket
from time import perf_counter
from typing import Any

from gevent import get_hub

from robots.client.loop import get_loop
from robots.client.transport import Receiver, Stamped, Transport
from robots.metrics.recorder import Recorder
from robots.wire.errors import EncodeError

# What fits an IPv4 packet. IPv6 has room for 20 bytes more.
MAX_DATAGRAM_BYTES = 65507
_READ_BYTES = 65536
_READABLE = 1

_loop = get_loop()


class UdpTransport(Transport):
    """One datagram is one frame."""

    __slots__ = ("_held", "_reader", "_recorder", "_socket", "_stamped")

    def __init__(self, bare: _socket.socket, recorder: Recorder) -> None:
        """The socket is connected, and does not block."""
        self._socket = bare
        self._recorder = recorder
        self._held: bytes | None = None
        self._stamped: Stamped | None = None
        self._reader: Any = get_hub().loop.io(bare.fileno(), _READABLE)

    def start(self, receiver: Receiver) -> None:
        Transport.start(self, receiver)
        self._reader.start(self._read)

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
        if len(data) > MAX_DATAGRAM_BYTES:
            raise EncodeError(f"{len(data)} bytes do not fit a datagram, which holds {MAX_DATAGRAM_BYTES}")
        if self._held is not None:
            self.flush()
        self._held = data
        self._stamped = stamped
        if _loop.writers is None:
            self.flush()
        else:
            _loop.writers.append(self)

    def flush(self) -> None:
        data = self._held
        if data is None:
            return
        self._held = None
        if self._stamped is not None:
            self._stamped.sent_at = perf_counter()
            self._stamped = None
        try:
            self.sent_bytes += self._socket.send(data)
        except BlockingIOError:
            pass
        except OSError as error:
            _loop.add_read(self, f"the connection broke: {error.strerror or error}")

    def close(self, abrupt: bool) -> None:
        self.flush()
        if self.receiver is None:
            return
        Transport.close(self, abrupt)
        self._reader.close()
        self._socket.close()

    def _read(self) -> None:
        try:
            data = self._socket.recv(_READ_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            _loop.add_read(self, f"the connection broke: {error.strerror or error}")
            return
        self.received_bytes += len(data)
        _loop.add_read(self, data)
