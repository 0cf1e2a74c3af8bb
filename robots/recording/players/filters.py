"""Which items of a list players would choose, so that robots choose only those."""

from collections.abc import Sequence
from math import comb, prod
from typing import Any

from robots.recording.players.bodies import Path, at, can_be_named, is_distinctive

MOST_LABELS = 12
# A filter that is too narrow only makes robots less varied. One that is too wide makes errors.
_BY_CHANCE = 0.05


def fits(item: Any, where: dict[Path, Any]) -> bool:
    return all(
        at(item, path) in wanted if isinstance(wanted, list) else at(item, path) is wanted
        for path, wanted in where.items()
    )


def usual_flags(items: Sequence[Any]) -> dict[Path, Any]:
    """The true-or-false fields that were the same in every item that players chose."""
    if not items or not isinstance(items[0], dict):
        return {}
    return {
        (key,): value
        for key, value in items[0].items()
        if type(value) is bool and can_be_named((key,)) and all(at(it, (key,)) is value for it in items)
    }


def find_filter(chosen: Sequence[Any], lists: Sequence[list[Any]], sent: Path) -> dict[Path, Any]:
    """`chosen` has an item of each list, and `sent` is its field that players sent."""
    where = usual_flags(chosen)
    lists = [[item for item in items if fits(item, where)] for items in lists]
    others = [(key,) for key in chosen[0] if can_be_named((key,))] if isinstance(chosen[0], dict) else []
    # A kind or a status explains more than a list of ids does, so the ids come last.
    for path in (*(each for each in others if each != sent), sent):
        values = [at(item, path) for item in chosen]
        if not all(type(value) is str or (path == sent and type(value) is int) for value in values):
            continue
        seen = list(dict.fromkeys(values))
        if len(seen) > MOST_LABELS or len(values) < 2 * len(seen) or any(map(is_distinctive, seen)):
            continue
        narrowed = [[item for item in items if at(item, path) in seen] for items in lists]
        offered = len({repr(at(item, path)) for items in lists for item in items})
        only_these = prod(len(few) / len(many) for few, many in zip(narrowed, lists, strict=True))
        if only_these * min(comb(offered, len(seen)), 1e300) < _BY_CHANCE:
            where[path], lists = seen, narrowed
    return where
