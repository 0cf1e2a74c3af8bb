"""Action-condition-trigger rules as checked data."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any

from pydantic import AfterValidator

from robots.ai.binding import Filler
from robots.ai.kinds import Chance, Count
from robots.ai.nodes import Node
from robots.ai.params import OpenValue, open_values, spell
from robots.ai.parser import Parser
from robots.ai.reader import Keys
from robots.files import Duration, Spec, suggest

BARE_TRIGGERS = ("start", "tick")
KEYED_TRIGGERS = ("event", "every", "after", "becomes", "enter")


def _above_zero(seconds: float) -> float:
    if seconds == 0:
        raise ValueError("needs a time above 0. For every tick, write `trigger: tick`.")
    return seconds


_TIMES = {"every": Annotated[Duration, AfterValidator(_above_zero)], "after": Duration}


class RuleSpec(Spec):
    name: str | None = None
    trigger: Any
    condition: Any = None
    action: Any = None
    phase: str | list[str] | None = None
    next_phase: str | None = None
    times: Count | None = None
    cooldown: Duration = 0
    chance: Chance = 1
    priority: int = 0


@dataclass(frozen=True, eq=False)
class Trigger:
    kind: str
    # An event's or a phase's name, a time, or the node that `becomes` watches.
    value: Any = None

    @property
    def title(self) -> str:
        if self.kind in ("every", "after"):
            return f"{self.kind} {spell(self.value, 's')}"
        return f"{self.kind} {self.value}" if self.kind in ("event", "enter") else self.kind


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    triggers: tuple[Trigger, ...]
    condition: Node | None
    action: Node | None
    phases: tuple[str, ...]
    spec: RuleSpec

    def applies_in(self, phase: str | None) -> bool:
        return not self.phases or phase in self.phases

    @property
    def nodes(self) -> dict[str, Node]:
        """The rule's trees, by the part that they play."""
        watched = [trigger.value for trigger in self.triggers if trigger.kind == "becomes"]
        parts = {"becomes" + f" {n + 1}" * bool(n): node for n, node in enumerate(watched)}
        parts |= {"condition": self.condition, "action": self.action}
        return {part: node for part, node in parts.items() if node}

    @property
    def opens(self) -> list[OpenValue]:
        values = (*(trigger.value for trigger in self.triggers), *(value for _, value in self.spec))
        own = [each for value in values for each in open_values(value)]
        return own + [each for node in self.nodes.values() for each in node.opens]

    def filled(self, filler: Filler) -> Rule:
        def fill(value: Any) -> Any:
            return filler.node(value) if isinstance(value, Node) else filler.value(value)

        return replace(
            self,
            triggers=tuple(Trigger(trigger.kind, fill(trigger.value)) for trigger in self.triggers),
            condition=fill(self.condition),
            action=fill(self.action),
            spec=self.spec.model_copy(update={name: fill(value) for name, value in self.spec}),
        )


def first_phase(rules: list[Rule]) -> str | None:
    """The first phase named, or none when a rule for all phases leads to it."""
    for rule in rules:
        if rule.phases or rule.spec.next_phase:
            return rule.phases[0] if rule.phases else None
    return None


def read_rules(parser: Parser, keys: Keys, events: Collection[str] | None) -> list[Rule] | None:
    written = parser.raw(keys)
    if not isinstance(written, list):
        parser.refuse(keys, "expected a list of rules, each with a `trigger` and an `action`.")
        return None
    read = [_read_rule(parser, (*keys, index), events) for index in range(len(written))]
    rules = [rule for rule in read if rule]
    if len(rules) < len(read):
        return None
    reached = {first_phase(rules), *(rule.spec.next_phase for rule in rules)}
    sound = True
    for index, rule in enumerate(rules):
        entered = [trigger.value for trigger in rule.triggers if trigger.kind == "enter"]
        for phase in (*rule.phases, *entered):
            if phase not in reached:
                hint = suggest(phase, sorted(name for name in reached if name))
                parser.refuse((*keys, index), f'no rule has "{phase}" as its `next_phase`.{hint}')
                sound = False
    return rules if sound else None


def _read_rule(parser: Parser, keys: Keys, events: Collection[str] | None) -> Rule | None:
    spec: RuleSpec | None = parser.settings(RuleSpec, keys)
    if spec is None:
        return None
    if spec.action is None and spec.next_phase is None:
        parser.refuse(keys, "a rule needs an `action`, a `next_phase` or both.")
        return None
    places = [(*keys, "trigger")]
    if isinstance(spec.trigger, list) and spec.trigger:
        places = [(*keys, "trigger", index) for index in range(len(spec.trigger))]
    triggers = [_read_trigger(parser, place, events) for place in places]
    parts = {
        part: parser.node((*keys, part))
        for part in ("condition", "action")
        if getattr(spec, part) is not None
    }
    if None in triggers or None in parts.values():
        return None
    return Rule(
        name=spec.name or f"rule {keys[-1] + 1}",
        triggers=tuple(trigger for trigger in triggers if trigger),
        condition=parts.get("condition"),
        action=parts.get("action"),
        phases=(spec.phase,) if isinstance(spec.phase, str) else tuple(spec.phase or ()),
        spec=spec,
    )


def _read_trigger(parser: Parser, keys: Keys, events: Collection[str] | None) -> Trigger | None:
    written = parser.raw(keys)
    if written in BARE_TRIGGERS:
        return Trigger(written)
    kind = next(iter(written)) if isinstance(written, dict) and len(written) == 1 else None
    if kind not in KEYED_TRIGGERS:
        forms = ", ".join([*BARE_TRIGGERS, *(f"{{{name}: ...}}" for name in KEYED_TRIGGERS)])
        word = written if isinstance(written, str) else str(kind or "")
        hint = suggest(word, [*BARE_TRIGGERS, *KEYED_TRIGGERS])
        if word in (events or ()):
            hint = f" Did you mean {{event: {word}}}?"
        parser.refuse(keys, f"a trigger is one of {forms}.{hint}")
        return None
    keys = (*keys, kind)
    if kind == "becomes":
        value: Any = parser.node(keys)
    else:
        value = parser.value(_TIMES[kind], keys) if kind in _TIMES else parser.name(keys)
    if value is None:
        return None
    if kind == "event" and events is not None and value not in events:
        hint = suggest(value, list(events)) or f" The events are: {', '.join(events) or 'none'}."
        parser.refuse(keys, f'there is no event "{value}".{hint}')
        return None
    return Trigger(kind, value)
