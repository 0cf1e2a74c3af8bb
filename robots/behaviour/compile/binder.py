"""What a built-in op uses to check its parameters at load. It notes what the row refers to as it goes."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robots.behaviour.compile.conditions import build_condition, check_where, near_comparisons
from robots.behaviour.compile.parameters import fit
from robots.behaviour.definitions import MAIN, Condition, Facts
from robots.behaviour.flow import Jump, goto
from robots.behaviour.plugins import Plugins
from robots.behaviour.values import (
    RESERVED_ROOTS,
    Getter,
    doubts,
    getter,
    references,
    url_getter,
    without_references,
)
from robots.files import parse_duration
from robots.system.secrets import is_secret_name, learn_from
from robots.wire.message import plain

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

# What a Chinese input method or a word processor puts in place of YAML's own punctuation.
_STRAY_PUNCTUATION = re.compile("[，：“”‘’]")

Store = Callable[["Robot", Any], None]


class Binder:
    def __init__(self, plugins: Plugins, folder: Path, row: str = "") -> None:
        self.plugins = plugins
        self.folder = folder
        self.row = row
        self.facts = Facts()

    def value(self, value: Any) -> Getter:
        self.facts.reads += references(value)
        self.facts.doubts += doubts(value)
        return getter(value)

    def body(self, body: Any) -> tuple[Getter | None, Any]:
        """A message's body: how to fill it in, or else the one value that every robot sends."""
        before = len(self.facts.reads)
        read = self.value(body)
        is_filled = len(self.facts.reads) > before
        # A plug-in may change what it is given, and may wait as it encodes.
        self.facts.blocks = bool(self.plugins.of("codec") or self.plugins.of("transform"))
        return (read, None) if is_filled or self.facts.blocks else (None, without_references(body))

    def url(self, url: str) -> Getter:
        self.value(url)
        return url_getter(url)

    def converted(self, value: Any, convert: Callable[[Any], Any]) -> Getter:
        """Converts at load where it can, so that a mistake is found there."""
        if references(value):
            read = self.value(value)
            return lambda robot: convert(read(robot))
        known = convert(without_references(value))
        return lambda robot: known

    def name(self, name: Any, *notes: list[str]) -> Getter:
        """The name of a message or a measure, added to each list of `notes` if it is known at load."""
        if isinstance(name, bool) or not isinstance(name, str | int) or name == "":
            raise ValueError(f"a name must be text, not {name!r}.")
        if isinstance(name, str) and (stray := _STRAY_PUNCTUATION.search(name)):
            raise ValueError(f'the name "{name}" holds "{stray[0]}". Use plain commas, colons and quotes.')
        if references(name):
            self.facts.open_ended = True
        else:
            for names in notes:
                names.append(str(without_references(name)))
        return self.converted(name, str)

    def timeout(self, value: Any) -> Getter:
        return self.converted(value, lambda given: None if given is None else _positive_duration(given))

    def jump(self, row: Any) -> Jump:
        jump = goto(row)
        self.facts.jumps.append(jump.row)
        return jump

    def connection(self, name: str) -> str:
        if name != MAIN:
            self.facts.connections.append(name)
        return name

    def condition(self, when: Any, args: Any = None) -> Condition:
        return build_condition(self, when, args)

    def where(self, where: Any) -> Getter:
        check_where(where)
        self.facts.doubts += near_comparisons(where)
        return self.value(where)

    def variable(self, name: Any) -> str:
        if not isinstance(name, str) or references(f"${name}") != [(name,)]:
            raise ValueError(f'{name!r} cannot name a value. Use one word, without "$" or dots.')
        self.facts.writes.append(name)
        return name

    def store(self, save: Any, keep: Any) -> Store | None:
        """Where a row's result goes: `save` until the path ends, `keep` for the robot's life."""
        for name in (save, keep):
            if name in RESERVED_ROOTS:
                raise ValueError(f'"{name}" is a reserved name; choose another.')
        saved, kept = (None if name is None else self.variable(name) for name in (save, keep))
        if saved is None and kept is None:
            return None
        self.facts.saves += [saved] if saved else []

        def store(robot: Robot, value: Any) -> None:
            if kept:
                robot.kept[kept] = value
                # A saved value of the same name would hide the new one.
                robot.saved.pop(kept, None)
            if saved:
                robot.saved[saved] = value

        def store_secret(robot: Robot, value: Any) -> None:
            learn_from(plain(value), secret_name)
            store(robot, value)

        secret_name = next((name for name in (saved, kept) if name and is_secret_name(name)), "")
        return store_secret if secret_name else store

    def python(self, title: str, function: Callable[..., Any], param: Any) -> Getter:
        """A call of the user's function with the row's parameters."""
        self.facts.blocks = True
        positional, named = fit(title, function, param)
        if not positional and not named:
            return function
        read_positional, read_named = self.value(positional), self.value(named)
        return lambda robot: function(robot, *read_positional(robot), **read_named(robot))


def _positive_duration(value: Any) -> float:
    seconds = parse_duration(value)
    if seconds <= 0:
        raise ValueError("a timeout must be longer than 0.")
    return seconds
