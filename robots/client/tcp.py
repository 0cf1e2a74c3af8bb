"""Bare sockets on gevent's loop: read whenever data comes, and written without ever blocking.

Each turn of the loop has three passes: read and stamp every ready socket, let the robots act on what
came, then stamp and write their requests. So one robot's work never sits inside another's latency, and
system calls come in runs, which is about a sixth cheaper than mixing them with Python.
"""

import _socket
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from time import perf_counter
from typing import Any, Protocol

from gevent import get_hub

from robots.system.sockets import reset_on_close

# One read a turn of the loop, so a flooded robot cannot starve the others.
READ_BYTES = 65536
# A server that leaves this much unread has stopped reading.
MAX_BACKLOG_BYTES = 32 * 1024 * 1024
_READABLE, _WRITABLE = 1, 2


class Timed(Protocol):
    sent_at: float


class _Turn:
    def __init__(self) -> None:
        # Text in place of bytes is the reason why a line ended.
        self.reads: list[tuple[TcpTransport, bytes | str, float]] = []
        # A list only while robots act.
        self.writers: list[TcpTransport] | None = None

    def finish(self) -> None:
        """Hand over what has been read. Only the loop's own callbacks may call this."""
        if not self.reads:
            return
        reads, self.reads = self.reads, []
        writers = self.writers = []
        for line, data, read_at in reads:
            try:
                if not line.is_open:
                    continue
                if type(data) is bytes:
                    line.on_data(data, read_at)
                else:
                    line.on_end(str(data))
            except Exception:
                get_hub().handle_error(line, *sys.exc_info())
        self.writers = None
        for line in writers:
            line.flush()


turn = _Turn()


class TcpTransport:
    __slots__ = (
        "_backlog", "_held", "_held_for", "_reader", "_socket", "_writer", "is_open", "on_data", "on_end",
    )  # fmt: skip

    def __init__(
        self, bare: _socket.socket, on_data: Callable[[bytes, float], None], on_end: Callable[[str], None]
    ) -> None:
        self._socket = bare
        self.on_data = on_data
        self.on_end = on_end
        self.is_open = True
        self._held = b""
        self._held_for: Timed | None = None
        self._backlog = bytearray()
        self._writer: Any = None
        bare.setblocking(False)
        with suppress(OSError):
            bare.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._reader: Any = get_hub().loop.io(bare.fileno(), _READABLE)
        self._reader.start(self._read)

    def write(self, data: bytes, timed: Timed | None = None) -> None:
        """A `timed` write may wait for the end of the turn, and is stamped as it leaves."""
        if self._held:
            self.flush()
        self._held, self._held_for = data, timed
        if timed is None or turn.writers is None:
            self.flush()
        else:
            turn.writers.append(self)

    def flush(self) -> None:
        data, self._held = self._held, b""
        if not data:
            return
        if self._writer is not None:
            self._add_to_backlog(data)
            return
        if self._held_for is not None:
            self._held_for.sent_at = perf_counter()
            self._held_for = None
        try:
            written = self._socket.send(data)
        except BlockingIOError:
            written = 0
        except OSError:
            # The next read finds the same fault, after any last words of the server.
            return
        if written < len(data):
            self._writer = get_hub().loop.io(self._socket.fileno(), _WRITABLE)
            self._writer.start(self._write_backlog)
            self._add_to_backlog(data[written:])

    def close(self, abrupt: bool = False) -> None:
        self.flush()
        self.is_open = False
        if abrupt:
            with suppress(OSError):
                reset_on_close(self._socket)
        self._reader.close()
        self._stop_writing()
        self._socket.close()
        # Without this cycle, a closed connection is freed at once.
        del self.on_data, self.on_end

    def _read(self) -> None:
        data: bytes | str
        try:
            data = self._socket.recv(READ_BYTES) or "the server closed the connection"
        except BlockingIOError:
            return
        except OSError as error:
            data = f"the connection broke: {error.strerror or error}"
        if not turn.reads:
            get_hub().loop.run_callback(turn.finish)
        turn.reads.append((self, data, perf_counter()))

    def _add_to_backlog(self, data: bytes) -> None:
        self._backlog += data
        if len(self._backlog) > MAX_BACKLOG_BYTES:
            self.on_end(f"the server left more than {MAX_BACKLOG_BYTES >> 20} MB unread")

    def _write_backlog(self) -> None:
        try:
            del self._backlog[: self._socket.send(self._backlog)]
        except BlockingIOError:
            return
        except OSError:
            self._backlog.clear()
        if not self._backlog:
            self._stop_writing()

    def _stop_writing(self) -> None:
        if self._writer is not None:
            self._writer.close()
            self._writer = None
            self._backlog.clear()
