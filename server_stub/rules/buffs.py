"""The life of a buff. Being added, taking effect and being removed are separate steps.

Invariants:
- A stack is one `Buff`, with its own source and timers.
- A buff is subscribed to its events exactly while it is attached.
- Listeners run in the order (stage, priority, serial), over a snapshot, and each is checked to be still
  attached when its turn comes.
"""

from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from robots.files import Spec
from server_stub.rules.names import BuffId, EventId, Share, TagId, Time
from server_stub.rules.unit import NEVER, Unit

if TYPE_CHECKING:
    from server_stub.rules.damage import Hit
    from server_stub.rules.world import World

# Above any icon a client would draw, and a bound on the work of one `buff` effect.
MAX_STACKS = 99
# Immunities to other buffs listen under this name.
GAINING = "gaining"

Moment = Literal["add", "effect", "remove", "stacks"]


class TagSpec(Spec):
    """With a limit, buffs of this tag compete for room on a unit. Without one, the tag is only a label."""

    limit: int | None = Field(default=None, ge=1)


class FollowUp(Spec):
    when: Moment
    buff: BuffId
    stacks: int | None = Field(default=None, ge=1)
    chance: Share = 1.0
    to: Literal["holder", "source"] = "holder"
    with_leader: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if (self.when == "stacks") != (self.stacks is not None):
            raise ValueError('"when: stacks" and a number of "stacks" go together')
        if self.when == "remove" and self.with_leader:
            raise ValueError("a buff that comes when its leader is removed cannot be removed with it")
        return self


class BuffShow(Spec):
    """For the client: an icon, floating text, and an effect that plays for a while."""

    icon: str = ""
    text: str = ""
    effect: str = ""
    duration_s: float = Field(default=0.0, ge=0, allow_inf_nan=False)


class BuffSpec(Spec):
    """What all buffs share. A type overrides the hooks it needs."""

    # The damage stage at which the type intercepts, or 0.
    STAGE: ClassVar[int] = 0
    # Its effect is a single act, so with nothing to wait for it is spent as soon as it is added.
    INSTANT: ClassVar[bool] = False

    id: str
    type: str
    lasts: Time | None = None
    every: Time | None = None
    effect_on: EventId | None = None
    remove_on: EventId | None = None
    times: int | None = Field(default=None, ge=1)
    chance: Share = 1.0
    tags: tuple[TagId, ...] = ()
    priority: int = 0
    max_stacks: int = Field(default=1, ge=1, le=MAX_STACKS)
    refresh: bool = True
    harmful: bool = False
    keep_effect: bool = False
    follow_ups: tuple[FollowUp, ...] = ()
    show: BuffShow = BuffShow()

    @model_validator(mode="after")
    def _reaches_its_follow_ups(self) -> Self:
        for follow_up in self.follow_ups:
            if (follow_up.stacks or 0) > self.max_stacks:
                raise ValueError(
                    f'a follow-up waits for {follow_up.stacks} stacks, but "max_stacks" is {self.max_stacks}'
                )
        return self

    def subscriptions(self) -> list[str]:
        return [event for event in dict.fromkeys((self.effect_on, self.remove_on)) if event]

    def acts_when_added(self) -> bool:
        return not (self.effect_on or self.every or self.STAGE)

    def attach(self, world: "World[Any]", buff: "Buff") -> None:
        """The buff has been added."""

    def renew(self, world: "World[Any]", buff: "Buff") -> None:
        """The buff has been added again, and there is no room for another stack."""

    def take_effect(self, world: "World[Any]", buff: "Buff", other: Unit | None, amount: float) -> None:
        """Its moment has come. `other` and `amount` are those of the event, if there was one."""

    def intercept(self, world: "World[Any]", buff: "Buff", hit: "Hit") -> bool:
        """Change a pending hit, and say whether that counts as taking effect."""
        return False

    def blocks(self, incoming: "BuffSpec") -> bool:
        return False

    def expire(self, world: "World[Any]", buff: "Buff") -> None:
        """Its time has run out, and it is about to be removed."""

    def detach(self, world: "World[Any]", buff: "Buff") -> None:
        """The buff has been removed."""


class Buff:
    __slots__ = (
        "attached",
        "effects",
        "ends",
        "followers",
        "holder",
        "next_effect",
        "order",
        "source",
        "spec",
        "value",
    )

    def __init__(self, spec: BuffSpec, holder: Unit, source: Unit, serial: int) -> None:
        self.spec = spec
        self.holder = holder
        self.source = source
        self.order = (spec.STAGE, -spec.priority, serial)
        self.attached = True
        self.ends = NEVER
        self.next_effect = NEVER
        self.effects = 0
        self.followers: list[Buff] = []
        # The type's own number: what is left of a shield, or how far a scale has grown.
        self.value = 0.0


def add_buff(world: "World[Any]", unit: Unit, buff_id: str, source: Unit) -> Buff | None:
    """Add one stack, or renew the one nearest its end. Returns None if the unit does not take it."""
    spec = world.rules.buffs[buff_id]
    if unit.hp <= 0 or _is_blocked(world, unit, spec):
        return None
    stacks = [buff for buff in unit.buffs if buff.spec is spec]
    displaced = stacks if len(stacks) >= spec.max_stacks else _displaced_by(world, unit, spec)
    if displaced is None:
        return None
    if stacks and displaced and displaced[0].spec is spec:
        return _renew(world, min(stacks, key=lambda buff: buff.ends), source) if spec.refresh else None
    for rival in displaced:
        remove_buff(world, rival)
    return _attach(world, Buff(spec, unit, source, world.next_serial()))


def _is_blocked(world: "World[Any]", unit: Unit, spec: BuffSpec) -> bool:
    for guard in unit.listeners.get(GAINING, ()):
        if guard.spec.blocks(spec) and world.happens(guard.spec.chance):
            world.events.append({"e": "immune", "unit": unit.uid, "buff": spec.id})
            count_effect(world, guard)
            return True
    return False


def _displaced_by(world: "World[Any]", unit: Unit, spec: BuffSpec) -> list[Buff] | None:
    """The buffs that must make room for this one, or None if it is the one that must give way."""
    displaced: list[Buff] = []
    for tag in spec.tags:
        limit = world.rules.tags[tag].limit
        if limit is None:
            continue
        rivals = [buff for buff in unit.buffs if tag in buff.spec.tags and buff not in displaced]
        if any(buff.spec.priority > spec.priority for buff in rivals):
            return None
        equals = [buff for buff in rivals if buff.spec.priority == spec.priority]
        displaced += [buff for buff in rivals if buff not in equals]
        if len(equals) >= limit:
            if not spec.refresh:
                return None
            displaced.append(min(equals, key=lambda buff: buff.ends))
    return displaced


def _attach(world: "World[Any]", buff: Buff) -> Buff:
    spec, unit = buff.spec, buff.holder
    unit.buffs.append(buff)
    for event in spec.subscriptions():
        listeners = (*unit.listeners.get(event, ()), buff)
        unit.listeners[event] = tuple(sorted(listeners, key=lambda listener: listener.order))
    if spec.every:
        buff.next_effect = world.after(unit, spec.every)
    _start_clock(world, buff)
    stacks = unit.stacks(spec.id)
    world.events.append(
        {"e": "buff", "unit": unit.uid, "buff": spec.id, "stacks": stacks, "icon": spec.show.icon}
    )
    spec.attach(world, buff)
    _follow_up(world, buff, "add")
    _follow_up(world, buff, "stacks", stacks)
    if spec.acts_when_added():
        fire(world, buff)
        if spec.INSTANT and not (spec.lasts or spec.remove_on):
            remove_buff(world, buff)
    return buff


def _renew(world: "World[Any]", buff: Buff, source: Unit) -> Buff:
    # `next_effect` stays as it is, or a poison renewed often enough would never bite.
    buff.source = source
    buff.effects = 0
    _start_clock(world, buff)
    buff.spec.renew(world, buff)
    return buff


def _start_clock(world: "World[Any]", buff: Buff) -> None:
    unit = buff.holder
    if buff.spec.lasts:
        buff.ends = world.after(unit, buff.spec.lasts)
    unit.next_due = min(unit.next_due, buff.ends, buff.next_effect)


def remove_buff(world: "World[Any]", buff: Buff) -> None:
    if not buff.attached:
        return
    spec, unit = buff.spec, buff.holder
    buff.attached = False
    unit.buffs.remove(buff)
    for event in spec.subscriptions():
        if others := tuple(listener for listener in unit.listeners[event] if listener is not buff):
            unit.listeners[event] = others
        else:
            del unit.listeners[event]
    world.events.append({"e": "unbuff", "unit": unit.uid, "buff": spec.id, "stacks": unit.stacks(spec.id)})
    spec.detach(world, buff)
    for follower in buff.followers:
        remove_buff(world, follower)
    _follow_up(world, buff, "remove")


def hear(world: "World[Any]", buff: Buff, event: str, other: Unit | None, amount: float) -> None:
    if event == buff.spec.effect_on:
        fire(world, buff, other, amount)
    if event == buff.spec.remove_on:
        remove_buff(world, buff)


def fire(world: "World[Any]", buff: Buff, other: Unit | None = None, amount: float = 0.0) -> None:
    if buff.attached and world.happens(buff.spec.chance):
        buff.spec.take_effect(world, buff, other, amount)
        count_effect(world, buff)


def count_effect(world: "World[Any]", buff: Buff) -> None:
    buff.effects += 1
    _follow_up(world, buff, "effect")
    if buff.effects == buff.spec.times:
        remove_buff(world, buff)


def run_timers(world: "World[Any]", unit: Unit) -> None:
    """Fire and end the unit's buffs that are due. A last period that ends with the buff still fires."""
    now = world.now(unit)
    for buff in tuple(unit.buffs):
        if buff.spec.every and buff.next_effect <= now:
            buff.next_effect = world.after(unit, buff.spec.every)
            fire(world, buff)
        if buff.attached and buff.ends <= now:
            buff.spec.expire(world, buff)
            remove_buff(world, buff)
    unit.next_due = min((min(buff.ends, buff.next_effect) for buff in unit.buffs), default=NEVER)


def _follow_up(world: "World[Any]", leader: Buff, moment: Moment, stacks: int | None = None) -> None:
    for follow_up in leader.spec.follow_ups:
        if follow_up.when == moment and follow_up.stacks == stacks and world.happens(follow_up.chance):
            world.chain.add(follow_up.buff, partial(_add_follower, world, leader, follow_up))


def _add_follower(world: "World[Any]", leader: Buff, follow_up: FollowUp) -> None:
    if follow_up.with_leader and not leader.attached:
        return
    unit = leader.holder if follow_up.to == "holder" else leader.source
    follower = add_buff(world, unit, follow_up.buff, leader.source)
    if follower and follow_up.with_leader and follower not in leader.followers:
        leader.followers.append(follower)
