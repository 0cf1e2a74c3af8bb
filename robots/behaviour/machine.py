"""The state machine of one robot type. All its robots share it, and each has only its `Position`.

Its edges are those of the scenario: from idle by weight or to `home`, each state's `next`, the jumps that its
rows name, and back to idle. A guard is the condition of every edge into its state. A jump that was not known
at load goes through idle.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import partial
from itertools import accumulate, islice
from typing import TYPE_CHECKING, Any

from transitions import Event, Machine, Transition

from robots.behaviour.definitions import IDLE, RobotType, Row, State, rows_from
from robots.behaviour.errors import MissingValue
from robots.client.errors import ScriptError
from robots.files.problems import suggest
from robots.system.chance import draw_index

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

BY_WEIGHT, HOME, NEXT, FINISH = "by weight", "home", "next", "finish"
# Thousands of states may share one path that names them all. Its other jumps go through idle.
_ROWS_SEARCHED, _JUMPS_A_STATE = 200, 20


class Position:
    """One robot's place in the machine: the state that it played last, or idle."""

    __slots__ = ("_machine", "_named", "robot", "state")

    def __init__(self, robot: Robot, machine: RobotMachine) -> None:
        self.robot = robot
        self._machine = machine
        self.state = machine.idle
        self._named: str | None = None

    def restart(self) -> None:
        self.state, self._named = self._machine.idle, self._machine.kind.start

    def name_next(self, name: str) -> None:
        states = self._machine.kind.states
        if name not in states and name != IDLE:
            raise ScriptError(f'there is no state "{name}".{suggest(str(name), states)}')
        self._named = name

    def advance(self) -> State | None:
        """Move to the state to play next. None if no state is open to the robot."""
        named, self._named = self._named, None
        return self._machine.move(self, named)

    def propose(self) -> str | None:
        """Where it would go, without going there."""
        trial = Position(self.robot, self._machine)
        trial.state = self.state
        state = self._machine.move(trial, self._named)
        return state.name if state else None

    def follow_leader(self, name: str | None) -> State | None:
        self.state, self._named = self._machine.idle if name is None else name, None
        return self._machine.kind.states.get(self.state)


class _Edge(Transition):
    def __init__(self, *arguments: Any, weight: float) -> None:
        super().__init__(*arguments)
        self.weight = weight


class _WeightedEvent(Event):
    """Draws among the edges whose guards hold, where the library would take the first."""

    transitions: Any

    def __init__(self, name: str, machine: Machine) -> None:
        super().__init__(name, machine)
        # By source, where no guard can change them.
        self._sums: dict[str, list[float]] = {}

    def trigger(self, position: Position) -> bool:  # type: ignore[override]
        edges = self.transitions.get(position.state)
        if not edges:
            return False
        sums = self._sums.get(position.state)
        if sums is None:
            is_guarded = any(edge.conditions for edge in edges)
            edges = [edge for edge in edges if all(guard.func(position) for guard in edge.conditions)]
            if not edges:
                return False
            sums = list(accumulate(edge.weight for edge in edges))
            if not is_guarded:
                self._sums[position.state] = sums
        position.state = edges[draw_index(position.robot.random, sums) if len(edges) > 1 else 0].dest
        return True


class _Graph(Machine):
    transition_cls = _Edge
    event_cls = _WeightedEvent


class RobotMachine:
    def __init__(self, kind: RobotType, rows: Mapping[str, Row]) -> None:
        self.kind = kind
        # A scenario may have its own state called "idle".
        self.idle = IDLE if IDLE not in kind.states else f"({IDLE})"
        # Robots are not added as models: adding and removing them takes quadratic time.
        self.graph = _Graph(None, [self.idle, *kind.states], self.idle, auto_transitions=False)
        self._add(HOME, self.idle, kind.home)
        for name, state in kind.states.items():
            self._add(BY_WEIGHT, self.idle, name, state.weight)
            self._add(f"to {name}", self.idle, name)
            self._add(FINISH, name, self.idle)
            for following, weight in state.next.items():
                self._add(NEXT, name, following, weight)
            searched = islice(rows_from(state.paths, rows), _ROWS_SEARCHED)
            jumps = dict.fromkeys(
                jump for row in searched for jump in row.facts.states if jump in kind.states
            )
            for jump in islice(jumps, _JUMPS_A_STATE):
                self._add(f"to {jump}", name, jump)
        self._events: dict[str, Any] = dict(self.graph.events)
        self._repeated = {
            name: state for name, state in kind.states.items() if self._only_way_on(name) == name
        }

    def move(self, position: Position, named: str | None) -> State | None:
        """To the state named, or else along `next`; failing that home, or else to one by weight."""
        events, states = self._events, self.kind.states
        if named is None:
            if position.state in self._repeated:
                return self._repeated[position.state]
            if NEXT in events and events[NEXT].trigger(position) and position.state != self.idle:
                return states[position.state]
        elif named in states:
            jump = events[f"to {named}"]
            if position.state not in jump.transitions:
                events[FINISH].trigger(position)
            if jump.trigger(position):
                return states[named]
        events[FINISH].trigger(position)
        if not (HOME in events and events[HOME].trigger(position)) and BY_WEIGHT in events:
            events[BY_WEIGHT].trigger(position)
        return states.get(position.state)

    def _add(self, trigger: str, source: str, dest: str | None, weight: float = 1.0) -> None:
        if dest is not None and weight > 0:
            state = self.kind.states.get(dest)
            guard = partial(_is_open, state) if state and state.when else None
            self.graph.add_transition(trigger, [source], dest, guard, weight=weight)

    def _only_way_on(self, name: str) -> str | None:
        """Where a robot is sure to go from this state, unless a jump is named."""
        for trigger, source in ((NEXT, name), (HOME, self.idle), (BY_WEIGHT, self.idle)):
            if trigger in self._events and (edges := self._events[trigger].transitions.get(source)):
                return edges[0].dest if len(edges) == 1 and not edges[0].conditions else None
        return None


def _is_open(state: State, position: Position) -> bool:
    assert state.when is not None
    try:
        return state.when(position.robot)
    except MissingValue:
        # What the guard asks about has not been pushed or kept yet.
        return False
    except Exception as error:
        position.robot.runtime.accounting.blame(error, f"guard of {state.name}")
        position.robot.runtime.recorder.path_ended("script")
        return False
