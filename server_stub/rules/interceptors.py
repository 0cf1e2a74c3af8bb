"""The buff types that change or veto damage on its way."""

from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from server_stub.rules.buffs import GAINING, Buff, BuffSpec, remove_buff
from server_stub.rules.damage import DEALING, HP_DIGITS, TAKING, Hit, Stage, deal
from server_stub.rules.formula import Formula
from server_stub.rules.names import Ratio, Share, TagId
from server_stub.rules.world import World


class Interceptor(BuffSpec):
    # The elements of the damage it applies to; none means all.
    elements: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _has_no_moment_of_its_own(self) -> Self:
        if self.effect_on or self.every:
            raise ValueError(f'a "{self.type}" buff takes effect on damage, so has no "effect_on" or "every"')
        return self

    def subscriptions(self) -> list[str]:
        return [*super().subscriptions(), *self.channels()]

    def channels(self) -> list[str]:
        return [TAKING]

    def intercept(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        return (not self.elements or hit.element in self.elements) and self.change(world, buff, hit)

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        raise NotImplementedError


class Immune(Interceptor):
    """Takes no damage, or no buffs with certain tags, or neither."""

    STAGE: ClassVar[int] = Stage.IMMUNITY
    damage: bool = False
    to_tags: tuple[TagId, ...] = ()

    @model_validator(mode="after")
    def _stops_something(self) -> Self:
        if not (self.damage or self.to_tags):
            raise ValueError('an immunity needs "damage: true" or "to_tags"')
        return self

    def channels(self) -> list[str]:
        return [TAKING, GAINING] if self.damage else [GAINING]

    def blocks(self, incoming: BuffSpec) -> bool:
        return any(tag in self.to_tags for tag in incoming.tags)

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        hit.amount = 0.0
        return True


class Scaling(Interceptor):
    STAGE: ClassVar[int] = Stage.SCALING
    of: Literal["dealt", "taken"] = "dealt"

    def channels(self) -> list[str]:
        return [DEALING if self.of == "dealt" else TAKING]


class PowerScale(Scaling):
    """Multiplies the damage that the holder deals or takes."""

    scale: Ratio

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        hit.amount *= max(0.0, self.scale)
        return True


class AccumPowerScale(Scaling):
    """Each hit makes the next `step` stronger, up to a bonus of `most`."""

    step: Share
    most: Ratio = 1.0

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        hit.amount *= 1 + buff.value
        buff.value = max(0.0, min(self.most, buff.value + self.step))
        return True


class SoulLink(Interceptor):
    """Passes a share of the damage, split evenly, to the allies who hold the same buff."""

    STAGE: ClassVar[int] = Stage.LINK
    share: Share

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        if hit.origin == "echo":
            return False
        holder = buff.holder
        partners = [
            unit
            for unit in world.living
            if unit.side == holder.side and unit is not holder and unit.stacks(self.id)
            if unit.hp > 0 and not unit.stats["gone"]
        ]
        if not partners:
            return False
        passed = hit.amount * self.share
        hit.amount -= passed
        for partner in partners:
            deal(world, Hit(hit.source, partner, passed / len(partners), hit.element, "echo"))
        return True


class Protect(Interceptor):
    """A shield that soaks up `amount` of damage and then breaks."""

    STAGE: ClassVar[int] = Stage.SHIELD
    amount: Formula

    def attach(self, world: World[Any], buff: Buff) -> None:
        buff.value = max(0.0, self.amount(buff.source, buff.holder, 0.0))

    def renew(self, world: World[Any], buff: Buff) -> None:
        self.attach(world, buff)

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        soaked = min(buff.value, hit.amount)
        buff.value -= soaked
        hit.amount -= soaked
        hit.absorbed = round(hit.absorbed + soaked, HP_DIGITS)
        if buff.value <= 0:
            remove_buff(world, buff)
        return True


class Dying(Interceptor):
    """A killing blow leaves the holder with 1 health."""

    STAGE: ClassVar[int] = Stage.DEATH_PREVENTION

    def change(self, world: World[Any], buff: Buff, hit: Hit) -> bool:
        if round(buff.holder.hp - round(hit.amount, HP_DIGITS), HP_DIGITS) > 0:
            return False
        hit.amount = max(0.0, buff.holder.hp - 1)
        return True
