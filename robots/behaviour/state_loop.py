"""A robot from its first login to its last logout: sessions of states, with reconnects in between."""

from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import cast

from robots.behaviour.context import PathTimes
from robots.behaviour.definitions import DEFAULT_MAX_STEPS, Routine, State
from robots.behaviour.robot import Robot
from robots.client.errors import Disconnected, Timeout
from robots.system.chance import CountedStream

# How often a robot looks again when no state is open to it.
RETRY_GUARDS_S = 0.1


class StateLoop:
    __slots__ = (
        "_idle", "_idle_before_s", "_lifecycle", "_path_began_at", "_path_times", "_random", "_robot",
        "_rounds", "_session_ends_at", "runtime",
    )  # fmt: skip

    def __init__(self, robot: Robot) -> None:
        self._robot = robot
        self._random = cast(CountedStream, robot.random)
        self.runtime = robot.runtime
        self._lifecycle = robot.runtime.lifecycle
        self._idle = robot.state
        self._rounds = robot.runtime.kind.rounds or inf
        self._session_ends_at = inf
        self._idle_before_s = 0.0
        # While it plays a state's path.
        self._path_times: PathTimes | None = None
        self._path_began_at = 0.0

    def path_s(self, now: float) -> tuple[float, PathTimes] | None:
        """How long its path has run, without its longest think; and how long that path took before."""
        if self._path_times is None:
            return None
        awake_s = self.runtime.recorder.pauses.awake_s(self._path_began_at, now)
        return awake_s - self._lifecycle.longest_rest_s, self._path_times

    def run(self) -> bool:
        """True when the robot has played its rounds, False when it has no reconnect left. Raises Retire."""
        robot, runtime = self._robot, self.runtime
        self._begin_session()
        if not self._log_in():
            return False
        while robot.round < self._rounds:
            if not self._lifecycle.online and not self._log_in_again(is_new_session=False):
                return False
            try:
                self._play_state()
                if robot.round >= self._rounds:
                    break
                if runtime.rejoining is not None and self._lifecycle.online:
                    runtime.rejoining.after_state(self._path_began_at)
                self._pause()
            except (Disconnected, Timeout):
                # Counted where it happened. The next turn of the loop connects again.
                continue
            if self._session_ends_at < inf and self._is_session_over():
                if runtime.context.is_single_session:
                    break
                if not self._take_break():
                    return False
        return True

    def log_out(self) -> None:
        """Collect the replies still due, run the logout path and close every connection.

        The logout path is left out once the run's grace is over.
        """
        runtime, logout = self.runtime, self.runtime.kind.logout
        was_stopping = self._lifecycle.begin_logout()
        runtime.pacer.replace_lateness(0.0)
        runtime.login.abandon()
        if runtime.walker:
            runtime.walker.stop()
        if runtime.real_time is not None:
            runtime.real_time.end_session()
        try:
            runtime.connections.settle_to_leave()
            self._lifecycle.allow_close()
            if self._lifecycle.online and logout is not None and not runtime.context.is_past_grace:
                runtime.paths.play(logout, DEFAULT_MAX_STEPS, is_counted=True, is_state=False)
        finally:
            runtime.connections.close_all()
            runtime.data_usage.end_session(perf_counter())
            self._lifecycle.end_logout(was_stopping)

    def _log_in(self) -> bool:
        self._go_idle()
        return self.runtime.login.get_online()

    def _log_in_again(self, is_new_session: bool) -> bool:
        self.runtime.history.checkpoints.note_login(is_new_session, self._random.draws)
        return self._log_in()

    def _is_session_over(self) -> bool:
        return perf_counter() >= self._session_ends_at

    def _take_break(self) -> bool:
        """Log out, stay away, and log in for a new session."""
        self.log_out()
        self.runtime.player.leave(perf_counter())
        self._lifecycle.rest(self._robot.random.uniform(*self.runtime.kind.offline_s))
        self._begin_session()
        return self._log_in_again(is_new_session=True)

    def _begin_session(self) -> None:
        runtime = self.runtime
        runtime.player.enter(perf_counter())
        runtime.data_usage.begin_session(perf_counter())
        runtime.position.restart()
        if runtime.real_time is not None:
            runtime.real_time.begin_session()
        runtime.pacer.restart(self._robot.index - self._robot.party.get("slot", 0))
        if runtime.kind.session_s:
            self._session_ends_at = perf_counter() + self._robot.random.uniform(*runtime.kind.session_s)

    def _play_state(self) -> None:
        robot, runtime = self._robot, self.runtime
        self._idle_before_s = runtime.idle_s()
        self._lifecycle.begin_state()
        state = self._choose_state()
        if state is None:
            self._go_idle()
            self._lifecycle.wait_until(perf_counter() + RETRY_GUARDS_S)
            return
        name = robot.state = state.name
        runtime.recorder.state(robot.type, name)
        self._path_began_at = perf_counter()
        runtime.history.note_state(name, self._random.draws, self._path_began_at)
        paths = state.paths
        path = None if not paths else paths[0] if len(paths) == 1 else robot.random.choice(paths)
        routine: Routine = path or _handler_routine(state)
        times = self._path_times = runtime.context.path_times[robot.type, name, path]
        if runtime.real_time is not None:
            runtime.real_time.begin_state(state)
        try:
            fault = runtime.paths.play(routine, state.max_steps, is_counted=True, is_state=True)
        finally:
            self._path_times = None
            if runtime.real_time is not None:
                runtime.real_time.end_state(state)
        if fault is None:
            times.ended += 1
            if (took_s := perf_counter() - self._path_began_at) > times.longest_s:
                times.longest_s = took_s
        robot.previous_state = name
        robot.round += 1
        if runtime.login.failed_tries and self._lifecycle.online:
            runtime.login.reset_backoff()
        if runtime.membership is not None:
            runtime.membership.end_turn(failed=fault is not None)

    def _choose_state(self) -> State | None:
        runtime = self.runtime
        if runtime.membership is None:
            return runtime.position.advance()
        agreed = runtime.membership.agree_on_state(runtime.position.propose())
        runtime.pacer.forgive(runtime.idle_s() - self._idle_before_s)
        return runtime.position.follow_leader(agreed)

    def _pause(self) -> None:
        pause_s = self.runtime.pacer.next_pause_s(self.runtime.idle_s() - self._idle_before_s)
        if pause_s > 0:
            self._go_idle()
            self._lifecycle.rest(pause_s)
        else:
            self._lifecycle.let_others_run()

    def _go_idle(self) -> None:
        self._robot.state = self._idle
        if self.runtime.real_time is not None:
            self.runtime.real_time.begin_pause()


def _handler_routine(state: State) -> Callable[[Robot], None]:
    def handle(robot: Robot) -> None:
        assert state.handler is not None
        named = state.handler(robot, robot.previous_state)
        if named is not None:
            robot.runtime.position.name_next(named)

    handle.__name__ = state.name
    return handle
