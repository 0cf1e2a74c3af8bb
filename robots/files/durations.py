"""Lengths of time as people write them: `500ms`, `1m30s`, `1s..3s`."""

import re
from functools import lru_cache

from robots.files.problems import InputError, Location, quote

# Longer than any soak, and short enough for every timer and clock that receives it.
MAX_DURATION_S = 366 * 86_400

_UNIT_SECONDS = {
    spelling: seconds
    for seconds, spellings in {
        1e-6: "us µs μs",
        1e-3: "ms msec millisecond milliseconds",
        1.0: "s sec secs second seconds",
        60.0: "m min mins minute minutes",
        3_600.0: "h hr hrs hour hours",
        86_400.0: "d day days",
    }.items()
    for spelling in spellings.split()
}
_NUMBER = r"(?:\d++(?:\.\d++)?|\.\d++)"
_PART = re.compile(rf"({_NUMBER})\s*+([a-zµμ]++)\s*+")
_BARE = re.compile(_NUMBER)
_PARTS = re.compile(f"(?:{_PART.pattern})+")


def parse_duration(value: object) -> float:
    """Seconds. A bare number is seconds already. Raises ValueError."""
    seconds = _seconds(value)
    if seconds is None:
        raise ValueError(f"{quote(value)} is not a length of time. Write it like 500ms, 5s, 1m30s or 2h.")
    if not 0 <= seconds <= MAX_DURATION_S:
        raise ValueError(f"{quote(value)} is not between 0 and {MAX_DURATION_S // 86_400} days.")
    return float(seconds)


def flag_duration(flag: str, text: str) -> float:
    """Seconds from the command line. Raises InputError."""
    try:
        return parse_duration(text)
    except ValueError as error:
        raise InputError.at(Location(flag), str(error)) from None


def _seconds(value: object) -> float | None:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return _seconds_in(value.strip().lower()) if isinstance(value, str) else None


@lru_cache(maxsize=1024)
def _seconds_in(text: str) -> float | None:
    if _BARE.fullmatch(text):
        return float(text)
    if not _PARTS.fullmatch(text):
        return None
    parts = _PART.findall(text)
    if any(unit not in _UNIT_SECONDS for _, unit in parts):
        return None
    return round(sum(float(number) * _UNIT_SECONDS[unit] for number, unit in parts), 9)


def parse_span(value: object) -> tuple[float, float]:
    """The ends of `1s..3s` or `[1s, 3s]` in seconds; one duration is both ends. Raises ValueError."""
    if isinstance(value, list | tuple) and len(value) == 2:
        first, last = value
    elif isinstance(value, str) and ".." in value:
        first, last = (end.strip() for end in value.lower().split("..", 1))
        # In `100..500ms` the unit belongs to both ends.
        if _BARE.fullmatch(first) and (part := _PART.fullmatch(last)):
            first += part[2]
    else:
        first = last = value
    try:
        low, high = parse_duration(first), parse_duration(last)
    except ValueError:
        raise ValueError(
            f"{quote(value)} is not a length of time or a range. Write it like 500ms or 1s..3s."
        ) from None
    if low > high:
        raise ValueError(f"{quote(value)} runs backwards. Put the shorter time first.")
    return low, high
