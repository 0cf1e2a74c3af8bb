"""Every wait on the server ends in `account`.

That holds for a call on a socket, an `http` row, a measured push, a connect, a heartbeat and a plain
`expect`. So all of them treat `allow`, `cadence`, the generator's pauses and the run's end alike.
"""

from __future__ import annotations

from collections.abc import Callable
from enum import Enum, auto
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

import msgspec

from robots.behaviour.definitions import Row
from robots.behaviour.errors import Dropped, GameError, RowError, Timeout
from robots.behaviour.ports import Call
from robots.metrics.signs import LONG_WAIT_S, Sign, SignKind
from robots.metrics.slice import BLOCKING_KINDS, CONNECTION, HEARTBEAT

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# Long waits are compared with all that took half as long.
_SLOW_S = LONG_WAIT_S / 2
# A connection that is cut sooner than this may have been turned away.
_SETTLED_S = 0.25
_ANSWERED = SignKind.ANSWERED.value


class Wait(Enum):
    REQUEST = auto()
    # A push that answers no request. It is among the requests only if it does not come.
    PUSH = auto()
    CONNECT = auto()
    HEARTBEAT = auto()


_REQUEST = Wait.REQUEST


class Request(msgspec.Struct):
    call: Call
    sent_at: float
    timeout_s: float
    # How far behind its cadence the robot was when it sent this.
    late_s: float = 0.0
    wait: Wait = _REQUEST
    # When the robot began to wait for it, if that was later than the sending; never, if it plays on.
    awaited_at: float = 0.0
    row: Row | None = None
    on_reply: Callable[[Any], None] | None = None
    is_done: bool = False
    reply: Any = None
    error: RowError | None = None


def begin(runtime: Runtime, call: Call, timeout_s: float, wait: Wait = _REQUEST) -> Request:
    """A request that is about to leave, which a garbage collection may first hold back."""
    if runtime.context.holding:
        runtime.sit_out_pause()
    return Request(call, perf_counter(), timeout_s, runtime.late_s if wait is _REQUEST else 0.0, wait)


def account(
    runtime: Runtime, request: Request, now: float, error: RowError | None = None, code: Any = None
) -> None:
    """The request has ended: with its `reply`, which may hold an error `code`; or with this `error`."""
    call, recorder = request.call, runtime.recorder
    request.is_done = True
    waited_s = now - request.sent_at
    if waited_s >= _SLOW_S:
        _note_slow_wait(runtime, request, now, error)
    if error is not None:
        request.error = _fail(runtime, request, now, error)
        return
    if request.wait is not _REQUEST:
        _note_arrival(runtime, request, now)
        return
    if now >= recorder.signs.due_at[_ANSWERED]:
        recorder.signs.note(SignKind.ANSWERED, now, int(runtime.online))
    if code is not None:
        if str(code) not in call.allow:
            request.error = _fail(runtime, request, now, GameError(code, request.reply))
            return
        recorder.allowed(call.name, code)
    if runtime.online:
        runtime.player.streak = 0
    if call.waiting:
        recorder.untimed(call.name)
        runtime.context.note_wait(call.name, waited_s)
        runtime.waited(call.name, waited_s)
        return
    recorder.request(call.name, waited_s + request.late_s)
    pauses = recorder.pauses
    if request.sent_at - request.late_s < pauses.calm_from or now > pauses.calm_until:
        runtime.note_pause_in(call.name, waited_s + request.late_s, now)


def account_cut_off(runtime: Runtime, cause: RowError, now: float) -> None:
    """The robot has lost its main connection. After a timeout, it hung up by itself."""
    runtime.player.cut_off(now, (isinstance(cause, Timeout) and cause.counted_as) or CONNECTION)


def account_drop(runtime: Runtime, opened_at: float, now: float, online: int) -> None:
    """The server has cut one of the robot's connections, while `online` robots of this process were."""
    if runtime.player.dropped(now):
        runtime.recorder.signs.note(
            SignKind.CUT if now - opened_at >= _SETTLED_S else SignKind.CUT_EARLY, now, online
        )


def _note_arrival(runtime: Runtime, request: Request, now: float) -> None:
    """The successes that are no requests."""
    name, recorder, waited_s = request.call.name, runtime.recorder, max(now - request.sent_at, 0.0)
    if request.wait is Wait.HEARTBEAT:
        recorder.heartbeat(name, waited_s)
    elif request.wait is Wait.CONNECT:
        recorder.connected(waited_s)
        runtime.note_pause_in(name, waited_s, now)
    else:
        recorder.passed(name)
        runtime.context.note_wait(name, waited_s)
        recorder.signs.note(SignKind.PUSH_TAKEN, max(now, request.sent_at), int(runtime.online))
        if runtime.online:
            runtime.player.streak = 0
        if request.call.waiting:
            runtime.waited(name, waited_s)


def _fail(runtime: Runtime, request: Request, now: float, error: RowError) -> RowError:
    call, recorder = request.call, runtime.recorder
    awaited_at = max(request.sent_at, request.awaited_at)
    if request.wait is Wait.HEARTBEAT:
        recorder.heartbeat(call.name, None)
        return runtime.fail(error, HEARTBEAT, since=request.sent_at)
    if isinstance(error, Dropped):
        if runtime.context.is_out_of_time and not call.waiting:
            recorder.unanswered()
            runtime.player.left_waiting(awaited_at, now)
        return error
    # Whatever else ends a request says nothing of how long the server would have taken.
    is_timed = request.wait is _REQUEST and not call.waiting and isinstance(error, GameError | Timeout)
    latency_s = now - request.sent_at + request.late_s if is_timed and error.about_server else None
    runtime.fail(error, call.name, latency_s, request.row, since=request.sent_at)
    if latency_s is not None:
        runtime.note_pause_in(call.name, latency_s, now)
    if error.about_server and error.kind in BLOCKING_KINDS and awaited_at < inf:
        runtime.player.waited_in_vain(awaited_at, now, call.name)
    elif error.about_server:
        runtime.player.failed(call.name)
    return error


def _note_slow_wait(runtime: Runtime, request: Request, now: float, error: RowError | None) -> None:
    """Evidence of a silence, unless the wait was for other players or was a storm's own reconnect."""
    context, recorder, call = runtime.context, runtime.recorder, request.call
    if call.waiting or request.wait is Wait.CONNECT:
        return
    if error is None and runtime.robot.index in context.recovering:
        return
    if error is not None and (
        not error.about_server or (isinstance(error, Dropped) and not context.is_out_of_time)
    ):
        return
    waited_s, paused_s = now - request.sent_at, recorder.pauses.within_s(request.sent_at, now)
    name = HEARTBEAT if request.wait is Wait.HEARTBEAT else call.name
    recorder.slow(name, waited_s - paused_s)
    if waited_s - paused_s >= LONG_WAIT_S:
        kind = SignKind.WAITED if request.wait is _REQUEST else SignKind.LISTENED
        robot, was_failing = runtime.robot.index, runtime.player.streak > 0
        recorder.signs.note_long_wait(Sign(now, kind, 1, 0, name, robot, waited_s, paused_s, was_failing))
