"""Bodies that push each other, found through a grid of 1x1 cells.

A step starts one pass: the mover pushes whatever it overlaps, those push their neighbours, and so on.
A body gives way to a heavier one instead, and one of infinite mass is never pushed.
No body is displaced twice in a pass, so a pass always ends. No radius exceeds half a cell, so
anything a body touches is in the nine cells around it.
"""

from functools import cache
from math import inf, sqrt
from typing import Generic, Protocol, TypeVar

from server_stub.lane.terrain import Terrain

MAX_RADIUS = 0.5
# Bodies this close have no direction between them to push along.
EXACT_OVERLAP = 1e-6
# Below this sideways share a push is head-on, and would shunt a body along in front for ever.
HEAD_ON = 0.3
# Touching bodies may sink in this far, which stops a resting crowd from jittering.
SLACK = 0.05

OFF_GRID = -1


class Body(Protocol):
    x: float
    y: float
    radius: float
    mass: float
    cell: int
    displaced_in: int


B = TypeVar("B", bound=Body)


@cache
def _neighbourhoods(width: int, length: int) -> list[list[int]]:
    return [
        [
            row * width + column
            for row in range(max(y - 1, 0), min(y + 2, length))
            for column in range(max(x - 1, 0), min(x + 2, width))
        ]
        for y in range(length)
        for x in range(width)
    ]


class Grid(Generic[B]):
    def __init__(self, terrain: Terrain) -> None:
        self.terrain = terrain
        # Each cell lists the bodies in it and around it: bodies look far more often than they change cell.
        # Tuples, so that empty cells share one object and give the garbage collector nothing to walk.
        self._near: list[tuple[B, ...]] = [()] * (terrain.width * terrain.length)
        self._neighbourhoods = _neighbourhoods(terrain.width, terrain.length)
        self._pass = 0

    def put(self, body: B, x: float, y: float) -> None:
        """Set a body down on free ground without disturbing anything."""
        body.x = x
        body.y = y
        cell = int(y) * self.terrain.width + int(x)
        if cell != body.cell:
            self.remove(body)
            body.cell = cell
            near, alone = self._near, (body,)
            for index in self._neighbourhoods[cell]:
                near[index] += alone

    def remove(self, body: B) -> None:
        if body.cell != OFF_GRID:
            near = self._near
            for index in self._neighbourhoods[body.cell]:
                bodies = near[index]
                if bodies[-1] is body:
                    near[index] = bodies[:-1]
                else:
                    at = bodies.index(body)
                    near[index] = bodies[:at] + bodies[at + 1 :]
            body.cell = OFF_GRID

    def move(self, body: B, x: float, y: float) -> list[B] | None:
        """Step to a point, sliding along walls, and return the other bodies that were pushed, if any."""
        if not self._try_put(body, x, y) or len(self._near[body.cell]) == 1:
            return None
        self._pass += 1
        pushed: list[B] = []
        self._separate(body, pushed)
        return pushed

    def _try_put(self, body: B, x: float, y: float) -> bool:
        is_free = self.terrain.is_free
        if is_free(x, y):
            self.put(body, x, y)
        elif is_free(x, body.y):
            self.put(body, x, body.y)
        elif is_free(body.x, y):
            self.put(body, body.x, y)
        else:
            return False
        return True

    def _separate(self, body: B, pushed: list[B]) -> None:
        first = len(pushed)
        for other in self._near[body.cell]:
            dx = other.x - body.x
            dy = other.y - body.y
            touching = other.radius + body.radius - SLACK
            if dx * dx + dy * dy >= touching * touching or other is body:
                continue
            if other.mass > body.mass or other.mass == inf:
                if body.displaced_in != self._pass:
                    # It slides round by itself. A forced sidestep could undo each step, and trap it.
                    self._displace(body, other, -dx, -dy, sidestep=dx == 0)
            elif other.displaced_in != self._pass:
                self._displace(other, body, dx, dy, sidestep=True)
                pushed.append(other)
        body.displaced_in = self._pass
        for other in pushed[first:]:
            self._separate(other, pushed)

    def _displace(self, body: B, source: B, dx: float, dy: float, sidestep: bool) -> None:
        """Put `body`, which is (dx, dy) from `source`, just clear of it."""
        distance = sqrt(dx * dx + dy * dy)
        # Ties break towards the middle of the map, where there is room.
        inward = 1.0 if source.x * 2 < self.terrain.width else -1.0
        if distance < EXACT_OVERLAP:
            dx, dy = inward, 0.0
        elif sidestep and abs(dx) < HEAD_ON * distance:
            dx = HEAD_ON * distance * (inward if dx == 0 else dx / abs(dx))
        scale = (body.radius + source.radius) / sqrt(dx * dx + dy * dy)
        body.displaced_in = self._pass
        self._try_put(body, source.x + dx * scale, source.y + dy * scale)
