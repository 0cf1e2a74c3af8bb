"""A unit on the map."""

from math import hypot, inf
from typing import Any

from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.collision import OFF_GRID
from server_stub.lane.geometry import Point
from server_stub.lane.specs import LaneUnitSpec
from server_stub.lane.states import FIXED, HELD, MOBILE
from server_stub.rules.attributes import Attributes
from server_stub.rules.unit import Unit

# Clients extrapolate from the last `move`. They get a new one when that is this many tiles out.
MAX_DRIFT = 0.6
POSITION_DIGITS = 2


class LaneUnit(Unit):
    __slots__ = (
        "awake_at",
        "cast_ends",
        "casting",
        "cell",
        "deployed_at",
        "displaced_in",
        "errand",
        "facts",
        "goal",
        "heading_for",
        "leader",
        "leash",
        "mass",
        "next_search",
        "next_step",
        "next_strike",
        "radius",
        "reach",
        "shown",
        "skills",
        "speed",
        "state",
        "target",
        "visible",
        "x",
        "y",
    )
    spec: LaneUnitSpec

    def __init__(self, uid: int, spec: LaneUnitSpec, side: int, attributes: Attributes) -> None:
        super().__init__(uid, spec, side, attributes)
        self.x = self.y = 0.0
        self.radius = spec.radius
        self.mass = inf if spec.anchored else spec.mass
        self.cell = OFF_GRID
        self.displaced_in = 0
        self.skills = spec.skills
        self.state: str = FIXED
        self.target: LaneUnit | None = None
        self.goal: LaneUnit | None = None
        self.leader: LaneUnit | None = None
        self.leash = 0.0
        self.errand: Point | None = None
        self.heading_for: Point = (0.0, 0.0)
        self.casting: str | None = None
        self.cast_ends: int | None = None
        self.awake_at = self.deployed_at = self.next_search = self.next_step = self.next_strike = 0
        # What clients were last told: x, y, their change in one tick, and the tick.
        self.shown = (0.0, 0.0, 0.0, 0.0, 0)
        self.refresh()

    def refresh(self) -> None:
        """Copy out the attributes that every think reads."""
        stats = self.stats
        self.speed = stats["speed"] / TICKS_PER_SECOND
        self.reach = stats["reach"] + self.radius
        self.visible = not (stats["hidden"] or stats["gone"])
        self.facts = HELD if stats["stunned"] or stats["gone"] else 0
        if self.speed and not stats["fixed"] and self.mass != inf:
            self.facts |= MOBILE

    def dispose(self) -> None:
        super().dispose()
        del self.target, self.goal, self.leader

    @property
    def place(self) -> Point:
        return self.x, self.y

    @property
    def forward(self) -> Point:
        return 0.0, -1.0 if self.side else 1.0

    def distance_to(self, point: Point) -> float:
        return hypot(point[0] - self.x, point[1] - self.y)

    def has_drifted(self, tick: int) -> bool:
        x, y, vx, vy, since = self.shown
        elapsed = tick - since
        return hypot(x + vx * elapsed - self.x, y + vy * elapsed - self.y) > MAX_DRIFT

    def motion(self, tick: int) -> dict[str, Any]:
        """Where clients believe it to be, and its velocity in tiles a second."""
        x, y, vx, vy, since = self.shown
        return {
            "unit": self.uid,
            "state": self.state,
            "x": round(x + vx * (tick - since), POSITION_DIGITS),
            "y": round(y + vy * (tick - since), POSITION_DIGITS),
            "vx": round(vx * TICKS_PER_SECOND, POSITION_DIGITS),
            "vy": round(vy * TICKS_PER_SECOND, POSITION_DIGITS),
        }

    def introduction(self) -> dict[str, Any]:
        spec = self.spec
        return {
            "unit": self.uid,
            "type": spec.id,
            "name": spec.name or spec.id,
            "kind": spec.kind,
            "side": self.side,
            "x": round(self.x, POSITION_DIGITS),
            "y": round(self.y, POSITION_DIGITS),
            "radius": self.radius,
            "hp": self.hp,
            "max_hp": self.stats["max_hp"],
            "manual": self.skills.manual,
            "ready": max(self.deployed_at, self.ready_at.get(self.skills.manual or "", 0)),
        }
