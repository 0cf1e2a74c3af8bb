"""A standard error that never blocks: a full pipe or a paused terminal must not hold up the robots.

The stream itself is replaced, so that this covers progress, logging, tracebacks and Locust's own tables.
"""

import atexit
import io
import logging
import os
import sys
from contextlib import suppress
from typing import Any

from gevent.monkey import get_original

from robots.generator.background import BackgroundWriter

MAX_WAITING_BYTES = 4 * 2**20
# A reader that takes nothing for this long is not waited for.
_PATIENCE_S = 1.0
_POLL_S = 0.002
# A pipe keeps a write of this size apart from those of the other load processes.
_WHOLE_WRITE_BYTES = 4096

_sleep = get_original("time", "sleep")


class _QueuedStream(io.RawIOBase):
    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream = stream
        # Below the buffer, whose lock a blocked thread would still hold when the interpreter exits.
        self._raw: Any = getattr(stream.buffer, "raw", stream.buffer)
        self._pid = os.getpid()
        self._writes = 0
        self._writer = BackgroundWriter(self._write_out, MAX_WAITING_BYTES)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def isatty(self) -> bool:
        return self._stream.isatty()

    def write(self, data: Any) -> int:
        piece = bytes(data)
        if os.getpid() == self._pid:
            self._writer.put(piece)
        else:  # A fork has no such thread.
            self._write_out(piece, 0)
        return len(piece)

    def drain(self) -> None:
        writes, stuck_s = self._writes, 0.0
        while os.getpid() == self._pid and not self._writer.is_idle and stuck_s < _PATIENCE_S:
            _sleep(_POLL_S)
            writes, stuck_s = self._writes, stuck_s + _POLL_S if writes == self._writes else 0.0

    def _write_out(self, data: bytes, dropped: int) -> None:
        if dropped:
            data = f"\n{dropped:,} bytes are left out here, because nothing read them.\n".encode() + data
        at = 0
        with suppress(OSError, ValueError):  # A closed terminal must not cost a run its results.
            while at < len(data):
                end = data.rfind(b"\n", at, at + _WHOLE_WRITE_BYTES) + 1 or at + _WHOLE_WRITE_BYTES
                if written := self._raw.write(data[at:end]):
                    at += written
                    self._writes += 1
                else:  # Another program has made the pipe non-blocking, and it is full.
                    _sleep(_POLL_S)


_queued: _QueuedStream | None = None


def queue_stderr() -> None:
    """For the rest of this process's life."""
    global _queued
    stream = sys.stderr
    if _queued is not None or not isinstance(stream, io.TextIOWrapper):
        return
    with suppress(OSError):
        stream.flush()
    _queued = _QueuedStream(stream)
    sys.stderr = io.TextIOWrapper(
        io.BufferedWriter(_queued), encoding=stream.encoding, errors=stream.errors, line_buffering=True
    )
    for logger in (logging.root, *logging.root.manager.loggerDict.values()):
        for handler in getattr(logger, "handlers", ()):
            if type(handler) is logging.StreamHandler and handler.stream in (stream, sys.__stderr__):
                handler.stream = sys.stderr
    atexit.register(drain_stderr)


def drain_stderr() -> None:
    """Wait while the reader takes what is queued. Call it before printing what must come after that."""
    if _queued is not None:
        with suppress(ValueError):  # It has been closed.
            sys.stderr.flush()
        _queued.drain()
