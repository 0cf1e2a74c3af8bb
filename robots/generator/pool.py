"""The robots of one process: gives each its index, lets them play, and stops them."""

from collections.abc import Callable, Collection
from contextlib import suppress
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

import gevent
from gevent.event import AsyncResult, Event

from robots.behaviour.context import RunContext
from robots.behaviour.coordination import Assignment, Outcome, Verb
from robots.behaviour.errors import Retire
from robots.behaviour.overdue import shut_out_late_logins
from robots.behaviour.robot import Robot
from robots.behaviour.runtime import Runtime
from robots.behaviour.state_loop import StateLoop
from robots.client.errors import ConnectFailed, Disconnected
from robots.scenario.account_table import AccountTable

# For robots that are interrupted to run their `finally` blocks.
_UNWINDING_S = 1.0
# Before a pause, replies in flight get this long to land.
_DRAIN_S = 0.1
_DRAIN_POLL_S = 0.005
_LOGOUT_GAP_S = 0.004
_END_POLL_S = 0.05
# After the end, requests in flight get this long to reach their timeouts, or the grace if that is longer.
MAX_END_WAIT_S = 30.0

# Is given the coordinator's answer, which is None if there is no room, and says whether the robot may start.
Admit = Callable[[Assignment | None], bool]


def _admit_any(_: Assignment | None) -> bool:
    return True


class _Admission(NamedTuple):
    assignment: Assignment | None = None
    packed_account: bytes | None = None

    @classmethod
    def of(cls, answer: list[Any]) -> "_Admission":
        end = 1 + len(Assignment._fields)
        return cls() if answer[0] == Outcome.FULL else cls(Assignment(*answer[1:end]), *answer[end:])


class RobotCounts(NamedTuple):
    alive: int
    online: int
    # Cut by `drop_connections`, and not logged in again yet.
    recovering: int


class RobotPool:
    """Serves one run. It knows each robot by a ticket, as the coordinator does."""

    def __init__(
        self,
        context: RunContext,
        tell_coordinator: Callable[[list[Any]], None],
        new_loop: Callable[[Robot], StateLoop] = StateLoop,
    ) -> None:
        self.context = context
        self._new_loop = new_loop
        # Robots that ended cut off by the server, with no reconnect left.
        self.dropped_out = 0
        self._tell_coordinator = tell_coordinator
        self._tickets = count()
        self._joining: dict[int, AsyncResult[_Admission]] = {}
        self._loops: dict[int, StateLoop] = {}
        self._greenlets: dict[int, Any] = {}
        self._emptied = Event()
        self._began_at = perf_counter()

    def play(self, admit: Admit = _admit_any) -> None:
        """One robot's whole life, in the caller's greenlet. Killing that greenlet logs the robot out."""
        ticket = next(self._tickets)
        if self.context.ending or (robot := self._join(ticket, admit)) is None:
            return
        loop = self._loops[ticket] = self._new_loop(robot)
        self._greenlets[ticket] = gevent.getcurrent()
        try:
            self._note_end(robot.runtime, has_played=loop.run())
        except Retire:
            pass
        except BaseException as error:
            if isinstance(error, gevent.GreenletExit) and not self.context.ending:
                self._tell(ticket, Verb.LEAVING)
                # Locust waits for each user that it kills, so the logout goes on without this greenlet.
                self._greenlets[ticket] = gevent.spawn(self._leave, loop, ticket, free_index=True)
            else:
                self._remove(ticket, free_index=True)
            raise
        self._leave(loop, ticket, free_index=False)

    def hear(self, notice: list[Any]) -> None:
        ticket, question, answer = notice
        if ticket in self._joining:
            self._joining[ticket].set(_Admission.of(answer))
        elif (loop := self._loops.get(ticket)) and loop.runtime.membership:
            loop.runtime.membership.hear(question, answer)

    def stop(self, grace_s: float, is_hurried: Callable[[], bool] = lambda: False) -> None:
        """Robots start nothing new, and have `grace_s` to log out.

        A request in flight is then still given its reply or its timeout, unless the end is hurried.
        """
        began_at = perf_counter()
        shut_out_late_logins(self.loops(), began_at, run_s=began_at - self._began_at)
        self._halt()
        runtimes = self._runtimes()
        # Logouts in one burst would queue in the generator, and that wait would pass for latency.
        gap_s = min(_LOGOUT_GAP_S, grace_s / 2 / max(len(runtimes), 1))
        for place, runtime in enumerate(runtimes):
            if (early_s := began_at + place * gap_s - perf_counter()) > 0:
                gevent.sleep(early_s)
            runtime.waiter.wake_soon()
        self._emptied.clear()
        if self._loops:
            self._emptied.wait(max(began_at + grace_s - perf_counter(), 0))
        self.context.end_grace(is_out_of_time=False)
        awake_s = self.context.recorder.pauses.awake_s
        while self._loops and awake_s(began_at, perf_counter()) < MAX_END_WAIT_S and not is_hurried():
            for ticket, loop in self._loops.items():
                loop.runtime.lifecycle.stop(even_a_logout=True)
                gevent.get_hub().loop.run_callback(self._interrupt, ticket)
            self._emptied.wait(_END_POLL_S)
            if not any(runtime.connections.has_requests_in_flight() for runtime in self._runtimes()):
                break
        self.abort()
        if self._loops:
            self._emptied.wait(_UNWINDING_S)
        for ticket in list(self._loops):
            self._remove(ticket, free_index=False)

    def abort(self) -> None:
        """End every robot at its next wait, whatever it has in flight."""
        self._halt()
        self.context.end_grace(is_out_of_time=True)
        for ticket in self._greenlets:
            gevent.get_hub().loop.run_callback(self._interrupt, ticket)

    def when_quiet(self, pause: Callable[[], object]) -> None:
        """Run something that blocks the process, at a moment when it lands in no measured latency."""
        began_at = perf_counter()
        self.context.hold_requests()
        try:
            busy = self._runtimes()
            while busy and perf_counter() - began_at < _DRAIN_S:
                gevent.sleep(_DRAIN_POLL_S)
                busy = [runtime for runtime in busy if not runtime.connections.is_quiet()]
            pause()
            # Robots whose timers ran out meanwhile join those that are held.
            gevent.sleep(_DRAIN_POLL_S)
        finally:
            self.context.release_requests(perf_counter() - began_at)

    def counts(self) -> RobotCounts:
        return RobotCounts(len(self._loops), self.context.online, self.context.recovering)

    def drop_connections(self, share: float) -> int:
        """Cut this share of the robots that are online. They reconnect at once."""
        online = [runtime for runtime in self._runtimes() if runtime.lifecycle.online]
        victims = self.context.jitter.sample(online, round(len(online) * share))
        for runtime in victims:
            runtime.connections.drop_all()
        return len(victims)

    def loops(self) -> Collection[StateLoop]:
        return self._loops.values()

    def _runtimes(self) -> list[Runtime]:
        return [loop.runtime for loop in self._loops.values()]

    def _tell(self, ticket: int, verb: Verb, *details: Any) -> None:
        self._tell_coordinator([ticket, 0, verb.value, *details])

    def _halt(self) -> None:
        self.context.end(perf_counter())
        for joining in self._joining.values():
            joining.set(_Admission())
        for runtime in self._runtimes():
            runtime.lifecycle.stop(even_a_logout=False)

    def _note_end(self, runtime: Runtime, has_played: bool) -> None:
        self.dropped_out += type(runtime.lifecycle.interruption) in (Disconnected, ConnectFailed)
        players = self.context.recorder.players
        if has_played:
            players.finished(runtime.player, perf_counter())
        # An arrival that was lost in the warm-up takes nothing from the load that is judged.
        elif not self.context.ending and not (
            self.context.is_single_session and perf_counter() < players.warm_at
        ):
            has_one_session = self.context.is_single_session and runtime.kind.session_s is not None
            players.lose(runtime.player, has_rounds=runtime.kind.rounds is not None or has_one_session)

    def _join(self, ticket: int, admit: Admit) -> Robot | None:
        joining = self._joining[ticket] = AsyncResult()
        try:
            self._tell(ticket, Verb.JOIN)
            assignment, packed_account = joining.get() or _Admission()
        except gevent.GreenletExit:
            self._tell(ticket, Verb.LEAVE, True)
            raise
        finally:
            del self._joining[ticket]
        if self.context.ending:
            return None
        if not admit(assignment) or assignment is None:
            self._tell(ticket, Verb.LEAVE, True)
            return None
        accounts = self.context.playbook.accounts
        if accounts is not None and assignment.index >= len(accounts):
            self.context.recorder.invalid(
                f"The accounts ran out: there are {len(accounts):,}, and no two robots may share one. "
                "Add accounts, or run fewer robots."
            )
            self._tell(ticket, Verb.LEAVE, True)
            return None
        account = None
        if packed_account and isinstance(accounts, AccountTable):
            account = accounts.unpack(packed_account)
        robot = Robot(assignment.index, assignment.type, self.context, assignment.reuse, account)
        if robot.runtime.membership:
            robot.runtime.membership.join(assignment, ticket, self._tell_coordinator)
        return robot

    def _interrupt(self, ticket: int) -> None:
        if ticket in self._greenlets and (
            self.context.is_out_of_time
            or not self._loops[ticket].runtime.connections.has_requests_in_flight()
        ):
            self._greenlets[ticket].throw(Retire)

    def _leave(self, loop: StateLoop, ticket: int, free_index: bool) -> None:
        try:
            if not self.context.is_out_of_time:
                with suppress(Retire):
                    loop.log_out()
        finally:
            self._remove(ticket, free_index)

    def _remove(self, ticket: int, free_index: bool) -> None:
        if ticket not in self._loops:
            return
        runtime = self._loops.pop(ticket).runtime
        del self._greenlets[ticket]
        runtime.lifecycle.set_recovering(False)
        if runtime.real_time is not None:
            runtime.real_time.end_session()
        runtime.connections.close_all()
        runtime.data_usage.close(perf_counter())
        if not self.context.recorder.players.has_lost(runtime.player):
            runtime.player.leave(perf_counter())
        runtime.waiter.close()
        if not self.context.ending:
            self._tell(ticket, Verb.LEAVE, free_index)
        if not self._loops:
            self._emptied.set()
