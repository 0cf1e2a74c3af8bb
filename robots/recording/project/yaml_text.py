"""YAML as a person would write it. Recorded text stays text, whatever it holds."""

import re
import textwrap
from collections.abc import Iterable
from math import isinf, isnan
from typing import Any

from robots.files import Location
from robots.files.yaml_loader import parse_yaml
from robots.render.text import printable

WIDTH = 110
_PLAIN = re.compile(r"[\w$/][\w$/.()|*-]*|[a-z]+://[\w./:-]*[\w/]", re.ASCII)
# Other readers of YAML take these for true, false, a time or a number.
_MISREAD = re.compile(r"(?i)y|n|yes|no|on|off|\d.*")
_TIME = re.compile(r"[\d.]+m?s(\.\.[\d.]+m?s)?")
_ESCAPED = re.compile('["\\\\\x00-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069\u3000\ufeff\ufffe\uffff]')
_HALF_EMOJI = re.compile("[\ud800-\udfff]")


def flow(value: Any) -> str:
    """On one line."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{flow(key)}: {flow(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(flow, value)) + "]"
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    if isinstance(value, float) and (isinf(value) or isnan(value)):
        return str(value).replace("inf", ".inf").replace("nan", ".nan")
    if isinstance(value, int | float):
        return repr(value)
    return _text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def _text(text: str) -> str:
    is_plain = _PLAIN.fullmatch(text) and (_TIME.fullmatch(text) or not _MISREAD.fullmatch(text))
    if is_plain and parse_yaml(text, Location("")) == text:
        return text
    escaped = _ESCAPED.sub(lambda c: f"\\{c[0]}" if c[0] in '"\\' else f"\\u{ord(c[0]):04x}", text)
    return '"' + _HALF_EMOJI.sub("\ufffd", escaped) + '"'


def entry(key: Any, value: Any, indent: int = 0, note: str = "") -> list[str]:
    """A key with its value, on one line if that fits."""
    start = f"{' ' * indent}{flow(key)}:"
    line = f"{start} {flow(value)}"
    if len(line) > WIDTH and value and isinstance(value, dict | list):
        if isinstance(value, dict):
            inner = [line for name, each in value.items() for line in entry(name, each, indent + 2)]
        else:
            inner = [line for each in value for line in item(each, indent + 2)]
        return [*comment(note, indent), start, *inner]
    if note and len(line) + len(note) + 4 <= WIDTH:
        return [f"{line}  # {printable(note)}"]
    return [*comment(note, indent), line]


def item(value: Any, indent: int = 0) -> list[str]:
    """An item of a list, on one line if that fits."""
    start = f"{' ' * indent}- "
    if len(line := start + flow(value)) <= WIDTH or not (value and isinstance(value, dict)):
        return [line]
    first, *others = (line for key, each in value.items() for line in entry(key, each, indent + 2))
    return [start + first.lstrip(), *others]


def comment(text: str, indent: int = 0) -> list[str]:
    start = " " * indent + "# "
    return textwrap.wrap(
        printable(text), WIDTH, initial_indent=start, subsequent_indent=start, break_on_hyphens=False
    )


def document(lines: Iterable[str]) -> bytes:
    return ("\n".join(lines) + "\n").encode()


def span(low_s: float, high_s: float) -> str:
    """A time, or a range if the ends differ enough to matter."""
    return (
        duration((low_s + high_s) / 2)
        if high_s - low_s <= 0.1 * high_s
        else f"{duration(low_s)}..{duration(high_s)}"
    )


def duration(seconds: float) -> str:
    """Two digits are all that a recording can tell."""
    rounded = float(f"{seconds:.2g}")
    if rounded >= 1:
        return f"{round(rounded, 1):g}s" if rounded < 1000 else f"{rounded:.0f}s"
    return f"{round(rounded * 1000)}ms"
