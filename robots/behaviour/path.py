"""Runs a path: one loop over its rows, with a stack of its own for sub-paths."""

from __future__ import annotations

from inspect import ismethod
from typing import TYPE_CHECKING

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, Routine, Row
from robots.behaviour.errors import Dropped, RowError, ScriptError, StepLimit, Timeout
from robots.behaviour.flow import END_ID, FAILED_ID, Jump, Move
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

# A path that never waits lets other robots run this often.
STEPS_PER_BREATH = 128
# Paths that Python or `connect` start inside other paths; deeper than this is a cycle.
MAX_NESTING = 16


def run_routine(robot: Robot, routine: Routine, max_steps: int = DEFAULT_MAX_STEPS) -> None:
    """Run a path or a Python function. Whatever ends it early is counted, then raised as a RowError."""
    runtime = robot.runtime
    outer_row = runtime.row
    runtime.path_depth += 1
    try:
        if runtime.path_depth > MAX_NESTING:
            raise StepLimit(f"paths are nested more than {MAX_NESTING} deep.")
        if isinstance(routine, str):
            _run_rows(robot, routine, max_steps)
        else:
            routine(robot)
            if not ismethod(routine):  # That is our own; the user's fails under its name, so it passes too.
                runtime.recorder.passed(_name_of(routine, robot))
    except (Exception, SystemExit) as error:
        raise runtime.blame(error, _name_of(routine, robot)) from None
    finally:
        runtime.path_depth -= 1
        runtime.row = outer_row


def _name_of(routine: Routine, robot: Robot) -> str:
    return routine if isinstance(routine, str) else getattr(routine, "__name__", robot.state)


def _run_rows(robot: Robot, first: str, max_steps: int) -> None:
    runtime = robot.runtime
    rows, edges = runtime.context.playbook.rows, runtime.recorder.edges
    callers: list[Row] = []
    next_id = _existing(robot, first)
    steps = 0
    while True:
        while next_id == END_ID:
            if not callers:
                return
            caller = callers.pop()
            next_id = caller.next
            edges[caller.id, next_id] += 1
        row = runtime.row = rows[next_id]
        steps += 1
        if steps > max_steps:
            raise StepLimit(f"the path did not end within {max_steps} steps. Raise the state's max_steps?")
        if not steps % STEPS_PER_BREATH:
            runtime.breathe()
        try:
            jump = row.run(robot)
            if jump is None:
                next_id = row.next
            elif type(jump) is not Jump:
                raise ScriptError(f'op "{row.op}" must return nothing, goto(id) or END, not {jump!r}.')
            else:
                next_id = _existing(robot, jump.row)
                if jump.move is Move.ENTER:
                    callers.append(row)
                elif jump.move is Move.LEAVE:
                    callers.clear()
        except (Exception, SystemExit) as error:
            next_id = _recover(robot, row, callers, runtime.blame(error, row.op))
        else:
            runtime.progress += 1
            edges[row.id, next_id] += 1


def _existing(robot: Robot, row: str) -> str:
    rows = robot.runtime.context.playbook.rows
    if row not in rows and row != END_ID:
        raise ScriptError(f'there is no row "{row}".{suggest(row, rows)}')
    return row


def _recover(robot: Robot, row: Row, callers: list[Row], error: RowError) -> str:
    """The nearest `on_error`: the row's own, or that of a row which entered its path."""
    edges = robot.runtime.recorder.edges
    if isinstance(error, Dropped):
        raise error
    edges[row.id, FAILED_ID] += 1
    while row.on_error is None:
        if not callers:
            raise error
        row = callers.pop()
    edges[row.id, row.on_error] += 1
    if row.on_error == END_ID and not callers and not error.about_server:
        # The path still ends by this fault, which must count towards an invalid run.
        raise error
    runtime = robot.runtime
    if runtime.resume and isinstance(runtime.interruption, Timeout):
        # It was the robot that hung up, to be rid of the late reply; the row's way out must still work.
        runtime.resume()
    return row.on_error
