"""Tables of counts by name, capped so that memory stays flat. Past a cap, only the names are pooled."""

from collections.abc import Mapping
from typing import TypeVar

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
