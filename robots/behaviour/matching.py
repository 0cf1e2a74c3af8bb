"""Comparing values, for conditions and `where`. Comparisons are words, so that nothing is evaluated."""

import operator
import re
from collections.abc import Callable
from typing import Any

from robots.behaviour.values import dig
from robots.client.errors import ScriptError
from robots.wire.message import plain

_NUMBER_TEXT = re.compile(r"-?\d{1,30}(\.\d{1,30})?")
_ABSENT = object()


def _by_size(compare: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    """Tables, and JSON that carries 64-bit numbers, hold numbers as text, in which "10" is below "9"."""

    def size(value: Any) -> Any:
        found = _NUMBER_TEXT.fullmatch(value) if type(value) is str else None
        return value if found is None else float(value) if found[1] else int(value)

    def holds(value: Any, other: Any) -> Any:
        left, right = size(value), size(other)
        return compare(value, other) if str in (type(left), type(right)) else compare(left, right)

    return holds


COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "equals": operator.eq,
    "not_equals": operator.ne,
    "at_least": _by_size(operator.ge),
    "at_most": _by_size(operator.le),
    "above": _by_size(operator.gt),
    "below": _by_size(operator.lt),
    "contains": operator.contains,
    "one_of": lambda value, choices: value in choices,
}


def matches(value: Any, where: Any) -> bool:
    """Whether `value` has every field of `where`. A field may be dotted, or hold comparisons."""
    if not isinstance(where, dict):
        return bool(plain(value) == where)
    if where and all(word in COMPARISONS for word in where):
        try:
            return value is not _ABSENT and all(
                COMPARISONS[word](plain(value), it) for word, it in where.items()
            )
        except TypeError:
            return False
    return all(matches(_field(value, str(key)), wanted) for key, wanted in where.items())


def has_enough(stock: Any, cost: Any, amount: str, key: str) -> bool:
    """`stock` is a list of items, or a mapping to items or to their amounts. What it lacks counts as 0."""
    if not isinstance(cost, dict) or not isinstance(stock, dict | list):
        raise ScriptError(
            "has_enough needs a list or mapping of what is owned, and a cost such as {gold: 50}."
        )
    items = stock if isinstance(stock, dict) else {dig(item, [key]): item for item in stock}
    for name, needed in cost.items():
        # JSON spells a number as text where it is a key.
        item = items[name] if name in items else dig(items, [str(name)], 0)
        owned = dig(item, [amount], 0) if isinstance(item, dict) else item
        if not COMPARISONS["at_least"](owned, needed):
            return False
    return True


def _field(value: Any, key: str) -> Any:
    if isinstance(value, dict) and key in value:
        return value[key]
    return dig(value, key.split("."), _ABSENT)
