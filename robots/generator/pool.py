"""The robots of one process: seats them, lets them play, and stops them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from itertools import count
from time import perf_counter
from typing import Any, NamedTuple

import gevent
from gevent.event import AsyncResult, Event

from robots.behaviour.context import RunContext
from robots.behaviour.coordination import Verb
from robots.behaviour.definitions import MAIN, Playbook
from robots.behaviour.errors import ConnectFailed, Disconnected, Retire
from robots.behaviour.lifecycle import Lifecycle
from robots.behaviour.overdue import shut_out_late_logins
from robots.behaviour.party import Membership
from robots.behaviour.robot import Robot
from robots.behaviour.runtime import Runtime
from robots.behaviour.session import disconnect_all
from robots.cluster.assignment import Assignment
from robots.generator.robot_greenlet import GreenletHost
from robots.metrics.recorder import Recorder

# For robots that are interrupted to run their `finally` blocks.
_UNWINDING_S = 1.0
# Before a pause, replies in flight get this long to land.
_DRAIN_S = 0.1
_DRAIN_POLL_S = 0.005
_LOGOUT_GAP_S = 0.004
_END_POLL_S = 0.05
# After the end, requests in flight get this long to reach their timeouts, or the grace if that is longer.
MAX_END_WAIT_S = 30.0


class RobotCounts(NamedTuple):
    alive: int
    online: int
    # Cut by `drop_connections`, and not logged in again yet.
    recovering: int


class RobotPool:
    """Serves one run."""

    def __init__(
        self,
        playbook: Playbook,
        recorder: Recorder,
        *,
        seed: int,
        tell_coordinator: Callable[[list[Any]], None],
        url: str | None = None,
        ports: Mapping[str, int] | None = None,
    ) -> None:
        self.context = RunContext(playbook, recorder, seed, url, ports or {})
        # Robots that came to their own end: their rounds, reconnects or accounts were used up.
        self.finished = 0
        # Those of them that ended cut off by the server.
        self.dropped_out = 0
        # Sees each robot before it plays.
        self.prepare: Callable[[Robot, GreenletHost], None] | None = None
        self._tell_coordinator = tell_coordinator
        self._tickets = count()
        self._joining: dict[int, AsyncResult[Assignment | None]] = {}
        self._hosts: dict[int, GreenletHost] = {}
        self._lifecycles: dict[int, Lifecycle] = {}
        self._greenlets: dict[int, Any] = {}
        self._emptied = Event()
        self._began_at = perf_counter()

    def play(self) -> None:
        """One robot's whole life, in the caller's greenlet. Killing that greenlet logs the robot out."""
        if self.context.ending:
            return
        host = GreenletHost(next(self._tickets), self._tell_coordinator)
        robot = self._join(host)
        if robot is None:
            return
        lifecycle = self._lifecycles[host.ticket] = Lifecycle(robot)
        self._hosts[host.ticket], self._greenlets[host.ticket] = host, gevent.getcurrent()
        try:
            self._note_end(robot.runtime, has_played=lifecycle.run())
        except Retire:
            pass
        except gevent.GreenletExit:
            if not self.context.ending:
                host.tell_coordinator(Verb.LEAVING)
                # Locust waits for each user that it kills, so the farewell goes on without this greenlet.
                self._greenlets[host.ticket] = gevent.spawn(self._leave, lifecycle, host, free_index=True)
            else:
                self._remove(host, free_index=True)
            raise
        except BaseException:
            self._remove(host, free_index=True)
            raise
        self._leave(lifecycle, host, free_index=False)

    def hear(self, notice: list[Any]) -> None:
        ticket, question, answer = notice
        if ticket in self._joining:
            self._joining[ticket].set(Assignment(*answer[1:]))
        elif (host := self._hosts.get(ticket)) and host.question == question:
            host.runtime.coordinator_answer = answer
            host.wake_soon()

    def stop(self, grace_s: float, is_hurried: Callable[[], bool] = lambda: False) -> None:
        """Robots start nothing new, and have `grace_s` to log out.

        A request in flight is then still given its reply or its timeout, unless the end is hurried.
        """
        context, began_at = self.context, perf_counter()
        shut_out_late_logins(self.lifecycles(), began_at, run_s=began_at - self._began_at)
        self.halt()
        hosts = list(self._hosts.values())
        # Logouts in one burst would queue in the generator, and that wait would pass for latency.
        gap_s = min(_LOGOUT_GAP_S, grace_s / 2 / max(len(hosts), 1))
        for place, host in enumerate(hosts):
            if (early_s := began_at + place * gap_s - perf_counter()) > 0:
                gevent.sleep(early_s)
            host.wake_soon()
        self._emptied.clear()
        if self._hosts:
            self._emptied.wait(max(began_at + grace_s - perf_counter(), 0))
        context.is_past_grace = True
        awake_s = context.recorder.pauses.awake_s
        while self._hosts and awake_s(began_at, perf_counter()) < MAX_END_WAIT_S and not is_hurried():
            for ticket, host in self._hosts.items():
                host.runtime.stopping = True
                gevent.get_hub().loop.run_callback(self._interrupt, ticket)
            self._emptied.wait(_END_POLL_S)
            if not any(host.runtime.has_requests_in_flight() for host in self._hosts.values()):
                break
        self.abort()
        if self._hosts:
            self._emptied.wait(_UNWINDING_S)
        for host in list(self._hosts.values()):
            self._remove(host, free_index=False)

    def halt(self) -> None:
        """The run's time is over."""
        context = self.context
        if not context.ending:
            context.ending, context.ended_at = True, perf_counter()
            context.recorder.players.end(context.ended_at)
        for joining in self._joining.values():
            joining.set(None)
        for host in self._hosts.values():
            host.runtime.stopping = not host.runtime.leaving

    def abort(self) -> None:
        """End every robot at its next wait, whatever it has in flight."""
        self.halt()
        self.context.is_past_grace = self.context.is_out_of_time = True
        for ticket in self._greenlets:
            gevent.get_hub().loop.run_callback(self._interrupt, ticket)

    def when_quiet(self, pause: Callable[[], object]) -> None:
        """Run something that blocks the process, at a moment when it lands in no measured latency."""
        context, began_at = self.context, perf_counter()
        context.holding = True
        try:
            busy = [host.runtime for host in self._hosts.values()]
            while busy and perf_counter() - began_at < _DRAIN_S:
                gevent.sleep(_DRAIN_POLL_S)
                busy = [runtime for runtime in busy if not runtime.is_quiet()]
            pause()
            # Robots whose timers ran out meanwhile join those that are held.
            gevent.sleep(_DRAIN_POLL_S)
        finally:
            context.holding = False
            context.last_pause_s = perf_counter() - began_at
            context.held_s += 2 * context.last_pause_s

    def counts(self) -> RobotCounts:
        return RobotCounts(len(self._hosts), self.context.online, len(self.context.recovering))

    def drop_connections(self, share: float) -> int:
        """Cut this share of the robots that are online. They reconnect at once."""
        online = [host.runtime for host in self._hosts.values() if host.runtime.online]
        victims = self.context.jitter.sample(online, round(len(online) * share))
        for runtime in victims:
            self.context.recovering.add(runtime.robot.index)
            for name in sorted(runtime.connections, key=lambda name: name != MAIN):
                runtime.connections[name].drop()
        return len(victims)

    def lifecycles(self) -> Collection[Lifecycle]:
        return self._lifecycles.values()

    def _note_end(self, runtime: Runtime, has_played: bool) -> None:
        self.finished += 1
        self.dropped_out += type(runtime.interruption) in (Disconnected, ConnectFailed)
        players = self.context.recorder.players
        if has_played:
            players.finished(runtime.player, perf_counter())
        elif not self.context.ending:
            players.lose(runtime.player, has_rounds=runtime.kind.rounds is not None)

    def _join(self, host: GreenletHost) -> Robot | None:
        joining = self._joining[host.ticket] = AsyncResult()
        try:
            host.tell_coordinator(Verb.JOIN)
            assignment = joining.get()
        except gevent.GreenletExit:
            host.tell_coordinator(Verb.LEAVE, True)
            raise
        finally:
            del self._joining[host.ticket]
        if assignment is None or self.context.ending:
            return None
        accounts = self.context.playbook.accounts
        if accounts is not None and assignment.index >= len(accounts):
            self.context.recorder.invalid(
                f"The accounts ran out: there are {len(accounts):,}, and no two robots may share one. "
                "Add accounts, or run fewer robots."
            )
            host.tell_coordinator(Verb.LEAVE, True)
            self.finished += 1
            return None
        robot = Robot(assignment.index, assignment.role, self.context, host)
        runtime = host.runtime = robot.runtime
        if runtime.kind.party:
            runtime.membership = Membership(runtime, runtime.kind.party, assignment.party, assignment.slot)
        if self.prepare:
            self.prepare(robot, host)
        return robot

    def _interrupt(self, ticket: int) -> None:
        if ticket in self._greenlets and (
            self.context.is_out_of_time or not self._hosts[ticket].runtime.has_requests_in_flight()
        ):
            self._greenlets[ticket].throw(Retire)

    def _leave(self, lifecycle: Lifecycle, host: GreenletHost, free_index: bool) -> None:
        try:
            if not self.context.is_out_of_time:
                with suppress(Retire):
                    lifecycle.log_out()
        finally:
            self._remove(host, free_index)

    def _remove(self, host: GreenletHost, free_index: bool) -> None:
        if self._hosts.pop(host.ticket, None) is None:
            return
        del self._greenlets[host.ticket], self._lifecycles[host.ticket]
        self.context.recovering.discard(host.runtime.robot.index)
        disconnect_all(host.runtime.robot)
        if not self.context.recorder.players.has_lost(host.runtime.player):
            host.runtime.player.leave(perf_counter())
        host.close()
        if not self.context.ending:
            host.tell_coordinator(Verb.LEAVE, free_index)
        if not self._hosts:
            self._emptied.set()
