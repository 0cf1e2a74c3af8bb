"""Where a robot stands: online or cut off, playing or leaving. Only this class changes that.

Its waits are the ones that such a change interrupts.
"""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.errors import Abandon, Retire
from robots.client.errors import RowError
from robots.client.waiter import NOTHING, Waiter
from robots.metrics.players import PlayerRecord
from robots.metrics.signs import SignKind

if TYPE_CHECKING:
    from robots.behaviour.context import RunContext

# Python that never waits lets other robots run this often.
CALLS_PER_YIELD = 128
_HOLD_POLL_S = 0.01
# A long rest may end a thousandth late, so that robots share wake-ups. At a slow pace those cost most.
_LONG_REST_S, _REST_STEP_S = 2.0, 0.002


class Lifecycle:
    __slots__ = (
        "_calls_without_waiting", "_context", "_player", "_waiter", "index", "interruption", "is_recovering",
        "is_unheard", "leaving", "longest_rest_s", "online", "rested_s", "resting", "stopping",
    )  # fmt: skip

    def __init__(self, index: int, context: RunContext, waiter: Waiter, player: PlayerRecord) -> None:
        self.index = index
        self._context = context
        self._waiter = waiter
        self._player = player
        self.online = False
        # Why the main connection was lost, until the robot connects again.
        self.interruption: RowError | None = None
        self.is_recovering = False
        # Its server has yet to send anything over UDP. It plays, but is not counted as online.
        self.is_unheard = False
        self.stopping = False
        # Logging out, so the server may close the connection.
        self.leaving = False
        # A robot that rests is not stuck, and is not woken by pushes.
        self.resting = False
        self.rested_s = 0.0
        # Since its state began.
        self.longest_rest_s = 0.0
        self._calls_without_waiting = 0

    @property
    def is_out_of_time(self) -> bool:
        return self._context.is_out_of_time

    def went_online(self) -> None:
        self._set(online=True, is_recovering=self.is_recovering and self.is_unheard)
        if not self.is_unheard:
            self._player.admitted(now := perf_counter())
            self._context.recorder.signs.note(SignKind.ADMITTED, now)

    def set_unheard(self, is_unheard: bool) -> None:
        was_online = self.online
        self.went_offline()
        self.is_unheard = is_unheard
        if not is_unheard and self._player.gate:
            self._player.gate.connected()
        if was_online:
            self.went_online()

    def went_offline(self) -> None:
        self._set(online=False, is_recovering=self.is_recovering)

    def connection_lost(self, loss: RowError) -> None:
        self.interruption = loss

    def forget_loss(self) -> None:
        self.interruption = None

    def set_recovering(self, is_recovering: bool) -> None:
        self._set(self.online, is_recovering)

    def stop(self, even_a_logout: bool) -> None:
        """Start nothing new."""
        self.stopping = even_a_logout or not self.leaving

    def begin_logout(self) -> bool:
        """A robot that was stopped may still collect its replies and log out. Returns whether it was."""
        was_stopping, self.stopping = self.stopping, False
        return was_stopping

    def allow_close(self) -> None:
        self.leaving = True

    def end_logout(self, was_stopping: bool) -> None:
        self.leaving = False
        self.stopping |= was_stopping

    def begin_state(self) -> None:
        self.longest_rest_s = 0.0

    def set_resting(self, resting: bool) -> None:
        self.resting = resting

    def check_in(self) -> None:
        if self.stopping:
            raise Retire
        if self.interruption is not None:
            raise self.interruption.with_traceback(None)

    def wait_until(self, deadline: float) -> None:
        """Raises if the run ends or the robot is cut off."""
        while True:
            self.check_in()
            if not (self._waiter.wait(deadline, NOTHING) or self.stopping or self.interruption is not None):
                return

    def wait_within(self, began_at: float, timeout_s: float) -> bool:
        """Wait for news, and raise as `wait_until` does. False once the timeout is over."""
        self.check_in()
        deadline = self._context.recorder.pauses.deadline
        return (
            self._waiter.wait(
                deadline(began_at, timeout_s, perf_counter()), NOTHING if self.resting else None
            )
            or self.stopping
            or self.interruption is not None
            or (now := perf_counter()) < deadline(began_at, timeout_s, now)
        )

    def rest(self, seconds: float) -> None:
        began_at = perf_counter()
        ends_at = began_at + seconds
        if seconds >= _LONG_REST_S:
            # Just before a tick of the alarms, so that rounding cannot pick the next one.
            ends_at += (-ends_at - 1e-6) % _REST_STEP_S
        self.rested_s += seconds
        if seconds > self.longest_rest_s:
            self.longest_rest_s = seconds
        self.resting = True
        try:
            self.wait_until(ends_at)
        finally:
            self.resting = False
            if not self.online and self.interruption is None:
                self._player.idled(began_at, perf_counter())

    def rest_until(self, ends_at: Callable[[], float]) -> None:
        """A rest whose end may move, or be unknown (inf). Whoever moves it wakes the robot."""
        began_at = perf_counter()
        self.resting = True
        try:
            self.check_in()
            while (deadline := ends_at()) > perf_counter():
                if deadline < inf:
                    self.longest_rest_s = max(self.longest_rest_s, deadline - began_at)
                self._waiter.wait(deadline, NOTHING)
                self.check_in()
        finally:
            self.resting = False
            self.rested_s += perf_counter() - began_at
            if not self.online and self.interruption is None:
                self._player.idled(began_at, perf_counter())

    def sit_out_pause(self) -> None:
        """Hold a request back while the generator pauses, then spread the held ones over as long again."""
        context = self._context
        if not context.holding:
            return
        while context.holding:
            self._waiter.wait(perf_counter() + _HOLD_POLL_S, NOTHING)
        deadline = perf_counter() + context.jitter.uniform(0, context.last_pause_s)
        while self._waiter.wait(deadline, NOTHING):
            pass

    def let_others_run(self) -> None:
        """Unless this robot has waited since the last time."""
        if not self._waiter.has_waited():
            self._waiter.wait(0.0, None)
            self._waiter.has_waited()
            if self.stopping:
                raise Retire

    def limit_loop(self) -> None:
        """Keep a loop in the user's Python from holding the process, whatever errors it swallows."""
        self._calls_without_waiting = 0 if self._waiter.has_waited() else self._calls_without_waiting + 1
        if self._calls_without_waiting >= CALLS_PER_YIELD:
            self._calls_without_waiting = 0
            self.let_others_run()
            if self.interruption is not None:
                raise Abandon

    def _set(self, online: bool, is_recovering: bool) -> None:
        counted = 0 if self.is_unheard else online - self.online
        self._context.count_robots(counted, is_recovering - self.is_recovering)
        self.online, self.is_recovering = online, is_recovering
