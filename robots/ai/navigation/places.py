"""Points on a mesh: those under a place, the nearest one and random ones. Heights come last."""

from collections.abc import Iterable
from math import cos, dist, hypot, pi, sin, sqrt, tau
from random import Random
from typing import NamedTuple

import numpy as np
import shapely

from robots.ai.navigation.graph import Graph
from robots.ai.navigation.points import Point
from robots.ai.navigation.triangles import cross
from robots.system.chance import draw_index

Triangle = tuple[Point, Point, Point]

# Draws from a whole island find a point in a wide circle sooner than a list of the circle's triangles.
_WIDE_DRAWS = 50
_NEAR_DRAWS = 500


class Place(NamedTuple):
    triangle: int
    point: Point


class Places:
    def __init__(self, graph: Graph) -> None:
        self._triangles, self._tolerance = graph.triangles, graph.tolerance
        corners = graph.corners
        self._tree = shapely.STRtree(np.asarray(shapely.polygons(corners[..., :2])))
        self._low, self._high = corners.min(axis=1), corners.max(axis=1)
        sides = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]
        self._areas = np.linalg.norm(np.cross(*sides), axis=1) / 2
        self._plan_areas = cross(*sides) / 2
        self._islands = np.array(graph.islands)
        self._members: list[list[int]] = [[] for _ in range(max(graph.islands) + 1)]
        self._area_sums: list[list[float]] = [[] for _ in self._members]
        for triangle, (island, area) in enumerate(zip(graph.islands, self._areas.tolist(), strict=True)):
            sums = self._area_sums[island]
            sums.append(area + (sums[-1] if sums else 0.0))
            self._members[island].append(triangle)
        self.island_areas = [sums[-1] for sums in self._area_sums]

    def under(self, u: float, v: float) -> list[Place]:
        """On every floor. A point on an edge is on each triangle there."""
        near = self._tree.query(shapely.points(u, v), "dwithin", self._tolerance).tolist()
        found = [Place(each, _nearest_from_above(self._triangles[each], u, v)) for each in sorted(near)]
        # One that holds the point goes before one that only comes near it.
        found.sort(key=lambda place: hypot(place.point[0] - u, place.point[1] - v))
        return [Place(each, (u, v, point[2])) for each, point in found]

    def nearest(self, u: float, v: float, height: float | None, island: int | None) -> Place:
        """With no height, as seen from above."""
        axes = 2 if height is None else 3
        point = (u, v, height or 0.0)

        def closest(triangles: Iterable[int]) -> tuple[float, Place]:
            places = (
                Place(
                    each, _nearest_from_above(corners, u, v) if height is None else _nearest(corners, point)
                )
                for each in triangles
                for corners in [self._triangles[each]]
            )
            return min((dist(place.point[:axes], point[:axes]), place) for place in places)

        guess = int(self._tree.nearest(shapely.points(u, v)))
        if island is None or self._islands[guess] == island:
            near = self._around(u, v, closest([guess])[0] + self._tolerance, island)
        else:
            near = np.flatnonzero(self._islands == island)
        # No triangle is nearer than its box.
        outside = np.maximum(np.maximum(self._low[near] - point, point - self._high[near]), 0)[:, :axes]
        least = np.linalg.norm(outside, axis=1)
        bound = closest([int(near[least.argmin()])])[0] + self._tolerance
        return closest(near[least <= bound].tolist())[1]

    def draw(self, random: Random, island: int) -> Place:
        triangle = self._members[island][draw_index(random, self._area_sums[island])]
        return Place(triangle, _draw_in(self._triangles[triangle], random))

    def draw_near(self, random: Random, centre: Place, radius: float) -> Place:
        island, (u, v, _) = int(self._islands[centre.triangle]), centre.point
        circle_area = pi * radius * radius
        if circle_area * _WIDE_DRAWS > self.island_areas[island]:
            for _ in range(_WIDE_DRAWS):
                place = self.draw(random, island)
                if hypot(place.point[0] - u, place.point[1] - v) <= radius:
                    return place
        near = self._around(u, v, radius + self._tolerance, island)
        # Each draw is from the triangle or from the circle, whichever is smaller, and must lie in both.
        sums = np.cumsum(self._areas[near] * np.minimum(circle_area / self._plan_areas[near], 1)).tolist()
        for _ in range(_NEAR_DRAWS):
            triangle = int(near[draw_index(random, sums)])
            corners = self._triangles[triangle]
            if self._plan_areas[triangle] <= circle_area:
                point = _draw_in(corners, random)
                if hypot(point[0] - u, point[1] - v) <= radius:
                    return Place(triangle, point)
            else:
                away, angle = radius * sqrt(random.random()), tau * random.random()
                if inside := _inside(corners, u + away * cos(angle), v + away * sin(angle)):
                    return Place(triangle, inside)
        return centre

    def _around(self, u: float, v: float, reach: float, island: int | None) -> np.typing.NDArray[np.intp]:
        near = np.sort(self._tree.query(shapely.box(u - reach, v - reach, u + reach, v + reach)))
        return near if island is None else near[self._islands[near] == island]


def _blend(triangle: Triangle, s: float, t: float) -> Point:
    (au, av, ah), (bu, bv, bh), (cu, cv, ch) = triangle
    return (
        au + s * (bu - au) + t * (cu - au),
        av + s * (bv - av) + t * (cv - av),
        ah + s * (bh - ah) + t * (ch - ah),
    )


def _draw_in(triangle: Triangle, random: Random) -> Point:
    s, t = random.random(), random.random()
    return _blend(triangle, s, t) if s + t <= 1 else _blend(triangle, 1 - s, 1 - t)


def _inside(triangle: Triangle, u: float, v: float) -> Point | None:
    (au, av, _), (bu, bv, _), (cu, cv, _) = triangle
    area = (bu - au) * (cv - av) - (bv - av) * (cu - au)
    s = ((u - au) * (cv - av) - (v - av) * (cu - au)) / area
    t = ((bu - au) * (v - av) - (bv - av) * (u - au)) / area
    return (u, v, _blend(triangle, s, t)[2]) if s >= 0 and t >= 0 and s + t <= 1 else None


def _nearest_from_above(triangle: Triangle, u: float, v: float) -> Point:
    return _inside(triangle, u, v) or _nearest_on_edges(triangle, (u, v, 0.0), axes=2)


def _nearest(triangle: Triangle, point: Point) -> Point:
    (au, av, ah), (bu, bv, bh), (cu, cv, ch) = triangle
    bu, bv, bh, cu, cv, ch = bu - au, bv - av, bh - ah, cu - au, cv - av, ch - ah
    nu, nv, nh = bv * ch - bh * cv, bh * cu - bu * ch, bu * cv - bv * cu
    u, v, height = point
    above = ((u - au) * nu + (v - av) * nv + (height - ah) * nh) / (nu * nu + nv * nv + nh * nh)
    return _inside(triangle, u - above * nu, v - above * nv) or _nearest_on_edges(triangle, point, axes=3)


def _nearest_on_edges(triangle: Triangle, point: Point, axes: int) -> Point:
    def on_edge(a: Point, b: Point) -> Point:
        du, dv, dh = b[0] - a[0], b[1] - a[1], b[2] - a[2]
        rise = dh if axes == 3 else 0.0
        along = (point[0] - a[0]) * du + (point[1] - a[1]) * dv + (point[2] - a[2]) * rise
        share = min(max(along / (du * du + dv * dv + rise * rise), 0.0), 1.0)
        return a[0] + share * du, a[1] + share * dv, a[2] + share * dh

    a, b, c = triangle
    return min(on_edge(a, b), on_edge(b, c), on_edge(c, a), key=lambda near: dist(near[:axes], point[:axes]))
