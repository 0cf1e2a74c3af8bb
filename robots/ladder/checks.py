"""Checks on settings and stored values."""

import json
import math
import reprlib
from collections.abc import Iterable
from typing import Any, TypeGuard


class LadderError(ValueError):
    """A setting, a level table or a stored player that cannot be used."""


def is_number(value: object) -> TypeGuard[float]:
    # The bound on size also turns away NaN, infinity and integers too long for a float.
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value`, when it is a finite number from `low` to `high`."""
    if not (is_number(value) and low <= value <= high):
        raise LadderError(f"{name} should be a number{_span(low, high)}, not {reprlib.repr(value)}.")
    return float(value)


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if type(value) is not int or not low <= value <= high:
        raise LadderError(f"{name} should be a whole number{_span(low, high)}, not {reprlib.repr(value)}.")
    return value


def stored_whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    """As `whole`, for JSON: languages with one kind of number may write level 3 as 3.0."""
    return whole(name, int(value) if isinstance(value, float) and value.is_integer() else value, low, high)


def per_level(name: str, entries: object, levels: int) -> Iterable[tuple[int, Any]]:
    """Each level with its entry, of a list that is empty or has one for every level."""
    if not isinstance(entries, tuple | list):
        raise LadderError(f"{name} should be a tuple, one for each level, not {reprlib.repr(entries)}.")
    if entries and len(entries) != levels:
        raise LadderError(f"there are {len(entries)} {name} for {levels} levels.")
    return enumerate(entries, start=1)


def versioned(text: str | bytes, what: str, newest: int) -> dict[str, Any]:
    """A JSON object whose format this release can read."""
    try:
        data = json.loads(text)
    except (TypeError, ValueError, RecursionError) as error:
        raise LadderError(f"this {what} is not JSON: {error}.") from None
    if not isinstance(data, dict) or "format" not in data:
        raise LadderError(f'this is no {what}: it has no "format".')
    if stored_whole("format", data["format"], 1) > newest:
        raise LadderError(f"this {what} has format {data['format']}. Upgrade Sparring, which reads {newest}.")
    return data


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:g} to {high:g}"
    return f" of at least {low:g}" if low > -math.inf else ""
