"""Make text from users and servers harmless wherever it is shown."""

import re

# Controls drive terminals, bidi marks reorder what is read, and XML forbids surrogates and non-characters.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~#!$@:]|(?<=www)\.", re.IGNORECASE)


def printable(text: object, limit: int | None = None) -> str:
    """One line with every control character spelled out, cut to `limit` characters."""
    shown = _UNSAFE.sub(lambda match: ascii(match[0])[1:-1], str(text))
    return shown if limit is None or len(shown) <= limit else shown[: limit - 1] + "…"


def printable_lines(text: str) -> str:
    """Like `printable`, but line breaks stay."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.splitlines())


def markdown_text(text: object) -> str:
    """Text that makes no link, image, tag or table cell in Markdown."""
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))
