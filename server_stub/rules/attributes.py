"""A unit's numbers.

Invariants:
- `values` is always current, so reading an attribute is one dictionary look-up.
- A value is recomputed from its sources, (base + derived + flats) x (1 + percents), with exact sums and one
  rounding. The order in which modifiers came and went therefore leaves no trace.
"""

from collections.abc import Callable, Hashable, Mapping
from graphlib import TopologicalSorter
from math import fsum
from typing import Literal, Self

from pydantic import Field, model_validator

from robots.files import Spec
from server_stub.rules.formula import DerivationFormula
from server_stub.rules.names import MAX_NUMBER, AttributeId, Ratio

# Fine enough that a difficulty multiplier moves win rates smoothly.
ATTRIBUTE_DIGITS = 6

OnChange = Callable[[str, float, float], None]


class ByState(Spec):
    """Take the value of `use[N]` while the attribute `of` is N."""

    of: AttributeId
    use: tuple[AttributeId, ...] = Field(min_length=1)


class AttributeSpec(Spec):
    kind: Literal["static", "growth", "battle"] = "battle"
    default: Ratio = 0.0
    derive: DerivationFormula | None = None
    by_state: ByState | None = None
    least: Ratio = 0.0
    most: Ratio = MAX_NUMBER
    visible: bool = False
    scaled: bool = False

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.least > self.most:
            raise ValueError('"least" is above "most"')
        if "default" in self.model_fields_set and (reason := self.why_impossible(self.default)):
            raise ValueError(f"the default {reason}")
        if self.kind == "static" and self.reads:
            raise ValueError("a static attribute comes from content and cannot be derived")
        return self

    def why_impossible(self, base: float) -> str | None:
        """A derived attribute's base is only one term of its value, so it may be anything."""
        if self.reads or self.least <= base <= self.most:
            return None
        return f"{base:g} is outside the attribute's bounds, {self.least:g} to {self.most:g}"

    @property
    def reads(self) -> list[str]:
        names = sorted(self.derive.reads) if self.derive else []
        return [*names, self.by_state.of, *self.by_state.use] if self.by_state else names


# The attributes that the rules themselves read. Content may declare any of them afresh.
BUILT_IN_ATTRIBUTES = {
    "level": AttributeSpec(kind="static", default=1),
    "max_hp": AttributeSpec(kind="growth", least=1, visible=True, scaled=True),
    "attack": AttributeSpec(kind="growth", scaled=True),
    "energy": AttributeSpec(visible=True),
    "damage_taken": AttributeSpec(default=1),
    "crit_chance": AttributeSpec(kind="growth", most=1),
    "crit_power": AttributeSpec(kind="growth", default=1.5),
    **{
        flag: AttributeSpec(visible=True)
        for flag in ("fixed", "disarmed", "silenced", "stunned", "hidden", "gone")
    },
}


class AttributeTable:
    """The attributes of one game, ordered so that each comes after those it reads."""

    def __init__(self, specs: Mapping[str, AttributeSpec]) -> None:
        order = TopologicalSorter({name: spec.reads for name, spec in specs.items()}).static_order()
        self.specs = {name: specs[name] for name in order}
        self.visible = tuple(name for name, spec in specs.items() if spec.visible)
        self.affected = {name: self._affected_by(name) for name in specs}

    def _affected_by(self, changed: str) -> tuple[str, ...]:
        affected = [changed]
        for name, spec in self.specs.items():
            if any(read in affected for read in spec.reads):
                affected.append(name)
        return tuple(affected)


class Attributes:
    __slots__ = ("_base", "_modifiers", "_table", "on_change", "scale", "values")

    def __init__(self, table: AttributeTable, base: dict[str, float], scale: float) -> None:
        self._table = table
        self._base = base
        self._modifiers: dict[str, list[tuple[Hashable, float, float]]] = {}
        self.scale = scale
        self.values: dict[str, float] = {}
        self.on_change: OnChange | None = None

    @classmethod
    def computed(cls, table: AttributeTable, base: Mapping[str, float], scale: float = 1.0) -> Self:
        attributes = cls(table, {name: base.get(name, s.default) for name, s in table.specs.items()}, scale)
        for name in table.specs:
            attributes.values[name] = attributes._compute(name)
        return attributes

    def fresh_copy(self) -> "Attributes":
        """A copy of attributes that have no modifiers yet, which is far cheaper than computing them."""
        copy = Attributes(self._table, self._base.copy(), self.scale)
        copy.values = self.values.copy()
        return copy

    def get(self, name: str) -> float:
        return self.values[name]

    def base(self, name: str) -> float:
        return self._base[name]

    def set(self, name: str, base: float) -> None:
        """Replace the base value, held within the attribute's bounds."""
        spec = self._changeable(name)
        self._base[name] = max(spec.least, min(spec.most, base))
        self._recompute(name)

    def modify(self, name: str, source: Hashable, flat: float = 0.0, percent: float = 0.0) -> None:
        """Add a modifier that lasts until its source is withdrawn. `percent=0.2` is +20%."""
        self._changeable(name)
        self._modifiers.setdefault(name, []).append((source, flat, percent))
        self._recompute(name)

    def withdraw(self, source: Hashable) -> None:
        for name, modifiers in list(self._modifiers.items()):
            others = [modifier for modifier in modifiers if modifier[0] != source]
            if len(others) < len(modifiers):
                self._modifiers[name] = others
                self._recompute(name)

    def visible(self) -> dict[str, float]:
        return {name: self.values[name] for name in self._table.visible}

    def _changeable(self, name: str) -> AttributeSpec:
        spec = self._table.specs[name]
        if spec.kind == "static":
            raise ValueError(f'"{name}" is static and cannot change')
        return spec

    def _compute(self, name: str) -> float:
        spec = self._table.specs[name]
        value = self._base[name]
        if spec.derive:
            value += spec.derive.calculate(self.values, None, 0.0)
        if spec.by_state:
            choices = spec.by_state.use
            state = max(0, min(len(choices) - 1, int(self.values[spec.by_state.of])))
            value += self.values[choices[state]]
        if modifiers := self._modifiers.get(name):
            value += fsum([flat for _, flat, _ in modifiers])
            value *= max(0.0, 1 + fsum([percent for _, _, percent in modifiers]))
        if spec.scaled:
            value *= self.scale
        return round(max(spec.least, min(spec.most, value)), ATTRIBUTE_DIGITS)

    def _recompute(self, changed: str) -> None:
        changes = []
        for name in self._table.affected[changed]:
            old, new = self.values[name], self._compute(name)
            if new != old:
                self.values[name] = new
                changes.append((name, old, new))
        if self.on_change:
            for change in changes:
                self.on_change(*change)
