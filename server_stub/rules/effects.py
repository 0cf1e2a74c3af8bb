"""What a skill does to its targets. These nine need no positions; an engine may add its own."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Self

from pydantic import Field, PlainValidator, model_validator

from robots.files import Spec
from server_stub.rules.buffs import MAX_STACKS, add_buff, remove_buff
from server_stub.rules.cast import Cast
from server_stub.rules.damage import Hit, deal, heal
from server_stub.rules.formula import Formula
from server_stub.rules.names import (
    AttributeId,
    BuffId,
    PartId,
    Ratio,
    Share,
    TagId,
    Time,
    UnitId,
    build_variant,
    current_scope,
)
from server_stub.rules.selectors import AnySelector
from server_stub.rules.unit import Unit

# Summons that summon would otherwise fill memory. Real battles have a few dozen units.
MAX_LIVING_UNITS = 200


class Effect(Spec):
    do: str
    target: AnySelector | None = None
    chance: Share = 1.0

    def apply_all(self, cast: Cast, targets: Sequence[Unit]) -> None:
        """Apply to each target that can be touched, with a roll of `chance` for each."""
        for target in targets:
            if target.hp > 0 and not target.stats["gone"] and cast.world.happens(self.chance):
                self.apply(cast, target)

    def apply(self, cast: Cast, target: Unit) -> None:
        raise NotImplementedError


AnyEffect = Annotated[Effect, PlainValidator(lambda data: build_variant(data, "do", current_scope().effects))]


def run_effects(cast: Cast, effects: Sequence[Effect], targets: Sequence[Unit]) -> None:
    for effect in effects:
        effect.apply_all(cast, effect.target.select(cast) if effect.target else targets)


class Measured(Effect):
    """Its figure is `power` times the caster's attack, plus `amount`."""

    power: Ratio = 0.0
    amount: Formula | None = None

    @model_validator(mode="after")
    def _has_a_figure(self) -> Self:
        if not (self.power or self.amount):
            raise ValueError(f'"do: {self.do}" needs "power" or "amount"')
        return self

    def figure(self, cast: Cast, target: Unit, stats: Mapping[str, float]) -> float:
        figure = stats["attack"] * self.power
        return figure + self.amount(cast.caster, target, cast.amount) if self.amount else figure


class Attack(Measured):
    """Deals damage, times the target's `damage_taken` unless it pierces. With `part`, each part strikes."""

    element: str = "physical"
    pierce: bool = False
    part: PartId | None = None

    def apply(self, cast: Cast, target: Unit) -> None:
        if self.part is None:
            self._strike(cast, target, cast.caster.stats)
        else:
            for part in cast.caster.parts_called(self.part):
                self._strike(cast, target, part.values)

    def _strike(self, cast: Cast, target: Unit, stats: Mapping[str, float]) -> None:
        figure = self.figure(cast, target, stats)
        crit = stats["crit_chance"] > 0 and cast.world.happens(stats["crit_chance"])
        if crit:
            figure *= stats["crit_power"]
        if not self.pierce:
            figure *= target.stats["damage_taken"]
        deal(
            cast.world, Hit(cast.caster, target, figure, self.element, "echo" if cast.echo else "skill", crit)
        )


class Heal(Measured):
    """Restores health, up to the maximum."""

    def apply(self, cast: Cast, target: Unit) -> None:
        heal(cast.world, cast.caster, target, self.figure(cast, target, cast.caster.stats))


class AddBuff(Effect):
    """Adds stacks of a buff."""

    buff: BuffId
    stacks: int = Field(default=1, ge=1, le=MAX_STACKS)

    def apply(self, cast: Cast, target: Unit) -> None:
        for _ in range(self.stacks):
            add_buff(cast.world, target, self.buff, cast.caster)


class Dispel(Effect):
    """Removes buffs by id or by tag, oldest first. With `steal`, the caster gains each."""

    buff: BuffId | None = None
    tag: TagId | None = None
    count: int | None = Field(default=None, ge=1)
    steal: bool = False

    @model_validator(mode="after")
    def _names_its_buffs(self) -> Self:
        if (self.buff is None) == (self.tag is None):
            raise ValueError('"do: dispel" needs either "buff" or "tag"')
        return self

    def apply(self, cast: Cast, target: Unit) -> None:
        found = [buff for buff in target.buffs if buff.spec.id == self.buff or self.tag in buff.spec.tags]
        for buff in found[: self.count]:
            remove_buff(cast.world, buff)
            if self.steal:
                add_buff(cast.world, cast.caster, buff.spec.id, cast.caster)


class Purge(Effect):
    """Removes every harmful buff, and any taunt."""

    def apply(self, cast: Cast, target: Unit) -> None:
        target.taunted_by = None
        for buff in [buff for buff in target.buffs if buff.spec.harmful]:
            remove_buff(cast.world, buff)


class Taunt(Effect):
    """For a while, the target can single out no enemy but the caster."""

    lasts: Time

    def apply(self, cast: Cast, target: Unit) -> None:
        target.taunted_by = cast.caster
        target.taunt_ends = cast.world.after(target, self.lasts)
        cast.world.events.append({"e": "taunt", "unit": target.uid, "source": cast.caster.uid})


class Create(Effect):
    """Summons units for the caster's side, with their own attributes or shares of the caster's."""

    unit: UnitId
    count: int = Field(default=1, ge=1, le=MAX_LIVING_UNITS)
    # How many of this unit the caster may have alive at once.
    most: int = Field(default=MAX_LIVING_UNITS, ge=1)
    inherit: dict[AttributeId, Ratio] = Field(default_factory=dict)

    def apply_all(self, cast: Cast, targets: Sequence[Unit]) -> None:
        world, caster = cast.world, cast.caster
        if not world.happens(self.chance):
            return
        present = sum(unit.owner is caster and unit.spec.id == self.unit for unit in world.living)
        inherited = {name: caster.stats[name] * share for name, share in self.inherit.items()}
        for _ in range(min(self.count, self.most - present, MAX_LIVING_UNITS - len(world.living))):
            world.summon(cast, self.unit, inherited)


class Evocate(Effect):
    """Revives a fallen unit with a share of its health."""

    hp: Share = Field(default=1.0, gt=0)

    def apply_all(self, cast: Cast, targets: Sequence[Unit]) -> None:
        for target in targets:
            if target in cast.world.fallen and cast.world.happens(self.chance):
                cast.world.revive(cast, target, self.hp)


class Energy(Effect):
    """Gives energy, or drains it if the amount is negative."""

    amount: Formula

    def apply(self, cast: Cast, target: Unit) -> None:
        cast.world.give_energy(target, self.amount(cast.caster, target, cast.amount))


EFFECTS: dict[str, type[Effect]] = {
    "attack": Attack,
    "heal": Heal,
    "buff": AddBuff,
    "dispel": Dispel,
    "purge": Purge,
    "taunt": Taunt,
    "create": Create,
    "evocate": Evocate,
    "energy": Energy,
}
