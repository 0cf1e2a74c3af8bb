"""Ground to walk on, and what can be asked of it. See docs/reference/walking.md."""

from collections.abc import Sequence
from math import dist, inf
from pathlib import Path
from random import Random
from typing import Any, Self

from robots.ai.navigation.graph import Graph
from robots.ai.navigation.obj import read_obj
from robots.ai.navigation.places import Place, Places
from robots.ai.navigation.points import (
    AXES,
    MAX_COORDINATE,
    NoRoute,
    Point,
    Up,
    describe,
    height_last,
    read_point,
)
from robots.ai.navigation.route import Route
from robots.ai.navigation.search import Steps, find_route
from robots.ai.navigation.triangles import Floats, cut_faces, cut_polygons
from robots.files import InputError, Location

# In metres, a high stair and a player's height.
DEFAULT_STEP = 0.5
DEFAULT_SNAP = 2.0

Ring = Sequence[Sequence[float]]


class NavMesh:
    """It never changes, so any number of robots can share one."""

    def __init__(self, corners: Floats, up: Up, step: float, snap: float) -> None:
        """Use `from_obj` or `from_polygons`."""
        self.up, self._snap = up, snap
        self._graph = Graph(corners, step)
        self._places = Places(self._graph)
        areas = self._places.island_areas
        self._largest_island = areas.index(max(areas))
        self.triangles, self.islands, self.area = len(self._graph.triangles), len(areas), sum(areas)
        # The least `step` that would join two islands.
        self.lowest_ledge = self._graph.lowest_ledge

    @classmethod
    def from_obj(
        cls,
        path: str | Path,
        *,
        up: Up | None = None,
        scale: float | Sequence[float] = 1.0,
        step: float = DEFAULT_STEP,
        snap: float = DEFAULT_SNAP,
    ) -> Self:
        """Raises InputError for a mistake in the file."""
        _check_settings(up, step=step, snap=snap)
        factors = list(scale) if isinstance(scale, Sequence) else [scale] * 3
        if len(factors) != 3 or not all(1e-6 <= abs(factor) <= 1e6 for factor in factors):
            raise ValueError(
                f"a scale is one number or three, each from a millionth to a million, not {scale}."
            )
        path = Path(path)
        corners, up = cut_faces(read_obj(path), path, up, factors)
        try:
            return cls(corners, up, step, snap)
        except ValueError as error:
            raise InputError.at(Location(path), str(error)) from None

    @classmethod
    def from_polygons(
        cls,
        outlines: Sequence[Ring],
        holes: Sequence[Ring] = (),
        *,
        up: Up = "z",
        radius: float = 0.0,
        snap: float = DEFAULT_SNAP,
    ) -> Self:
        """Flat ground at height 0: all that is in an outline and in no hole. Raises ValueError."""
        _check_settings(up, snap=snap)
        return cls(cut_polygons(outlines, holes, radius), up, 0.0, max(snap, 2 * radius))

    def locate(self, point: Any, *, near_height: float = -MAX_COORDINATE) -> Point | None:
        """The point on the ground there, or None. With no height, on the floor nearest to `near_height`."""
        floors = self._floors(*self._read(point), near_height)
        return height_last(floors[0].point, self.up) if floors else None

    def nearest(self, point: Any, *, reachable_from: Any = None) -> Point:
        island = None if reachable_from is None else self._graph.islands[self._start(reachable_from).triangle]
        return height_last(self._places.nearest(*self._read(point), island).point, self.up)

    def random_point(
        self, random: Random, reachable_from: Any = None, *, within: float | None = None
    ) -> Point:
        """Uniform by area. With no `reachable_from`, on the largest island."""
        if within is not None and (reachable_from is None or not 0 < within < inf):
            raise ValueError("`within` is a distance above 0 from the point `reachable_from`.")
        if reachable_from is None:
            place = self._places.draw(random, self._largest_island)
        elif within is None:
            place = self._places.draw(random, self._graph.islands[self._start(reachable_from).triangle])
        else:
            place = self._places.draw_near(random, self._start(reachable_from), within)
        return height_last(place.point, self.up)

    def check(self, goal: Any, start: Any = None) -> None:
        """Raise what `route` would, with no search. With no start, only if the goal is off the mesh."""
        self._goal(goal, None if start is None else self._start(start))

    def start_at(self, point: Any) -> Point:
        """Where a route from this point begins. Raises NoRoute."""
        return height_last(self._start(point).point, self.up)

    def route(self, start: Any, goal: Any) -> Route:
        """Raises NoRoute."""
        steps = self.search(start, goal)
        try:
            while True:
                next(steps)
        except StopIteration as end:
            route: Route = end.value
            return route

    def search(self, start: Any, goal: Any) -> Steps[Route]:
        """`route` as a generator, which yields every few microseconds and returns the route."""
        first = self._start(start)
        points = yield from find_route(self._graph, first, self._goal(goal, first))
        return Route(height_last(point, self.up) for point in points)

    def _read(self, value: Any) -> tuple[float, float, float | None]:
        x, y, z = point = read_point(value, self.up)
        v, height = (z, y) if self.up == "y" else (y, z)
        if x is None or v is None:
            other = AXES.replace(self.up, "")[1]
            raise ValueError(f"{describe(point)} needs x and {other}, since {self.up} is up on this mesh.")
        return x, v, height

    def _floors(self, u: float, v: float, height: float | None, near_height: float) -> list[Place]:
        """The likeliest first."""
        wanted, tolerance = near_height if height is None else height, self._graph.tolerance
        floors = self._places.under(u, v)
        if height is not None:
            floors = [floor for floor in floors if abs(floor.point[2] - height) <= self._snap + tolerance]
        return sorted(floors, key=lambda floor: round(abs(floor.point[2] - wanted) / tolerance))

    def _start(self, value: Any) -> Place:
        """A server may put a player beside the mesh, which ends a player's radius from each wall."""
        u, v, height = self._read(value)
        floors = self._floors(u, v, height, near_height=0.0)
        heights = [floor.point[2] for floor in floors]
        if height is None and floors and max(heights) - min(heights) > self._snap:
            raise NoRoute(
                f"the start {self._describe(value)} has floors at {self.up} {min(heights):g} and "
                f"{max(heights):g}. Give its {self.up}."
            )
        if floors:
            return floors[0]
        near = self._places.nearest(u, v, height, None)
        if dist(near.point, (u, v, near.point[2] if height is None else height)) > self._snap:
            raise self._off_mesh("the start", value)
        return near

    def _goal(self, value: Any, start: Place | None) -> Place:
        u, v, height = self._read(value)
        floors = self._floors(u, v, height, near_height=start.point[2] if start else 0.0)
        if not floors:
            raise self._off_mesh("the goal", value)
        if start is None:
            return floors[0]
        islands = self._graph.islands
        for floor in floors:
            is_meant = height is None or abs(floor.point[2] - floors[0].point[2]) <= self._graph.tolerance
            if is_meant and islands[floor.triangle] == islands[start.triangle]:
                return floor
        origin = describe(height_last(start.point, self.up))
        ledge = f" A step of {self.lowest_ledge:.3g} would join some." if self.lowest_ledge < inf else ""
        raise NoRoute(
            f"the goal {self._describe(value)} cannot be reached from {origin}: "
            f"they are on different islands of the mesh, which has {self.islands}.{ledge}"
        )

    def _off_mesh(self, what: str, value: Any) -> NoRoute:
        nearest = describe(self.nearest(value))
        return NoRoute(
            f"{what} {self._describe(value)} is off the mesh. The nearest point on it is {nearest}."
        )

    def _describe(self, value: Any) -> str:
        return describe(read_point(value, self.up))


def _check_settings(up: str | None, **distances: float) -> None:
    if up not in (None, "y", "z"):
        raise ValueError(f'up is "y" or "z", not {up!r}.')
    for name, distance in distances.items():
        if not 0 <= distance < inf:
            raise ValueError(f"{name} is a distance from 0 up, not {distance!r}.")
