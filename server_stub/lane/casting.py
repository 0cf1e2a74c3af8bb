"""Releasing a skill on the map, at once or by projectile."""

from collections.abc import Sequence
from math import ceil, hypot
from typing import TYPE_CHECKING
from typing import cast as known_as

from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.geometry import Point
from server_stub.lane.specs import LaneSkill
from server_stub.lane.states import HELD
from server_stub.lane.unit import LaneUnit
from server_stub.rules.cast import Cast
from server_stub.rules.skills import begin_cast, cooldown_left, resolve_cast

if TYPE_CHECKING:
    from server_stub.lane.world import LaneWorld


def world_of(cast: Cast) -> "LaneWorld":
    return known_as("LaneWorld", cast.world)


def caster_of(cast: Cast) -> LaneUnit:
    return known_as(LaneUnit, cast.caster)


def aim_of(cast: Cast) -> Point:
    """The point played, or else the first target, the caster's current target, or the caster."""
    if cast.point:
        return cast.point
    caster = caster_of(cast)
    aimed_at = known_as(LaneUnit, cast.targets[0]) if cast.targets else caster.target or caster
    return aimed_at.x, aimed_at.y


def skill_of(world: "LaneWorld", skill_id: str) -> LaneSkill:
    return known_as(LaneSkill, world.rules.skills[skill_id])


def release(
    world: "LaneWorld",
    unit: LaneUnit,
    skill_id: str,
    targets: Sequence[LaneUnit] | None = None,
    point: Point | None = None,
) -> None:
    cast = begin_cast(world, unit, skill_id, targets, point)
    speed = known_as(LaneSkill, cast.skill).projectile_speed
    if speed and cast.targets:
        target = known_as(LaneUnit, cast.targets[0])
        flight = ceil(hypot(target.x - unit.x, target.y - unit.y) / speed * TICKS_PER_SECOND) or 1
        shot = world.shots.fire(cast, world.tick + flight, unit.side in world.fighters)
        world.events.append(shot.event())
    else:
        resolve_cast(cast)


def can_begin(world: "LaneWorld", unit: LaneUnit, skill_id: str) -> bool:
    busy = unit.casting or unit.facts & HELD or unit.stats["silenced"] or world.tick < unit.deployed_at
    return not (busy or cooldown_left(world, unit, skill_id))


def begin(unit: LaneUnit, skill_id: str) -> None:
    """Have the unit wind the skill up, from its next think."""
    unit.casting = skill_id
    unit.cast_ends = None
    unit.awake_at = 0
