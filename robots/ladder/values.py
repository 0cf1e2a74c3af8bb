"""What the game sets to make a level's bot."""

import reprlib
from collections.abc import Mapping
from typing import Any, TypeGuard

from robots.ladder.checks import LadderError, is_number, per_level

# A number, the name of a preset, or several named knobs.
Setting = float | str | bool
Value = Setting | dict[str, Setting]


def checked_values(values: object, levels: int) -> tuple[Value, ...]:
    return tuple(_checked(level, value) for level, value in per_level("values", values, levels))


def _checked(level: int, value: Any) -> Value:
    if _is_setting(value):
        return value
    is_knobs = isinstance(value, Mapping) and all(isinstance(name, str) for name in value)
    if is_knobs and value and all(map(_is_setting, value.values())):
        return dict(value)
    raise LadderError(
        f"the value of level {level} should be a number, text, "
        f'or named knobs such as {{"depth": 3}}, not {reprlib.repr(value)}.'
    )


def _is_setting(value: object) -> TypeGuard[Setting]:
    return is_number(value) or isinstance(value, str | bool)
