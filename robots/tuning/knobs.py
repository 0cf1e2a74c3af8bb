"""What a tune turns to make the bot harder.

Every knob lays its values along a line of positions, easiest first. The fit knows only positions.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from robots.files import quote
from robots.ladder.checks import is_number
from robots.ladder.values import Setting, Value

# With no range given, the pilot starts between half and double, and widens as far as this.
FIRST_RANGE = (0.5, 2.0)
WIDEST_RANGE = (1 / 16, 16.0)
# A knob with no scale of its own is as long as the first range, so that the fit's priors suit both.
LENGTH = math.log(FIRST_RANGE[1] / FIRST_RANGE[0])
# Up to this many whole numbers are steps, such as depths. More are an amount, where ratios matter.
FEW_VALUES = 48
# Finer than any level, and short enough to type in order to replay a battle.
DIGITS = 6
MAX_NUMBER = 1e9
MAX_VALUES = 200


def value_keys(value: Value) -> dict[str, Value]:
    """A value as it stands in a table's level and in a request to a program."""
    return {"value": value, "multiplier": value} if is_number(value) else {"value": value}


def parse_range(text: str, number: Callable[[str], Any] = float) -> tuple[float, float]:
    try:
        easiest, hardest = map(number, text.split(".."))
    except ValueError:
        easiest = hardest = math.nan
    # With three dots, 0...5 could end at 5 or at a half.
    if "..." in text or not math.isfinite(easiest - hardest):
        raise ValueError(f"{quote(text)} should be two numbers like 0.5..2, the easiest first.")
    return easiest, hardest


def parse_values(words: Sequence[str]) -> tuple[Setting, ...]:
    """Numbers if every word is one, and otherwise the words as they are."""
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        return tuple(words)
    whole = [word.lstrip("+-").isdecimal() for word in words]
    return tuple(
        int(word) if is_whole else number
        for word, number, is_whole in zip(words, numbers, whole, strict=True)
    )


def spell(value: Value, digits: int = DIGITS) -> str:
    if isinstance(value, Mapping):
        return ", ".join(f"{name} {spell(setting, digits)}" for name, setting in value.items())
    if isinstance(value, float):
        return f"{float(f'{value:.{digits}g}'):.12g}"
    return value if isinstance(value, str) else json.dumps(value)


def round_within(number: float, width: float, digits: int) -> float:
    """Digits of the range's width, since near zero a number's own digits would be needlessly fine."""
    return round(number, digits - 1 - math.floor(math.log10(width))) + 0.0


class Knob(ABC):
    # How many values it can take. None for a smooth knob.
    count: int | None
    # No battle is played outside these positions, and the pilot starts within `first`.
    limits: tuple[float, float]
    first: tuple[float, float]
    # Whether the values are so close together that a game might round them.
    may_hide_steps = False
    # Positions just before which difficulty is known to jump, on an otherwise smooth way.
    jumps: tuple[float, ...] = ()

    @abstractmethod
    def value(self, position: float) -> Value:
        """The nearest value that the game can take."""

    @abstractmethod
    def position(self, value: Value) -> float | None:
        """None if the knob cannot take that value."""

    @abstractmethod
    def every_position(self) -> list[float]:
        """Only for a knob with a small `count`."""

    def mark(self, position: float) -> str:
        """A short name for a place, for a message or an axis."""
        return spell(self.value(position), 3)

    def snap(self, position: float) -> float:
        snapped = self.position(self.value(position))
        assert snapped is not None
        return snapped


class Numbers(Knob):
    def __init__(self, ends: tuple[float, float] | None, integer: bool = False) -> None:
        easiest, hardest = ends or WIDEST_RANGE
        self._low, self._high = sorted((float(easiest), float(hardest)))
        self._sign = 1 if easiest < hardest else -1
        self.count = round(self._high - self._low) + 1 if integer else None
        # A count that starts at 0 goes by its ratios too, once it is moved up by 1.
        self._shift = float(integer and self._low == 0)
        self.may_hide_steps = (self.count or math.inf) > FEW_VALUES
        self._by_ratio = self._low + self._shift > 0 and self.may_hide_steps
        self.limits = self._place(easiest), self._place(hardest)
        self.first = self.limits if ends else (self._place(FIRST_RANGE[0]), self._place(FIRST_RANGE[1]))

    def _place(self, number: float) -> float:
        if self._by_ratio:
            return self._sign * math.log(number + self._shift)
        return self._sign * LENGTH * (number - self._low) / (self._high - self._low)

    def value(self, position: float) -> float:
        along, width = (
            self._sign * float(min(max(position, self.limits[0]), self.limits[1])),
            self._high - self._low,
        )
        number = math.exp(along) - self._shift if self._by_ratio else self._low + width * along / LENGTH
        if self.count:
            return round(number)
        number = float(f"{number:.{DIGITS}g}") if self._by_ratio else round_within(number, width, DIGITS)
        return min(max(number, self._low), self._high)

    def position(self, value: Value) -> float | None:
        if not is_number(value) or not self._low <= value <= self._high or (self.count and value % 1):
            return None
        return self._place(value)

    def every_position(self) -> list[float]:
        return sorted(self._place(self._low + step) for step in range(self.count or 0))


class Choices(Knob):
    """Presets, or the settings that several knobs pass through together."""

    def __init__(self, values: Sequence[Value], jumps: Sequence[int] = ()) -> None:
        self._values = values
        self._indexes = {_key(value): index for index, value in enumerate(values)}
        self._step = LENGTH / (len(values) - 1)
        self.count = len(values)
        self.may_hide_steps = self.count > FEW_VALUES
        self.jumps = tuple(index * self._step for index in jumps)
        self.limits = self.first = 0.0, self._step * (len(values) - 1)

    def value(self, position: float) -> Value:
        value = self._values[min(max(round(position / self._step), 0), len(self._values) - 1)]
        return dict(value) if isinstance(value, Mapping) else value

    def position(self, value: Value) -> float | None:
        index = self._indexes.get(_key(value))
        return None if index is None else index * self._step

    def every_position(self) -> list[float]:
        return [index * self._step for index in range(len(self._values))]

    def mark(self, position: float) -> str:
        value = self.value(position)
        return f"{position / LENGTH:.0%}" if isinstance(value, Mapping) else spell(value)


def _key(value: Value) -> object:
    return frozenset(value.items()) if isinstance(value, Mapping) else value
