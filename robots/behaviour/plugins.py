"""The decorators for a user's Python. They only mark; a scenario collects the marks of its own plug-ins."""

from __future__ import annotations

import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any, TypeVar, overload

Function = TypeVar("Function", bound=Callable[..., Any])

_MARK = "sparring_plugin"
_PUSH = "push"


class _Marker:
    """Works as `@op`, `@op("name")` and `@op(name="name")`."""

    def __init__(self, kind: str, doc: str) -> None:
        self._kind = kind
        self.__doc__ = doc

    @overload
    def __call__(self, name: Function, /) -> Function: ...

    @overload
    def __call__(self, name: str | None = None) -> Callable[[Function], Function]: ...

    def __call__(self, name: Any = None) -> Any:
        if callable(name):
            return self()(name)

        def mark(function: Function) -> Function:
            setattr(function, _MARK, (self._kind, name or function.__name__))
            return function

        return mark


op = _Marker("op", "Marks `f(robot, ...)` as an op. It returns nothing, `goto(id)` or `END`.")
predicate = _Marker("predicate", "Marks `f(robot, ...) -> bool` as a condition.")
state = _Marker("state", "Marks `f(robot, previous)` as a state's handler. It may return the next state.")


def on_push(name: str, *more_names: str) -> Callable[[Function], Function]:
    """Marks `f(robot, body)` to run when a push is read. It may send, but not wait."""
    if not isinstance(name, str):
        raise TypeError('on_push needs the name of a push, as in @on_push("bag.changed")')

    def mark(function: Function) -> Function:
        _, earlier = getattr(function, _MARK, (_PUSH, ()))
        setattr(function, _MARK, (_PUSH, (*earlier, name, *more_names)))
        return function

    return mark


class Plugins:
    def __init__(self) -> None:
        self._by_kind: dict[str, dict[str, Any]] = defaultdict(dict)
        self.files: set[str] = set()
        self.push_handlers: dict[str, list[Callable[..., object]]] = {}

    @classmethod
    def from_modules(cls, modules: Iterable[ModuleType]) -> Plugins:
        plugins = cls()
        members = {id(member): member for module in modules for member in vars(module).values()}
        for member in members.values():
            # Not getattr: a subclass must not inherit its parent's mark.
            if callable(member) and _MARK in getattr(member, "__dict__", ()):
                plugins._add(member)
        return plugins

    def of(self, kind: str) -> dict[str, Any]:
        return self._by_kind[kind]

    def state_handler(self, name: str) -> Callable[[Any, str], str | None] | None:
        handler: Callable[..., str | None] | None = self.of("state").get(name)
        if handler is None or _accepts(handler, 2):
            return handler
        return lambda robot, previous: handler(robot)

    def routine(self, name: str) -> Callable[[Any], object] | None:
        """An op that needs no parameters can stand in for a path."""
        function = self.of("op").get(name)
        return function if function and _accepts(function, 1) else None

    def _add(self, member: Any) -> None:
        kind, name = getattr(member, _MARK)
        title = getattr(member, "__name__", name)
        if inspect.iscoroutinefunction(member) or inspect.isgeneratorfunction(member):
            raise ValueError(f'"{title}" would never run: write a plain function, without async or yield.')
        if inspect.isfunction(function := inspect.unwrap(member)):
            self.files.add(function.__code__.co_filename)
        if kind == _PUSH:
            if not _accepts(member, 2):
                raise ValueError(f'push handler "{title}" must take (robot, body).')
            for push in name:
                self.push_handlers.setdefault(push, []).append(member)
        elif kind == "state" and not (_accepts(member, 2) or _accepts(member, 1)):
            raise ValueError(f'state handler "{title}" must take (robot, previous).')
        elif self._by_kind[kind].setdefault(name, member) is not member:
            raise ValueError(f'two plug-ins define the {kind} "{name}".')


def _accepts(function: Callable[..., Any], count: int) -> bool:
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        return False
    return True
