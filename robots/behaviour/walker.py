"""Where one robot is. Nothing ticks: a position is worked out from the route and the time when it is read.

A robot stands at `_point`, or follows `_route`. While a search is pending it has no route, and stands.
"""

from __future__ import annotations

from collections import UserDict
from collections.abc import Generator
from math import atan2, cos, degrees, dist, inf, sin, sqrt, tau
from random import Random
from time import perf_counter
from typing import TYPE_CHECKING, Any, TypeVar

from robots.ai import NoRoute, Route
from robots.ai.navigation.points import AXES, Point, height_last, read_point
from robots.behaviour.errors import MissingValue
from robots.behaviour.walking import POSITION, RANDOM, Walk, Walking
from robots.client.errors import ScriptError
from robots.wire.message import plain

if TYPE_CHECKING:
    from robots.ai import NavMesh
    from robots.behaviour.runtime import Runtime

T = TypeVar("T")
Steps = Generator[None, None, T]

# The fields of one message are read one by one, and should all show the same moment.
_SAME_MOMENT_S = 0.0005
# After a correction, a robot rejoins its route a second farther on, plus this many times the error.
_REJOIN_RATIO = 4
_STILL = (0.0, 0.0, 0.0)


class Walker:
    __slots__ = (
        "_arrives_at", "_began_at", "_direction", "_failure", "_heading", "_is_awaited", "_point", "_read_at",
        "_reading", "_route", "_runtime", "_search", "_speed", "_walking",
    )  # fmt: skip

    def __init__(self, runtime: Runtime, walking: Walking) -> None:
        self._runtime, self._walking = runtime, walking
        self._point: Point | None = walking.start if isinstance(walking.start, tuple) else None
        if walking.start == RANDOM and walking.mesh:
            self._point = walking.mesh.random_point(runtime.robot.random)
        self._route: Route | None = None
        self._search: Steps[None] | None = None
        # Why the last search found no route.
        self._failure: Exception | None = None
        self._is_awaited = False
        self._began_at = self._arrives_at = self._speed = self._heading = 0.0
        self._direction: Point = _STILL
        self._reading: dict[str, Any] = {}
        self._read_at = -inf

    @property
    def has_position(self) -> bool:
        return self._point is not None

    def position(self, now: float) -> dict[str, Any]:
        if now - self._read_at >= _SAME_MOMENT_S:
            (x, y, z), (dx, dy, dz) = self._advance(now), self._direction
            is_moving = self._direction is not _STILL
            speed = self._speed if is_moving else 0.0
            reading = {
                "x": x,
                "y": y,
                "z": z,
                "speed": speed,
                "vx": dx * speed,
                "vy": dy * speed,
                "vz": dz * speed,
            }
            if self._walking.up:
                reading["heading"] = self._heading
            if (decimals := self._walking.decimals) is not None:
                reading = {name: round(value, decimals or None) for name, value in reading.items()}
                if reading.get("heading") == 360:
                    reading["heading"] *= 0
            reading["moving"] = is_moving
            self._reading, self._read_at = reading, now
        return self._reading.copy()

    def place(self, value: Any, now: float) -> None:
        """A spawn point or a correction. A walk goes on from there to the same goal."""
        try:
            point = self._walking.first_point(value) if self._point is None else self._completed(value, now)
        except ValueError as error:
            raise ScriptError(f"$position cannot be set: {error}") from None
        route, self._route = self._route, None
        self._point, self._read_at = point, -inf
        if route and self._walking.mesh:
            self._begin_search(self._rejoin(self._walking.mesh, route, (now - self._began_at) * self._speed))
        elif route:
            self._follow(Route([point, route.points[-1]]), now)

    def walk(self, walk: Walk, wait: bool) -> None:
        try:
            speed = walk.checked_speed(self._walking)
            walk.check_goal(self._walking)
        except ValueError as error:
            raise ScriptError(str(error)) from None
        now, mesh = perf_counter(), self._walking.mesh
        point = self._advance(now)
        self._cancel()
        self._speed = speed
        # A stream of its own, since the number of draws depends on where the robot is.
        seed = self._runtime.robot.random.getrandbits(64) if walk.is_random else 0
        if mesh:
            self._begin_search(self._plan(mesh, walk, seed))
            self._rest(until_arrival=False)
        else:
            goal = (
                self._drawn_near(point, walk.within, seed)
                if walk.is_random
                else self._completed(walk.to, now)
            )
            self._follow(Route([point, goal]), now)
        if self._route:
            self._runtime.context.note_walk(self._route, speed)
        if wait:
            self.await_arrival()

    def await_arrival(self) -> None:
        self._rest(until_arrival=True)

    def stop(self) -> None:
        if self._route or self._search:
            self._advance(perf_counter())
            self._cancel()
            self._direction = _STILL
            self._wake()

    def _advance(self, now: float) -> Point:
        if route := self._route:
            distance = inf if now >= self._arrives_at else (now - self._began_at) * self._speed
            self._point, self._direction = route.place(distance)
            dx, dy, dz = self._direction
            # The turn about the axis that is up, as engines give a yaw.
            ahead, aside = (dz, dx) if self._walking.up == "y" else (dx, dy)
            if ahead or aside:
                self._heading = (degrees(atan2(aside, ahead)) + 360) % 360
            if distance >= route.length:
                self._route, self._direction = None, _STILL
        if self._point is None:
            raise MissingValue(
                'the robot has no position yet. Set `walking.start`, or keep a point as "position".'
            )
        return self._point

    def _completed(self, value: Any, now: float) -> Point:
        """An axis that is left out stays as it is, but on a mesh the height follows the ground."""
        mesh, given = self._walking.mesh, read_point(value, self._walking.up)
        known = self._advance(now)
        point = [old if new is None else new for new, old in zip(given, known, strict=True)]
        if mesh and given[up := AXES.index(mesh.up)] is None:
            plan = point[:up] + point[up + 1 :]
            point[up] = (mesh.locate(plan, near_height=known[up]) or mesh.nearest(point))[up]
        return point[0], point[1], point[2]

    def _drawn_near(self, point: Point, radius: float, seed: int) -> Point:
        random, up = Random(seed), self._walking.up or "z"
        away, angle = radius * sqrt(random.random()), tau * random.random()
        u, v, height = height_last(point, up)
        return height_last((u + away * cos(angle), v + away * sin(angle), height), up)

    def _plan(self, mesh: NavMesh, walk: Walk, seed: int) -> Steps[Route]:
        start, goal = self._point, walk.to
        if walk.is_random:
            goal = mesh.random_point(Random(seed), start, within=walk.within)
        elif walk.nearest:
            goal = mesh.nearest(goal, reachable_from=start)
        yield
        return (yield from self._route_from(mesh, start, goal))

    def _rejoin(self, mesh: NavMesh, route: Route, travelled: float) -> Steps[Route]:
        """Corrections may come many times a second, so most must not cost a whole search."""
        start = self._advance(perf_counter())
        ahead = travelled + self._speed + _REJOIN_RATIO * dist(start, route.at(travelled))
        if ahead < route.length:
            try:
                link = yield from self._route_from(mesh, start, route.at(ahead))
                if link.length <= 2 * (ahead - travelled):
                    return Route([*link.points, *route.beyond(ahead)])
            except NoRoute:
                pass
        return (yield from self._route_from(mesh, start, route.points[-1]))

    def _route_from(self, mesh: NavMesh, start: Any, goal: Any) -> Steps[Route]:
        """A robot that is beside the mesh, or above it, walks onto it."""
        route = yield from mesh.search(start, goal)
        if height_last(start, mesh.up)[:2] == height_last(route.points[0], mesh.up)[:2]:
            return route
        return Route([start, *route.points])

    def _begin_search(self, steps: Steps[Route]) -> None:
        self._search = self._finish_search(steps)
        self._runtime.context.searches.add(self._search)

    def _finish_search(self, steps: Steps[Route]) -> Steps[None]:
        start, mesh = self._point, self._walking.mesh
        assert mesh is not None
        try:
            route = yield from steps
            # It was put elsewhere meanwhile. To begin again each time might never end.
            while self._point != start:
                start = self._point
                route = yield from self._rejoin(mesh, route, 0.0)
            self._follow(route, perf_counter())
        except Exception as error:
            self._failure = ScriptError(str(error)) if isinstance(error, ValueError) else error
            self._direction, self._read_at = _STILL, -inf
            self._wake()
        self._search = None

    def _follow(self, route: Route, now: float) -> None:
        self._route, self._began_at, self._read_at = route, now, -inf
        self._arrives_at = now + route.length / self._speed
        self._wake()

    def _cancel(self) -> None:
        if self._search:
            self._search.close()
        self._route = self._search = self._failure = None
        self._read_at = -inf

    def _wake(self) -> None:
        if self._is_awaited:
            self._runtime.waiter.wake_soon()

    def _rest(self, until_arrival: bool) -> None:
        def ends_at() -> float:
            if self._search:
                return inf
            return self._arrives_at if self._route and until_arrival else 0.0

        self._is_awaited = True
        try:
            self._runtime.lifecycle.rest_until(ends_at)
        except BaseException:
            self._is_awaited = False
            self.stop()
            raise
        self._is_awaited, self._read_at = False, -inf
        failure, self._failure = self._failure, None
        if failure:
            raise failure


class KeptWithPosition(UserDict[str, Any]):
    """What a robot that walks keeps. Whoever reads or writes `position` in it asks or tells the Walker.

    It is not among the listed names, so `clear` leaves it.
    """

    def __init__(self, walker: Walker) -> None:
        super().__init__()
        self._walker = walker

    def __contains__(self, name: object) -> bool:
        return self._walker.has_position if name == POSITION else name in self.data

    def __getitem__(self, name: str) -> Any:
        if name == POSITION and self._walker.has_position:
            return self._walker.position(perf_counter())
        return self.data[name]

    def __setitem__(self, name: str, value: Any) -> None:
        if name == POSITION:
            self._walker.place(plain(value), perf_counter())
        else:
            self.data[name] = value


def walker_of(runtime: Runtime) -> Walker:
    if runtime.walker is None:
        raise ScriptError("to walk from Python, give the scenario a `walking` section, such as {speed: 5}.")
    return runtime.walker
