"""Tables of counts by name, capped so that memory stays flat. Past a cap, only the names are pooled."""

from collections.abc import Collection, Mapping
from typing import TypeVar

import msgspec

# A big game has a few hundred messages; more than this means that ids have leaked into names.
MAX_NAMES = 1000
OTHER = "(other)"

_Amount = TypeVar("_Amount", int, float)


def slot(table: Mapping[str, object], name: str, limit: int = MAX_NAMES) -> str:
    """The key that `name` is counted under: itself while the table has room."""
    return name if name in table or len(table) < limit else OTHER


def add_counts(into: dict[str, _Amount], counts: Mapping[str, _Amount], limit: int = MAX_NAMES) -> None:
    for name, count in counts.items():
        key = slot(into, name, limit)
        into[key] = into.get(key, 0) + count


def add_fields(into: msgspec.Struct, other: msgspec.Struct, but: Collection[str] = ()) -> None:
    """Add `other`, field by field: numbers add up, tables do so by name, and anything else has a `merge`."""
    for field in into.__struct_fields__:
        if field in but:
            continue
        mine, theirs = getattr(into, field), getattr(other, field)
        if isinstance(mine, int | float):
            setattr(into, field, mine + theirs)
        elif isinstance(mine, dict):
            for name, item in theirs.items():
                key = slot(mine, name)
                if isinstance(item, int | float):
                    mine[key] = mine.get(key, 0) + item
                    continue
                if key not in mine:
                    mine[key] = type(item)()
                mine[key].merge(item)
        else:
            mine.merge(theirs)
