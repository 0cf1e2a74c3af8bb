"""Live progress, on standard error so that the verdict is the first thing on standard output."""

import shutil
import sys
from contextlib import suppress

from robots.render.text import printable

# In a log file: a line every few seconds, and about a hundred for a whole night.
_LOG_EVERY_S = 5.0
_LOG_LINES = 100


def say(text: str) -> None:
    _write(f"{printable(text)}\n")


class Progress:
    def __init__(self, duration_s: float | None) -> None:
        self._in_place = sys.stderr.isatty()
        self._log_every_s = max(_LOG_EVERY_S, (duration_s or 0) / _LOG_LINES)
        self._next_log_s = 0.0

    def show(self, at_s: float, line: str) -> None:
        if self._in_place:
            _overwrite(line)
        elif at_s >= self._next_log_s:
            self._next_log_s += self._log_every_s
            say(line)

    def close(self) -> None:
        if self._in_place:
            _overwrite("")


def _overwrite(line: str) -> None:
    """With spaces, since Windows' older console shows escape codes as text."""
    width = shutil.get_terminal_size().columns - 1
    _write(f"\r{'':{width}}\r{line[:width]}")


def _write(text: str) -> None:
    # A closed terminal must not cost a run its results.
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()
