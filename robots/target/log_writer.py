"""The program that masks a launched server's output and writes it to the log.

It is a process of its own, so that a talkative server takes no time from the robots and never waits for
them, and so that it outlives `kill -9`. It needs three pipes, and only the standard three are passed on in
the same way everywhere: stdin has orders, stderr is the server's output, and stdout has answers.
"""

import json
import os
import sys
import time
from collections import deque
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, BinaryIO

from robots.system import secrets
from robots.system.secret_names import RANDOM_WORD
from robots.system.secret_values import MAX_SECRET_BYTES

# Output past this is left out, since making the server wait would change what the run measures.
MAX_BACKLOG_BYTES = 256 * 1024 * 1024
_READ_BYTES = 64 * 1024
# A longer line is masked in pieces.
_MAX_LINE_BYTES = 4 * MAX_SECRET_BYTES
_POLL_S = 0.01
# A server that has exited has closed its pipe, unless a child of it lives on.
_END_PATIENCE_S = 0.5
# The server is killed two seconds after Sparring is.
_LAST_WORDS_S = 3.0

# Each with the time at which it came.
Orders = SimpleQueue[tuple[float, bytes]]


class MaskedFile:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._size = file.seek(0, os.SEEK_END)
        # The unfinished last line. It is written again with its rest, which may complete a secret.
        self._line = b""
        self._wanted = b""
        self.has_found = False

    def look_for(self, text: bytes) -> None:
        self._wanted = text

    def write(self, data: bytes, is_wary: bool) -> None:
        """`is_wary` masks all that looks like a token, for when robots could not tell of theirs."""
        start, data = self._size - len(self._line), self._line + data
        self.has_found = self.has_found or self._wanted in data
        masked = secrets.redact_lines(data)
        if is_wary:
            masked = RANDOM_WORD.sub(lambda word: b"*" * len(word[0]), masked)
        # On a full disk the server must go on, and the run reports the disk by itself.
        with suppress(OSError):
            self._file.seek(start)
            self._file.write(masked)
        self._size, self._line = start + len(data), data[data.rfind(b"\n") + 1 :]
        if len(self._line) > _MAX_LINE_BYTES:
            self._line = masked[-MAX_SECRET_BYTES:]


class Backlog:
    """The server's output, read as fast as it comes."""

    def __init__(self, pipe: int) -> None:
        self._pieces: deque[tuple[float, bytes]] = deque()
        # Each has one thread that writes it.
        self._added_bytes = self._taken_bytes = 0
        self._reader = Thread(target=self._read, args=[pipe], daemon=True)
        self._reader.start()

    def is_over(self) -> bool:
        return not self._reader.is_alive() and not self._pieces

    def await_end(self, patience_s: float) -> None:
        self._reader.join(patience_s)

    def take(self, read_before: float) -> bytes:
        taken = bytearray()
        while self._pieces and self._pieces[0][0] <= read_before and len(taken) < _READ_BYTES:
            taken += self._pieces.popleft()[1]
        self._taken_bytes += len(taken)
        return bytes(taken)

    def _read(self, pipe: int) -> None:
        left_out = 0
        while True:
            data = os.read(pipe, _READ_BYTES)
            if data and self._added_bytes - self._taken_bytes > MAX_BACKLOG_BYTES:
                left_out += len(data)
                continue
            note = b"\n[%d bytes came too fast, and are left out]\n" % left_out if left_out else b""
            left_out = 0
            self._added_bytes += len(note + data)
            self._pieces.append((time.monotonic(), note + data))
            if not data:
                return


class LogWriter:
    def __init__(self, backlog: Backlog, file: MaskedFile) -> None:
        self._backlog = backlog
        self._file = file
        # Nothing is written before the secrets of the scenario are known.
        self._has_started = False
        self._is_holding = True

    def follow(self, orders: Orders) -> None:
        """Until Sparring has gone, and then the server."""
        while True:
            with suppress(Empty):
                came_at, line = orders.get(timeout=_POLL_S)
                if not line.endswith(b"\n"):
                    break
                self._obey(json.loads(line), came_at)
            if not self._is_holding:
                self._write(time.monotonic(), is_wary=False)
        deadline = time.monotonic() + _LAST_WORDS_S
        while self._has_started and not self._backlog.is_over() and time.monotonic() < deadline:
            self._backlog.await_end(_POLL_S)
            self._write(time.monotonic(), is_wary=self._is_holding)

    def _obey(self, order: dict[str, Any], came_at: float) -> None:
        match order["verb"]:
            case "start":
                secrets.restore(order["known"])
                self._file.look_for(order["ready_text"].encode())
                self._has_started, self._is_holding = True, False
            case "ask":
                _answer(b"ready\n" if self._file.has_found else b"\n")
            case "hold":
                self._is_holding = True
                secrets.learn_taken(order["learned"])
                self._write(came_at - order["hold_s"], is_wary=False)
            case "release":
                self._is_holding = False
            case "flush":
                self._backlog.await_end(_END_PATIENCE_S)
                self._write(time.monotonic(), is_wary=self._is_holding)
                _answer(b"\n")

    def _write(self, read_before: float, is_wary: bool) -> None:
        while data := self._backlog.take(read_before):
            self._file.write(data, is_wary)


def _answer(line: bytes) -> None:
    with suppress(OSError):
        os.write(1, line)


def _read_orders(orders: Orders) -> None:
    for line in sys.stdin.buffer:
        orders.put((time.monotonic(), line))
    orders.put((time.monotonic(), b""))


def main(path: Path) -> None:
    # Or the reader would get its turn too seldom to keep the server's pipe empty.
    sys.setswitchinterval(0.001)
    backlog = Backlog(os.dup(2))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    orders = Orders()
    Thread(target=_read_orders, args=[orders], daemon=True).start()
    with path.open("r+b", buffering=0) as file:
        LogWriter(backlog, MaskedFile(file)).follow(orders)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
    # A thread may be inside a read that never ends.
    os._exit(0)
