"""Seeded maps, and the shortest way across them by a visibility graph, which knows no triangles."""

from heapq import heappop, heappush
from math import cos, dist, sin, tau

import numpy as np
import shapely


def box(x, y, width, length):
    return [(x, y), (x + width, y), (x + width, y + length), (x, y + length)]


def rocks(random, count=12, size=100):
    """An outline and holes of all shapes, which may overlap and cut the outline."""
    holes = []
    for _ in range(count):
        x, y, corners = random.uniform(0, size), random.uniform(0, size), random.randint(3, 7)
        angles = [(corner + random.uniform(0, 0.4)) * tau / corners for corner in range(corners)]
        holes.append([(x + (r := random.uniform(3, 18)) * cos(a), y + r * sin(a)) for a in angles])
    return box(0, 0, size, size), holes


def tiles(random, size, walls, longest=8):
    """The free squares of a grid with straight walls. None meet only at a corner."""
    free = {(x, y) for x in range(size) for y in range(size)}
    for _ in range(walls):
        x, y, length = (
            2 * random.randrange(size // 2),
            2 * random.randrange(size // 2),
            random.randint(1, longest),
        )
        is_flat = random.random() < 0.5
        free -= {(x + n, y) if is_flat else (x, y + n) for n in range(length // 2 * 2 + 1)}
    return sorted(free)


def tiles_as_obj(free, height=lambda x, y: 0):
    """With z up, and each square's vertices repeated."""
    return "".join(
        "".join(f"v {u} {v} {height(u, v)}\n" for u, v in box(x, y, 1, 1)) + "f -4 -3 -2 -1\n"
        for x, y in free
    )


class Shortest:
    def __init__(self, ground):
        self.ground = ground.buffer(1e-7, join_style="mitre")
        shapely.prepare(self.ground)
        self._corners = [
            tuple(each) for each in np.unique(shapely.get_coordinates(ground.simplify(0)), axis=0)
        ]
        self._sees = {}

    def holds(self, route):
        return self.ground.covers(shapely.LineString(route.points))

    def length(self, start, goal):
        if self.ground.covers(shapely.LineString([start, goal])):
            return dist(start, goal)
        last = set(self._seen_from(goal))
        frontier, done = [(0.0, 0.0, start)], set()
        while frontier:
            _, cost, point = heappop(frontier)
            if point == goal:
                return cost
            if point not in done:
                done.add(point)
                for other in self._seen_from(point) + [goal] * (point in last):
                    so_far = cost + dist(point, other)
                    heappush(frontier, (so_far + dist(other, goal), so_far, other))
        return None

    def _seen_from(self, point):
        if point not in self._sees:
            lines = shapely.linestrings([[point, corner] for corner in self._corners])
            self._sees[point] = [self._corners[n] for n in np.flatnonzero(shapely.covers(self.ground, lines))]
        return self._sees[point]
