"""Getting a robot online, and trying again with backoff."""

from __future__ import annotations

from time import perf_counter
from typing import TYPE_CHECKING

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, MAIN
from robots.client.errors import Disconnected, Dropped, RowError, Timeout, UpgradeRefused
from robots.metrics.signs import SignKind
from robots.system.secrets import redact

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot
    from robots.behaviour.runtime import Runtime


class Login:
    __slots__ = ("_began", "_reconnects", "_runtime", "failed_tries", "failures_in_a_row")

    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._reconnects = 0
        self.failed_tries = 0
        # Logins that have failed since one succeeded.
        self.failures_in_a_row = 0
        # While it tries to get online: since when, and its `idle_s` then.
        self._began: tuple[float, float] | None = None

    @property
    def is_trying(self) -> bool:
        return self._began is not None

    def elapsed_s(self, now: float) -> float:
        """How long this try has taken, without its own pauses and the generator's."""
        if self._began is None:
            return 0.0
        began_at, idle_s = self._began
        return self._runtime.recorder.pauses.awake_s(began_at, now) - (self._runtime.idle_s() - idle_s)

    def abandon(self) -> None:
        self._began = None

    def reset_backoff(self) -> None:
        if not self._runtime.lifecycle.is_unheard:
            self.failed_tries = 0

    def get_online(self) -> bool:
        """False when it has no reconnect left."""
        runtime, lifecycle = self._runtime, self._runtime.lifecycle
        policy = runtime.context.playbook.endpoints[MAIN].reconnect
        fault = lifecycle.interruption
        if fault is not None and lifecycle.is_unheard:
            # It had only begun to play, and was never let in.
            self._note_outcome(fault)
        late_s = runtime.pacer.replace_lateness(0.0)
        while not lifecycle.online:
            if runtime.walker:
                runtime.walker.stop()
            runtime.connections.close_all()
            if fault is not None and not isinstance(fault, Dropped):
                if policy.limit is not None and self._reconnects >= policy.limit:
                    lifecycle.connection_lost(fault)
                    return False
                self._reconnects += 1
                pause_s = policy.pause_s(self.failed_tries, runtime.context.jitter)
                self.failed_tries += 1
                lifecycle.wait_until(perf_counter() + pause_s)
            self._began = perf_counter(), runtime.idle_s()
            fault = runtime.paths.play(self._log_in, DEFAULT_MAX_STEPS, is_counted=False, is_state=False)
            fault = fault or lifecycle.interruption
            if fault is None and not lifecycle.online:
                # The login itself closed the connection; trying again at once would spin.
                fault = Disconnected()
            self._note_outcome(None if lifecycle.online else fault)
        runtime.pacer.replace_lateness(late_s)
        return True

    def _log_in(self, robot: Robot) -> None:
        self._runtime.connections.open(MAIN, login=True)

    def _note_outcome(self, fault: RowError | None) -> None:
        runtime, now = self._runtime, perf_counter()
        self.failures_in_a_row = 0 if fault is None else self.failures_in_a_row + 1
        if fault is None:
            runtime.context.note_login(self.elapsed_s(now))
        elif fault.about_server and fault.counted_as:
            runtime.player.turned_away(now, fault.counted_as)
            # A timeout tells of a silent server instead.
            if not isinstance(fault, Timeout):
                is_answer = isinstance(fault, UpgradeRefused) or not isinstance(fault, Disconnected)
                kind = SignKind.REFUSED if is_answer else SignKind.UNCONNECTED
                runtime.recorder.signs.note(kind, now, name=f"{fault.counted_as}: {redact(str(fault))}")
        self._began = None
