"""Lines for whoever watches, on standard error so that the verdict is the first thing on standard output."""

import shutil
import sys
from contextlib import suppress

from robots.render.text import printable


def say(text: str) -> None:
    _write(f"{printable(text)}\n")


def overwrite_line(line: str) -> None:
    """With spaces, since Windows' older console shows escape codes as text."""
    width = shutil.get_terminal_size().columns - 1
    _write(f"\r{'':{width}}\r{line[:width]}")


def _write(text: str) -> None:
    # A closed terminal must not cost a run its results.
    with suppress(OSError):
        sys.stderr.write(text)
        sys.stderr.flush()
