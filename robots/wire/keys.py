"""The paths in `fields`, which lead through mappings by key and through arrays by position."""

from collections.abc import Mapping
from typing import Annotated, Any

from robots.files.specs import Shorthand

# An array is sent with every position up to the last one in use.
MAX_POSITION = 255

# A bare number is a position, and is kept in brackets to tell it from the mapping key "0".
FieldKey = Annotated[str | None, Shorthand((int,), lambda position: f"[{position}]")]


def steps_of(key: str | None) -> list[str]:
    if not key:
        return []
    return [key[1:-1]] if is_position(key) else key.split(".")


def is_position(key: str | None) -> bool:
    return bool(key and key[0] + key[-1] == "[]" and key[1:-1].removeprefix("-").isdecimal())


def find(document: Any, path: list[str]) -> Any:
    """None if it is not there."""
    for step in path:
        if type(document) is dict and step in document:
            document = document[step]
        elif not step.isdecimal():
            return None
        elif type(document) is dict:
            document = document.get(int(step))
        elif type(document) is list and int(step) < len(document):
            document = document[int(step)]
        else:
            return None
    return document


def take(document: Any, path: list[str]) -> Any:
    """`find`, and remove it from its mapping."""
    holder = document if len(path) == 1 else find(document, path[:-1])
    if type(holder) is dict and path[-1] in holder:
        return holder.pop(path[-1])
    return find(holder, path[-1:])


def put(document: dict[str, Any], path: list[str], value: Any) -> None:
    """Set a nested key."""
    for key in reversed(path):
        value = {key: value}
    merge(document, value)


def merge(document: dict[str, Any], more: Mapping[str, Any]) -> None:
    """Add keys at any depth, copying the nested mappings that change: they may be a row's own."""
    for key, value in more.items():
        if isinstance(value, dict) and isinstance(document.get(key), dict):
            document[key] = dict(document[key])
            merge(document[key], value)
        else:
            document[key] = value


def array_of(entries: list[tuple[list[str], Any]], rest: list[Any] | tuple[Any, ...] = ()) -> Any:
    """Each value at its path, in which every number is a position. `rest` fills the free positions."""
    groups: dict[str, list[tuple[list[str], Any]]] = {}
    for path, value in entries:
        if not path:
            return value
        groups.setdefault(path[0], []).append((path[1:], value))
    if not all(map(str.isdecimal, groups)):
        return {step: array_of(group) for step, group in groups.items()}
    array = list(rest)
    for step in sorted(groups, key=int):
        array += [None] * (int(step) - len(array))
        array.insert(int(step), array_of(groups[step]))
    return array
