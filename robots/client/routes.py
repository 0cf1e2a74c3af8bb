"""Which of a name's addresses a robot tries first."""

from collections.abc import Sequence
from typing import Any, NamedTuple

# An address that failed is tried last for this long, and then gets its robots back as they connect.
AVOIDED_FOR_S = 30.0
# Addresses may come from a server's replies, so there is no end to them.
_MAX_REMEMBERED = 1024
_GOLDEN_RATIO = (5**0.5 - 1) / 2


class Route(NamedTuple):
    family: int
    place: Any


class Routes:
    """What one process has learned about addresses."""

    def __init__(self) -> None:
        self._failed_at: dict[Route, float] = {}

    def in_order(self, routes: Sequence[Route], index: int, now: float) -> list[Route]:
        """A robot has one address for all ports of a name, since only that machine may know its login."""
        if len(routes) < 2:
            return list(routes)
        avoided = [each for each in routes if now < self._failed_at.get(each, -AVOIDED_FOR_S) + AVOIDED_FOR_S]
        first = _rotated(routes, index)[0]
        # The others share the robots of the first, should it be dead.
        others = _rotated(
            [each for each in routes if each != first and each not in avoided], index // len(routes)
        )
        return [first] * (first not in avoided) + others + _rotated(avoided, index)

    def failed(self, route: Route, now: float) -> None:
        self._failed_at[route] = now
        if len(self._failed_at) > _MAX_REMEMBERED:
            del self._failed_at[next(iter(self._failed_at))]

    def worked(self, route: Route) -> None:
        self._failed_at.pop(route, None)


def _rotated(routes: Sequence[Route], index: int) -> list[Route]:
    """Each block of indexes covers every route once.

    Blocks begin at changing routes. Types of robots take turns by index too, and would each get one address.
    """
    if not routes:
        return []
    block, place = divmod(index, len(routes))
    first = (place + int(block * _GOLDEN_RATIO % 1 * len(routes))) % len(routes)
    return [*routes[first:], *routes[:first]]
