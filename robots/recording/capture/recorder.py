"""What the relays tell: it goes to the capture, into the counts and to the user."""

import asyncio
import itertools
import sys
import time

from robots.files.disk import MEGABYTE
from robots.recording.capture.capture_format import OPENED, RECEIVED, SENT, CaptureWriter
from robots.recording.capture.limits import MAX_KEPT_BYTES
from robots.render.text import printable

# A client may retry many times a second.
_REPEAT_WARNING_S = 10.0
_LOG_LINE_S = 10.0


class TrafficRecorder:
    def __init__(self, writer: CaptureWriter) -> None:
        self.stopping = asyncio.Event()
        self.write_error: OSError | None = None
        self.open_connections = self.connections = self.sent_bytes = self.received_bytes = 0
        self._writer = writer
        self._numbers = itertools.count(1)
        # The wall clock may be set back, and on Windows it ticks only every 16 ms.
        self._epoch = time.time() - time.perf_counter()
        self._warned_at: dict[str, float] = {}
        self._is_terminal = sys.stdout.isatty()
        self._shown, self._shown_at = "" if self._is_terminal else self._counts(), self.now()
        self._is_large = False

    def now(self) -> float:
        return self._epoch + time.perf_counter()

    def opened(self, client: str, now: float) -> int:
        """The new connection's number."""
        self.connections += 1
        self.open_connections += 1
        self.add(OPENED, number := next(self._numbers), now, client.encode())
        return number

    def closed(self) -> None:
        self.open_connections -= 1

    def add(self, kind: int, connection: int, now: float, data: bytes = b"") -> None:
        # After half a record, the file must end.
        if self.write_error:
            return
        try:
            self._writer.add(kind, connection, now, data)
        except OSError as error:
            self.write_error = error
            self.stopping.set()
        if kind == SENT:
            self.sent_bytes += len(data)
        elif kind == RECEIVED:
            self.received_bytes += len(data)

    def warn(self, message: str) -> None:
        if self.now() - self._warned_at.get(message, 0) > _REPEAT_WARNING_S:
            self._warned_at[message] = self.now()
            self.clear_counts()
            print(printable(message), file=sys.stderr, flush=True)

    def show_counts(self) -> None:
        if self._writer.size > MAX_KEPT_BYTES and not self._is_large:
            self._is_large = True
            self.warn(f"The capture is over {MAX_KEPT_BYTES // MEGABYTE} MB. `init` will leave out the rest.")
        if (line := self._counts()) == self._shown:
            return
        if self._is_terminal:
            print(f"\r{line:<{len(self._shown)}}", end="", flush=True)
        elif self.now() - self._shown_at >= _LOG_LINE_S:
            print(line, flush=True)
        else:
            return
        self._shown, self._shown_at = line, self.now()

    def clear_counts(self) -> None:
        if self._is_terminal and self._shown:
            print(f"\r{' ' * len(self._shown)}\r", end="", flush=True)
            self._shown = ""

    def totals(self) -> str:
        connections = f"{self.connections:,} connection{'s' * (self.connections != 1)}"
        return f"{connections}, {_size(self.sent_bytes)} sent, {_size(self.received_bytes)} received"

    def _counts(self) -> str:
        return f"{self.open_connections:,} open of {self.totals()}"


def _size(count: int) -> str:
    if count < 1024:
        return f"{count} B"
    return f"{count / 1024:.1f} KB" if count < MEGABYTE else f"{count / MEGABYTE:.1f} MB"
