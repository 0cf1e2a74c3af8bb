"""What the lane adds to the shared content: bodies, release modes, cards and maps."""

from functools import cached_property
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from robots.files import Spec
from server_stub.lane.collision import MAX_RADIUS
from server_stub.lane.mesh_terrain import MeshTerrain
from server_stub.lane.terrain import Terrain
from server_stub.rules.names import SkillId, UnitId
from server_stub.rules.skills import SkillSpec
from server_stub.rules.unit import UnitSpec

MAX_ENERGY = 10
# A route search and a battle's grid both grow with the area. Shipped maps are 12 by 24.
MAX_MAP_TILES = 128
# More than fit around the point where a card is played.
MAX_SQUAD = 12

Kind = Literal["troop", "hero", "building", "tower", "monster", "boss"]
Distance = Annotated[float, Field(gt=0, le=2 * MAX_MAP_TILES)]


class LaneSkill(SkillSpec):
    windup: float = Field(default=0.0, ge=0, le=60)
    """Seconds in the `skill` state before an auto, birth or manual skill is released."""
    projectile_speed: float | None = Field(default=None, ge=0.1)
    """Tiles a second. The skill then lands when its projectile does."""


class Releases(Spec):
    """A unit's skills by release mode. The seventh mode, the initial buff, is the unit's `buffs`."""

    main: SkillId | None = None
    init: SkillId | None = None
    birth: SkillId | None = None
    auto: tuple[SkillId, ...] = ()
    manual: SkillId | None = None
    dead: SkillId | None = None


class LaneUnitSpec(UnitSpec):
    kind: Kind = "troop"
    skills: Releases = Releases()
    radius: float = Field(default=0.35, ge=0.1, le=MAX_RADIUS)
    mass: float = Field(default=1.0, gt=0)
    siege: bool = False
    """It attacks only towers and bosses."""
    guards: bool = False
    """It waits where it stands until it sees an enemy."""

    @property
    def anchored(self) -> bool:
        return self.kind in ("building", "tower")

    @property
    def landmark(self) -> bool:
        """Enemies with nothing to fight march on it."""
        return self.kind in ("tower", "boss")


class CardSpec(Spec):
    cost: int = Field(ge=1, le=MAX_ENERGY)
    unit: UnitId | None = None
    count: int = Field(default=1, ge=1, le=MAX_SQUAD)
    spell: SkillId | None = None

    @model_validator(mode="after")
    def _does_one_thing(self) -> Self:
        if (self.unit is None) == (self.spell is None):
            raise ValueError('a card needs either "unit" or "spell"')
        return self


class Placement(Spec):
    unit: UnitId
    at: tuple[float, float]
    vital: bool = False
    """Its side loses when this unit falls. Each side has one, which also casts the side's spells."""


class MapSpec(Spec):
    width: int = Field(ge=4, le=MAX_MAP_TILES)
    length: int = Field(ge=4, le=MAX_MAP_TILES)
    deploy_depth: int = Field(ge=1)
    """How far from its own end a side may put units down."""
    obstacles: tuple[tuple[int, int, int, int], ...] = ()
    """Each is x, y, width and length."""
    navigation: Literal["grid", "mesh"] = "grid"
    """What routes round the obstacles are searched on."""
    sides: tuple[tuple[Placement, ...], tuple[Placement, ...]]
    dungeon: bool = False
    """Side 1 has no cards, and wins if it lasts out the time."""

    @cached_property
    def terrain(self) -> Terrain:
        blocked = (
            (column, row)
            for x, y, width, length in self.obstacles
            for column in range(x, x + width)
            for row in range(y, y + length)
        )
        return (MeshTerrain if self.navigation == "mesh" else Terrain)(self.width, self.length, blocked)

    @model_validator(mode="after")
    def _is_playable(self) -> Self:
        for x, y, width, length in self.obstacles:
            if not (0 <= x < x + width <= self.width and 0 <= y < y + length <= self.length):
                raise ValueError(f"the obstacle {[x, y, width, length]} is empty or reaches off the map")
        for side, placements in enumerate(self.sides):
            if sum(placement.vital for placement in placements) != 1:
                raise ValueError(f'side {side} needs exactly one unit with "vital: true"')
            for placement in placements:
                if not self.terrain.is_free(*placement.at):
                    raise ValueError(f'"{placement.unit}" at {list(placement.at)} is not on free ground')
        first, second = (placement.at for side in self.sides for placement in side if placement.vital)
        if not self.terrain.has_way(first, second):
            raise ValueError("the obstacles leave no way from one side's vital unit to the other's")
        return self
