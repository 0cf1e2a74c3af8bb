"""Named connections that were lost, and that the robot still needs.

A row or a stream that finds its connection lost cannot play, so that time is blocked. A path that opens a
connection for itself will do so again. One that lasts across states is opened again here, between two states.
"""

from __future__ import annotations

from collections import Counter
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, MAIN
from robots.client.errors import Dropped
from robots.metrics.slice import CONNECTION

if TYPE_CHECKING:
    from robots.behaviour.connection import Connection
    from robots.behaviour.robot import Robot
    from robots.behaviour.runtime import Runtime


class Rejoining:
    __slots__ = ("_counted_to", "_failed_tries", "_needed", "_reconnects", "_runtime")

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._needed: dict[str, Connection] = {}
        self._counted_to = -inf
        self._reconnects: Counter[str] = Counter()
        self._failed_tries: Counter[str] = Counter()

    def note_need(self, name: str, lost: Connection) -> None:
        if name != MAIN:
            self._needed[name] = lost

    def settle(self, name: str) -> None:
        """It is being closed or replaced."""
        if name in self._needed:
            self._block(self._needed.pop(name), perf_counter())

    def after_state(self, began_at: float) -> None:
        for name, lost in list(self._needed.items()):
            if lost.opened_at < began_at:
                self._rejoin(name, lost)
            self.settle(name)
        self._counted_to = perf_counter()

    def _block(self, lost: Connection, now: float) -> None:
        if not isinstance(lost.faults.loss, Dropped):
            self._runtime.player.starved(max(lost.faults.lost_at, self._counted_to), now, CONNECTION)

    def _rejoin(self, name: str, lost: Connection) -> None:
        """One try. The robot plays on if it fails, since its next state may not need the connection."""
        runtime = self._runtime
        policy = runtime.context.playbook.endpoints[name].reconnect
        if not isinstance(lost.faults.loss, Dropped):
            # It also waits when it has no try left, or a path that fails at once would spin.
            pause_s = policy.pause_s(self._failed_tries[name], runtime.context.jitter)
            self._failed_tries[name] += 1
            runtime.lifecycle.wait_until(perf_counter() + pause_s)
            if policy.limit is not None and self._reconnects[name] >= policy.limit:
                return
            self._reconnects[name] += 1

        def reconnect(robot: Robot) -> None:
            runtime.connections.reopen(name)

        if runtime.paths.play(reconnect, DEFAULT_MAX_STEPS, is_counted=False, is_state=False) is None:
            del self._failed_tries[name]
        self._block(lost, perf_counter())
