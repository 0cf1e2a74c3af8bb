"""The space and the clock that the lane gives the shared rules.

Invariants:
- A living unit stands on free ground, is on the grid, and is in its side's team.
- Clients can place every unit to within a stride and `MAX_DRIFT` from the events alone.
"""

from math import cos, sin, tau
from typing import TYPE_CHECKING, ClassVar

from server_stub.lane.casting import release
from server_stub.lane.clock import DEPLOY_TICKS, TICKS_PER_SECOND
from server_stub.lane.collision import Grid
from server_stub.lane.fighter import Fighter
from server_stub.lane.geometry import Point
from server_stub.lane.shots import Shots
from server_stub.lane.specs import LaneUnitSpec, MapSpec
from server_stub.lane.states import DEAD, MOVING
from server_stub.lane.thinking import think
from server_stub.lane.unit import LaneUnit
from server_stub.rules.attributes import Attributes
from server_stub.rules.buffs import run_timers
from server_stub.rules.cast import Cast
from server_stub.rules.content import Rules
from server_stub.rules.unit import UnitSpec
from server_stub.rules.world import World

if TYPE_CHECKING:
    from server_stub.lane.zones import Zone

SQUAD_RADIUS = 0.5
SUMMON_DISTANCE = 0.9


class LaneWorld(World[LaneUnit]):
    STEPS_PER_TIME: ClassVar[int] = TICKS_PER_SECOND

    def __init__(self, rules: Rules, ground: MapSpec, seed: int) -> None:
        super().__init__(rules, seed)
        self.tick = 0
        self.terrain = ground.terrain
        self.grid: Grid[LaneUnit] = Grid(self.terrain)
        self.teams: tuple[list[LaneUnit], list[LaneUnit]] = ([], [])
        self.landmarks: tuple[list[LaneUnit], list[LaneUnit]] = ([], [])
        self.fighters: dict[int, Fighter] = {}
        self.shots = Shots()
        self.zones: list[Zone] = []

    def step(self) -> None:
        """One tick. Deaths wait for its end."""
        tick = self.tick = self.tick + 1
        if tick in self.shots.deadlines:
            self.shots.land_overdue(tick)
        for unit in self.living:
            if unit.next_due <= tick:
                run_timers(self, unit)
            if unit.awake_at <= tick and unit.hp > 0:
                think(self, unit)
        if self.zones:
            for zone in tuple(self.zones):
                zone.carry_on(self)
        if self.doomed or self.chain.waiting:
            self.settle()

    def deploy(self, unit_id: str, side: int, point: Point, scale: float = 1.0) -> LaneUnit:
        """Put a unit down. It is fixed for a moment before it acts."""
        first_event = len(self.events)
        unit = self.spawn(unit_id, side, scale=scale)
        unit.deployed_at = self.tick + DEPLOY_TICKS
        self._arrive(unit, point, first_event)
        return unit

    def deploy_squad(self, unit_id: str, count: int, side: int, point: Point, scale: float) -> None:
        spread = SQUAD_RADIUS if count > 1 else 0.0
        for index in range(count):
            # Side 1's ring is side 0's mirrored, so that neither has the better formation.
            angle = tau * index / count * (-1 if side else 1)
            self.deploy(
                unit_id, side, (point[0] + spread * cos(angle), point[1] + spread * sin(angle)), scale
            )

    def relocate(self, unit: LaneUnit, point: Point) -> None:
        """Move a unit other than by walking. Towers and buildings stay where they are."""
        if not unit.spec.anchored:
            self.walk(unit, *self.terrain.nearest_free(*point))
            self.show(unit)

    def walk(self, unit: LaneUnit, x: float, y: float) -> None:
        pushed = self.grid.move(unit, x, y)
        if pushed:
            for other in pushed:
                # One that is on the move corrects its clients at its own next step.
                if other.state not in MOVING and other.has_drifted(self.tick):
                    self.show(other)

    def show(self, unit: LaneUnit, vx: float = 0.0, vy: float = 0.0) -> None:
        """Tell clients the unit's state, place and velocity (given here in tiles a tick)."""
        unit.shown = (unit.x, unit.y, vx, vy, self.tick)
        self.events.append({"e": "move", **unit.motion(self.tick)})

    def now(self, unit: LaneUnit) -> int:
        return self.tick

    def make_unit(self, uid: int, spec: UnitSpec, side: int, attributes: Attributes) -> LaneUnit:
        assert isinstance(spec, LaneUnitSpec)
        return LaneUnit(uid, spec, side, attributes)

    def summoned(self, unit: LaneUnit, cast: Cast) -> None:
        x, y = cast.point or self.units[cast.caster.uid].place
        angle = self.random.random() * tau
        self._arrive(
            unit, (x + SUMMON_DISTANCE * cos(angle), y + SUMMON_DISTANCE * sin(angle)), len(self.events)
        )

    def died(self, unit: LaneUnit) -> None:
        if not unit.alive:
            self._leave(unit)
            think(self, unit)

    def revived(self, unit: LaneUnit, cast: Cast) -> None:
        self._leave(unit)
        self._join(unit, unit.place)
        unit.state = DEAD
        unit.deployed_at = self.tick + DEPLOY_TICKS
        think(self, unit)

    def side_changed(self, unit: LaneUnit) -> None:
        if unit.alive:
            self._leave(unit)
            self._join(unit, unit.place)

    def attribute_changed(self, unit: LaneUnit, name: str, old: float, new: float) -> None:
        unit.refresh()
        unit.awake_at = 0

    def give_energy(self, unit: LaneUnit, amount: float) -> None:
        if unit.side in self.fighters:
            self.fighters[unit.side].gain(amount)

    def _arrive(self, unit: LaneUnit, point: Point, event_index: int) -> None:
        self._join(unit, self.terrain.nearest_free(*point))
        if not unit.spec.landmark:
            self.walk(unit, unit.x, unit.y)
        unit.shown = (unit.x, unit.y, 0.0, 0.0, self.tick)
        # Clients must meet the unit before they hear of its initial buffs.
        self.events.insert(event_index, {"e": "spawn", **unit.introduction()})
        unit.casting = unit.skills.birth
        if skill_id := unit.skills.init:
            self.chain.add(skill_id, lambda: release(self, unit, skill_id))

    def _join(self, unit: LaneUnit, point: Point) -> None:
        self.grid.put(unit, *point)
        self.teams[unit.side].append(unit)
        if unit.spec.landmark:
            self.landmarks[unit.side].append(unit)
        unit.awake_at = unit.next_search = 0

    def _leave(self, unit: LaneUnit) -> None:
        self.grid.remove(unit)
        for group in (*self.teams, *self.landmarks):
            if unit in group:
                group.remove(unit)
        unit.target = unit.goal = unit.errand = None
