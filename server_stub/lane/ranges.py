"""The lane's selector: the shared filters and picks, within a range on the map."""

from collections.abc import Sequence
from math import hypot
from typing import Any, Literal, Self
from typing import cast as known_as

from pydantic import Field, model_validator

from server_stub.lane.casting import aim_of, caster_of, world_of
from server_stub.lane.geometry import Point, direction, in_rect, in_sector
from server_stub.lane.specs import Distance, Kind
from server_stub.lane.unit import LaneUnit
from server_stub.rules.cast import Cast
from server_stub.rules.selectors import Selector
from server_stub.rules.unit import Unit

_MEASURES = {
    "single": {"radius"},
    "circle": {"radius"},
    "rect": {"length", "width"},
    "sector": {"radius", "angle"},
}


class RangeSelector(Selector):
    range: Literal["single", "circle", "rect", "self", "sector", "focus"] | None = None
    centre: Literal["caster", "aim"] = "caster"
    """Of a `single` or a `circle`. A spell is always centred where it was played."""
    radius: Distance = 1.0
    length: Distance = 1.0
    width: Distance = 1.0
    angle: float = Field(default=90.0, gt=0, le=360)
    exclude_target: bool = False
    kind: Kind | None = None
    except_kinds: tuple[Kind, ...] = ()
    pick: Literal["all", "first", "random", "closest", "lowest_hp", "highest_hp", "strongest"] = "all"  # type: ignore[assignment]

    @model_validator(mode="before")
    @classmethod
    def _fill_in_from_range(cls, data: Any) -> Any:
        if isinstance(data, dict) and data.get("range") == "single":
            return {"pick": "closest", **data}
        if isinstance(data, dict) and data.get("range") == "self":
            return {"side": "ally", **data}
        return data

    @model_validator(mode="after")
    def _has_its_measures(self) -> Self:
        needed = _MEASURES.get(self.range or "", set())
        given = self.model_fields_set & {"radius", "length", "width", "angle"}
        if missing := needed - given:
            raise ValueError(f'"range: {self.range}" needs "{min(missing)}"')
        if unused := given - needed:
            raise ValueError(f'"{min(unused)}" means nothing without a range that it measures')
        if self.range == "single" and (self.pick == "all" or self.count > 1):
            raise ValueError('"range: single" picks one unit; for more, use "range: circle"')
        return self

    def candidates(self, cast: Cast) -> Sequence[Unit]:
        caster = caster_of(cast)
        if self.range == "self":
            return (caster,)
        if self.range == "focus":
            return (caster.target,) if caster.target else ()
        units = self._within_range(cast, self._pool(cast))
        if self.exclude_target:
            units = [unit for unit in units if unit is not caster.target]
        if spared := self.except_kinds:
            units = [unit for unit in units if unit.spec.kind not in spared]
        return units

    def choose(self, cast: Cast, units: list[Unit]) -> list[Unit]:
        if self.pick != "closest":
            return super().choose(cast, units)
        origin = self._origin(cast)
        return sorted(units, key=lambda unit: known_as(LaneUnit, unit).distance_to(origin))[: self.count]

    def _pool(self, cast: Cast) -> Sequence[LaneUnit]:
        if self.among == "field" and not self.dead and self.side != "any":
            own = cast.caster.side
            return world_of(cast).teams[own if self.side == "ally" else 1 - own]
        return known_as("Sequence[LaneUnit]", super().candidates(cast))

    def _origin(self, cast: Cast) -> Point:
        return aim_of(cast) if cast.point or self.centre == "aim" else caster_of(cast).place

    def _within_range(self, cast: Cast, units: Sequence[LaneUnit]) -> Sequence[LaneUnit]:
        if self.range is None:
            return units
        if self.range in ("single", "circle"):
            (x, y), radius = self._origin(cast), self.radius
            return [unit for unit in units if hypot(unit.x - x, unit.y - y) <= radius + unit.radius]
        caster = caster_of(cast)
        origin = cast.point or caster.place
        heading = direction(origin, aim_of(cast), caster.forward)
        if self.range == "rect":
            return [
                unit
                for unit in units
                if in_rect(
                    unit.place, origin, heading, self.length + unit.radius, self.width + 2 * unit.radius
                )
            ]
        return [u for u in units if in_sector(u.place, origin, heading, self.radius + u.radius, self.angle)]
