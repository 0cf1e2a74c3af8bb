"""Puts one owner's parameters into checked nodes.

What comes out is an ordinary tree or rulebook with nothing left open, so a tick never looks up or
checks a parameter. It holds no state, and owners with equal values use the same one.
"""

from __future__ import annotations

import math
import reprlib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, Generic, TypeVar

from robots.ai.nodes import Node
from robots.ai.params import OpenValue, annotate, substitute
from robots.files import Document, InputError, Location, Problems, quote, validate
from robots.files.problems import closest

T = TypeVar("T")

# Many ladders' worth of levels. A game that gives each owner its own values must not fill the memory.
MAX_KEPT = 256
# Extra keys are allowed, so only a very near one is taken for a slip: "reactoin", but not "attack_gap".
SLIP_LIKENESS = 0.8
# Stands for a value that will be given, but is not known yet.
LATER: Any = object()

_SCALARS = frozenset((bool, int, float, str, type(None)))


class Filler:
    """Fills open values from `given`, and adds each mistake to `problems`. A wrong value stays open."""

    def __init__(self, given: Mapping[str, Any], problems: Problems) -> None:
        self._given = given
        self._problems = problems
        self._nodes: dict[Node, Node] = {}

    def check_names(self, opens: Iterable[OpenValue]) -> None:
        """Report, at its first use, each parameter that has no value or whose key is misspelt."""
        opens = list(opens)
        extra = [key for key in self._given if not any(key in each.defaults for each in opens)]
        reported = set()
        for each in opens:
            for name in each.names:
                if name not in reported and (why := self._why_missing(name, each, extra)):
                    reported.add(name)
                    self._problems.add(each.location, why)

    def value(self, value: Any) -> Any:
        if type(value) is tuple and any(isinstance(part, OpenValue) for part in value):
            return tuple(map(self.value, value))
        if not isinstance(value, OpenValue):
            return value
        values = self._values([value])
        if any(each is None or each is LATER for each in values.values()):
            return value
        found = Problems()
        document = Document(value.location.file, {value.key: substitute(value.written, values)})
        checked = validate(value.annotation, document, found, value.key)
        mistakes = [problem.message for problem in found.errors]
        if not mistakes and not _is_finite([checked, values]):
            mistakes = [f"{value.key} should be a finite number."]
        for mistake in mistakes:
            self._refuse(value.location, mistake, [value])
        return value if mistakes else checked

    def node(self, node: Node) -> Node:
        if not node.opens:
            return node
        # A subtree may be used many times.
        if node not in self._nodes:
            self._nodes[node] = filled = replace(
                node,
                params={name: self.value(value) for name, value in node.params.items()},
                children=tuple(map(self.node, node.children)),
                written=annotate(node.written, self._values(node.own_opens)),
            )
            if filled.flaw and not any(child.flaw for child in filled.children):
                self._refuse(node.location, filled.flaw, node.own_opens or node.opens)
        return self._nodes[node]

    def _why_missing(self, name: str, use: OpenValue, extra: list[str]) -> str | None:
        if name in self._given:
            return f'the parameter "{name}" is given with no value.' if self._given[name] is None else None
        if slip := closest(name, extra, SLIP_LIKENESS):
            return (
                f'the parameter "{name}" is not given, but "{slip}" is. '
                f'Correct the name or, if they are two things, give "{name}" too.'
            )
        if use.defaults[name] is None:
            return f'the parameter "{name}" is not given, and has no default under `params`.'
        return None

    def _values(self, opens: Iterable[OpenValue]) -> dict[str, Any]:
        return {
            name: _plain(self._given.get(name, each.defaults[name])) for each in opens for name in each.names
        }

    def _refuse(self, location: Location, mistake: str, opens: Iterable[OpenValue]) -> None:
        told = [
            f"$params.{name} is {quote(value) if isinstance(value, str) else reprlib.repr(value)}"
            + ("" if name in self._given else " by default")
            for name, value in self._values(opens).items()
            if value is not LATER
        ]
        self._problems.add(location, f"{mistake} Here {' and '.join(told)}.")


class Bindings(Generic[T]):
    """What `build` makes of each set of values, kept so that a level is checked and compiled only once."""

    def __init__(self, opens: Iterable[OpenValue], build: Callable[[Filler], T]) -> None:
        self._opens = tuple(opens)
        self._names = tuple(dict.fromkeys(name for each in self._opens for name in each.names))
        self._build = build
        # Typed, since 1, 1.0 and True are equal as keys, but not as arguments.
        self._kept = lru_cache(MAX_KEPT, typed=True)(self._from_values)

    def get(self, params: Mapping[str, Any] | None) -> T:
        """Raises InputError with every mistake."""
        if params is None:
            params = {}
        elif not isinstance(params, Mapping):
            example = f'{{"{self._names[0]}": ...}}'
            message = f"parameters are a mapping such as {example}, not {reprlib.repr(params)}."
            raise InputError.at(self._opens[0].location, message)
        values = [_plain(params.get(name)) for name in self._names]
        # A leaf may change a list that it is given, so such an owner gets a copy of its own.
        make = self._kept if _SCALARS.issuperset(map(type, values)) else self._from_values
        return make(tuple(params), *values)

    def _from_values(self, keys: tuple[str, ...], *values: Any) -> T:
        used = dict(zip(self._names, values, strict=True))
        problems = Problems()
        filler = Filler({key: used.get(key) for key in keys}, problems)
        filler.check_names(self._opens)
        built = self._build(filler)
        problems.raise_if_any()
        return built


def _plain(value: Any) -> Any:
    """A copy in the types that YAML gives, so that a NumPy number is checked as a written one is."""
    if type(value) in _SCALARS:
        return value
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Real):
        return int(value) if isinstance(value, Integral) else float(value)
    if isinstance(value, Mapping):
        return {key: _plain(part) for key, part in value.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _is_finite(value: Any) -> bool:
    if isinstance(value, dict | list):
        return all(map(_is_finite, value.values() if isinstance(value, dict) else value))
    return not isinstance(value, float) or math.isfinite(value)
