"""Runs rules for one owner.

Within a tick, rules go by priority and then in file order. Whatever a tick causes (an event, a new
phase's `enter`) is answered on the next one, so rules can never answer each other for ever.
So is an event whose rule lost its turn to a change of phase.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from random import Random
from typing import Any

from robots.ai.binding import Bindings, Filler
from robots.ai.context import RUNNING, SUCCESS, TIME_TOLERANCE, Compiled, Context
from robots.ai.nodes import Node
from robots.ai.rules import Rule, Trigger, first_phase
from robots.ai.tree import compile_node


class Rulebook:
    """Immutable, so one rulebook serves any number of owners."""

    def __init__(self, rules: list[Rule]) -> None:
        self._in_file_order = tuple(rules)
        self.first_phase = first_phase(rules)
        self.events: frozenset[str] = frozenset(
            trigger.value for rule in rules for trigger in rule.triggers if trigger.kind == "event"
        )
        opens = [each for rule in rules for each in rule.opens]
        self._bindings = Bindings(opens, self._filled) if opens else None

    @cached_property
    def rules(self) -> tuple[Rule, ...]:
        return tuple(sorted(self._in_file_order, key=lambda rule: -rule.spec.priority))

    @cached_property
    def compiled(self) -> dict[Node, Compiled]:
        slots = count()
        return {
            node: compile_node(node, slots) for rule in self._in_file_order for node in rule.nodes.values()
        }

    def with_params(self, params: Mapping[str, Any] | None) -> Rulebook:
        """These rules with the values put in. Raises InputError for each that is missing or wrong."""
        return self._bindings.get(params) if self._bindings else self

    def start(
        self, owner: Any, random: Random, now: float = 0.0, *, params: Mapping[str, Any] | None = None
    ) -> Agent:
        return Agent(self.with_params(params), Context(owner, random, now))

    def _filled(self, filler: Filler) -> Rulebook:
        return Rulebook([rule.filled(filler) for rule in self._in_file_order])


@dataclass(slots=True)
class _News:
    """The start, a new phase or an event, and how far it has got among the rules."""

    kind: str
    name: str | None = None
    payload: Any = None
    offered_to: list[Rule] = field(default_factory=list)
    answered_by: list[Rule] = field(default_factory=list)
    missed: bool = False


class Agent:
    """One owner's timers, counts, phase and unfinished actions."""

    def __init__(self, book: Rulebook, context: Context) -> None:
        self.phase: str | None = None
        self._book = book
        self._context = context
        self._inbox = [_News("start")]
        self._running: dict[Rule, Any] = {}
        self._fired: dict[Rule, int] = {}
        self._ready_at: dict[Rule, float] = {}
        self._due_at: dict[Trigger, float] = {}
        self._true: set[Trigger] = set()
        self._active: list[Rule] = []
        self._wake_at = -math.inf
        self._enter(book.first_phase)

    def notify(self, event: str, payload: Any = None) -> None:
        """Queue an event for the next tick. Leaves read the payload as `mind.event`."""
        if event in self._book.events:
            self._inbox.append(_News("event", event, payload))

    def tick(self, now: float) -> list[str]:
        """Carry on unfinished actions and fire what is due. Returns the names of the rules that fired."""
        if now < self._wake_at and not self._inbox and not self._running:
            return []
        self._context.now = now
        inbox, self._inbox = self._inbox, []
        fired = []
        for rule in self._active:
            if rule in self._running:
                self._act(rule, self._running[rule])
            for news in self._occasions(rule, inbox):
                news.offered_to.append(rule)
                if not rule.applies_in(self.phase):
                    news.missed = True
                elif self._allows(rule, news.payload):
                    news.answered_by.append(rule)
                    fired.append(rule.name)
                    self._fired[rule] = self._fired.get(rule, 0) + 1
                    self._ready_at[rule] = now + rule.spec.cooldown
                    self._act(rule, news.payload)
        self._inbox[:0] = filter(self._goes_to_new_phase, inbox)
        self._wake_at = min(map(self._next_look, self._active), default=math.inf) - TIME_TOLERANCE
        return fired

    def halt(self) -> None:
        """Stop every unfinished action, as when the owner dies or is stunned."""
        for rule in list(self._running):
            self._halt(rule)

    def _enter(self, phase: str | None) -> None:
        self.phase = phase
        for rule in list(self._running):
            if not rule.applies_in(phase):
                self._halt(rule)
        staying, self._active = self._active, [rule for rule in self._book.rules if rule.applies_in(phase)]
        for rule in self._active:
            if rule.phases or rule not in staying:
                for trigger in rule.triggers:
                    self._true.discard(trigger)
                    if trigger.kind in ("every", "after"):
                        self._due_at[trigger] = self._context.now + trigger.value
        self._inbox.append(_News("enter", phase))

    def _goes_to_new_phase(self, news: _News) -> bool:
        """Whether the old phase ended before any of its own rules had answered an event."""
        missed, news.missed = news.missed, False
        return missed and news.kind == "event" and all(r.applies_in(self.phase) for r in news.answered_by)

    def _next_look(self, rule: Rule) -> float:
        if self._fired.get(rule) == rule.spec.times is not None:
            return math.inf
        return min(
            -math.inf if trigger.kind in ("tick", "becomes") else self._due_at.get(trigger, math.inf)
            for trigger in rule.triggers
        )

    def _occasions(self, rule: Rule, inbox: list[_News]) -> list[_News]:
        """One for each time that one of the rule's triggers went off."""
        occasions: list[_News] = []
        for trigger in rule.triggers:
            if trigger.kind in ("start", "enter", "event"):
                occasions += [
                    news
                    for news in inbox
                    if (news.kind, news.name) == (trigger.kind, trigger.value) and rule not in news.offered_to
                ]
            elif trigger.kind == "tick" or self._goes_off(trigger):
                occasions.append(_News(trigger.kind))
        return occasions

    def _goes_off(self, trigger: Trigger) -> bool:
        if trigger.kind == "becomes":
            was_true = trigger in self._true
            if self._holds(trigger.value, None):
                self._true.add(trigger)
                return not was_true
            self._true.discard(trigger)
            return False
        late = self._context.now + TIME_TOLERANCE - self._due_at[trigger]
        if late < 0:
            return False
        # A late tick keeps the rhythm and does not make up for the beats that it missed.
        period = trigger.value
        self._due_at[trigger] += (late // period + 1) * period if trigger.kind == "every" else math.inf
        return True

    def _allows(self, rule: Rule, payload: Any) -> bool:
        spec, context = rule.spec, self._context
        return (
            rule not in self._running
            and self._fired.get(rule, 0) != spec.times
            and context.now + TIME_TOLERANCE >= self._ready_at.get(rule, context.now)
            and (rule.condition is None or self._holds(rule.condition, payload))
            and (spec.chance == 1 or context.random.random() < spec.chance)
        )

    def _holds(self, condition: Node, payload: Any) -> bool:
        compiled = self._book.compiled[condition]
        self._context.event = payload
        status = compiled.tick(self._context)
        if status is RUNNING:
            compiled.halt(self._context)
        return status is SUCCESS

    def _act(self, rule: Rule, payload: Any) -> None:
        self._context.event = self._running[rule] = payload
        status = self._book.compiled[rule.action].tick(self._context) if rule.action else SUCCESS
        # An action can end its own owner, whose `halt` then took the rule off the running list.
        if rule not in self._running:
            self._halt(rule)
        elif status is not RUNNING:
            del self._running[rule]
            if status is SUCCESS and rule.spec.next_phase:
                self._enter(rule.spec.next_phase)

    def _halt(self, rule: Rule) -> None:
        self._running.pop(rule, None)
        if rule.action:
            self._book.compiled[rule.action].halt(self._context)
