"""A match log's levels, which are numbers or names."""

import re
import shlex
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from robots.files import InputError, Location, quote, suggest
from robots.tuning.plan import MAX_LEVELS

# Enough to recognise the ladder by.
NAMES_SHOWN = 12

# Not `1,000`, which may be 1 or a thousand.
_NUMBER = re.compile(r"(?:l|lv|lvl|level)?[ ._]*(\d{1,9}(?:\.\d+|,(?!\d{3}$)\d+)?(?:e\+?0?\d)?)[级級]?")


class Levels:
    def __init__(self, order: Sequence[str]) -> None:
        """`order` has the names, easiest first. They become levels 1, 2, 3 and so on."""
        self._order = order
        self._numbers = {_folded(name): number for number, name in enumerate(order, 1)}
        if len(self._numbers) < len(order) or "" in self._numbers:
            raise InputError.at(Location("--level-order"), "name each level once, as in easy,medium,hard.")
        # Names met with no order given, and where the first one stands.
        self._unordered: dict[str, str] = {}
        self._first: Location | None = None
        self._has_numbers = False

    def number(self, text: str, location: Location) -> int:
        name = _folded(text)
        if name in self._numbers:
            return self._numbers[name]
        if self._order:
            advice = suggest(text, self._order)
            raise InputError.at(location, f"the level {quote(text)} is not in --level-order.{advice}")
        digits = _NUMBER.fullmatch(name)
        if digits and (number := float(digits[1].replace(",", "."))).is_integer():
            self._has_numbers = True
            return int(number)
        if self._has_numbers or not any(map(str.isalpha, name)) or len(self._unordered) > MAX_LEVELS:
            raise _no_number(text, location)
        self._unordered.setdefault(name, text)
        self._first = self._first or location
        return 0

    def refuse_unordered(self) -> None:
        if self._first and self._has_numbers:
            raise _no_number(next(iter(self._unordered.values())), self._first)
        if self._first:
            names = [*self._unordered.values()]
            listed = ",".join(names[:NAMES_SHOWN]) + ",..." * (len(names) > NAMES_SHOWN)
            message = (
                "the levels have names, and the log does not say which is harder. "
                f"Add --level-order {shlex.quote(listed)}, with the names put in order from the easiest."
            )
            raise InputError.at(self._first, message)


def _no_number(text: str, location: Location) -> InputError:
    message = f"the level {quote(text)} is no whole number from 0 up. For names, add --level-order."
    return InputError.at(location, message)


@lru_cache(maxsize=1024)
def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
