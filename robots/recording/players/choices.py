"""What robots draw for a value that has no source."""

import re
from collections import Counter
from collections.abc import Sequence
from math import isfinite, prod
from typing import Any

from robots.recording.players.bodies import is_distinctive, is_number
from robots.recording.players.values import Between, Choice, Draw, NewId

_MOST_CHOICES, _MOST_SAMPLES = 12, 8
_UUID = re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_ID = re.compile(r"[\w+/=-]{6,}", re.ASCII)
_NO_SOURCE = "that no recorded reply gave. Robots send"


def stand_in(values: Sequence[Any]) -> tuple[Draw, str]:
    """Also gives what to tell the user, unless the recording has probably shown all that there is."""
    if _are_few(values) and not any(map(is_distinctive, values)):
        return weighted(values), ""
    is_text = all(isinstance(value, str) for value in values)
    are_new = is_text and len(set(values)) == len(values)
    if is_text and all(map(_UUID.fullmatch, values)):
        return NewId(), "" if are_new else f"is an id {_NO_SOURCE} a new one."
    if are_new and len(values) >= 5 and all(map(_ID.fullmatch, values)) and len(set(map(len, values))) == 1:
        return NewId(), "is new in every message, like an id or a signature. Robots send a random UUID."
    if all(is_number(value) and isfinite(value) for value in values):
        return Between(min(values), max(values)), f"is a number {_NO_SOURCE} one in the recorded range."
    samples = list({repr(value): value for value in weighted(values).values}.values())
    return Choice(samples[:_MOST_SAMPLES]), f"has values {_NO_SOURCE} one of the recorded values."


def go_together(combined: list[list[Any]]) -> bool:
    """Whether players sent only a few of the combinations that the fields' values allow."""
    possible = prod(len(set(map(repr, values))) for values in zip(*combined, strict=True))
    return _are_few(combined) and len(set(map(repr, combined))) < 0.75 * possible


def weighted(values: Sequence[Any]) -> Choice:
    samples = {repr(value): value for value in values}
    counts = Counter(map(repr, values)).most_common(_MOST_CHOICES)
    unit = max(counts[-1][1], sum(count for _, count in counts) / _MOST_CHOICES)
    return Choice([samples[key] for key, count in counts for _ in range(max(round(count / unit), 1))])


def _are_few(values: Sequence[Any]) -> bool:
    different = len(set(map(repr, values)))
    return different <= _MOST_CHOICES and different * 2 <= len(values)
