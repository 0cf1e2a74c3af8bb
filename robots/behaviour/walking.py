"""What a scenario says about walking, and what one walk asks for. The same checks run at load and in play."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf
from numbers import Real
from typing import TYPE_CHECKING, Any, Literal

from robots.ai.navigation.points import Point, Up, describe, read_point
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.ai import NavMesh, Route

POSITION = "position"
POSITION_FIELDS = ("x", "y", "z", "heading", "moving", "speed", "vx", "vy", "vz")
RANDOM = "random"


@dataclass(frozen=True, slots=True)
class Walking:
    # With none, robots walk in straight lines.
    mesh: NavMesh | None = None
    up: Up | None = None
    speed: float | None = None
    start: Point | Literal["random"] | None = None
    decimals: int | None = None

    def first_point(self, value: Any) -> Point:
        """For a robot that has no position to take the missing axes from. Raises ValueError."""
        point = read_point(value, self.up)
        ground = self.mesh.start_at(value) if self.mesh and None in point else (0.0, 0.0, 0.0)
        x, y, z = (known if part is None else part for part, known in zip(point, ground, strict=True))
        return x, y, z


@dataclass(frozen=True, slots=True)
class Walk:
    to: Any
    speed: Any = None
    within: Any = None
    nearest: Any = False

    @property
    def is_random(self) -> bool:
        return isinstance(self.to, str) and self.to == RANDOM

    def checked_speed(self, walking: Walking) -> float:
        """Raises ValueError."""
        if self.speed is None and walking.speed is None:
            raise ValueError("give a speed, here or under `walking` in the scenario.")
        return _positive("speed", walking.speed if self.speed is None else self.speed)

    def check_goal(self, walking: Walking) -> None:
        """Raises ValueError."""
        if not self.is_random:
            if isinstance(self.to, str) and (hint := suggest(self.to, [RANDOM])):
                raise ValueError(f'"{self.to}" is not a point.{hint}')
            read_point(self.to, walking.up)
            if self.within is not None:
                raise ValueError('"within" goes with "to: random".')
        elif self.within is not None:
            _positive("within", self.within)
        if self.is_random and not (walking.mesh or (self.within and walking.up)):
            raise ValueError('"to: random" needs a mesh under `walking`, or else `walking.up` and "within".')
        if self.nearest and (self.is_random or not walking.mesh):
            raise ValueError('"nearest" goes with a point, and with a mesh under `walking`.')


def describe_walk(route: Route, speed: float) -> str:
    ends = f"from {describe(route.points[0])} to {describe(route.points[-1])}"
    return f"walks {route.length:.2f} in {route.length / speed:.2f} s, {ends}"


def _positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < inf:
        raise ValueError(f'"{name}" must be a number above 0, not {value!r}.')
    return float(value)
