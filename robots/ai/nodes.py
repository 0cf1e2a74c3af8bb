"""A tree as checked, frozen data: what the parser makes, and the compiler and the graph read."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from robots.ai.leaves import Leaf
from robots.files.problems import Location


@dataclass(frozen=True)
class LeafUse:
    """One place where a file calls a leaf, with its checked parameters."""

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
        times = 1 if self.is_leaf else self.params.get("times") or 1
        return 1 + times * sum(child.steps for child in self.children)

    def uses(self) -> Iterator[LeafUse]:
        if self.is_leaf:
            yield LeafUse(self.name, self.params, self.location)
        for child in self.children:
            yield from child.uses()
