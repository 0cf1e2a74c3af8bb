"""A way from one point to another, as straight legs."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate, groupby
from math import dist

from robots.ai.navigation.points import Point


class Route:
    __slots__ = ("_distances", "length", "points")

    def __init__(self, points: Iterable[Point]) -> None:
        self.points = tuple(point for point, _ in groupby(points))
        self._distances = list(accumulate(map(dist, self.points, self.points[1:]), initial=0.0))
        self.length = self._distances[-1]

    def __repr__(self) -> str:
        return f"Route({list(self.points)})"

    def at(self, distance: float) -> Point:
        """The point this far along it, or the end that is nearer."""
        return self.place(distance)[0]

    def place(self, distance: float) -> tuple[Point, Point]:
        """As `at`, and the unit vector of the leg there."""
        if not self.length:
            return self.points[-1], (0.0, 0.0, 0.0)
        distance = max(distance, 0.0)
        leg = bisect_right(self._distances, distance, hi=len(self.points) - 1)
        (x, y, z), end = self.points[leg - 1], self.points[leg]
        length = dist((x, y, z), end)
        direction = dx, dy, dz = (end[0] - x) / length, (end[1] - y) / length, (end[2] - z) / length
        if distance >= self.length:
            return end, direction
        along = distance - self._distances[leg - 1]
        return (x + dx * along, y + dy * along, z + dz * along), direction

    def beyond(self, distance: float) -> tuple[Point, ...]:
        """The points that are farther along than this."""
        return self.points[bisect_right(self._distances, distance) :]
