"""Builds the conditions of checks and guards, and checks a `where`."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from functools import cache
from typing import TYPE_CHECKING, Any

from robots.behaviour.compile.parameters import fit
from robots.behaviour.errors import MissingValue
from robots.behaviour.matching import COMPARISONS, has_enough
from robots.behaviour.values import references
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.definitions import Condition
    from robots.behaviour.robot import Robot

_VALUE_NAME = re.compile(r"[^\W\d][\w.-]*")
# How alike a field's name and a comparison must be for a warning: about one slip of the finger.
_NEARLY = 0.8


# Each is given None for a value that the robot does not know.
TESTS: dict[str, Callable[[Any], bool]] = {
    "exists": lambda value: value is not None,
    "missing": lambda value: value is None,
    "empty": lambda value: not value,
    "not_empty": bool,
    "is_true": bool,
}
CHANCE = "think_byval"
ENOUGH = "has_enough"
COMBINERS = ("all", "any", "not")
BUILT_IN_NAMES = (CHANCE, ENOUGH, *COMPARISONS, *TESTS, *COMBINERS)
_OTHER_SPELLINGS = {
    **{word.replace("_", ""): word for word in COMPARISONS},
    **{"==": "equals", "=": "equals", "!=": "not_equals", "~=": "not_equals"},
    **{">=": "at_least", "gte": "at_least", "<=": "at_most", "lte": "at_most", ">": "above", "<": "below"},
}


def build_condition(binder: Binder, when: Any, args: Any = None) -> Condition:
    """From `name` and its arguments, `[name, arguments]`, or `{name: arguments, ...}` where all must hold."""
    if isinstance(when, str):
        return _named(binder, when, args)
    if args is None and isinstance(when, list) and when and isinstance(when[0], str):
        return _named(binder, when[0], when[1] if len(when) == 2 else when[1:])
    if args is None and isinstance(when, Mapping) and when:
        return _combine(all, [_named(binder, str(name), value) for name, value in when.items()])
    raise ValueError(f"{when!r} is not a condition. Write one as {{at_least: [$wallet.gold, 100]}}.")


def check_where(where: Any) -> None:
    """A misspelt comparison would be taken for a field that never comes, and the server be blamed."""
    for wanted in where.values() if isinstance(where, dict) else ():
        for word in wanted if isinstance(wanted, dict) else ():
            if word not in COMPARISONS and (meant := _meant(str(word))):
                raise ValueError(f'"{word}" is not a comparison. Did you mean "{meant}"?')
        check_where(wanted)


def near_comparisons(where: Any) -> list[str]:
    """Warnings only, since a message may really have such a field."""
    return [
        doubt
        for wanted in (where.values() if isinstance(where, dict) else ())
        if isinstance(wanted, dict)
        for doubt in (*map(_near_comparison, wanted), *near_comparisons(wanted))
        if doubt
    ]


def _near_comparison(word: Any) -> str:
    near = [] if word in COMPARISONS else get_close_matches(str(word), COMPARISONS, 1, _NEARLY)
    return f'"{word}" is taken for a field. Did you mean the comparison "{near[0]}"?' if near else ""


def _doubt_constants(binder: Binder, word: str, *values: Any) -> None:
    names = [value for value in values if isinstance(value, str) and _VALUE_NAME.fullmatch(value)]
    if names and not references(list(values)):
        binder.facts.doubts.append(
            f'"{word}" is given no $value, so it never changes. Did you mean ${names[0]}?'
        )


def _meant(word: str) -> str | None:
    squeezed = word.lower().lstrip("$").replace("_", "").replace("-", "").replace(" ", "")
    return _OTHER_SPELLINGS.get(squeezed)


def _named(binder: Binder, name: str, args: Any) -> Condition:
    custom = binder.plugins.of("predicate")
    if name in custom:
        ask = binder.python(f'predicate "{name}"', custom[name], args)
        return lambda robot: bool(ask(robot))
    if name.startswith("$") and args is None:
        return _test(binder, "is_true", name)
    if name == "not":
        inner = build_condition(binder, args)
        return lambda robot: not inner(robot)
    if name in COMBINERS:
        if not isinstance(args, list) or not args:
            raise ValueError(f'"{name}" takes a list of conditions.')
        return _combine(all if name == "all" else any, [build_condition(binder, part) for part in args])
    build: Callable[..., Condition]
    if name == CHANCE:
        build = _chance
    elif name == ENOUGH:
        build = _enough
    elif name in COMPARISONS:
        build = _comparer(name)
    elif name in TESTS:
        build = _tester(name)
    else:
        advice = suggest(_meant(name) or name, [*BUILT_IN_NAMES, *custom])
        raise ValueError(f'there is no condition "{name}".{advice}')
    positional, named = fit(f'condition "{name}"', build, args)
    return build(binder, *positional, **named)


@cache
def _comparer(name: str) -> Callable[..., Condition]:
    """One function for each name, so that `fit` reads its signature once."""
    return lambda binder, value, other: _compare(binder, name, value, other)


@cache
def _tester(name: str) -> Callable[..., Condition]:
    return lambda binder, value: _test(binder, name, value)


def _combine(combiner: Callable[[Any], bool], parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else lambda robot: combiner(part(robot) for part in parts)


def _chance(binder: Binder, percent: Any) -> Condition:
    share = binder.converted(percent, _share)
    return lambda robot: bool(robot.random.random() < share(robot))


def _share(percent: Any) -> float:
    try:
        number = float(str(percent).removesuffix("%"))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise ValueError(f"{CHANCE} takes a chance from 0 to 100, not {percent!r}.")
    return number / 100


def _enough(binder: Binder, stock: Any, cost: Any, amount: str = "count", key: str = "id") -> Condition:
    _doubt_constants(binder, ENOUGH, stock)
    read_stock, read_cost = binder.value(stock), binder.value(cost)

    def holds(robot: Robot) -> bool:
        try:
            owned = read_stock(robot)
        except MissingValue:
            owned = {}
        return has_enough(owned, read_cost(robot), amount, key)

    return holds


def _compare(binder: Binder, word: str, value: Any, other: Any) -> Condition:
    _doubt_constants(binder, word, value, other)
    compare, left, right = COMPARISONS[word], binder.value(value), binder.value(other)
    return lambda robot: bool(compare(left(robot), right(robot)))


def _test(binder: Binder, word: str, value: Any) -> Condition:
    _doubt_constants(binder, word, value)
    test, read = TESTS[word], binder.value(value)

    def holds(robot: Robot) -> bool:
        try:
            return test(read(robot))
        except MissingValue:
            return test(None)

    return holds
