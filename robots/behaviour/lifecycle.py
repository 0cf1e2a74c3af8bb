"""A robot's life: sessions of states, with reconnects in between."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from math import inf
from time import perf_counter

from robots.behaviour import session
from robots.behaviour.context import PathTimes
from robots.behaviour.definitions import DEFAULT_MAX_STEPS, MAIN, Routine, State
from robots.behaviour.errors import Abandon, Disconnected, Dropped, RowError, Timeout, UpgradeRefused
from robots.behaviour.inbox import KEPT_FOR_PYTHON
from robots.behaviour.path import run_routine
from robots.behaviour.robot import Robot
from robots.behaviour.runtime import Runtime
from robots.metrics.signs import SignKind
from robots.system.secrets import redact

# How often a robot looks again when no state is open to it.
RETRY_GUARDS_S = 0.1


class Lifecycle:
    __slots__ = (
        "_after", "_beat_at", "_failed_tries", "_kind", "_login_began", "_machine", "_path_began_at",
        "_path_times", "_reconnects", "_robot", "_runtime", "_session_ends_at",
    )  # fmt: skip

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._runtime = robot.runtime
        self._kind = robot.runtime.kind
        self._machine = robot.runtime.context.machines[robot.type]
        self._reconnects = 0
        self._failed_tries = 0
        self._after: str | None = None
        self._beat_at: float | None = None
        self._session_ends_at = inf
        # While it tries to get online: since when, and its `idle_s` then.
        self._login_began: tuple[float, float] | None = None
        # While it plays a state's path.
        self._path_times: PathTimes | None = None
        self._path_began_at = 0.0

    @property
    def runtime(self) -> Runtime:
        return self._runtime

    @property
    def is_logging_in(self) -> bool:
        return self._login_began is not None

    def login_s(self, now: float) -> float:
        """How long this try to get online has taken, without its own pauses and the generator's."""
        if self._login_began is None:
            return 0.0
        began_at, idle_s = self._login_began
        return self._runtime.recorder.pauses.awake_s(began_at, now) - (self._runtime.idle_s - idle_s)

    def path_s(self, now: float) -> tuple[float, PathTimes] | None:
        """How long its path has run, without its longest think; and how long that path took before."""
        if self._path_times is None:
            return None
        awake_s = self._runtime.recorder.pauses.awake_s(self._path_began_at, now)
        return awake_s - self._runtime.longest_rest_s, self._path_times

    def run(self) -> bool:
        """True when the robot has played its rounds, False when it has no reconnect left. Raises Retire."""
        runtime, kind = self._runtime, self._kind
        self._begin_session()
        while not self._has_played_enough():
            if not runtime.online:
                self._machine.enter(self._robot, self._machine.idle)
                if not self._get_online():
                    return False
            try:
                self._play_state()
                if not self._has_played_enough():
                    self._pause()
            except (Disconnected, Timeout):
                # Counted where it happened. The next turn of the loop connects again.
                continue
            if perf_counter() >= self._session_ends_at and not self._has_played_enough():
                self.log_out()
                runtime.player.leave(perf_counter())
                runtime.rest(self._robot.random.uniform(*kind.offline_s))
                self._begin_session()
        return True

    def log_out(self) -> None:
        """Collect the replies still due, run the logout path and close every connection.

        The logout path is left out once the run's grace is over.
        """
        runtime = self._runtime
        was_stopping, runtime.stopping = runtime.stopping, False
        runtime.late_s, self._login_began = 0.0, None
        try:
            for connection in list(runtime.connections.values()):
                with suppress(RowError):
                    connection.settle_to_leave()
            runtime.leaving = True
            if runtime.online and self._kind.logout is not None and not runtime.context.is_past_grace:
                self._play(self._kind.logout)
        finally:
            session.disconnect_all(self._robot)
            runtime.leaving = False
            runtime.stopping |= was_stopping

    def _has_played_enough(self) -> bool:
        return self._kind.rounds is not None and self._robot.round >= self._kind.rounds

    def _begin_session(self) -> None:
        kind = self._kind
        self._runtime.player.enter(perf_counter())
        self._runtime.named_state = kind.start
        self._after = self._beat_at = None
        if kind.session_s:
            self._session_ends_at = perf_counter() + self._robot.random.uniform(*kind.session_s)

    def _get_online(self) -> bool:
        runtime = self._runtime
        policy = runtime.context.playbook.endpoints[MAIN].reconnect
        fault = runtime.interruption
        # A login is not due on any beat.
        late_s, runtime.late_s = runtime.late_s, 0.0
        while not runtime.online:
            session.disconnect_all(self._robot)
            if fault is not None and not isinstance(fault, Dropped):
                if policy.limit is not None and self._reconnects >= policy.limit:
                    runtime.interruption = fault
                    return False
                self._reconnects += 1
                first_s, longest_s = policy.backoff_s
                pause_s = min(first_s * 2 ** min(self._failed_tries, 32), longest_s)
                self._failed_tries += 1
                # Jitter, or robots that were dropped together would all come back together.
                deadline = perf_counter() + pause_s * runtime.context.jitter.uniform(0.5, 1.0)
                while runtime.wait(deadline):
                    pass
            self._login_began = perf_counter(), runtime.idle_s
            fault = self._play(self._log_in, is_path=False) or runtime.interruption
            if fault is None and not runtime.online:
                # The login itself closed the connection; trying again at once would spin.
                fault = Disconnected()
            self._note_login(None if runtime.online else fault)
        runtime.late_s = late_s
        return True

    def _note_login(self, fault: RowError | None) -> None:
        runtime, now = self._runtime, perf_counter()
        if fault is None:
            runtime.context.longest_login_s = max(runtime.context.longest_login_s, self.login_s(now))
        elif fault.about_server and fault.counted_as:
            runtime.player.turned_away(now, fault.counted_as)
            # A timeout tells of a silent server instead.
            if not isinstance(fault, Timeout):
                is_answer = isinstance(fault, UpgradeRefused) or not isinstance(fault, Disconnected)
                kind = SignKind.REFUSED if is_answer else SignKind.UNCONNECTED
                runtime.recorder.signs.note(kind, now, name=f"{fault.counted_as}: {redact(str(fault))}")
        self._login_began = None

    def _resume(self) -> None:
        robot, runtime = self._robot, self._runtime
        saved, runtime.resume = dict(robot.saved), None
        self._get_online()
        robot.saved.update(saved)
        runtime.resume = self._resume

    def _log_in(self, robot: Robot) -> None:
        session.connect(robot, MAIN, login=True)

    def _play_state(self) -> None:
        robot, runtime = self._robot, self._runtime
        runtime.idle_s = runtime.longest_rest_s = 0.0
        state = self._machine.choose(robot, runtime.named_state, self._after)
        if runtime.membership:
            agreed = runtime.membership.agree_on_state(state.name if state else None)
            state = None if agreed is None else self._kind.states[agreed]
            self._forgive(runtime.idle_s)
        runtime.named_state = None
        if state is None:
            self._after = None
            self._machine.enter(robot, self._machine.idle)
            deadline = perf_counter() + RETRY_GUARDS_S
            while runtime.wait(deadline):
                pass
            return
        self._machine.enter(robot, state.name)
        runtime.recorder.state(robot.type, state.name)
        self._after = state.name
        runtime.resume = self._resume
        routine = self._routine_of(state)
        key = robot.type, state.name, routine if state.paths else None
        times = runtime.context.path_times.get(key) or runtime.context.path_times.setdefault(key, PathTimes())
        self._path_times, self._path_began_at = times, perf_counter()
        try:
            fault = self._play(routine, state.max_steps)
        finally:
            runtime.resume = self._path_times = None
        if fault is None:
            times.ended += 1
            times.longest_s = max(times.longest_s, perf_counter() - self._path_began_at)
        robot.previous_state = state.name
        robot.round += 1
        if runtime.online:
            self._failed_tries = 0
        if runtime.membership:
            runtime.membership.end_turn(failed=fault is not None)

    def _routine_of(self, state: State) -> Routine:
        paths = state.paths
        if paths:
            return paths[0] if len(paths) == 1 else self._robot.random.choice(paths)
        return _handler_routine(state)

    def _play(
        self, routine: Routine, max_steps: int = DEFAULT_MAX_STEPS, is_path: bool = True
    ) -> RowError | None:
        """Run one whole path, from a clean slate to clearing its values. Returns what ended it early."""
        runtime = self._runtime
        inbox, context = runtime.inbox, runtime.context
        if inbox:
            inbox.forget(but=context.lasting, newest=KEPT_FOR_PYTHON if context.open_ended else 0)
        runtime.path_mark = inbox.serial
        try:
            run_routine(self._robot, routine, max_steps)
        except Abandon:
            return runtime.interruption
        except RowError as fault:
            if not isinstance(fault, Dropped) and (is_path or not fault.about_server):
                runtime.recorder.path_ended(fault.kind)
            return fault.with_traceback(None)
        finally:
            self._robot.saved.clear()
        runtime.progress += 1
        if is_path:
            runtime.recorder.path_ended(None)
        return None

    def _pause(self) -> None:
        runtime, kind = self._runtime, self._kind
        pause_s = self._until_next_beat(kind.cadence_s) if kind.cadence_s else kind.interval_s[1]
        if pause_s <= 0:
            runtime.breathe()
            return
        if not kind.cadence_s:
            pause_s = self._robot.random.uniform(*kind.interval_s)
        self._machine.enter(self._robot, self._machine.idle)
        runtime.rest(pause_s)

    def _forgive(self, waited_s: float) -> None:
        """A party sets its members' pace, so one that is behind could otherwise never catch up."""
        if self._beat_at is not None:
            forgiven_s = min(waited_s, self._runtime.late_s)
            self._beat_at += forgiven_s
            self._runtime.late_s -= forgiven_s

    def _until_next_beat(self, cadence_s: float) -> float:
        now = self._runtime.context.beat_clock(perf_counter())
        if self._runtime.idle_s >= cadence_s:
            # No server could have kept this beat, so the beat starts afresh.
            self._beat_at = now
        else:
            self._beat_at = (now if self._beat_at is None else self._beat_at) + cadence_s
        # A robot that is behind owes that time to the server: a real player would have sent on the beat.
        self._runtime.late_s = max(now - self._beat_at, 0.0)
        return self._beat_at - now


def _handler_routine(state: State) -> Callable[[Robot], None]:
    def handle(robot: Robot) -> None:
        assert state.handler is not None
        named = state.handler(robot, robot.previous_state)
        if named is not None:
            robot.runtime.name_next_state(named)

    handle.__name__ = state.name
    return handle
