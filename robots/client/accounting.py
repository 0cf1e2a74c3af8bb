"""Every wait on the server ends in `Accounting.account`.

That holds for a call on a socket, an `http` row, a measured push, a connect, a heartbeat and a plain
`expect`. So all of them treat `allow`, `cadence`, the generator's pauses and the run's end alike.
"""

import traceback
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any, Protocol

from robots.client.errors import Dropped, GameError, RowError, ScriptError, Timeout
from robots.client.requests import Call, Request, Wait
from robots.metrics.players import PlayerRecord
from robots.metrics.recorder import Recorder
from robots.metrics.signs import LONG_WAIT_S, Sign, SignKind
from robots.metrics.slice import BLOCKING_KINDS, CONNECT, CONNECTION, HEARTBEAT
from robots.system.secrets import redact

# Long waits are compared with all that took half as long.
_SLOW_S = LONG_WAIT_S / 2
# A connection that is cut sooner than this may have been turned away.
_SETTLED_S = 0.25
# An enum's member is slow to look up, and these are needed for every request.
_ANSWERED, _REQUEST = SignKind.ANSWERED.value, Wait.REQUEST
# Both are counted under one name. Only the target's says something of the robot's gate.
CONNECT_TARGET, CONNECT_OTHER = Call(CONNECT), Call(CONNECT)


class RobotStatus(Protocol):
    index: int
    online: bool
    # Cut by the run itself, and not back yet.
    is_recovering: bool
    is_unheard: bool

    @property
    def is_out_of_time(self) -> bool: ...


class ErrorPlace(Protocol):
    def where(self, row: Any) -> str: ...

    def example(self, where: str, name: str, reply: Any) -> dict[str, Any]: ...

    def note_failure(self, kind: str, name: str, text: str, now: float) -> None: ...


class Accounting:
    """One robot's outcomes."""

    __slots__ = ("_gate", "_pauses", "_place", "_player", "_recorder", "_signs_due_at", "_status", "waited_s")

    def __init__(
        self, recorder: Recorder, player: PlayerRecord, status: RobotStatus, place: ErrorPlace
    ) -> None:
        self._recorder = recorder
        self._pauses = recorder.pauses
        self._signs_due_at = recorder.signs.due_at
        self._player = player
        self._gate = player.gate
        self._status = status
        self._place = place
        # All the time that it has waited for other players.
        self.waited_s = 0.0

    def account(self, request: Request, now: float, error: RowError | None) -> None:
        """The request has ended: with this `error`, or else with its `reply`, which may hold a `code`."""
        request.is_done = True
        waited_s = now - request.sent_at
        if waited_s >= _SLOW_S:
            self._note_slow_wait(request, now, error)
        if error is not None:
            request.error = self._fail(request, now, error)
            return
        if request.wait is not _REQUEST:
            self._note_arrival(request, now)
            return
        call = request.call
        if now >= self._signs_due_at[_ANSWERED]:
            self._recorder.signs.note(SignKind.ANSWERED, now, int(self._status.online))
        if request.code is not None:
            if str(request.code) not in call.allow:
                request.error = self._fail(request, now, GameError(request.code, request.reply))
                return
            self._recorder.allowed(call.name, request.code)
        if self._player.streak and self._status.online:
            self._player.succeeded()
        if call.waiting:
            self._recorder.untimed(call.name)
            if self._gate is not None:
                self._gate.untimed(call.name)
            self._recorder.note_wait(call.name, waited_s)
            self.waited(call.name, waited_s)
            return
        latency_s = waited_s + request.late_s
        self._recorder.request(call.name, latency_s)
        if now > self._pauses.calm_until or now - latency_s < self._pauses.calm_from:
            paused_s = self.note_pause_in(call.name, latency_s, now)
            if self._gate is not None:
                self._gate.request(call.name, latency_s, paused_s)
        elif self._gate is not None:
            self._gate.request(call.name, latency_s, 0.0)

    def cut_off(self, cause: RowError, now: float) -> None:
        """The robot has lost its main connection. After a timeout, it hung up by itself."""
        self._player.cut_off(now, (isinstance(cause, Timeout) and cause.counted_as) or CONNECTION)

    def dropped(self, opened_at: float, now: float, online: int, is_cut: bool) -> None:
        """The server has cut or spoiled a connection, while `online` robots of this process were."""
        if self._player.dropped(now) and is_cut:
            kind = SignKind.CUT if now - opened_at >= _SETTLED_S else SignKind.CUT_EARLY
            self._recorder.signs.note(kind, now, online)

    def note_missing_push(self, name: str, reason: str, since: float, now: float) -> None:
        """A rhythm has stopped. It is no request, so only the time that it costs is judged."""
        self._recorder.failure(
            Timeout.kind,
            name,
            reason,
            request=False,
            doubted=self._pauses.may_explain(since, now),
            robot=self._status.index,
            example=lambda: self._place.example(self._place.where(None), name, None),
        )
        self._place.note_failure(Timeout.kind, name, reason, now)

    def starved(self, name: str, due_at: float, now: float, is_over: bool) -> None:
        """A push has been overdue until now. That may be told again while it lasts."""
        self._player.starved(due_at, now, name)
        if is_over:
            self._note_silence(name, SignKind.LISTENED, due_at, now)

    def waited(self, name: str, duration_s: float) -> None:
        """For other players."""
        self.waited_s += duration_s
        self._recorder.waited(name, duration_s)
        self._player.idled((now := perf_counter()) - duration_s, now)

    def note_pause_in(self, name: str, measured_s: float, now: float) -> float:
        """Keep the generator's part in a time that ends now, so that the server is not failed for it."""
        if paused_s := self._pauses.within_s(now - measured_s, now):
            self._recorder.paused(name, measured_s, paused_s)
        return paused_s

    def blame(self, error: BaseException, name: str) -> RowError:
        """Count whatever went wrong, unless that is done already."""
        if not isinstance(error, RowError):
            error = ScriptError(f"{type(error).__name__}: {error}{_place_in_plugin(error)}")
        return self.fail(error, name)

    def blame_outside_path(self, error: BaseException, name: str) -> None:
        """A guard, a push handler or a heartbeat that always raises must not leave the run valid."""
        if not self.blame(error, name).about_server:
            self._recorder.path_ended("script")

    def fail(
        self, error: RowError, name: str, latency_s: float | None = None, request: Request | None = None
    ) -> RowError:
        """Count a failure once, and return it for raising."""
        if not error.counted:
            error.counted, error.counted_as, now = True, name, perf_counter()
            where, text = self._place.where(request and request.row), str(error)
            doubted = error.about_server and self._pauses.may_explain(
                request.sent_at if request else now, now
            )
            self._recorder.failure(
                error.kind,
                name,
                text,
                latency_s=latency_s,
                request=error.about_server,
                doubted=doubted,
                where=where,
                robot=self._status.index,
                example=lambda: self._place.example(where, name, request and request.reply),
            )
            self._place.note_failure(error.kind, name, text, now)
            if self._gate is not None and error.about_server:
                self._gate.failed(name, text, latency_s, doubted)
                is_unheard = self._status.is_unheard and error.kind in BLOCKING_KINDS
                if is_unheard or (request is not None and request.call is CONNECT_TARGET):
                    self._gate.unreached(text, doubted)
        return error

    def _note_arrival(self, request: Request, now: float) -> None:
        """The successes that are no requests."""
        name, recorder, waited_s = request.call.name, self._recorder, max(now - request.sent_at, 0.0)
        if request.wait is Wait.HEARTBEAT:
            recorder.heartbeat(name, waited_s)
        elif request.wait is Wait.CONNECT:
            recorder.connected(waited_s)
            self.note_pause_in(name, waited_s, now)
        else:
            recorder.passed(name)
            recorder.note_wait(name, waited_s)
            recorder.signs.note(SignKind.PUSH_TAKEN, max(now, request.sent_at), int(self._status.online))
            if self._status.online:
                self._player.succeeded()
            if request.call.waiting:
                self.waited(name, waited_s)

    def _fail(self, request: Request, now: float, error: RowError) -> RowError:
        call = request.call
        awaited_at = max(request.sent_at, request.awaited_at)
        if request.wait is Wait.HEARTBEAT:
            self._recorder.heartbeat(call.name, None)
            return self.fail(error, HEARTBEAT, None, request)
        if isinstance(error, Dropped):
            if self._status.is_out_of_time and not call.waiting:
                self._recorder.unanswered()
                self._player.left_waiting(awaited_at, now)
            return error
        # Whatever else ends a request says nothing of how long the server would have taken.
        is_timed = request.wait is _REQUEST and not call.waiting and isinstance(error, GameError | Timeout)
        latency_s = now - request.sent_at + request.late_s if is_timed and error.about_server else None
        self.fail(error, call.name, latency_s, request)
        if isinstance(error, Timeout) and self._status.is_unheard and self._signs_due_at[SignKind.HEARD] < 0:
            self._recorder.signs.note(SignKind.UNHEARD, now, name=f"{call.name}: {redact(str(error))}")
        if latency_s is not None:
            self.note_pause_in(call.name, latency_s, now)
        if error.about_server and error.kind in BLOCKING_KINDS and awaited_at < inf:
            self._player.waited_in_vain(awaited_at, now, call.name)
        elif error.about_server:
            self._player.failed(call.name)
        return error

    def _note_slow_wait(self, request: Request, now: float, error: RowError | None) -> None:
        """Evidence of a silence, unless the wait was for other players or was a storm's own reconnect."""
        status, call = self._status, request.call
        if call.waiting or request.wait is Wait.CONNECT or (error is None and status.is_recovering):
            return
        if error is not None and (
            not error.about_server or (isinstance(error, Dropped) and not status.is_out_of_time)
        ):
            return
        name = HEARTBEAT if request.wait is Wait.HEARTBEAT else call.name
        kind = SignKind.WAITED if request.wait is _REQUEST else SignKind.LISTENED
        self._note_silence(name, kind, request.sent_at, now)

    def _note_silence(self, name: str, kind: SignKind, began_at: float, now: float) -> None:
        status, waited_s, paused_s = self._status, now - began_at, self._pauses.within_s(began_at, now)
        self._recorder.slow(name, waited_s - paused_s)
        if waited_s - paused_s >= LONG_WAIT_S:
            sign = Sign(now, kind, 1, 0, name, status.index, waited_s, paused_s, self._player.streak > 0)
            self._recorder.signs.note_long_wait(sign)


def _place_in_plugin(error: BaseException) -> str:
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        module = str(frame.f_globals.get("__name__"))
        if not module.startswith("robots.") or module.startswith("robots.starter."):
            return f" ({Path(frame.f_code.co_filename).name}:{line})"
    return ""
