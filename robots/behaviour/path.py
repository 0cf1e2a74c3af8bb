"""Runs a robot's paths: one loop over the rows, with a stack of its own for sub-paths.

That loop is a generator, which `Waiter.run` resumes wherever a reply is read. So it yields None before
anything that may block, to get back to the robot's own greenlet.
"""

from __future__ import annotations

from collections.abc import Iterator
from inspect import ismethod
from typing import TYPE_CHECKING

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, Routine, Row
from robots.behaviour.errors import Abandon, StepLimit
from robots.behaviour.flow import END_ID, FAILED_ID, Jump, Move
from robots.behaviour.inbox import KEPT_FOR_PYTHON
from robots.client.errors import Dropped, RowError, ScriptError, Timeout
from robots.client.requests import Request
from robots.files.problems import suggest

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# A path that never waits lets other robots run this often.
STEPS_PER_YIELD = 128
# Paths that Python or `connect` start inside other paths; deeper than this is a cycle.
MAX_NESTING = 16


class PathRunner:
    __slots__ = (
        "_context", "_depth", "_history", "_inbox", "_may_reconnect", "_recorder", "_robot", "_runtime",
        "_waiter", "progress", "row",
    )  # fmt: skip

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._robot = runtime.robot
        self._context = runtime.context
        self._history = runtime.history
        self._inbox = runtime.inbox
        self._recorder = runtime.recorder
        self._waiter = runtime.waiter
        self._depth = 0
        self._may_reconnect = False
        self.row: Row | None = None
        # A robot is stuck if it neither rests, nor ends a row, nor gets what its Python waits for.
        self.progress = 0

    def note_progress(self) -> None:
        self.progress += 1

    def play(self, routine: Routine, max_steps: int, is_counted: bool, is_state: bool) -> RowError | None:
        """Run one whole path, from a clean slate to clearing its values. Returns what ended it early."""
        context = self._context
        self._inbox.begin_path(context.lasting, KEPT_FOR_PYTHON if context.open_ended else 0)
        outer_may_reconnect, self._may_reconnect = self._may_reconnect, is_state
        try:
            self.run(routine, max_steps)
        except Abandon:
            return self._runtime.lifecycle.interruption
        except RowError as fault:
            if not isinstance(fault, Dropped) and (is_counted or not fault.about_server):
                self._recorder.path_ended(fault.kind)
            return fault.with_traceback(None)
        finally:
            self._may_reconnect = outer_may_reconnect
            self._robot.saved.clear()
        self.progress += 1
        if is_counted:
            self._recorder.path_ended(None)
        return None

    def run(self, routine: Routine, max_steps: int = DEFAULT_MAX_STEPS) -> None:
        """Run a path or a Python function. Whatever ends it early is counted, then raised as a RowError."""
        outer_row = self.row
        self._depth += 1
        try:
            if self._depth > MAX_NESTING:
                raise StepLimit(f"paths are nested more than {MAX_NESTING} deep.")
            if isinstance(routine, str):
                self._waiter.run(self._steps(routine, max_steps))
            else:
                routine(self._robot)
                if not ismethod(
                    routine
                ):  # That is our own; the user's fails under its name, so it passes too.
                    self._recorder.passed(self._name_of(routine))
        except (Exception, SystemExit) as error:
            raise self._runtime.accounting.blame(error, self._name_of(routine)) from None
        finally:
            self._depth -= 1
            self.row = outer_row

    def is_at_last_request(self) -> bool:
        """Whether no later row of this path sends anything, as far as its `next` rows show."""
        rows, row, seen = self._context.playbook.rows, self.row, set()
        while row is not None and row.id not in seen:
            seen.add(row.id)
            if (row := rows.get(row.next)) and row.facts.messages:
                return False
        return True

    def _name_of(self, routine: Routine) -> str:
        return routine if isinstance(routine, str) else getattr(routine, "__name__", self._robot.state)

    def _steps(self, next_id: str, max_steps: int) -> Iterator[Request | None]:
        robot, context = self._robot, self._context
        rows, edges = context.playbook.rows, self._recorder.edges
        callers: list[Row] = []
        steps = 0
        # Whether time may have passed since the history's last event.
        has_waited = True
        if next_id not in rows:
            self._check_exists(next_id)
        while True:
            while next_id == END_ID:
                if not callers:
                    return
                row = callers.pop()
                next_id = row.next
                edges[row.id, next_id] += 1
            row = self.row = rows[next_id]
            steps += 1
            if steps > max_steps:
                raise StepLimit(
                    f"the path did not end within {max_steps} steps. Raise the state's max_steps?"
                )
            if may_block := row.may_block or context.holding or not steps % STEPS_PER_YIELD:
                yield None
                if not steps % STEPS_PER_YIELD:
                    self._runtime.lifecycle.let_others_run()
            self._history.note_row(row.id, has_waited or may_block)
            has_waited = may_block
            try:
                result = row.run(robot)
                if type(result) is Request:
                    while not result.is_done:
                        yield result
                    if result.error is not None:
                        raise result.error
                    edge = row.usual_edge
                else:
                    edge = row.usual_edge if result is None else (row.id, self._jump(row, result, callers))
            except (Exception, SystemExit) as error:
                failure = self._runtime.accounting.blame(error, row.op)
            else:
                self.progress += 1
                edges[edge] += 1
                next_id = edge[1]
                continue
            has_waited = True
            yield None
            next_id = self._recover(row, callers, failure)

    def _jump(self, row: Row, jump: object, callers: list[Row]) -> str:
        if type(jump) is not Jump:
            raise ScriptError(f'op "{row.op}" must return nothing, goto(id) or END, not {jump!r}.')
        self._check_exists(jump.row)
        if jump.move is Move.ENTER:
            callers.append(row)
        elif jump.move is Move.LEAVE:
            callers.clear()
        return jump.row

    def _check_exists(self, row: str) -> None:
        rows = self._context.playbook.rows
        if row not in rows and row != END_ID:
            raise ScriptError(f'there is no row "{row}".{suggest(row, rows)}')

    def _recover(self, row: Row, callers: list[Row], error: RowError) -> str:
        """The nearest `on_error`: the row's own, or that of a row which entered its path."""
        edges = self._recorder.edges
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
        if self._may_reconnect and isinstance(self._runtime.lifecycle.interruption, Timeout):
            # It was the robot that hung up, to be rid of the late reply; the row's way out must still work.
            saved = dict(self._robot.saved)
            self._runtime.login.get_online()
            self._robot.saved.update(saved)
        return row.on_error
