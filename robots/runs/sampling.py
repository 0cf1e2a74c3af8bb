"""Sampling the server while robots play, without holding them up."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future

from robots.generator.background import in_background
from robots.metrics import timeline
from robots.metrics.journal import Journal
from robots.target.processes import Reading
from robots.target.restarts import RestartFinder
from robots.target.server import Server
from robots.target.turnover import Turnover

_SESSIONS_POLL_S = 0.25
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
        self._restarts = RestartFinder()
        self._turnovers: defaultdict[str, Turnover] = defaultdict(Turnover)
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
        if self._restarts.has_restarted(reading.lifetimes, wall_ahead_s):
            self._journal.server_exited(at_s, "restarted", came_back=True)
        taken_before, before = self._last or (taken, Reading())
        self._last = taken, reading
        cpu_share = _cpu_share(before, reading, taken - taken_before)
        # Between two collections the page repeats the old figure, which is no new sample.
        live_bytes = None if reading.live_heap_bytes == before.live_heap_bytes else reading.live_heap_bytes
        levels = {
            timeline.SERVER_RSS: reading.rss_bytes,
            timeline.SERVER_LIVE: None if live_bytes is None else sum(reading.live_heap_by_process.values()),
            timeline.SERVER_DESCRIPTORS: reading.descriptors,
            timeline.SERVER_MEMORY_USE: reading.memory_use,
            timeline.SERVER_DESCRIPTOR_USE: reading.descriptor_use,
            timeline.SERVER_THREADS: reading.threads,
            timeline.SERVER_CPU: reading.cpu_share if cpu_share is None else cpu_share,
        }
        for name, by_process in (
            (timeline.SERVER_RSS, reading.rss_by_process),
            (timeline.SERVER_LIVE, reading.live_heap_by_process),
            (timeline.SERVER_DESCRIPTORS, reading.descriptors_by_process),
        ):
            if levels[name] is not None:
                levels[timeline.TURNOVER + name] = self._turnovers[name].shift(by_process)
        self._journal.server(levels, reading.gauges)

    def _check(self, reading: Reading, problem: str | None, gauges: Sequence[str]) -> None:
        if not problem:
            for gauge in gauges:
                if gauge not in reading.gauges:
                    self._journal.warn(f'The server\'s metrics have no series "{gauge}".')
        elif not self._has_told_problem:
            self._has_told_problem = True
            self._journal.warn(f"{problem}.")


def _cpu_share(before: Reading, after: Reading, elapsed_s: float) -> float | None:
    """A process that comes or goes must not add or take away all the time that it ever used."""
    if before.cpu_s is None or after.cpu_s is None:
        return None
    earlier, later = (each.cpu_s_by_process or {(): each.cpu_s or 0.0} for each in (before, after))
    return sum(max(later[process] - earlier[process], 0.0) for process in earlier.keys() & later) / elapsed_s
