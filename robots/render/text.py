"""Make text from users and servers harmless wherever it is shown."""

import re
import shlex
import subprocess
import sys
from collections.abc import Sequence

# Controls drive terminals, bidi marks reorder what is read, and XML forbids surrogates and non-characters.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_PLAIN_IN_CMD = re.compile(r"[\w.:/\\=-]+")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#!$@:]|(?<=www)\.", re.IGNORECASE)


def printable(text: object, limit: int | None = None) -> str:
    """One line with every control character spelled out, cut to `limit` characters."""
    shown = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks stay."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def command_line(words: Sequence[str]) -> str:
    """Quoted for this system's shell."""
    if sys.platform != "win32":
        return shlex.join(words)
    # A space makes it add the quotes that cmd needs around its own signs.
    return " ".join(
        word if _PLAIN_IN_CMD.fullmatch(word) else '"' + subprocess.list2cmdline([" " + word])[2:]
        for word in words
    )


def markdown_text(text: object) -> str:
    """Text that makes no link, image, tag or table cell in Markdown."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))
