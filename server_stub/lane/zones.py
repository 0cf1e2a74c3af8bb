"""The three skill types that stay on the map and apply their effects again and again."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Annotated, Any

from pydantic import AfterValidator, Field

from server_stub.lane.casting import aim_of, caster_of, world_of
from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.geometry import Point, direction, offset
from server_stub.lane.ranges import RangeSelector
from server_stub.lane.specs import Distance
from server_stub.lane.unit import POSITION_DIGITS, LaneUnit
from server_stub.lane.world import LaneWorld
from server_stub.rules.cast import Cast
from server_stub.rules.effects import AnyEffect, Effect, run_effects
from server_stub.rules.names import Time
from server_stub.rules.unit import Unit

# Zones that lay zones would otherwise multiply without end. Real battles have a handful.
MAX_ZONES = 100


def _is_circle(selector: RangeSelector) -> RangeSelector:
    if selector.range != "circle":
        raise ValueError('a zone covers a "range: circle"')
    return selector


@dataclass(slots=True, eq=False)
class Zone:
    number: int
    spec: "StillField"
    cast: Cast
    start: Point
    started: int
    until: int
    # Tiles a tick.
    velocity: Point = (0.0, 0.0)
    carrier: LaneUnit | None = None
    next_pulse: int = 0
    touched: set[Unit] = field(default_factory=set)

    def place(self, tick: int) -> Point:
        return self.carrier.place if self.carrier else offset(self.start, self.velocity, tick - self.started)

    def carry_on(self, world: LaneWorld) -> None:
        if world.tick > self.until or (self.carrier and not self.carrier.alive):
            world.zones.remove(self)
            world.events.append({"e": "zone_end", "zone": self.number})
        elif world.tick >= self.next_pulse:
            cast, spec = self.cast, self.spec
            self.next_pulse = world.after(caster_of(cast), spec.every)
            cast.point = self.place(world.tick)
            cast.targets = [unit for unit in spec.covers.select(cast) if unit not in self.touched]
            if spec.once:
                self.touched.update(cast.targets)
            run_effects(cast, spec.effects, cast.targets)

    def event(self, tick: int) -> dict[str, Any]:
        x, y = self.place(tick)
        return {
            "e": "zone",
            "zone": self.number,
            "type": self.spec.do,
            "side": self.cast.caster.side,
            "x": round(x, POSITION_DIGITS),
            "y": round(y, POSITION_DIGITS),
            "radius": self.spec.covers.radius,
            "vx": round(self.velocity[0] * TICKS_PER_SECOND, POSITION_DIGITS),
            "vy": round(self.velocity[1] * TICKS_PER_SECOND, POSITION_DIGITS),
            "unit": self.carrier.uid if self.carrier else None,
            "until": self.until,
        }


class StillField(Effect):
    """Lies at the aim for `lasts` seconds, and applies `effects` to those it `covers` every period."""

    covers: Annotated[RangeSelector, AfterValidator(_is_circle)]
    effects: tuple[AnyEffect, ...] = Field(min_length=1)
    lasts: Time
    every: Time = 1.0
    once: bool = False
    """Each unit is affected one time only."""

    def apply_all(self, cast: Cast, targets: Sequence[Unit]) -> None:
        world = world_of(cast)
        if len(world.zones) < MAX_ZONES and world.happens(self.chance):
            cast = replace(cast, targets=targets)
            until = world.after(caster_of(cast), self.lasts)
            zone = Zone(world.next_serial(), self, cast, aim_of(cast), world.tick, until)
            zone.next_pulse = world.tick + 1
            self.set_going(zone, caster_of(cast))
            world.zones.append(zone)
            world.events.append(zone.event(world.tick))

    def set_going(self, zone: Zone, caster: LaneUnit) -> None:
        """A hook for the zones that move."""


class ArrowField(StillField):
    """Travels from the caster through its aim; as a spell, from the point played towards the enemy."""

    speed: Distance
    every: Time = 0.2
    once: bool = True

    def set_going(self, zone: Zone, caster: LaneUnit) -> None:
        aim, zone.start = zone.start, zone.cast.point or caster.place
        heading = direction(zone.start, aim, caster.forward)
        zone.velocity = offset((0.0, 0.0), heading, self.speed / TICKS_PER_SECOND)


class AuraField(StillField):
    """Goes wherever the caster does, and ends if the caster dies."""

    def set_going(self, zone: Zone, caster: LaneUnit) -> None:
        zone.carrier = caster
