"""What a unit is in content, and its state in a battle."""

import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from pydantic import Field

from robots.files import Spec
from server_stub.rules.attributes import Attributes
from server_stub.rules.names import AttributeId, BuffId, Ratio

if TYPE_CHECKING:
    from server_stub.rules.buffs import Buff

NEVER = sys.maxsize
ALL_PARTS = "all"

AttributeValues = dict[AttributeId, Ratio]


class PartSpec(Spec):
    """A piece of a unit with attributes of its own, such as one of a ship's guns."""

    kind: str
    attributes: AttributeValues = Field(default_factory=dict)


class UnitSpec(Spec):
    id: str
    name: str = ""
    kind: str = "unit"
    attributes: AttributeValues = Field(default_factory=dict)
    per_level: AttributeValues = Field(default_factory=dict)
    parts: dict[str, PartSpec] = Field(default_factory=dict)
    buffs: tuple[BuffId, ...] = ()

    def values_at(self, level: int) -> dict[str, float]:
        values = {**self.attributes, "level": float(level)}
        for name, step in self.per_level.items():
            values[name] = values.get(name, 0.0) + step * (level - 1)
        return values


class Unit:
    __slots__ = (
        "alive",
        "attributes",
        "buffs",
        "home_side",
        "hp",
        "listeners",
        "next_due",
        "owner",
        "parts",
        "ready_at",
        "side",
        "spec",
        "stats",
        "taunt_ends",
        "taunted_by",
        "uid",
        "uses",
    )

    def __init__(self, uid: int, spec: UnitSpec, side: int, attributes: Attributes) -> None:
        self.uid = uid
        self.spec = spec
        self.side = side
        self.home_side = side
        self.attributes = attributes
        self.stats = attributes.values
        # A unit at 0 stays `alive` until the reactions to the blow have run, but nothing can touch it.
        self.hp = self.stats["max_hp"]
        self.alive = True
        self.owner: Unit | None = None
        self.parts: Mapping[str, Attributes] = {}
        self.buffs: list[Buff] = []
        self.listeners: dict[str, tuple[Buff, ...]] = {}
        self.next_due = NEVER
        self.ready_at: dict[str, int] = {}
        self.uses: dict[str, int] = {}
        self.taunted_by: Unit | None = None
        self.taunt_ends = 0

    def stacks(self, buff_id: str) -> int:
        return sum(buff.spec.id == buff_id for buff in self.buffs)

    def parts_called(self, address: str) -> list[Attributes]:
        """The parts with this name or of this kind, or all of them."""
        return [
            attributes
            for name, attributes in self.parts.items()
            if address in (ALL_PARTS, name, self.spec.parts[name].kind)
        ]

    def dispose(self) -> None:
        """Let go of all that may lead back to this unit."""
        del self.attributes, self.parts, self.buffs, self.listeners, self.owner, self.taunted_by

    def view(self) -> dict[str, Any]:
        """What a client may know of this unit."""
        return {
            "uid": self.uid,
            "id": self.spec.id,
            "name": self.spec.name or self.spec.id,
            "side": self.side,
            "hp": self.hp,
            "attributes": self.attributes.visible(),
            "buffs": {buff.spec.id: self.stacks(buff.spec.id) for buff in self.buffs},
        }
