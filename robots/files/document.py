"""Plain data that remembers where each part of it was written."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from robots.files.problems import Location


@dataclass(slots=True)
class Place:
    """The line of a value and, by key or index, the places of its parts. Values may share one."""

    line: int
    parts: "dict[Any, Place]" = field(default_factory=dict)
    # How a number was written, if not in the usual way: `007` for 7.
    spelling: str | None = None


@dataclass(frozen=True)
class Document:
    file: str | Path
    data: Any
    place: Place = field(default_factory=lambda: Place(1))
    # Parts that were written somewhere else, such as on the command line.
    origins: tuple[tuple[tuple[Any, ...], Location], ...] = ()

    def locate(self, *keys: Any) -> Location:
        """Where the value under `keys` stands or, if there is none, its nearest parent."""
        for prefix, location in self.origins[::-1]:
            if keys[: len(prefix)] == prefix:
                return location
        place = self.place
        for key in keys:
            if key not in place.parts:
                break
            place = place.parts[key]
        return Location(self.file, place.line)

    def get(self, *keys: Any) -> Any:
        """The value under `keys`, or None."""
        value = self.data
        for key in keys:
            if not has_part(value, key):
                return None
            value = value[key]
        return value

    def respelt_numbers(self, *keys: Any) -> Iterator[tuple[tuple[Any, ...], str]]:
        """The keys and the spelling of each number under `keys` that would be sent in another spelling."""
        place: Place | None = self.place
        for key in keys:
            place = place and place.parts.get(key)
        for found, spelling in _spellings(place, keys) if place else ():
            if type(self.get(*found)) in (int, float):
                yield found, spelling

    def with_value(self, keys: tuple[Any, ...], value: Any, origin: Location | None = None) -> "Document":
        """A copy with `value` under `keys`. Missing parents become mappings."""
        origins = self.origins if origin is None else (*self.origins, (keys, origin))
        return replace(self, data=_replaced(self.data, keys, value), origins=origins)


def _spellings(place: Place, keys: tuple[Any, ...]) -> list[tuple[tuple[Any, ...], str]]:
    found = [(keys, place.spelling)] if place.spelling else []
    for key, part in place.parts.items():
        if part.parts or part.spelling:
            found += _spellings(part, (*keys, key))
    return found


def has_part(value: Any, key: Any) -> bool:
    if isinstance(value, list):
        return isinstance(key, int) and 0 <= key < len(value)
    return isinstance(value, dict) and key in value


def _replaced(data: Any, keys: tuple[Any, ...], value: Any) -> Any:
    # Copies along the way, since an alias may share these containers with another part of the file.
    if not keys:
        return value
    key = keys[0]
    exists = has_part(data, key)
    copy = data.copy() if exists or isinstance(data, dict) else {}
    copy[key] = _replaced(data[key] if exists else None, keys[1:], value)
    return copy
