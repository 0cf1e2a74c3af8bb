"""A launched server's log. Its output goes through `log_writer`, so no secret is ever in the file."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from robots.system import secrets
from robots.system.children import NEW_GROUP_FLAGS
from robots.system.streams import wide_pipe

LOG_NAME = "server.log"

# Robots tell of their secrets once a second, and a worker's report may come a second late.
_REPORTED_WITHIN_S = 2.0
_LONGEST_HOLD_S = 30.0
# Room for a stack trace.
_TAIL_LINES = 20
_TAIL_BYTES = 8192


class ServerLog:
    def __init__(self, folder: Path, ready_text: str | None, timeout_s: float) -> None:
        """A server may print a token `timeout_s` before its robot has it."""
        self._hold_s = min(timeout_s + _REPORTED_WITHIN_S, _LONGEST_HOLD_S)
        self._path = folder / LOG_NAME
        self._ready_text = ready_text or ""
        self._writer: subprocess.Popen[bytes] | None = None

    @contextmanager
    def open(self) -> Iterator[int]:
        """Gives the descriptor for the server to write to."""
        self._path.touch()
        reader, output = wide_pipe()
        try:
            self._writer = subprocess.Popen(
                # -P: a `robots` folder in the user's working directory must not stand in for this package.
                [sys.executable, "-P", "-m", "robots.target.log_writer", str(self._path)],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=reader,
                start_new_session=True,
                creationflags=NEW_GROUP_FLAGS,
            )
            yield output
        finally:
            os.close(reader)
            os.close(output)
        self._order("start", known=secrets.settled(), ready_text=self._ready_text)

    def has_ready_text(self) -> bool:
        self._order("ask")
        return self._answer() == b"ready\n"

    def hold(self, learned: list[str]) -> None:
        """From the first call on, each line waits for a later call, which may tell of a token in it."""
        self._order("hold", learned=learned, hold_s=self._hold_s)

    def release(self) -> None:
        """Robots have told of all their secrets."""
        self._order("release")

    def tail(self) -> str:
        if self._writer is None:
            return ""
        self._flush()
        with self._path.open("rb") as log:
            log.seek(max(log.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
            lines = log.read().decode(errors="replace").splitlines()
        # A secret's length stays out of the reports.
        return re.sub(r"\*{4,}", secrets.MASK, "\n".join(lines[-_TAIL_LINES:]))

    def close(self) -> None:
        """Once the server has stopped."""
        if self._writer is not None:
            self._flush()
            self._writer.communicate()
            self._writer = None

    def _flush(self) -> None:
        self._order("flush")
        self._answer()

    def _order(self, verb: str, **details: Any) -> None:
        if self._writer and self._writer.stdin:
            with suppress(OSError):
                # Piece by piece, since the digests of a million accounts are megabytes.
                for piece in json.JSONEncoder().iterencode({"verb": verb, **details}):
                    self._writer.stdin.write(piece.encode())
                self._writer.stdin.write(b"\n")
                self._writer.stdin.flush()

    def _answer(self) -> bytes:
        return self._writer.stdout.readline() if self._writer and self._writer.stdout else b""
