"""The state machine of one robot type. All its robots share it and each holds only its state's name."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import accumulate
from typing import TYPE_CHECKING

from transitions import Machine

from robots.behaviour.definitions import IDLE, RobotType, State
from robots.behaviour.errors import MissingValue
from robots.system.chance import draw_index

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot


class _Choice:
    """A weighted choice among the states whose guards hold. None stands for idle."""

    def __init__(self, weights: Mapping[str, float], states: Mapping[str, State]) -> None:
        self._options = [states.get(name) for name, weight in weights.items() if weight > 0]
        self._weights = [weight for weight in weights.values() if weight > 0]
        self._cumulative = list(accumulate(self._weights))
        self._guarded = any(option and option.when for option in self._options)

    def draw(self, robot: Robot) -> State | None:
        options, cumulative = self._options, self._cumulative
        if self._guarded:
            eligible = [
                pair for pair in zip(options, self._weights, strict=True) if _eligible(pair[0], robot)
            ]
            options = [option for option, _ in eligible]
            cumulative = list(accumulate(weight for _, weight in eligible))
        if len(options) > 1:
            return options[draw_index(robot.random, cumulative)]
        return options[0] if options else None


class RobotMachine:
    def __init__(self, kind: RobotType) -> None:
        self._kind = kind
        # A scenario may have its own state called "idle".
        self.idle = IDLE if IDLE not in kind.states else f"({IDLE})"
        names = [self.idle, *kind.states]
        # Robots are not added as models: adding and removing them takes quadratic time.
        machine = Machine(model=None, states=names, initial=self.idle, auto_transitions=False)
        for name in names:
            # Any row may name the next state, so any state may follow any other.
            machine.add_transition(f"to {name}", "*", name)
        self._triggers = {name: machine.events[f"to {name}"].trigger for name in names}
        self._from_idle = _Choice({name: state.weight for name, state in kind.states.items()}, kind.states)
        self._after = {
            name: _Choice(state.next, kind.states) for name, state in kind.states.items() if state.next
        }

    def choose(self, robot: Robot, named: str | None, after: str | None) -> State | None:
        """The state to play next: the one named, what follows `after`, home, or one by weight."""
        states = self._kind.states
        if named is not None:
            if named in states and _eligible(states[named], robot):
                return states[named]
        elif after in self._after and (following := self._after[after].draw(robot)):
            return following
        home = self._kind.home
        if home is not None and _eligible(states[home], robot):
            return states[home]
        return self._from_idle.draw(robot)

    def enter(self, robot: Robot, name: str) -> None:
        if robot.state != name:
            self._triggers[name](robot)


def _eligible(state: State | None, robot: Robot) -> bool:
    if state is None or state.when is None:
        return True
    try:
        return state.when(robot)
    except MissingValue:
        # What the guard asks about has not been pushed or kept yet.
        return False
    except Exception as error:
        robot.runtime.blame(error, f"guard of {state.name}")
        robot.runtime.recorder.path_ended("script")
        return False
