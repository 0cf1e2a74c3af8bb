"""The four skill types and two buff types that move units. None of them moves a tower or a building."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import Field

from server_stub.lane.casting import aim_of, caster_of, world_of
from server_stub.lane.geometry import Point, direction, offset
from server_stub.lane.specs import MAX_MAP_TILES, Distance
from server_stub.lane.unit import LaneUnit
from server_stub.lane.world import LaneWorld
from server_stub.rules.buff_types import Modifying
from server_stub.rules.buffs import Buff, BuffSpec, remove_buff
from server_stub.rules.cast import Cast
from server_stub.rules.effects import Effect
from server_stub.rules.names import Time
from server_stub.rules.unit import Unit
from server_stub.rules.world import World

# How far short of a unit something stops that is moved up to it.
ARMS_LENGTH = 0.8


def _throw(world: LaneWorld, unit: LaneUnit, heading: Point, distance: float) -> None:
    world.relocate(unit, world.terrain.slide(unit.place, offset(unit.place, heading, distance)))


def _draw(world: LaneWorld, unit: LaneUnit, towards: Point, distance: float, stop_short: float) -> None:
    distance = min(distance, unit.distance_to(towards) - stop_short)
    if distance > 0:
        _throw(world, unit, direction(unit.place, towards, unit.forward), distance)


class Move(Effect):
    """The caster dashes at its aim, or leaps away from it if `distance` is negative."""

    distance: float = Field(ge=-MAX_MAP_TILES, le=MAX_MAP_TILES)

    def apply_all(self, cast: Cast, targets: Sequence[Unit]) -> None:
        world, caster = world_of(cast), caster_of(cast)
        if not (targets and caster.alive and world.happens(self.chance)):
            return
        aim = cast.point or world.units[targets[0].uid].place
        if self.distance > 0 and aim != caster.place:
            _draw(world, caster, aim, self.distance, ARMS_LENGTH)
        else:
            _throw(world, caster, direction(caster.place, aim, caster.forward), self.distance)


class Gather(Effect):
    """Pulls the targets towards the point played, or else towards the first of them."""

    distance: Distance

    def apply(self, cast: Cast, target: Unit) -> None:
        world = world_of(cast)
        _draw(world, world.units[target.uid], aim_of(cast), self.distance, 0.0)


class Push(Effect):
    """Throws the targets away from the point played, or else from the caster. Walls stop them."""

    distance: Distance

    def apply(self, cast: Cast, target: Unit) -> None:
        world, caster = world_of(cast), caster_of(cast)
        unit = world.units[target.uid]
        _throw(world, unit, direction(cast.point or caster.place, unit.place, caster.forward), self.distance)


class Transfer(Effect):
    """Teleports the targets, over any obstacle, to the aim or to the caster, then `ahead` tiles on."""

    to: Literal["aim", "caster"] = "caster"
    ahead: float = Field(default=0.0, ge=-MAX_MAP_TILES, le=MAX_MAP_TILES)

    def apply(self, cast: Cast, target: Unit) -> None:
        world, caster = world_of(cast), caster_of(cast)
        anchor = aim_of(cast) if self.to == "aim" else caster.place
        world.relocate(world.units[target.uid], offset(anchor, caster.forward, self.ahead))


class Follow(BuffSpec):
    """The holder runs to stay within `distance` of the buff's source; as an initial buff, of its summoner."""

    distance: Distance = 3.0

    def attach(self, world: World[Any], buff: Buff) -> None:
        self._choose_leader(world, buff.holder)

    renew = detach = attach

    @staticmethod
    def _choose_leader(world: World[Any], holder: Unit) -> None:
        unit: LaneUnit = world.units[holder.uid]
        unit.leader = None
        unit.awake_at = 0
        for buff in holder.buffs:
            leader = holder.owner if buff.source is holder else buff.source
            if isinstance(buff.spec, Follow) and leader:
                unit.leader, unit.leash = world.units[leader.uid], buff.spec.distance


class Absorb(Modifying):
    """The holder can do nothing, and is pulled `pull` tiles a period to the source, while that lives."""

    every: Time | None = 0.3
    pull: Distance = 1.0

    def attach(self, world: World[Any], buff: Buff) -> None:
        buff.holder.attributes.modify("stunned", buff, 1.0)

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        assert isinstance(world, LaneWorld)
        source = world.units[buff.source.uid]
        if not source.alive:
            remove_buff(world, buff)
        elif buff.holder.alive:
            _draw(world, world.units[buff.holder.uid], source.place, self.pull, ARMS_LENGTH)
