"""A dotted field of a body, which may stand in each item of a list: `units.stamp`, `players.*.stamp`."""

from collections.abc import Mapping
from typing import Any

from robots.behaviour.values import dig
from robots.files import quote, suggest
from robots.wire.message import LazyBody, plain

EACH = "*"
ABSENT: Any = object()


class Field:
    __slots__ = ("_keys", "name")

    def __init__(self, name: str) -> None:
        self.name = name
        self._keys = tuple(name.split("."))

    def read(self, body: Any) -> tuple[list[Any], bool]:
        """Its values, with ABSENT for each that is left out; and whether a list was on the way to them."""
        values: list[Any] = []
        return values, _gather(body, self._keys, values)

    def describe_lack(self, body: Any) -> str:
        """For a body in which it is ABSENT: the field's name, and a guess at what was meant."""
        for depth, key in enumerate(self._keys):
            parents: list[Any] = []
            _gather(body, self._keys[:depth], parents)
            parent = plain(parents[0]) if parents else None
            if isinstance(parent, list) and parent and not key.isdecimal():
                parent = parent[0]
            if isinstance(parent, Mapping) and key != EACH and dig(parent, [key], ABSENT) is ABSENT:
                return f"{quote(self.name)}.{suggest(key, map(str, parent))}"
        return f"{quote(self.name)}."


def _gather(value: Any, keys: tuple[str, ...], values: list[Any]) -> bool:
    for depth, key in enumerate(keys):
        if type(value) is dict and key in value:
            value = value[key]
        elif value is None:
            break
        elif key == EACH or (isinstance(value, list | tuple) and not key.isdecimal()):
            _gather_each(plain(value), keys[depth + (key == EACH) :], values)
            return True
        elif isinstance(value, Mapping | LazyBody | list | tuple):
            value = dig(value, (key,), ABSENT)
        else:
            value = ABSENT
    values.append(value)
    return False


def _gather_each(items: Any, keys: tuple[str, ...], values: list[Any]) -> None:
    if not isinstance(items, list | tuple | Mapping):
        values.append(ABSENT)
        return
    only = keys[0] if len(keys) == 1 else ABSENT
    for item in items.values() if isinstance(items, Mapping) else items:
        if type(item) is dict and only in item:
            values.append(item[only])
        else:
            _gather(item, keys, values)
