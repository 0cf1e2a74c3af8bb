"""A match log's levels: whole numbers that rise with difficulty, or any values in a stated order."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from robots.files import InputError, Location, quote, suggest
from robots.render.text import command_line
from robots.tuning.audit.cells import folded
from robots.tuning.plan import MAX_LEVELS

# Enough for a usual ladder, so that the list can be copied.
NAMES_SHOWN = 30

# Not `1,000`, which may be 1 or a thousand.
_NUMBER = re.compile(
    r"(?:(?:l|lv|lvl|level)[ ._]*)?([-+]?(?:\d{1,9}(?:\.\d+|,(?!\d{3}$)\d+)?|\.\d+)(?:e[-+]?0?\d)?)[级級]?"
)
_RANGE = re.compile(r"(-?\d{1,9}) *\.\. *(-?\d{1,9})")


def parse_order(text: str, flag: str) -> list[str]:
    """`easy,normal,hard`, or whole numbers as `20..1`. Raises InputError."""
    names = [name.strip() for name in re.split("[,，]", text)]
    if ends := _RANGE.fullmatch(text.strip()):
        first, last = int(ends[1]), int(ends[2])
        step = 1 if last >= first else -1
        names = [str(number) for number in range(first, last + step, step)[: MAX_LEVELS + 1]]
    if len(names) > MAX_LEVELS:
        raise InputError.at(Location(flag), f"give at most {MAX_LEVELS} levels.")
    _check_names(names, flag)
    return names


def _check_names(names: Sequence[str], flag: str) -> None:
    if len(set(map(folded, names)) - {""}) < len(names):
        raise InputError.at(Location(flag), "name each level once, easiest first, as in easy,medium,hard.")


class Levels:
    def __init__(self, order: Sequence[str]) -> None:
        """`order` has the names, easiest first. They become levels 1, 2, 3 and so on."""
        _check_names(order, "--level-order")
        self._order = order
        self._by_name = {folded(name): number for number, name in enumerate(order, 1)}
        # 0.50 is the level 0.5, but stages called 1.1 and 1.10 go by their spelling alone.
        values = [_value(name) for name in order]
        uses = Counter(values)
        self._by_value = {
            value: number for number, value in enumerate(values, 1) if value is not None and uses[value] == 1
        }
        # With no order given: each level as first spelt, and the first that needs an order.
        self._met: dict[str | float, str] = {}
        self._unordered: tuple[str, Location] | None = None

    def is_stated(self, text: str) -> bool:
        return folded(text) in self._by_name

    def number(self, text: str, location: Location) -> int:
        name, value = folded(text), _value(text)
        if name in self._by_name:
            return self._by_name[name]
        if value is not None and value in self._by_value:
            return self._by_value[value]
        if self._order:
            advice = suggest(text, self._order) if value is None else ""
            advice = (
                advice or f" Add it in its place, or leave it out with --skip-level {command_line([text])}."
            )
            message = f"the level {quote(text)} is not in --level-order.{advice}"
            raise InputError.at(location, message)
        if value is None and "," in text:
            message = (
                f"the level {quote(text)} has a comma, so --level-order cannot list it. Remove the comma."
            )
            raise InputError.at(location, message)
        if len(self._met) <= MAX_LEVELS:
            self._met.setdefault(name if value is None else value, text)
        if value is not None and value >= 0 and value.is_integer():
            return int(value)
        self._unordered = self._unordered or (text, location)
        return 0

    def refuse_unordered(self) -> None:
        if self._unordered is None:
            return
        text, location = self._unordered
        numbers = [f"{value:.15g}" for value in sorted(each for each in self._met if isinstance(each, float))]
        names = numbers + [spelt for each, spelt in self._met.items() if isinstance(each, str)]
        listed = ",".join(names[:NAMES_SHOWN]) + ",..." * (len(names) > NAMES_SHOWN)
        cause = (
            f"the level {quote(text)} is no whole number from 0 up" if numbers else "the levels have names"
        )
        advice = f"Add --level-order {command_line([listed])}, with these put in order from the easiest."
        if len(names) > MAX_LEVELS:
            advice = (
                f"It has over {MAX_LEVELS} different levels, which is the limit. Is that the bot's level?"
            )
        raise InputError.at(location, f"{cause}, and the log does not say which is harder. {advice}")


def identity(text: str) -> str | int:
    """What the spellings of a level share. Fractions go by spelling, since stage 1.10 is not 1.1."""
    value = _value(text)
    return int(value) if value is not None and value.is_integer() else folded(text)


@lru_cache(maxsize=1024)
def _value(text: str) -> float | None:
    digits = _NUMBER.fullmatch(folded(text))
    return float(digits[1].replace(",", ".")) if digits else None
