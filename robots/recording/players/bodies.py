"""Looking into recorded bodies."""

import re
from collections.abc import Hashable, Iterator
from typing import Any

Path = tuple[Any, ...]

ABSENT: Any = object()
_MAX_DEPTH = 12
# A name that `$a.b` can spell.
_KEY = re.compile(r"[\w-]+")
_RANDOM_TEXT = re.compile(r"(?=\S*\d)\S{8,}|\S{20,}")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_A-Za-z]+")


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Each value that is no list or mapping, and that a `$value` could reach."""
    if not isinstance(value, dict | list):
        yield path, value
    elif len(path) < _MAX_DEPTH:
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))


def can_be_named(path: Path) -> bool:
    return all(isinstance(key, str | int) and _KEY.fullmatch(str(key)) for key in path)


def at(value: Any, path: Path) -> Any:
    for key in path:
        if isinstance(value, dict):
            value = value.get(key, ABSENT)
        elif isinstance(value, list) and isinstance(key, int) and -len(value) <= key < len(value):
            value = value[key]
        else:
            return ABSENT
    return value


def items_of(value: Any) -> list[Any]:
    """What `pick` would choose among."""
    return list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else []


def shape(value: Any, in_lists: bool, depth: int = 0) -> Hashable:
    """Its keys at every depth."""
    if depth < _MAX_DEPTH and isinstance(value, dict):
        return frozenset((key, shape(item, in_lists, depth + 1)) for key, item in value.items())
    if depth < _MAX_DEPTH and isinstance(value, list) and in_lists:
        return tuple(shape(item, in_lists, depth + 1) for item in value)
    return None


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def is_distinctive(value: Any) -> bool:
    """Whether it is unlikely to be met twice by chance, as an id or a token is."""
    if isinstance(value, str):
        return bool(_RANDOM_TEXT.fullmatch(value))
    if isinstance(value, bytes):
        return len(value) >= 2
    return type(value) is int and abs(value) >= 10_000 and value % 100 != 0


def last_name(path: Path) -> str:
    return next((key for key in reversed(path) if isinstance(key, str)), "")


def words(text: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(text)]
