"""Ground whose routes come from a navigation mesh, and so turn close to each obstacle's corner."""

from collections.abc import Iterable

from robots import ai
from server_stub.lane.geometry import Point
from server_stub.lane.terrain import CLEARANCE, Terrain, Tile, centre


class MeshTerrain(Terrain):
    def __init__(self, width: int, length: int, blocked: Iterable[Tile] = ()) -> None:
        super().__init__(width, length, blocked)
        holes = [_rectangle(x, y, run, 1) for x, y, run in _runs(self.blocked)]
        self._mesh = ai.NavMesh.from_polygons([_rectangle(0, 0, width, length)], holes, radius=CLEARANCE)

    def _find_route(self, start: Tile, goal: Tile) -> tuple[Point, ...]:
        try:
            points = self._mesh.route(centre(start), centre(goal)).points[1:-1]
        except ai.NoRoute:
            return ()
        # A unit that made for a corner in its own tile would stop there. The rounding keeps replays
        # the same wherever the last bit of a corner differs.
        return tuple((round(x, 6), round(y, 6)) for x, y, _ in points if (int(x), int(y)) != start)


def _rectangle(x: int, y: int, width: int, length: int) -> list[Point]:
    return [(x, y), (x + width, y), (x + width, y + length), (x, y + length)]


def _runs(tiles: frozenset[Tile]) -> Iterable[tuple[int, int, int]]:
    """The first tile and the length of each row of neighbours."""
    for x, y in sorted(tiles):
        if (x - 1, y) not in tiles:
            run = 1
            while (x + run, y) in tiles:
                run += 1
            yield x, y, run
