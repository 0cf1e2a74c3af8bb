"""Checks on settings and stored values."""

import json
import math
import reprlib
from typing import Any


class LadderError(ValueError):
    """A setting, a level table or a stored player that cannot be used."""


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value`, when it is a finite number from `low` to `high`."""
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    # The bound on size also turns away NaN, infinity and integers too long for a float.
    if not (is_number and abs(value) < 1e300 and low <= value <= high):
        raise LadderError(f"{name} should be a number{_span(low, high)}, not {reprlib.repr(value)}.")
    return float(value)


def whole(name: str, value: Any, low: int, high: float = math.inf) -> int:
    if type(value) is not int or not low <= value <= high:
        raise LadderError(f"{name} should be a whole number{_span(low, high)}, not {reprlib.repr(value)}.")
    return value


def versioned(text: str | bytes, what: str, newest: int) -> dict[str, Any]:
    """A JSON object whose format this release can read."""
    try:
        data = json.loads(text, parse_float=_whole_if_possible)
    except (TypeError, ValueError, RecursionError) as error:
        raise LadderError(f"this {what} is not JSON: {error}.") from None
    if not isinstance(data, dict) or "format" not in data:
        raise LadderError(f'this is no {what}: it has no "format".')
    if whole("format", data["format"], 1) > newest:
        raise LadderError(f"this {what} has format {data['format']}. Upgrade Sparring, which reads {newest}.")
    return data


def _whole_if_possible(text: str) -> float:
    """Languages with one kind of number may write level 3 as 3.0."""
    value = float(text)
    return int(value) if value.is_integer() else value


def _span(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:g} to {high:g}"
    return f" of at least {low:g}" if low > -math.inf else ""
