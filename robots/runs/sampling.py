"""Sampling the server while robots play, without holding them up."""

import math
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from robots.generator.background import in_background
from robots.metrics import timeline
from robots.metrics.journal import Journal
from robots.target.processes import Reading
from robots.target.server import Server

_SESSIONS_POLL_S = 0.25
# Client libraries work out the start time from the boot time, which is rounded.
_START_TIME_JITTER_S = 2.0
# Ticks come about once a second, a little early or late.
_TICK_SLACK_S = 0.1


class Sampling:
    def __init__(
        self,
        server: Server,
        journal: Journal,
        *,
        every_s: float,
        gauges: Sequence[str],
        sessions_gauge: str | None,
    ) -> None:
        self._server = server
        self._journal = journal
        self._every_s = every_s
        self._gauges = gauges
        self._sessions_gauge = sessions_gauge
        self._sessions_before: float | None = None
        self._pending: Future[tuple[float, float, Reading, str | None]] | None = None
        self._asked_s = -math.inf
        self._last: tuple[float, Reading] | None = None
        self._wall_ahead_s = 0.0
        self._has_told_problem = False

    def before_play(self) -> None:
        if self._sessions_gauge is not None:
            reading, problem = self._server.read([self._sessions_gauge])
            self._check(reading, problem, ())
            # A gauge with labels has no series until somebody logs in.
            self._sessions_before = None if problem else reading.gauges.get(self._sessions_gauge, 0.0)

    def tick(self, at_s: float) -> None:
        """Hand the last reading to the journal, and start the next if it is due."""
        if self._pending is not None and self._pending.done():
            self._record(at_s, *self._pending.result())
            self._pending = None
        if self._pending is None and at_s - self._asked_s >= self._every_s - _TICK_SLACK_S:
            self._asked_s = at_s
            self._pending = in_background(self._read)

    def after_play(self, patience_s: float, give_up: Callable[[], bool]) -> None:
        """Everyone has logged out: see whether the server lets go of their sessions."""
        if self._sessions_gauge is None or self._sessions_before is None:
            return
        deadline = time.monotonic() + patience_s
        while (after := self._sessions(self._sessions_gauge)) is not None and not give_up():
            if after <= self._sessions_before or time.monotonic() >= deadline:
                self._journal.sessions(before=self._sessions_before, after=after)
                return
            time.sleep(_SESSIONS_POLL_S)

    def _read(self) -> tuple[float, float, Reading, str | None]:
        try:
            reading, problem = self._server.read(self._gauges)
        except OSError as error:  # Robots may hold every descriptor.
            reading, problem = Reading(), f"The server could not be sampled: {error}"
        return time.monotonic(), time.time() - time.monotonic(), reading, problem

    def _sessions(self, gauge: str) -> float | None:
        reading, problem = self._server.read([gauge])
        self._check(reading, problem, [gauge])
        return reading.gauges.get(gauge)

    def _record(
        self, at_s: float, taken: float, wall_ahead_s: float, reading: Reading, problem: str | None
    ) -> None:
        self._check(reading, problem, self._gauges)
        if reading == Reading():
            return
        cpu_share = None
        if self._last is not None:
            taken_before, before = self._last
            if reading.cpu_s is not None and before.cpu_s is not None:
                cpu_share = max(reading.cpu_s - before.cpu_s, 0.0) / (taken - taken_before)
            if _has_restarted(before, reading, clock_step_s=wall_ahead_s - self._wall_ahead_s):
                self._journal.server_exited(at_s, "restarted", came_back=True)
        self._wall_ahead_s = wall_ahead_s
        self._last = taken, reading
        levels = {
            timeline.SERVER_RSS: reading.rss_bytes,
            timeline.SERVER_DESCRIPTORS: reading.descriptors,
            timeline.SERVER_MEMORY_USE: reading.memory_use,
            timeline.SERVER_DESCRIPTOR_USE: reading.descriptor_use,
            timeline.SERVER_THREADS: reading.threads,
            timeline.SERVER_CPU: cpu_share,
        }
        self._journal.server(levels, reading.gauges)

    def _check(self, reading: Reading, problem: str | None, gauges: Sequence[str]) -> None:
        if not problem:
            for gauge in gauges:
                if gauge not in reading.gauges:
                    self._journal.warn(f'The server\'s metrics have no series "{gauge}".')
        elif not self._has_told_problem:
            self._has_told_problem = True
            self._journal.warn(f"{problem}.")


def _has_restarted(before: Reading, after: Reading, clock_step_s: float) -> bool:
    """A step of the server's wall clock moves its start time too, but its CPU time then goes on."""
    if not before.started_at or not after.started_at:
        return False
    moved_s = after.started_at - before.started_at
    has_gone_on = (after.cpu_since_start_s or 0) > (before.cpu_since_start_s or math.inf)
    return min(moved_s, moved_s - clock_step_s) > _START_TIME_JITTER_S and not has_gone_on
