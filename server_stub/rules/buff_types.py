"""The buff types that modify attributes, act by themselves, react, or take control of a unit."""

from collections.abc import Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, Field

from robots.files import Spec
from server_stub.rules import interceptors
from server_stub.rules.buffs import Buff, BuffSpec
from server_stub.rules.cast import Cast
from server_stub.rules.damage import Hit, deal, heal, kill
from server_stub.rules.formula import Formula, constant
from server_stub.rules.names import AttributeId, EventId, PartId, Share, SkillId, Time, current_scope
from server_stub.rules.selectors import AnySelector
from server_stub.rules.skills import set_off
from server_stub.rules.unit import Unit
from server_stub.rules.world import World

_FLAG_OF_ABILITY = {"move": "fixed", "attack": "disarmed", "skill": "silenced", "act": "stunned"}


def _not_static(name: str) -> str:
    if name in current_scope().names["static attribute"]:
        raise ValueError(f'"{name}" is static, so no buff can change it')
    return name


class Modifier(Spec):
    attribute: Annotated[AttributeId, AfterValidator(_not_static)]
    flat: Formula = Field(default_factory=lambda: constant(0.0))
    percent: Formula = Field(default_factory=lambda: constant(0.0))
    part: PartId | None = None


class Modifying(BuffSpec):
    """Changes attributes each time it takes effect, and takes that back on removal unless `keep_effect`."""

    def detach(self, world: World[Any], buff: Buff) -> None:
        if not self.keep_effect:
            for attributes in (buff.holder.attributes, *buff.holder.parts.values()):
                attributes.withdraw(buff)


class Property(Modifying):
    """Adds flat and percent modifiers to attributes of the holder or of its parts."""

    modify: tuple[Modifier, ...] = Field(min_length=1)

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        holder = buff.holder
        for modifier in self.modify:
            flat = modifier.flat(buff.source, holder, amount)
            percent = modifier.percent(buff.source, holder, amount)
            for attributes in holder.parts_called(modifier.part) if modifier.part else [holder.attributes]:
                attributes.modify(modifier.attribute, buff, flat, percent)


class Flagging(Modifying):
    """Flags are counted, so a unit is free only when the last buff that raised one has gone."""

    def flags(self) -> list[str]:
        raise NotImplementedError

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        for flag in self.flags():
            buff.holder.attributes.modify(flag, buff, 1.0)


class Ability(Flagging):
    """Takes away basic abilities: moving, the main attack, other skills, or acting at all."""

    disable: tuple[Literal["move", "attack", "skill", "act"], ...] = Field(min_length=1)

    def flags(self) -> list[str]:
        return [_FLAG_OF_ABILITY[ability] for ability in self.disable]


class Fixed(Flagging):
    """The holder cannot move."""

    def flags(self) -> list[str]:
        return ["fixed"]


class Stealth(Flagging):
    """Enemies cannot single the holder out."""

    def flags(self) -> list[str]:
        return ["hidden"]


class Disappear(Flagging):
    """The holder does nothing, and nothing can touch it."""

    def flags(self) -> list[str]:
        return ["gone"]


class Acting(BuffSpec):
    INSTANT: ClassVar[bool] = True
    target: AnySelector | None = None

    def answers_a_hit(self) -> bool:
        return self.effect_on in ("hit", "hurt")

    def targets(self, world: World[Any], buff: Buff, other: Unit | None) -> Sequence[Unit]:
        holder = (buff.holder,)
        return self.target.select(Cast(world, buff.holder, holder, other=other)) if self.target else holder


class Damaging(Acting):
    """Damages the holder, or `target`. Defence does not lessen it."""

    amount: Formula
    element: str = "physical"

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        for target in self.targets(world, buff, other):
            dealer = buff.source if target is buff.holder else buff.holder
            figure = self.amount(buff.source, target, amount)
            deal(world, Hit(dealer, target, figure, self.element, "echo" if self.answers_a_hit() else "buff"))


class Healing(Acting):
    """Heals the holder, or `target`."""

    amount: Formula

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        for target in self.targets(world, buff, other):
            heal(world, buff.source, target, self.amount(buff.source, target, amount))


class Trigger(Acting):
    """The holder casts a skill, unless stunned or on cooldown, at `target` or at the skill's own pick."""

    skill: SkillId

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        holder = buff.holder
        if holder.alive and (holder.stats["stunned"] or holder.stats["gone"]):
            return
        targets = self.targets(world, buff, other) if self.target else ()
        if targets or not self.target:
            cast = Cast(
                world, holder, targets, other=other, amount=amount, echo=self.answers_a_hit(), triggered=True
            )
            world.chain.add(self.skill, partial(set_off, cast, self.skill))


class Dead(BuffSpec):
    """The holder dies when the time is up, unless the buff is removed first."""

    lasts: Time

    def acts_when_added(self) -> bool:
        return False

    def expire(self, world: World[Any], buff: Buff) -> None:
        kill(world, buff.holder, buff.source)


class Suck(BuffSpec):
    """Heals the holder by a share of the health that its hits take."""

    effect_on: EventId | None = "hit"
    share: Share

    def take_effect(self, world: World[Any], buff: Buff, other: Unit | None, amount: float) -> None:
        heal(world, buff.holder, buff.holder, amount * self.share)


class Subdue(BuffSpec):
    """The holder fights for the side that subdued it last."""

    def attach(self, world: World[Any], buff: Buff) -> None:
        buff.value = buff.source.side
        world.change_side(buff.holder, buff.source.side)

    def detach(self, world: World[Any], buff: Buff) -> None:
        sides = [int(other.value) for other in buff.holder.buffs if isinstance(other.spec, Subdue)]
        if not self.keep_effect:
            world.change_side(buff.holder, sides[-1] if sides else buff.holder.home_side)
        else:
            buff.holder.home_side = buff.holder.side


BUFF_TYPES: dict[str, type[BuffSpec]] = {
    "property": Property,
    "ability": Ability,
    "fixed": Fixed,
    "stealth": Stealth,
    "disappear": Disappear,
    "attack": Damaging,
    "heal": Healing,
    "dead": Dead,
    "immune": interceptors.Immune,
    "power_scale": interceptors.PowerScale,
    "accum_power_scale": interceptors.AccumPowerScale,
    "protect": interceptors.Protect,
    "soul_link": interceptors.SoulLink,
    "dying": interceptors.Dying,
    "trigger": Trigger,
    "suck": Suck,
    "subdue": Subdue,
}
