"""The conditions, actions and scores that a game offers to its trees and rules."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Iterator, Mapping, Sized
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property, partial
from numbers import Number
from types import SimpleNamespace
from typing import Any, Literal, TypeVar, overload

from robots.ai.context import FAILURE, RUNNING, SUCCESS, Compiled, Context, Status, halt_nothing

Function = TypeVar("Function", bound=Callable[..., Any])
Role = Literal["condition", "action", "score"]

# Damage dealt, an index, a list of targets: what an action made, and no word on whether it worked.
_DATA = (int, float, Number, Sized, timedelta)


@dataclass(frozen=True)
class Leaf:
    name: str
    role: Role
    function: Callable[..., Any]
    on_halt: Callable[[Any], None] | None = None

    @cached_property
    def wants_mind(self) -> bool:
        return "mind" in inspect.signature(self.function).parameters

    @cached_property
    def parameters(self) -> Mapping[str, inspect.Parameter]:
        """What a file may pass: all that follows the owner, except `mind`."""
        _owner, *rest = inspect.signature(self.function).parameters.values()
        written = [p for p in rest if p.name != "mind" and p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)]
        # Only these annotations are resolved, so the owner's type may be imported for type checkers alone.
        annotated = SimpleNamespace(
            __annotations__={p.name: p.annotation for p in written if p.annotation is not p.empty}
        )
        names = getattr(inspect.unwrap(self.function), "__globals__", {})
        types = typing.get_type_hints(annotated, names, include_extras=True)
        return {p.name: p.replace(annotation=types.get(p.name, Any)) for p in written}


class Leaves(Mapping[str, Leaf]):
    """Python functions by the names that files use. Each takes the owner, then its parameters."""

    def __init__(self, *bases: Leaves) -> None:
        self._leaves: dict[str, Leaf] = {name: leaf for base in bases for name, leaf in base.items()}

    def __getitem__(self, name: str) -> Leaf:
        return self._leaves[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._leaves)

    def __len__(self) -> int:
        return len(self._leaves)

    @overload
    def condition(self, function: Function, *, name: str | None = None) -> Function: ...
    @overload
    def condition(self, *, name: str | None = None) -> Callable[[Function], Function]: ...
    def condition(self, function: Any = None, *, name: str | None = None) -> Any:
        """Offer a test, which succeeds when it returns something true."""
        return self._offer("condition", name, None, function)

    @overload
    def action(
        self, function: Function, *, name: str | None = None, on_halt: Callable[[Any], None] | None = None
    ) -> Function: ...
    @overload
    def action(
        self, *, name: str | None = None, on_halt: Callable[[Any], None] | None = None
    ) -> Callable[[Function], Function]: ...
    def action(
        self, function: Any = None, *, name: str | None = None, on_halt: Callable[[Any], None] | None = None
    ) -> Any:
        """Offer an action. It fails by returning False or FAILURE, never 0, and may be a generator."""
        return self._offer("action", name, on_halt, function)

    @overload
    def score(self, function: Function, *, name: str | None = None) -> Function: ...
    @overload
    def score(self, *, name: str | None = None) -> Callable[[Function], Function]: ...
    def score(self, function: Any = None, *, name: str | None = None) -> Any:
        """Offer a number for `utility` nodes to rank their options by."""
        return self._offer("score", name, None, function)

    def _offer(
        self, role: Role, name: str | None, on_halt: Callable[[Any], None] | None, function: Any = None
    ) -> Any:
        if function is None:
            return partial(self._offer, role, name, on_halt)
        name = name or function.__name__
        if not inspect.signature(function).parameters:
            raise TypeError(f'The {role} "{name}" must take its owner as its first argument.')
        if inspect.iscoroutinefunction(function):
            raise TypeError(f'The {role} "{name}" is async. Write an action that waits as a generator.')
        if role != "action" and inspect.isgeneratorfunction(function):
            raise TypeError(f'The {role} "{name}" is a generator, which only an action may be.')
        self._leaves[name] = Leaf(name, role, function, on_halt)
        return function


def compile_leaf(leaf: Leaf, params: Mapping[str, Any], slot: int) -> Compiled:
    function = partial(leaf.function, **params) if params else leaf.function
    is_generator = inspect.isgeneratorfunction(leaf.function)
    # Most of a tick is spent in leaves, so the two commonest kinds skip the extra calls below.
    if leaf.role == "condition" and not leaf.wants_mind:
        return Compiled(lambda context: SUCCESS if function(context.owner) else FAILURE, halt_nothing)
    if leaf.role == "action" and not (leaf.wants_mind or leaf.on_halt or is_generator):

        def act(context: Context) -> Status:
            result = function(context.owner)
            return SUCCESS if result is None or result is True else _status_of(result)

        return Compiled(act, halt_nothing)

    def call(context: Context) -> Any:
        return function(context.owner, mind=context) if leaf.wants_mind else function(context.owner)

    if leaf.role == "score":
        return Compiled(call, halt_nothing)
    if leaf.role == "condition":
        return Compiled(lambda context: SUCCESS if call(context) else FAILURE, halt_nothing)
    if is_generator:
        return _generator_action(call, leaf.on_halt, slot)
    if leaf.on_halt is None:
        return Compiled(lambda context: _status_of(call(context)), halt_nothing)
    return _haltable_action(call, leaf.on_halt, slot)


def _status_of(result: Any) -> Status:
    if isinstance(result, Status):
        return result
    if result is False:
        return FAILURE
    if result is None or result is True:
        return SUCCESS
    # A NumPy comparison gives its own kind of False.
    if getattr(result, "shape", None) == () and hasattr(result, "item"):
        return FAILURE if result.item() is False else SUCCESS
    return SUCCESS if isinstance(result, _DATA) or result else FAILURE


def _haltable_action(call: Callable[[Context], Any], on_halt: Callable[[Any], None], slot: int) -> Compiled:
    def tick(context: Context) -> Status:
        status = _status_of(call(context))
        if status is RUNNING:
            context.slots[slot] = True
        else:
            context.slots.pop(slot, None)
        return status

    def halt(context: Context) -> None:
        if context.slots.pop(slot, False):
            on_halt(context.owner)

    return Compiled(tick, halt)


def _generator_action(
    call: Callable[[Context], Any], on_halt: Callable[[Any], None] | None, slot: int
) -> Compiled:
    def tick(context: Context) -> Status:
        steps = context.slots.pop(slot, None) or call(context)
        try:
            next(steps)
        except StopIteration as end:
            return _status_of(end.value)
        context.slots[slot] = steps
        return RUNNING

    def halt(context: Context) -> None:
        steps = context.slots.pop(slot, None)
        if steps is not None:
            steps.close()
            if on_halt is not None:
                on_halt(context.owner)

    return Compiled(tick, halt)
