"""Which triangles of a mesh border on which. All points here have their height last.

Triangles that share an edge are joined. So are open edges that lie along each other seen from above, where
their heights differ by a step at most. That one rule closes T-junctions, tile borders, rounding cracks,
stairs, and the slits left by triangles that have no area.
"""

from collections.abc import Iterator
from math import floor, inf, log10

import numpy as np
import shapely
from numpy.typing import NDArray

from robots.ai.navigation.points import Point
from robots.ai.navigation.triangles import Floats, cross, tolerance_of

# The triangle that it leads to, and its left and right ends for one who walks there.
Portal = tuple[int, Point, Point]

# More than this is no ground, and joining each to each takes quadratic time.
MAX_FACES_ON_AN_EDGE = 16
# An edge touches about a dozen others, and many more only at the hub of a fan.
_TOUCHES_PER_EDGE, _SPARE_TOUCHES = 40, 500_000
_EDGES_AT_ONCE = 64


class Graph:
    def __init__(self, corners: Floats, step: float) -> None:
        """Raises ValueError."""
        if not len(corners):
            raise ValueError("no ground is left to walk on.")
        self.tolerance = tolerance_of(corners)
        vertices, indexes = _weld(corners, self.tolerance)
        self.corners: Floats = vertices[indexes]
        points: list[Point] = list(map(tuple, vertices.tolist()))
        numbered = indexes.tolist()
        # Anticlockwise, seen from above.
        self.triangles = [(points[a], points[b], points[c]) for a, b, c in numbered]
        self.portals: list[list[Portal]] = [[] for _ in numbered]
        ledges = []
        owners, edges = self._join_shared_edges(numbered, points)
        for first, second, (right, left), gap in _seams(vertices[edges], self.tolerance, step):
            if gap:
                ledges.append((gap, owners[first], owners[second]))
            elif owners[first] != owners[second]:
                ends = (left[0], left[1], left[2]), (right[0], right[1], right[2])
                self.portals[owners[first]].append((owners[second], ends[0], ends[1]))
                self.portals[owners[second]].append((owners[first], ends[1], ends[0]))
        # For each triangle, the number of the island of all that can be reached from it.
        self.islands = self._number_islands()
        # The least `step` that would join two islands.
        self.lowest_ledge = min(
            (gap for gap, a, b in ledges if self.islands[a] != self.islands[b]), default=inf
        )

    def _join_shared_edges(
        self, numbered: list[list[int]], points: list[Point]
    ) -> tuple[list[int], NDArray[np.intp]]:
        """Returns the edges that stay open, and the triangle of each."""
        sharing: dict[tuple[int, int], list[int]] = {}
        for triangle, (a, b, c) in enumerate(numbered):
            for edge in (a, b), (b, c), (c, a):
                sharing.setdefault(edge, []).append(triangle)
        if max(map(len, sharing.values())) > MAX_FACES_ON_AN_EDGE:
            raise ValueError(f"more than {MAX_FACES_ON_AN_EDGE} faces lie on one side of the same edge.")
        owners, edges = [], []
        for (a, b), triangles in sharing.items():
            across = sharing.get((b, a), ())
            for triangle in triangles:
                for other in across:
                    self.portals[triangle].append((other, points[b], points[a]))
                if not across:
                    owners.append(triangle)
                    edges.append((a, b))
        return owners, np.array(edges, dtype=np.intp).reshape(-1, 2)

    def _number_islands(self) -> list[int]:
        islands, count = [-1] * len(self.portals), 0
        for first in range(len(islands)):
            if islands[first] >= 0:
                continue
            islands[first], waiting = count, [first]
            while waiting:
                for other, _, _ in self.portals[waiting.pop()]:
                    if islands[other] < 0:
                        islands[other] = count
                        waiting.append(other)
            count += 1
        return islands


def _weld(corners: Floats, tolerance: float) -> tuple[Floats, NDArray[np.intp]]:
    """Each vertex once, and each triangle that has an area once, anticlockwise."""
    points = corners.reshape(-1, 3)
    # A power of ten, so that round numbers lie in the middle of a cell.
    cell = 10.0 ** floor(log10(tolerance / 2))
    _, firsts, indexes = np.unique(
        np.rint(points / cell) + 0.0, axis=0, return_index=True, return_inverse=True
    )
    vertices, indexes = points[firsts], np.unique(np.sort(indexes.reshape(-1, 3), axis=1), axis=0)
    edges = np.roll(vertices[indexes], -1, axis=1) - vertices[indexes]
    turn = cross(edges[:, 0], edges[:, 1])
    indexes[turn < 0] = indexes[turn < 0, ::-1]
    indexes = indexes[abs(turn) > np.hypot(edges[..., 0], edges[..., 1]).max(axis=1) * cell / 100]
    if not len(indexes):
        raise ValueError("none of its faces has an area, seen from above.")
    return vertices, indexes


def _seams(
    edges: Floats, tolerance: float, step: float
) -> Iterator[tuple[int, int, list[list[float]], float]]:
    """Pairs of edges that face each other, the stretch of the first that can be crossed, and else the gap."""
    first, second = _touching(edges, tolerance)
    lengths = np.hypot(*(edges[:, 1, :2] - edges[:, 0, :2]).T)
    # Measured along the longer one, whose direction suffers less from rounding.
    is_swapped = lengths[first] < lengths[second]
    first, second = np.where(is_swapped, second, first), np.where(is_swapped, first, second)
    origin, length = edges[first, :1], lengths[first, None]
    forward = (edges[first, 1:] - origin) / length[..., None]
    other = edges[second, ::-1] - origin
    along = (other[..., :2] * forward[..., :2]).sum(axis=2)
    shared = along.clip(0, length)
    with np.errstate(divide="ignore", invalid="ignore"):
        share = (shared - along[:, :1]) / (along[:, 1:] - along[:, :1])
        apart = other[:, :1] + share[..., None] * (other[:, 1:] - other[:, :1]) - shared[..., None] * forward
        # Edges that only meet at a corner leave no way through.
        is_seam = (shared[:, 1] - shared[:, 0] > 2 * tolerance) & (
            abs(cross(forward, apart)) <= tolerance
        ).all(1)
        rise, limit = apart[..., 2], step + tolerance
        # Beside a ramp, only the stretch where the two are within a step can be crossed.
        cut = (
            (rise.clip(-limit, limit) - rise) / (rise[:, 1:] - rise[:, :1]) * (shared[:, 1:] - shared[:, :1])
        )
        stretch = origin + (shared + np.where(abs(rise) > limit, cut, 0))[..., None] * forward
        gap = np.where((rise > limit).all(1) | (rise < -limit).all(1), abs(rise).min(1), 0)
    return zip(*(column[is_seam].tolist() for column in (first, second, stretch, gap)), strict=True)


def _touching(edges: Floats, tolerance: float) -> NDArray[np.intp]:
    """The pairs that come near each other and point opposite ways, as two rows in a fixed order."""
    lines = np.asarray(shapely.linestrings(edges[..., :2]))
    directions = edges[:, 1, :2] - edges[:, 0, :2]
    tree, count = shapely.STRtree(lines), 0
    found = [np.empty((2, 0), dtype=np.intp)]
    for begin in range(0, len(lines), _EDGES_AT_ONCE):
        pairs = tree.query(lines[begin : begin + _EDGES_AT_ONCE], "dwithin", tolerance)
        pairs[0] += begin
        if (count := count + pairs.shape[1]) > _TOUCHES_PER_EDGE * begin + _SPARE_TOUCHES:
            raise ValueError("too many of its faces lie across each other.")
        is_opposite = (directions[pairs[0]] * directions[pairs[1]]).sum(axis=1) < 0
        found.append(pairs[:, (pairs[0] < pairs[1]) & is_opposite])
    return np.unique(np.hstack(found), axis=1)
