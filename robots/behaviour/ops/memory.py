"""Ops that put values in a robot's memory."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Step
from robots.behaviour.flow import Jump
from robots.behaviour.matching import matches
from robots.behaviour.values import references
from robots.client.errors import ScriptError

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def set_(binder: Binder, name: Any = None, value: Any = None, keep: Any = None, save: Any = None) -> Step:
    if name is not None and save is None and not isinstance(keep, dict):
        save, keep = (None, {name: value}) if keep else ({name: value}, None)
    elif name is not None or not (save or keep) or not all(isinstance(it or {}, dict) for it in (save, keep)):
        raise ValueError("write [name, value], or {save: {name: value}}, or {keep: {name: value}}.")
    stores = [(binder.store(key, None), binder.value(item)) for key, item in (save or {}).items()]
    stores += [(binder.store(None, key), binder.value(item)) for key, item in (keep or {}).items()]

    def set_values(robot: Robot) -> None:
        for store, read in stores:
            if store:
                store(robot, read(robot))

    return set_values


def pick(
    binder: Binder,
    from_: list[Any] | dict[Any, Any],
    save: str | None = None,
    keep: str | None = None,
    where: dict[str, Any] | None = None,
    if_empty: Any = None,
    once: bool = False,
) -> Step:
    store = binder.store(save, keep)
    if store is None:
        raise ValueError("say where the choice goes, with save or keep.")
    read_choices, read_where = binder.value(from_), binder.where(where)
    no_choice = None if if_empty is None else binder.jump(if_empty)

    left = _Remaining(from_) if once else None

    def pick_one(robot: Robot) -> Jump | None:
        choices, wanted = read_choices(robot), read_where(robot)
        if isinstance(choices, Mapping):
            choices = list(choices.values())
        if not isinstance(choices, list | tuple):
            raise ScriptError(f"pick needs a list, but {from_} is {type(choices).__name__}.")
        if left:
            choices = remaining = left.of(robot, choices)
        if wanted:
            choices = [choice for choice in choices if matches(choice, wanted)]
        if choices:
            store(robot, chosen := robot.random.choice(choices))
            if left:
                remaining.remove(chosen)
            return None
        if no_choice is None:
            raise ScriptError(f"there is nothing to pick from {from_}. Name a row for that with if_empty.")
        return no_choice

    return pick_one


class _Remaining:
    """What a robot has not yet picked from a list. All rows with the same `from` share it."""

    def __init__(self, from_: Any) -> None:
        self._key = repr(from_)
        self._root = next((each[0] for each in references(from_)), "") if isinstance(from_, str) else ""

    def of(self, robot: Robot, choices: Sequence[Any]) -> list[Any]:
        # A reply that comes again is another object, even if it lists the same.
        holder = robot.saved.get(self._root, robot.kept.get(self._root))
        unpicked = robot.runtime.unpicked
        if self._key not in unpicked or unpicked[self._key][0] is not holder:
            unpicked[self._key] = holder, list(choices)
        return unpicked[self._key][1]
