"""The robots of one process: seats them, lets them play, and stops them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from itertools import count
from math import inf
from time import perf_counter
from typing import Any, NamedTuple

import gevent
from gevent.event import AsyncResult, Event

from robots.behaviour.definitions import MAIN, Playbook
from robots.behaviour.errors import ConnectFailed, Disconnected, Retire
from robots.behaviour.life import Life
from robots.behaviour.party import Membership
from robots.behaviour.robot import Robot
from robots.behaviour.session import disconnect_all
from robots.behaviour.world import World
from robots.crowd import Seat, Verb
from robots.metrics.recorder import Recorder
from robots.swarm.host import GreenletHost

# For robots that are interrupted to run their `finally` blocks.
_UNWINDING_S = 1.0
# Before a pause, replies in flight get this long to land.
_DRAIN_S = 0.1
_DRAIN_POLL_S = 0.005
_LOGOUT_GAP_S = 0.004
# With this many refused and nobody let in since, the server admits no one.
_TURNED_AWAY_BY_CLOSED_DOOR = 3


class Census(NamedTuple):
    alive: int
    online: int
    # Cut by `drop_connections`, and not logged in again yet.
    recovering: int


class Stuck(NamedTuple):
    robot: int
    type: str
    state: str
    row: str
    seconds: float


class Arena:
    """Serves one run."""

    def __init__(
        self,
        playbook: Playbook,
        recorder: Recorder,
        *,
        seed: int,
        tell_desk: Callable[[list[Any]], None],
        url: str | None = None,
        ports: Mapping[str, int] | None = None,
    ) -> None:
        self.world = World(playbook, recorder, seed, url, ports or {})
        # Robots that came to their own end: their rounds, reconnects or accounts were used up.
        self.finished = 0
        # Those of them that ended cut off by the server.
        self.dropped_out = 0
        self._gave_up_outside = 0
        # Sees each robot before it plays.
        self.prepare: Callable[[Robot, GreenletHost], None] | None = None
        self._tell_desk = tell_desk
        self._tickets = count()
        self._seating: dict[int, AsyncResult[Seat | None]] = {}
        self._hosts: dict[int, GreenletHost] = {}
        self._greenlets: dict[int, Any] = {}
        self._progress: dict[int, tuple[int, float]] = {}
        self._emptied = Event()
        self._grace_is_over = False

    def play(self) -> None:
        """One robot's whole life, in the caller's greenlet. Killing that greenlet logs the robot out."""
        if self.world.ending:
            return
        host = GreenletHost(next(self._tickets), self._tell_desk)
        robot = self._seat(host)
        if robot is None:
            return
        life = Life(robot)
        self._hosts[host.ticket], self._greenlets[host.ticket] = host, gevent.getcurrent()
        try:
            life.run()
            self.finished += 1
            self.dropped_out += type(robot.runtime.interruption) in (Disconnected, ConnectFailed)
            self._gave_up_outside += robot.runtime.knocking_since is not None and not robot.round
        except Retire:
            pass
        except gevent.GreenletExit:
            if not self.world.ending:
                host.tell_desk(Verb.LEAVING)
                # Locust waits for each user that it kills, so the farewell goes on without this greenlet.
                self._greenlets[host.ticket] = gevent.spawn(self._leave, life, host, free_seat=True)
            else:
                self._remove(host, free_seat=True)
            raise
        except BaseException:
            self._remove(host, free_seat=True)
            raise
        self._leave(life, host, free_seat=False)

    def hear(self, notice: list[Any]) -> None:
        ticket, question, answer = notice
        if ticket in self._seating:
            self._seating[ticket].set(Seat(*answer[1:]))
        elif (host := self._hosts.get(ticket)) and host.question == question:
            host.runtime.desk_answer = answer
            host.wake_soon()

    def stop(self, grace_s: float) -> None:
        """Robots start nothing new. Replies in flight and logout paths have `grace_s` to finish."""
        self.world.ending, self.world.ended_at = True, perf_counter()
        for seating in self._seating.values():
            seating.set(None)
        hosts, began_at = list(self._hosts.values()), perf_counter()
        for host in hosts:
            host.runtime.stopping = not host.runtime.leaving
        # Logouts in one burst would queue in the generator, and that wait would pass for latency.
        gap_s = min(_LOGOUT_GAP_S, grace_s / 2 / max(len(hosts), 1))
        for place, host in enumerate(hosts):
            if (early_s := began_at + place * gap_s - perf_counter()) > 0:
                gevent.sleep(early_s)
            host.wake_soon()
        self._emptied.clear()
        if self._hosts and not self._emptied.wait(max(began_at + grace_s - perf_counter(), 0)):
            self._grace_is_over = True
            for ticket in self._greenlets:
                gevent.get_hub().loop.run_callback(self._interrupt, ticket)
            self._emptied.wait(_UNWINDING_S)
        for host in list(self._hosts.values()):
            self._remove(host, free_seat=False)

    def when_quiet(self, pause: Callable[[], object]) -> None:
        """Run something that blocks the process, at a moment when it lands in no measured latency."""
        world, began_at = self.world, perf_counter()
        world.holding = True
        try:
            busy = [link for host in self._hosts.values() for link in host.runtime.connections.values()]
            while busy and perf_counter() - began_at < _DRAIN_S:
                gevent.sleep(_DRAIN_POLL_S)
                busy = [link for link in busy if not link.is_quiet()]
            pause()
            # Robots whose timers ran out meanwhile join those that are held.
            gevent.sleep(_DRAIN_POLL_S)
        finally:
            world.holding = False
            world.last_pause_s = perf_counter() - began_at
            world.paused_s += 2 * world.last_pause_s

    def census(self) -> Census:
        return Census(len(self._hosts), self.world.online, len(self.world.recovering))

    def count_shut_out(self, after_s: float, at_closed_door_s: float = inf) -> int:
        """Robots that have been trying to get online for too long, or gave up before they ever played."""
        turned_away = self.world.turned_away
        is_closed = len(turned_away) >= _TURNED_AWAY_BY_CLOSED_DOOR
        runtimes = [host.runtime for host in self._hosts.values()]
        return self._gave_up_outside + sum(
            runtime.knocking_s() >= after_s
            or (is_closed and runtime.robot.index in turned_away and runtime.knocking_s() >= at_closed_door_s)
            for runtime in runtimes
        )

    def take_refused(self) -> int:
        """How many robots could not connect at their last try. One that has since left is counted once."""
        refused = self.world.refused
        if count := len(refused):
            refused.intersection_update(host.runtime.robot.index for host in self._hosts.values())
        return count

    def drop_connections(self, share: float) -> int:
        """Cut this share of the robots that are online. They reconnect at once."""
        online = [host.runtime for host in self._hosts.values() if host.runtime.online]
        victims = self.world.jitter.sample(online, round(len(online) * share))
        for runtime in victims:
            self.world.recovering.add(runtime.robot.index)
            for name in sorted(runtime.connections, key=lambda name: name != MAIN):
                runtime.connections[name].drop()
        return len(victims)

    def stuck(self, after_s: float) -> list[Stuck]:
        """Robots that no earlier call has seen rest or make progress for this long."""
        now, found = perf_counter(), []
        for ticket, host in self._hosts.items():
            runtime, robot = host.runtime, host.runtime.robot
            progress, since = self._progress.get(ticket, (-1, now))
            if runtime.resting or runtime.progress != progress:
                self._progress[ticket] = runtime.progress, now
            elif now - since >= after_s:
                row = "" if runtime.knocking_since is None else "its login"
                row = f"{runtime.row.where} (row {runtime.row.id})" if runtime.row else row
                found.append(Stuck(robot.index, robot.type, robot.state, row, now - since))
        return found

    def _seat(self, host: GreenletHost) -> Robot | None:
        seating = self._seating[host.ticket] = AsyncResult()
        try:
            host.tell_desk(Verb.SEAT)
            seat = seating.get()
        except gevent.GreenletExit:
            host.tell_desk(Verb.LEAVE, True)
            raise
        finally:
            del self._seating[host.ticket]
        if seat is None or self.world.ending:
            return None
        accounts = self.world.playbook.accounts
        if accounts is not None and seat.index >= len(accounts):
            self.world.recorder.invalid(
                f"The accounts ran out: there are {len(accounts):,}, and no two robots may share one. "
                "Add accounts, or run fewer robots."
            )
            host.tell_desk(Verb.LEAVE, True)
            self.finished += 1
            return None
        robot = Robot(seat.index, seat.role, self.world, host)
        runtime = host.runtime = robot.runtime
        if runtime.kind.party:
            runtime.membership = Membership(runtime, runtime.kind.party, seat.party, seat.slot)
        if self.prepare:
            self.prepare(robot, host)
        return robot

    def _interrupt(self, ticket: int) -> None:
        if ticket in self._greenlets:
            self._greenlets[ticket].throw(Retire)

    def _leave(self, life: Life, host: GreenletHost, free_seat: bool) -> None:
        try:
            if not self._grace_is_over:
                with suppress(Retire):
                    life.log_out()
        finally:
            self._remove(host, free_seat)

    def _remove(self, host: GreenletHost, free_seat: bool) -> None:
        if self._hosts.pop(host.ticket, None) is None:
            return
        del self._greenlets[host.ticket]
        self._progress.pop(host.ticket, None)
        self.world.recovering.discard(host.runtime.robot.index)
        disconnect_all(host.runtime.robot)
        host.close()
        if not self.world.ending:
            host.tell_desk(Verb.LEAVE, free_seat)
        if not self._hosts:
            self._emptied.set()
