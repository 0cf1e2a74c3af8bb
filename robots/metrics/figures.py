"""How figures are written in every report."""

import math
import re

from robots.files.disk import MEGABYTE

NOTHING = "–"
NEVER = "never"

_UNITS = {"ms": 1e-3, "s": 1, "m": 60, "h": 3600, "%": 0.01, "B": 1, "KB": 2**10, "MB": 2**20, "GB": 2**30}
_AMOUNT = re.compile(r"([+-]?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?) ?(?:(ms|[smh%]|[KMG]?B)(?![a-z]))?")


def number(value: float | None) -> str:
    """Three significant digits, or all whole digits if there are more."""
    if value is None:
        return NOTHING
    if abs(value) >= 100 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 0.001 else f"{value:.1e}"


def to_ms(seconds: float | None) -> float | None:
    return None if seconds is None else round(seconds * 1000, 5)


def bare_ms(seconds: float | None) -> str:
    """Milliseconds for a column whose heading has the unit."""
    if seconds is None:
        return NOTHING
    ms = seconds * 1000
    return f"{ms:,.{0 if ms >= 100 else 1 if ms >= 10 else 2}f}"


def latency(seconds: float | None) -> str:
    if seconds is None:
        return NOTHING
    return f"{number(seconds)} s" if seconds >= 10 else f"{number(seconds * 1000)} ms"


def percent(share: float | None) -> str:
    return NOTHING if share is None else f"{number(share * 100)}%"


def percent_short_of_all(share: float | None) -> str:
    """Rounded down, with enough digits to tell 99.99% from 100%."""
    if share is None:
        return NOTHING
    digits = 3 if share > 0.9999 else 2 if share > 0.98 else 1
    return f"{math.floor(round(share * 100 * 10**digits, 6)) / 10**digits:g}%"


def megabytes(size_bytes: float) -> str:
    return f"{number(size_bytes / MEGABYTE)} MB"


def size(size_bytes: float | None) -> str:
    if size_bytes is None:
        return NOTHING
    units = ("B", "KB", "MB", "GB")
    power = sum(size_bytes >= 1024**power for power in range(1, len(units)))
    return f"{number(size_bytes / 1024**power)} {units[power]}"


def byte_rate(bytes_per_s: float | None) -> str:
    return NOTHING if bytes_per_s is None else f"{size(bytes_per_s)}/s"


def clock(seconds: float) -> str:
    """A time into the run, or a length of it: 45s, 2m30s, 1h05m."""
    if seconds < 10:
        return f"{round(seconds, 1):g}s"
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest}s"
    if minutes < 60:
        return f"{minutes}m{rest:02}s" if rest else f"{minutes}m"
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h{minutes:02}m" if minutes else f"{hours}h"


def value_of(shown: str) -> float | None:
    """The first figure in a text that this module wrote: in seconds, in bytes or as a share."""
    if shown == NEVER:
        return math.inf
    found, value = _AMOUNT.search(shown), None
    while found:
        value = (value or 0) + float(found[1].replace(",", "")) * _UNITS.get(found[2], 1)
        # A clock has two parts.
        found = _AMOUNT.match(shown, found.end()) if found[2] in ("h", "m") else None
    return value


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + "s" * (count != 1)
