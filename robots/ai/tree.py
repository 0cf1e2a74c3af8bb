"""A compiled tree, shared by all its owners, and the mind that each of them has."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from random import Random
from typing import Any

from robots.ai.binding import Bindings
from robots.ai.context import RUNNING, Compiled, Context, Status
from robots.ai.decorators import constant
from robots.ai.kinds import KINDS
from robots.ai.leaves import compile_leaf
from robots.ai.nodes import LeafUse, Node
from robots.files.problems import Location

Observer = Callable[[Node, int, Compiled], Compiled]


def compile_node(
    node: Node, slots: Iterator[int], observe: Observer | None = None, depth: int = 0
) -> Compiled:
    """Slots are numbered in one fixed order, so that an observed copy can work on the same state."""
    slot = next(slots)
    children = [compile_node(child, slots, observe, depth + 1) for child in node.children]
    if node.leaf is not None:
        compiled = compile_leaf(node.leaf, node.params, slot)
    elif node.name == "score":
        compiled = constant(node.params["value"], slot, children)
    else:
        compiled = KINDS[node.name].compile(slot, children, **node.params)
    return observe(node, depth, compiled) if observe else compiled


@dataclass
class Step:
    """One node's part in a tick. The result of a score is its number."""

    depth: int
    title: str
    location: Location
    result: Status | float = RUNNING

    def __str__(self) -> str:
        result = self.result.value if isinstance(self.result, Status) else f"{self.result:g}"
        return f"{'  ' * self.depth}{self.title}: {result}"


@dataclass(frozen=True)
class Trace:
    """The nodes that one tick visited, in order."""

    status: Status
    steps: tuple[Step, ...]

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))


class Tree:
    """Immutable, so one tree serves any number of owners."""

    def __init__(self, root: Node) -> None:
        self.root = root
        self._bindings = Bindings(root.opens, lambda filler: Tree(filler.node(root))) if root.opens else None

    @cached_property
    def _compiled(self) -> Compiled:
        return compile_node(self.root, count())

    @cached_property
    def uses(self) -> tuple[LeafUse, ...]:
        return tuple(self.root.uses())

    def with_params(self, params: Mapping[str, Any] | None) -> Tree:
        """This tree with the values put in. Raises InputError for each that is missing or wrong."""
        return self._bindings.get(params) if self._bindings else self

    def start(self, owner: Any, random: Random, *, params: Mapping[str, Any] | None = None) -> Mind:
        return Mind(owner, random, self._bindings.get(params) if self._bindings else self)

    def run(
        self, owner: Any, random: Random, now: float = 0.0, *, params: Mapping[str, Any] | None = None
    ) -> Status:
        """Tick once with fresh state, and halt whatever is left running."""
        mind = Mind(owner, random, self._bindings.get(params) if self._bindings else self)
        status = mind.tick(now)
        if status is RUNNING:
            mind.halt()
        return status


class Mind(Context):
    """One owner's place in a tree. Leaves may use `now`, `random`, `memory` and, in rules, `event`."""

    __slots__ = ("_root", "tree")

    def __init__(self, owner: Any, random: Random, tree: Tree) -> None:
        super().__init__(owner, random)
        self.tree = tree
        self._root = tree._compiled

    def tick(self, now: float) -> Status:
        self.now = now
        status: Status = self._root.tick(self)
        return status

    def halt(self) -> None:
        """Stop what is running, so that the next tick starts at the top. Cooldowns stay."""
        self._root.halt(self)

    def explain(self, now: float) -> Trace:
        """Tick exactly as `tick` does, only slower, and tell what each node answered."""
        steps: list[Step] = []

        def observe(node: Node, depth: int, compiled: Compiled) -> Compiled:
            def tick(context: Context) -> Any:
                step = Step(depth, node.title, node.location)
                steps.append(step)
                step.result = compiled.tick(context)
                return step.result

            return Compiled(tick, compiled.halt)

        self.now = now
        status = compile_node(self.tree.root, count(), observe).tick(self)
        return Trace(status, tuple(steps))
