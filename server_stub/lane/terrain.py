"""The ground of a map: which tiles are blocked, and smoothed A* routes between the others.

Routes depend on the map alone, so they are remembered across battles. Units are left to collision.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from heapq import heappop, heappush
from math import ceil, dist, floor

from server_stub.lane.geometry import Point

Tile = tuple[int, int]

# Keeps a clamped point inside the last tile rather than on its far edge.
EDGE_MARGIN = 0.01
# A line is sampled this finely, so it cannot jump a tile.
LINE_STEP = 0.25
# Lines keep this far from obstacles, so that a unit following one does not scrape a corner.
CLEARANCE = 0.3
# A few megabytes, and more than the pairs of tiles that battles on a shipped map ask for.
REMEMBERED_ROUTES = 50_000

_STEPS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
_CORNERS = [(dx, dy) for dx in (-CLEARANCE, CLEARANCE) for dy in (-CLEARANCE, CLEARANCE)]


def centre(tile: Tile) -> Point:
    return tile[0] + 0.5, tile[1] + 0.5


class Terrain:
    def __init__(self, width: int, length: int, blocked: Iterable[Tile] = ()) -> None:
        self.width = width
        self.length = length
        self.blocked = frozenset(blocked)
        self.route = lru_cache(REMEMBERED_ROUTES)(self._find_route)

    def is_free(self, x: float, y: float) -> bool:
        """False off the map, on an obstacle, and for NaN."""
        if not (0 <= x < self.width and 0 <= y < self.length):
            return False
        return not self.blocked or (int(x), int(y)) not in self.blocked

    def nearest_free(self, x: float, y: float) -> Point:
        x = min(max(x, 0.0), self.width - EDGE_MARGIN)
        y = min(max(y, 0.0), self.length - EDGE_MARGIN)
        if self.is_free(x, y):
            return x, y
        tiles = ((column, row) for column in range(self.width) for row in range(self.length))
        free = (centre(tile) for tile in tiles if tile not in self.blocked)
        return min(free, key=lambda point: dist(point, (x, y)))

    def slide(self, start: Point, end: Point) -> Point:
        """How far something thrown from `start` towards `end` gets before a wall or an edge."""
        reached = start
        for point in _samples(start, end):
            if not self.is_free(*point):
                break
            reached = point
        return reached

    def is_clear(self, start: Point, end: Point) -> bool:
        return not any(
            (floor(x + dx), floor(y + dy)) in self.blocked
            for x, y in _samples(start, end)
            for dx, dy in _CORNERS
        )

    def has_way(self, start: Point, end: Point) -> bool:
        return bool(self._search((int(start[0]), int(start[1])), (int(end[0]), int(end[1]))))

    def _find_route(self, start: Tile, goal: Tile) -> tuple[Point, ...]:
        """The corners to turn on the way; none if the way is straight or there is no way."""
        if self.is_clear(centre(start), centre(goal)):
            return ()
        return self._smooth([centre(tile) for tile in self._search(start, goal)])

    def _search(self, start: Tile, goal: Tile) -> list[Tile]:
        frontier = [(0.0, start)]
        cost = {start: 0.0}
        came_from: dict[Tile, Tile] = {}
        while frontier:
            _, tile = heappop(frontier)
            if tile == goal:
                path = [goal]
                while path[-1] != start:
                    path.append(came_from[path[-1]])
                return path[::-1]
            for neighbour in self._neighbours(tile):
                through = cost[tile] + dist(tile, neighbour)
                if neighbour not in cost or through < cost[neighbour]:
                    cost[neighbour] = through
                    came_from[neighbour] = tile
                    heappush(frontier, (through + dist(neighbour, goal), neighbour))
        return []

    def _neighbours(self, tile: Tile) -> Iterator[Tile]:
        x, y = tile
        for dx, dy in _STEPS:
            # A diagonal step needs both tiles beside it, or it would cut a corner.
            if self.is_free(x + dx, y + dy) and self.is_free(x + dx, y) and self.is_free(x, y + dy):
                yield x + dx, y + dy

    def _smooth(self, path: list[Point]) -> tuple[Point, ...]:
        """Drop every point that a straight line can skip, and both ends."""
        corners = path[:1]
        for index in range(1, len(path) - 1):
            if not self.is_clear(corners[-1], path[index + 1]):
                corners.append(path[index])
        return tuple(corners[1:])


def _samples(start: Point, end: Point) -> Iterator[Point]:
    count = ceil(dist(start, end) / LINE_STEP)
    for step in range(1, count + 1):
        share = step / count
        yield start[0] + (end[0] - start[0]) * share, start[1] + (end[1] - start[1]) * share
