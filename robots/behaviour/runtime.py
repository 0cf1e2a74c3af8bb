"""A robot's working state: its connections, its inbox, and how it waits and counts its failures."""

from __future__ import annotations

import traceback
from collections import deque
from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import IDLE, MAIN, RobotType, Row
from robots.behaviour.errors import Abandon, Retire, RowError, ScriptError
from robots.behaviour.inbox import Inbox
from robots.behaviour.pushes import apply_rule
from robots.behaviour.values import as_text
from robots.files.problems import suggest
from robots.metrics.players import PlayerRecord
from robots.metrics.signs import SignKind
from robots.metrics.slice import PUSH_HANDLER
from robots.system.secrets import redact

if TYPE_CHECKING:
    from robots.behaviour.accounting import Request
    from robots.behaviour.context import RunContext
    from robots.behaviour.party import Membership
    from robots.behaviour.ports import Connection, Host
    from robots.behaviour.robot import Robot

# What an error example shows of the traffic before it.
RECENT_MESSAGES = 6
RECENT_LENGTH = 300
# Python that never waits lets other robots run this often.
CALLS_PER_BREATH = 128

_HOLD_POLL_S = 0.01
_OUR_CODE = Path(__file__).parent.parent


class Runtime:
    """Internal. Plug-ins use the Robot."""

    __slots__ = (
        "call_mark",
        "calls_without_waiting",
        "connections",
        "context",
        "coordinator_answer",
        "host",
        "idle_s",
        "in_flight",
        "inbox",
        "interruption",
        "kind",
        "late_s",
        "leaving",
        "longest_rest_s",
        "membership",
        "named_state",
        "online",
        "path_depth",
        "path_mark",
        "player",
        "progress",
        "reading",
        "recent",
        "recorder",
        "resting",
        "resume",
        "robot",
        "row",
        "sent_at",
        "stopping",
        "timers",
    )  # fmt: skip

    def __init__(self, robot: Robot, kind: RobotType, context: RunContext, host: Host) -> None:
        self.robot = robot
        self.kind = kind
        self.context: RunContext = context
        self.recorder = context.recorder
        self.host = host
        self.player = PlayerRecord(context.recorder.players)
        # What it waits for besides its sockets' own calls. The end of the run waits for it too.
        self.in_flight: Request | None = None
        self.connections: dict[str, Connection] = {}
        self.inbox = Inbox()
        # The inbox's serial when the path began, and when the last message was sent.
        self.path_mark = 0
        self.call_mark = 0
        self.sent_at = perf_counter()
        # (direction, name, body)
        self.recent: deque[tuple[str, str, Any]] = deque(maxlen=RECENT_MESSAGES)
        self.timers: dict[str, float] = {}
        self.row: Row | None = None
        self.path_depth = 0
        self.named_state: str | None = None
        self.membership: Membership | None = None
        self.coordinator_answer: list[Any] | None = None
        # How far behind its cadence this state began.
        self.late_s = 0.0
        # How much of this state went on thinking and on waiting for other players.
        self.idle_s = 0.0
        self.longest_rest_s = 0.0
        # Why the main connection was lost, until the robot connects again.
        self.interruption: RowError | None = None
        # Connects again in the middle of a state.
        self.resume: Callable[[], None] | None = None
        self.online = False
        self.stopping = False
        # Logging out, so the server may close the connection.
        self.leaving = False
        # Inside a push handler, which runs outside the robot's own turn.
        self.reading = False
        # A robot is stuck if it neither rests, nor ends a row, nor gets what its Python waits for.
        self.resting = False
        self.progress = 0
        self.calls_without_waiting = 0

    def connection(self, name: str) -> Connection:
        if name in self.connections:
            return self.connections[name]
        endpoints = self.context.playbook.endpoints
        if name not in endpoints:
            raise ScriptError(f'there is no connection "{name}".{suggest(name, endpoints)}')
        hint = "`locate` runs before it is made" if name == MAIN else "use the `connect` op first"
        raise ScriptError(f'connection "{name}" is not open: {hint}.')

    def set_online(self, online: bool) -> None:
        self.context.online += online - self.online
        self.online = online
        if online:
            self.context.recovering.discard(self.robot.index)
            self.player.admitted(now := perf_counter())
            self.recorder.signs.note(SignKind.ADMITTED, now)

    def deadline(self, began_at: float, timeout_s: float) -> float:
        """When a timeout ends, as far as is known now. The generator's pauses do not use it up."""
        return began_at + timeout_s + self.recorder.pauses.within_s(began_at, perf_counter())

    def wait_within(self, began_at: float, timeout_s: float) -> bool:
        """Wait for news as `wait` does. False once the timeout is over."""
        return self.wait(self.deadline(began_at, timeout_s)) or perf_counter() < self.deadline(
            began_at, timeout_s
        )

    def has_requests_in_flight(self) -> bool:
        return self.in_flight is not None or any(link.is_awaiting() for link in self.connections.values())

    def is_at_last_request(self) -> bool:
        """Whether no later row of this path sends anything, as far as its `next` rows show."""
        rows, row, seen = self.context.playbook.rows, self.row, set()
        while row is not None and row.id not in seen:
            seen.add(row.id)
            if (row := rows.get(row.next)) and row.facts.messages:
                return False
        return True

    def is_quiet(self) -> bool:
        """Whether no latency is being measured."""
        return self.in_flight is None and all(link.is_quiet() for link in self.connections.values())

    def wait(self, deadline: float) -> bool:
        """Wait for news or the deadline (False), unless the run is ending or the robot was cut off."""
        self.check_in()
        in_time = self.host.wait(deadline)
        return in_time or self.stopping or self.interruption is not None

    def check_in(self) -> None:
        if self.stopping:
            raise Retire
        if self.interruption:
            raise self.interruption.with_traceback(None)

    def rest(self, seconds: float) -> None:
        began_at = perf_counter()
        deadline = began_at + seconds
        self.idle_s += seconds
        if seconds > self.longest_rest_s:
            self.longest_rest_s = seconds
        self.resting = True
        try:
            while self.wait(deadline):
                pass
        finally:
            self.resting = False
            if not self.online and not self.interruption:
                self.player.idled(began_at, perf_counter())

    def waited(self, name: str, duration_s: float) -> None:
        self.idle_s += duration_s
        self.recorder.waited(name, duration_s)
        self.player.idled((now := perf_counter()) - duration_s, now)

    def note_pause_in(self, name: str, measured_s: float, now: float) -> None:
        """Keep the generator's part in a time that ends now, so that the server is not failed for it."""
        if paused_s := self.recorder.pauses.within_s(now - measured_s, now):
            self.recorder.paused(name, measured_s, paused_s)

    def sit_out_pause(self) -> None:
        """Hold a request back while the generator pauses, then spread the held ones over as long again."""
        context = self.context
        while context.holding:
            self.host.wait(perf_counter() + _HOLD_POLL_S)
        deadline = perf_counter() + context.jitter.uniform(0, context.last_pause_s)
        while self.host.wait(deadline):
            pass

    def breathe(self) -> None:
        """Let other robots run, if this one has not waited since its last breath."""
        if not self.host.has_waited:
            self.host.wait(0)
            if self.stopping:
                raise Retire
        self.host.has_waited = False

    def pace(self) -> None:
        """Keep a loop in the user's Python from holding the process, whatever errors it swallows."""
        host = self.host
        self.calls_without_waiting = 0 if host.has_waited else self.calls_without_waiting + 1
        host.has_waited = False
        if self.calls_without_waiting >= CALLS_PER_BREATH:
            self.calls_without_waiting = 0
            self.breathe()
            if self.interruption:
                raise Abandon

    def name_next_state(self, name: str) -> None:
        if name not in self.kind.states and name != IDLE:
            raise ScriptError(f'there is no state "{name}".{suggest(str(name), self.kind.states)}')
        self.named_state = name

    def receive(self, name: str, body: Any, read_at: float, size: int, code: Any = None) -> None:
        """Take in a push: rules and handlers first, so that a waiting row wakes to fresh values."""
        context = self.context
        self.recorder.push(name)
        self.recent.append(("push", name, body))
        rule = context.playbook.push_rules.get(name)
        handlers = context.playbook.push_handlers.get(name, ())
        if rule or handlers:
            self.reading = True
            try:
                if rule:
                    apply_rule(rule, body, self.robot.kept)
                for handler in handlers:
                    handler(self.robot, body)
            except Retire:
                pass
            except (Exception, SystemExit) as error:
                if not self.blame(error, PUSH_HANDLER + name).about_server:
                    # Or a handler that always raises would leave the run valid.
                    self.recorder.path_ended("script")
            finally:
                self.reading = False
        if context.open_ended or name in context.awaited:
            self.inbox.add(name, body, read_at, size, code)

    def blame(self, error: BaseException, name: str) -> RowError:
        """Count whatever went wrong, unless that is done already."""
        if not isinstance(error, RowError):
            error = ScriptError(f"{type(error).__name__}: {error}{_place_in_plugin(error)}")
        return self.fail(error, name)

    def fail(
        self,
        error: RowError,
        name: str,
        latency_s: float | None = None,
        row: Row | None = None,
        since: float | None = None,
    ) -> RowError:
        """Count a failure once, and return it for raising. What failed began at `since`, or just now."""
        if not error.counted:
            error.counted, error.counted_as, now = True, name, perf_counter()
            row = row or self.row
            where = f"{row.where} (row {row.id})" if row else ""
            self.recorder.failure(
                error.kind,
                name,
                redact(str(error)),
                latency_s=latency_s,
                request=error.about_server,
                doubted=error.about_server and self.recorder.pauses.may_explain(since or now, now),
                where=where,
                example=lambda: self._example(where),
            )
        return error

    def _example(self, where: str) -> dict[str, Any]:
        recent = [describe_message(*entry)[:RECENT_LENGTH] for entry in self.recent]
        robot = self.robot
        return {
            "robot": robot.index,
            "type": robot.type,
            "state": robot.state,
            "row": where,
            "recent": recent,
        }


def describe_message(direction: str, name: str, body: Any) -> str:
    try:
        text = "" if body is None else repr(body) if isinstance(body, bytes) else as_text(body)
    except (TypeError, ValueError):
        text = repr(body)
    return redact(f"{direction} {name} {text}".rstrip())


def _place_in_plugin(error: BaseException) -> str:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if not file.is_relative_to(_OUR_CODE) or file.parent.name == "starter":
            return f" ({file.name}:{line})"
    return ""
