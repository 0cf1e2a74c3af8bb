"""A bare TCP socket on gevent's loop: read whenever data comes, and written without ever blocking."""

import _socket
from contextlib import suppress
from time import perf_counter
from typing import Any

from gevent import get_hub

from robots.client.loop import get_loop
from robots.client.transport import Receiver, Stamped, Transport
from robots.system.sockets import reset_on_close

# One read a turn of the loop, so a flooded robot cannot starve the others.
READ_BYTES = 65536
# A server that leaves this much unread has stopped reading.
MAX_BACKLOG_BYTES = 32 * 1024 * 1024
READABLE, WRITABLE = 1, 2

_loop = get_loop()


class TcpTransport(Transport):
    __slots__ = ("_backlog", "_held", "_reader", "_socket", "_stamped", "_writer")

    def __init__(self, bare: _socket.socket) -> None:
        """The socket is connected, and does not block."""
        self._socket = bare
        self._held: bytes | None = None
        self._stamped: Stamped | None = None
        self._backlog: bytearray | None = None
        self._writer: Any = None
        self._reader: Any = get_hub().loop.io(bare.fileno(), READABLE)

    def start(self, receiver: Receiver) -> None:
        Transport.start(self, receiver)
        self._reader.start(self._read)

    def write(self, data: bytes, stamped: Stamped | None, name: str = "") -> None:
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
        if self._backlog is not None:
            self._add_to_backlog(data)
            return
        if self._stamped is not None:
            self._stamped.sent_at = perf_counter()
            self._stamped = None
        try:
            written = self._socket.send(data)
        except BlockingIOError:
            written = 0
        except OSError:
            # The next read finds the same fault, after any last words of the server.
            return
        self.sent_bytes += written
        if written < len(data):
            self._backlog = bytearray()
            self._writer = get_hub().loop.io(self._socket.fileno(), WRITABLE)
            self._writer.start(self._write_backlog)
            self._add_to_backlog(data[written:])

    def close(self, abrupt: bool) -> None:
        self.flush()
        if self.receiver is None:
            return
        Transport.close(self, abrupt)
        if abrupt:
            with suppress(OSError):
                reset_on_close(self._socket)
        self._reader.close()
        self._stop_writing()
        self._socket.close()

    def _read(self) -> None:
        try:
            data = self._socket.recv(READ_BYTES)
        except BlockingIOError:
            return
        except OSError as error:
            _loop.add_read(self, f"the connection broke: {error.strerror or error}")
            return
        self.received_bytes += len(data)
        _loop.add_read(self, data or "the server closed the connection")

    def _add_to_backlog(self, data: bytes) -> None:
        assert self._backlog is not None
        self._backlog += data
        if len(self._backlog) > MAX_BACKLOG_BYTES and self.receiver:
            self.receiver.on_end(f"the server left more than {MAX_BACKLOG_BYTES >> 20} MB unread")

    def _write_backlog(self) -> None:
        assert self._backlog is not None
        try:
            written = self._socket.send(self._backlog)
            self.sent_bytes += written
            del self._backlog[:written]
        except BlockingIOError:
            return
        except OSError:
            self._backlog.clear()
        if not self._backlog:
            self._stop_writing()

    def _stop_writing(self) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = self._backlog = None
