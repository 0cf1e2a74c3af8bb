"""A tree as checked, frozen data: what the parser makes, and the compiler and the graph read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robots.ai.leaves import Leaf
from robots.ai.params import OpenValue, open_values
from robots.files.problems import Location

# Nested `repeat`s multiply, and a tick must come to an end.
MAX_STEPS = 1_000_000


@dataclass(frozen=True)
class LeafUse:
    """One place where a file calls a leaf, with its checked parameters. One with `$params` is as written."""

    name: str
    params: Mapping[str, Any]
    location: Location


@dataclass(frozen=True, eq=False)
class Node:
    name: str
    location: Location
    params: Mapping[str, Any] = field(default_factory=dict)
    children: tuple[Node, ...] = ()
    # What each child is to this node ("then", "weight 3"), where its place does not say.
    roles: tuple[str, ...] = ()
    is_leaf: bool = False
    # None in a leaf too, when the file was read for drawing and its leaves are unknown.
    leaf: Leaf | None = None
    # The parameters as the file spells them, and the designer's own name for the node.
    written: str = ""
    label: str = ""

    @property
    def title(self) -> str:
        call = f"{self.name} {self.written}".rstrip()
        return f"{self.label} ({call})" if self.label else call

    @cached_property
    def size(self) -> int:
        """Nodes once every subtree is written out."""
        return 1 + sum(child.size for child in self.children)

    @cached_property
    def depth(self) -> int:
        return 1 + max((child.depth for child in self.children), default=0)

    @cached_property
    def steps(self) -> int:
        """The most nodes that one tick can visit."""
        times = None if self.is_leaf else self.params.get("times")
        return 1 + (times if isinstance(times, int) else 1) * sum(child.steps for child in self.children)

    @cached_property
    def own_opens(self) -> tuple[OpenValue, ...]:
        return tuple(each for value in self.params.values() for each in open_values(value))

    @cached_property
    def opens(self) -> tuple[OpenValue, ...]:
        """The values here and beneath that wait for an owner's parameters."""
        beneath = (each for child in self.children for each in child.opens)
        return tuple(dict.fromkeys((*self.own_opens, *beneath)))

    @property
    def flaw(self) -> str | None:
        """What is wrong with its numbers taken together, as far as they are known."""
        if self.is_leaf:
            return None
        need, count = self.params.get("need"), len(self.children)
        if isinstance(need, int) and need > count:
            return f'"parallel" needs {need} successes of only {count} children.'
        if not any(self.params.get("weights", [1])):
            return f'every weight of this "{self.name}" is 0.'
        if self.steps > MAX_STEPS:
            return f"one tick of this could take over {MAX_STEPS:,} steps. Lower `times`."
        return None

    def uses(self) -> Iterator[LeafUse]:
        if self.is_leaf:
            params = {
                name: value.written if isinstance(value, OpenValue) else value
                for name, value in self.params.items()
            }
            yield LeafUse(self.name, params, self.location)
        for child in self.children:
            yield from child.uses()
