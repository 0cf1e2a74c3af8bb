"""Losing and regaining health.

Damage goes through fixed stages. Buffs intercept it at once and only change or veto the pending amount;
whatever answers it is queued.
"""

from dataclasses import dataclass
from enum import IntEnum
from typing import TYPE_CHECKING, Any, Literal

from server_stub.rules.buffs import count_effect
from server_stub.rules.unit import Unit

if TYPE_CHECKING:
    from server_stub.rules.world import World

# Hundredths keep messages short and leave no hits-to-kill cliffs for a difficulty multiplier.
HP_DIGITS = 2

# The interceptors of a hit listen under these names, on its source and on its target.
DEALING = "dealing"
TAKING = "taking"


class Stage(IntEnum):
    IMMUNITY = 1
    SCALING = 2
    LINK = 3
    SHIELD = 4
    DEATH_PREVENTION = 5


@dataclass(slots=True)
class Hit:
    source: Unit
    target: Unit
    amount: float
    element: str = "physical"
    # Only a skill's damage is answered by `hit` and `hurt` listeners. An echo, which is linked or reflected
    # damage, is not linked either.
    origin: Literal["skill", "buff", "echo"] = "skill"
    crit: bool = False
    absorbed: float = 0.0


def deal(world: "World[Any]", hit: Hit) -> None:
    source, target = hit.source, hit.target
    if target.hp <= 0 or hit.amount <= 0 or target.stats["gone"]:
        return
    if source.listeners or target.listeners:
        _intercept(world, hit)
    amount = round(hit.amount, HP_DIGITS)
    before = target.hp
    target.hp = min(before, round(before - amount, HP_DIGITS)) if hit.amount < before else 0.0
    world.events.append(
        {
            "e": "damage",
            "unit": target.uid,
            "source": source.uid,
            "amount": amount,
            "hp": target.hp,
            "absorbed": hit.absorbed,
            "crit": hit.crit,
        }
    )
    if target.hp <= 0:
        world.doomed.append((target, source))
    if hit.origin == "skill":
        if source.listeners:
            world.publish("hit", source, target, before - target.hp)
        if target.listeners:
            world.publish("hurt", target, source, before - target.hp)


def _intercept(world: "World[Any]", hit: Hit) -> None:
    interceptors = hit.target.listeners.get(TAKING, ())
    if hit.origin != "echo" and (dealing := hit.source.listeners.get(DEALING)):
        interceptors = tuple(sorted(interceptors + dealing, key=lambda buff: buff.order))
    for buff in interceptors:
        if hit.amount <= 0:
            break
        if buff.attached and world.happens(buff.spec.chance) and buff.spec.intercept(world, buff, hit):
            count_effect(world, buff)


def heal(world: "World[Any]", source: Unit, target: Unit, amount: float) -> None:
    before = target.hp
    if before <= 0:
        return
    after = min(target.stats["max_hp"], round(before + amount, HP_DIGITS))
    if after <= before:
        return
    target.hp = after
    gained = round(after - before, HP_DIGITS)
    world.events.append(
        {"e": "heal", "unit": target.uid, "source": source.uid, "amount": gained, "hp": after}
    )
    world.publish("healed", target, source, gained)


def kill(world: "World[Any]", unit: Unit, killer: Unit) -> None:
    """Death that no shield or immunity prevents."""
    if unit.hp > 0:
        unit.hp = 0.0
        world.doomed.append((unit, killer))
