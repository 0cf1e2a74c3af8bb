"""Choosing units: filters give the legal ones, and a pick takes some of those.

Where one selector is not enough, it names a behaviour tree whose leaves are selectors and conditions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, PlainValidator, model_validator

from robots.ai import Leaves
from robots.files import Spec
from server_stub.rules.cast import Cast
from server_stub.rules.formula import Formula
from server_stub.rules.names import BuffId, Ratio, Share, TreeId, build_as, current_scope
from server_stub.rules.unit import Unit

_RANKINGS: dict[str, Callable[[Unit], float]] = {
    "lowest_hp": lambda unit: unit.hp / unit.stats["max_hp"],
    "highest_hp": lambda unit: -unit.hp / unit.stats["max_hp"],
    "strongest": lambda unit: -unit.stats["attack"],
}


@dataclass(slots=True)
class Aim:
    """The owner of a tree in a battle: the cast it is deciding for, and what it has selected so far."""

    cast: Cast
    legal: Sequence[Unit] = ()
    picked: Sequence[Unit] = ()


class Selector(Spec):
    among: Literal["field", "self", "chosen", "other"] = "field"
    # Left out, it means enemies on the field, and anyone otherwise.
    side: Literal["enemy", "ally", "any"] | None = None
    dead: bool = False
    kind: str | None = None
    with_buff: BuffId | None = None
    without_buff: BuffId | None = None
    hp_below: Share | None = None
    exclude: Literal["self", "chosen"] | None = None
    pick: Literal["all", "first", "random", "lowest_hp", "highest_hp", "strongest"] = "all"
    count: int = Field(default=1, ge=1)
    tree: TreeId | None = None

    @model_validator(mode="after")
    def _tree_stands_alone(self) -> Self:
        if self.tree and len(self.model_fields_set) > 1:
            raise ValueError('"tree" does all the choosing, so no other key can stand beside it')
        return self

    def select(self, cast: Cast) -> Sequence[Unit]:
        return self.aim(cast).picked if self.tree else self.choose(cast, self.legal(cast))

    def aim(self, cast: Cast) -> Aim:
        """Both the units that a player may choose from and those picked when nobody chooses."""
        aim = Aim(cast)
        if self.tree:
            cast.world.rules.trees[self.tree].run(aim, cast.world.random)
        else:
            aim.legal = self.legal(cast)
            aim.picked = self.choose(cast, aim.legal)
        return aim

    def candidates(self, cast: Cast) -> Sequence[Unit]:
        if self.among == "field":
            return cast.world.fallen if self.dead else cast.world.living
        if self.among == "chosen":
            return cast.targets
        if self.among == "self":
            return (cast.caster,)
        return (cast.other,) if cast.other else ()

    def legal(self, cast: Cast) -> list[Unit]:
        if self.dead:
            units = [unit for unit in self.candidates(cast) if not unit.alive]
        else:
            units = [unit for unit in self.candidates(cast) if unit.hp > 0 and not unit.stats["gone"]]
        own_side = cast.caster.side
        side = self.side or ("enemy" if self.among == "field" else "any")
        if side != "any":
            allied = side == "ally"
            units = [unit for unit in units if (unit.side == own_side) is allied]
        units = self._filtered(cast, units)
        if self.pick == "all":
            return units
        # Stealth and taunts decide who can be singled out. They are no help against a blow to everyone.
        units = [unit for unit in units if unit.side == own_side or not unit.stats["hidden"]]
        taunter = cast.world.taunter(cast.caster) if cast.caster.taunted_by else None
        return [taunter] if self.count == 1 and taunter is not None and taunter in units else units

    def choose(self, cast: Cast, units: list[Unit]) -> list[Unit]:
        if self.pick == "all" or len(units) <= self.count:
            return units
        if self.pick == "first":
            return units[: self.count]
        if self.pick == "random":
            return cast.world.random.sample(units, self.count)
        return sorted(units, key=_RANKINGS[self.pick])[: self.count]

    def _filtered(self, cast: Cast, units: list[Unit]) -> list[Unit]:
        if self.exclude:
            excluded = cast.targets if self.exclude == "chosen" else (cast.caster,)
            units = [unit for unit in units if unit not in excluded]
        if self.kind:
            units = [unit for unit in units if unit.spec.kind == self.kind]
        if self.with_buff:
            units = [unit for unit in units if unit.stacks(self.with_buff)]
        if self.without_buff:
            units = [unit for unit in units if not unit.stacks(self.without_buff)]
        if self.hp_below is not None:
            units = [unit for unit in units if unit.hp < self.hp_below * unit.stats["max_hp"]]
        return units


def _without_tree(selector: Selector) -> Selector:
    if selector.tree:
        raise ValueError('inside a tree, reach another tree with "subtree"')
    return selector


AnySelector = Annotated[Selector, PlainValidator(lambda data: build_as(current_scope().selector, data))]
LeafSelector = Annotated[AnySelector, AfterValidator(_without_tree)]

TARGET_LEAVES = Leaves()


@TARGET_LEAVES.action
def select(aim: Aim, units: LeafSelector) -> bool:
    """Take these units as the targets. Fails, and keeps the earlier ones, if there are none."""
    found = units.aim(aim.cast)
    if found.picked:
        aim.legal, aim.picked = found.legal, found.picked
    return bool(found.picked)


@TARGET_LEAVES.condition
def there_are(aim: Aim, units: LeafSelector, at_least: int = 1) -> bool:
    """The selector finds this many units."""
    return len(units.legal(aim.cast)) >= at_least


@TARGET_LEAVES.condition
def reaches(aim: Aim, value: Formula, at_least: Ratio) -> bool:
    """A formula reaches a number. Its `target` is the first unit selected so far, or else the caster."""
    cast = aim.cast
    return value(cast.caster, aim.picked[0] if aim.picked else cast.caster, cast.amount) >= at_least
