"""The state that the rules act on. An engine subclasses it to supply a clock and, if it has one, a space.

Invariants:
- All chance comes from `random`, and nothing iterates over a set, so a seed and the inputs fix every event.
- After `settle()` no reaction is waiting, and a unit is in `living` exactly if its health is above 0.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from server_stub.rules.attributes import Attributes
from server_stub.rules.buffs import add_buff, hear, remove_buff
from server_stub.rules.cast import Cast
from server_stub.rules.chain import Chain
from server_stub.rules.unit import Unit, UnitSpec

if TYPE_CHECKING:
    from server_stub.rules.content import Rules

U = TypeVar("U", bound=Unit)
Event = dict[str, Any]

# What a buff can listen for in any engine. Each is told to one unit.
EVENTS = frozenset({"cast", "hit", "hurt", "healed", "kill", "death", "ally_death", "enemy_death"})


class World(ABC, Generic[U]):
    # Steps of the engine's clock in one unit of content's time.
    STEPS_PER_TIME: ClassVar[int] = 1

    def __init__(self, rules: "Rules", seed: int) -> None:
        self.rules = rules
        self.random = Random(seed)
        self.chain = Chain(seed)
        self.units: dict[int, U] = {}
        self.living: list[U] = []
        self.fallen: list[U] = []
        self.doomed: list[tuple[U, U]] = []
        self.events: list[Event] = []
        self._serial = 0
        self._templates: dict[tuple[str, int, float], Attributes] = {}
        # For each unit, the visible attributes that have changed, with the values its clients last saw.
        self._unsent: dict[int, dict[str, float]] = {}

    @abstractmethod
    def now(self, unit: U) -> int:
        """The clock that this unit's buffs and cooldowns run on."""

    @abstractmethod
    def make_unit(self, uid: int, spec: UnitSpec, side: int, attributes: Attributes) -> U: ...

    def summoned(self, unit: U, cast: Cast) -> None:
        """A hook: a summon needs a place."""

    def died(self, unit: U) -> None:
        """A hook: the unit has just left `living`, and still has its buffs."""

    def revived(self, unit: U, cast: Cast) -> None:
        """A hook: the unit is back in `living`."""

    def side_changed(self, unit: U) -> None:
        """A hook: the unit has been subdued, or freed."""

    def attribute_changed(self, unit: U, name: str, old: float, new: float) -> None:
        """A hook: one of the unit's attributes has a new value."""

    def give_energy(self, unit: U, amount: float) -> None:
        unit.attributes.set("energy", unit.attributes.base("energy") + amount)

    def after(self, unit: U, time: float) -> int:
        """The step at which this much of content's time will have passed for the unit."""
        return self.now(unit) + max(1, round(time * self.STEPS_PER_TIME))

    def happens(self, chance: float) -> bool:
        return chance >= 1 or self.random.random() < chance

    def next_serial(self) -> int:
        self._serial += 1
        return self._serial

    def taunter(self, unit: U) -> Unit | None:
        taunter = unit.taunted_by
        if taunter and (taunter.hp <= 0 or taunter.side == unit.side or self.now(unit) >= unit.taunt_ends):
            unit.taunted_by = None
        return unit.taunted_by

    def spawn(
        self,
        unit_id: str,
        side: int,
        level: int = 1,
        growth: Mapping[str, float] | None = None,
        scale: float = 1.0,
        owner: U | None = None,
    ) -> U:
        """Bring in a unit. `growth` is the points its player has added to its attributes."""
        spec = self.rules.units[unit_id]
        if growth:
            base = spec.values_at(level)
            for name, points in growth.items():
                base[name] = base.get(name, self.rules.attributes.specs[name].default) + points
            attributes = Attributes.computed(self.rules.attributes, base, scale)
        else:
            attributes = self._plain_attributes(spec, level, scale)
        unit = self._enter(spec, side, attributes, owner)
        for buff_id in spec.buffs:
            add_buff(self, unit, buff_id, unit)
        return unit

    def summon(self, cast: Cast, unit_id: str, inherited: Mapping[str, float]) -> U:
        spec, table, owner = self.rules.units[unit_id], self.rules.attributes, cast.caster
        level, scale = int(owner.stats["level"]), owner.attributes.scale
        if inherited:
            # The owner's values have been scaled once already.
            own = {name: v / scale if table.specs[name].scaled else v for name, v in inherited.items()}
            attributes = Attributes.computed(table, spec.values_at(level) | own, scale)
        else:
            attributes = self._plain_attributes(spec, level, scale)
        unit = self._enter(spec, owner.side, attributes, owner)
        self.summoned(unit, cast)
        self.events.append({"e": "summon", "unit": unit.uid, "owner": owner.uid, "view": unit.view()})
        for buff_id in spec.buffs:
            add_buff(self, unit, buff_id, unit)
        return unit

    def revive(self, cast: Cast, unit: U, share: float) -> None:
        self.fallen.remove(unit)
        self.living.append(unit)
        unit.alive = True
        unit.hp = unit.stats["max_hp"] * share
        self.events.append({"e": "revive", "unit": unit.uid, "hp": unit.hp})
        self.revived(unit, cast)
        for buff_id in unit.spec.buffs:
            # An inborn buff that runs out is had once, or a unit that revives itself could never die.
            spec = self.rules.buffs[buff_id]
            if not (spec.times or spec.lasts or unit.stacks(buff_id)):
                add_buff(self, unit, buff_id, unit)

    def change_side(self, unit: U, side: int) -> None:
        if unit.side != side:
            unit.side = side
            self.events.append({"e": "side", "unit": unit.uid, "side": side})
            self.side_changed(unit)

    def publish(self, event: str, unit: Unit, other: Unit | None = None, amount: float = 0.0) -> None:
        """Queue the event for the unit's buffs that listen for it."""
        for buff in unit.listeners.get(event, ()):
            self.chain.add(buff.spec.id, partial(hear, self, buff, event, other, amount))

    def settle(self) -> None:
        """Run every waiting reaction, and let units die only when none is left. Raises `Runaway`."""
        if not (self.chain.waiting or self.doomed):
            return
        self.chain.drain()
        while self.doomed:
            self._bury(*self.doomed.pop(0))
        self.chain.rest()

    def take_events(self) -> list[Event]:
        """The events since the last call, then the visible attributes whose values now differ."""
        events, self.events = self.events, []
        for uid, seen in self._unsent.items():
            stats = self.units[uid].stats
            if values := {name: stats[name] for name, value in seen.items() if stats[name] != value}:
                events.append({"e": "attributes", "unit": uid, "values": values})
        self._unsent.clear()
        return events

    def dispose(self) -> None:
        """Break every reference cycle. The world is of no use afterwards."""
        for unit in self.units.values():
            unit.dispose()
        vars(self).clear()

    def _plain_attributes(self, spec: UnitSpec, level: int, scale: float) -> Attributes:
        key = (spec.id, level, scale)
        if key not in self._templates:
            self._templates[key] = Attributes.computed(self.rules.attributes, spec.values_at(level), scale)
        return self._templates[key].fresh_copy()

    def _enter(self, spec: UnitSpec, side: int, attributes: Attributes, owner: Unit | None) -> U:
        unit = self.make_unit(len(self.units) + 1, spec, side, attributes)
        unit.owner = owner
        unit.parts = {
            name: Attributes.computed(self.rules.attributes, part.attributes, attributes.scale)
            for name, part in spec.parts.items()
        }
        attributes.on_change = partial(self._note_change, unit)
        self.units[unit.uid] = unit
        self.living.append(unit)
        return unit

    def _note_change(self, unit: U, name: str, old: float, new: float) -> None:
        if self.rules.attributes.specs[name].visible:
            self._unsent.setdefault(unit.uid, {}).setdefault(name, old)
        if name == "max_hp" and unit.hp > new:
            unit.hp = new
            self.events.append({"e": "hp", "unit": unit.uid, "hp": new})
        self.attribute_changed(unit, name, old, new)

    def _bury(self, unit: U, killer: U) -> None:
        unit.alive = False
        self.living.remove(unit)
        if unit.owner is None:
            self.fallen.append(unit)
        self.events.append({"e": "death", "unit": unit.uid})
        # Queued like any reaction, so that a loop through an engine's death skills is counted and stopped.
        self.chain.add(f"death of {unit.spec.id}", partial(self.died, unit))
        self.publish("death", unit, killer)
        if killer is not unit:
            self.publish("kill", killer, unit)
        for witness in self.living:
            if witness.listeners:
                self.publish("ally_death" if witness.side == unit.side else "enemy_death", witness, unit)
        self.chain.drain()
        if not unit.alive:
            for buff in tuple(unit.buffs):
                remove_buff(self, buff)
            self.chain.drain()
