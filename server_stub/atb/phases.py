"""The twelve phases of a battle. Entering one calls the wave's method of the same name."""

from enum import StrEnum
from itertools import pairwise
from typing import Any

from transitions import Event, EventData, Machine


class Phase(StrEnum):
    BATTLE_BEGIN = "battle_begin"
    NEXT_ACTOR = "next_actor"
    ROUND_BEGIN = "round_begin"
    BEFORE_FIRST_COUNT = "before_first_count"
    AFTER_FIRST_COUNT = "after_first_count"
    SELECT_SKILL = "select_skill"
    BEFORE_SKILL = "before_skill"
    AFTER_SKILL = "after_skill"
    BEFORE_SECOND_COUNT = "before_second_count"
    AFTER_SECOND_COUNT = "after_second_count"
    ROUND_END = "round_end"
    BATTLE_END = "battle_end"


# The phases in which passive trees run and buffs may take effect or end.
ACTIVE_PHASES = (
    Phase.BATTLE_BEGIN,
    Phase.BEFORE_FIRST_COUNT,
    Phase.AFTER_FIRST_COUNT,
    Phase.BEFORE_SKILL,
    Phase.AFTER_SKILL,
    Phase.BEFORE_SECOND_COUNT,
    Phase.AFTER_SECOND_COUNT,
)

_ROUND = [phase.value for phase in Phase if phase not in (Phase.BATTLE_BEGIN, Phase.BATTLE_END)]
_BETWEEN_ROUNDS = [Phase.BATTLE_BEGIN.value, Phase.ROUND_END.value]

# A round that has begun always reaches its end, so that clients get both of its pushes.
_TRANSITIONS: list[dict[str, Any]] = [
    {"source": _BETWEEN_ROUNDS, "dest": Phase.BATTLE_END.value, "conditions": "is_over"},
    {"source": _BETWEEN_ROUNDS, "dest": Phase.NEXT_ACTOR.value},
    *({"source": source, "dest": dest} for source, dest in pairwise(_ROUND)),
]


class _Step(Event):
    """Enters a phase without the empty rounds of callbacks and logging that took a third of a battle."""

    def trigger(self, model: Any, *args: Any, **kwargs: Any) -> bool:
        for transition in self.transitions[model.phase]:
            if transition.conditions:
                event_data = EventData(None, self, self.machine, model, args, kwargs)
                if not all(condition.check(event_data) for condition in transition.conditions):
                    continue
            model.phase = transition.dest
            getattr(model, model.phase)()
            return True
        return False


class _PhaseMachine(Machine):
    event_cls = _Step


# One machine serves every battle: a machine of its own would cost each about 50 KB.
_MACHINE = _PhaseMachine(
    model=None,
    states=[phase.value for phase in Phase],
    transitions=[{"trigger": "step", **transition} for transition in _TRANSITIONS],
    initial=Phase.BATTLE_BEGIN.value,
    auto_transitions=False,
    model_attribute="phase",
)

step = _MACHINE.events["step"].trigger
