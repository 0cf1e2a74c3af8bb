"""The robots of one load process during one run."""

import math
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import gevent
from gevent.event import Event
from gevent.pool import Group

from robots.behaviour.context import RunContext
from robots.behaviour.definitions import Playbook
from robots.behaviour.overdue import StuckFinder
from robots.generator.arrivals import ArrivalQueue, Share
from robots.generator.garbage import GarbageCollector
from robots.generator.health import HealthMeter
from robots.generator.pool import RobotCounts, RobotPool
from robots.generator.reporting import ProcessRecovery, ProcessReport, ProcessSettings
from robots.generator.watchdog import Watchdog
from robots.locust_adapter.stats import request_listener
from robots.metrics.health import HealthSample
from robots.metrics.recorder import Recorder
from robots.metrics.run import Stuck
from robots.system import secrets
from robots.system.limits import raise_descriptor_limit

# Kept from the robots, so that a run at the limit can still write its results.
_RESERVED_DESCRIPTORS = 32
_YOUNG_COLLECTIONS_PER_S = 10
# The precision of a storm's recovery time.
_RECOVERY_POLL_S = 0.005
# Examples for the report; a server that strands everyone must not flood the master.
_MAX_STUCK_REPORTED = 1000
# The master's time reaches a worker late, never early, so the best of the last few tellings is used.
_CLOCK_TELLINGS = 10
# Robots wait while these are written.
_HISTORIES_A_REPORT = 4


class LoadProcess:
    def __init__(
        self,
        environment: Any,
        playbook: Playbook,
        settings: ProcessSettings,
        *,
        tell_coordinator: Callable[[Any], None],
        tell_idle: Callable[[int | None], None],
    ) -> None:
        """`tell_idle` hears None while any robot plays, and otherwise how many have finished."""
        self._environment = environment
        self._settings = settings
        self._tell_idle = tell_idle
        secrets.start_learning()
        self._recorder = Recorder(settings.judged_names)
        if settings.warmup_s:  # Until the run's clock is known.
            self._recorder.players.warm_at = math.inf
        context = RunContext(playbook, self._recorder, settings.seed, settings.url, settings.ports)
        self.clock, self.delays = context.clock, context.delays
        context.is_single_session = settings.arrivals is not None
        self._pool = RobotPool(context, tell_coordinator)
        self.hear = self._pool.hear
        self._descriptor_limit = raise_descriptor_limit()
        self._playing = 0
        self._parked = 0
        self._alive = 0  # At the last report.
        self._start_gap_s = 0.0
        self._next_start = 0.0
        self._stopping = False
        self._over = Event()
        self._recoveries: list[ProcessRecovery] = []
        self._run_began_at = deque([time.perf_counter()], maxlen=_CLOCK_TELLINGS)
        self._knows_clock = False
        self._arrivals = settings.arrivals and ArrivalQueue(
            settings.arrivals, lambda: min(self._run_began_at)
        )
        self._stopped_plugin: str | None = None
        self._stuck_finder = StuckFinder(settings.stuck_after_s or 0.0)
        self._stuck_checked = 0.0
        self._fault: str | None = None
        self._collector = GarbageCollector()
        self._is_collection_due = False
        self._meter = HealthMeter(self._recorder.pauses, context.searches.wait_s)
        self._watchdog = Watchdog(self._recorder.pauses, playbook.plugin_files, self._on_plugin_stopped)
        self._helpers = Group()
        # Storms and arrivals, which end before the robots do.
        self._events = Group()
        self._help(self._helpers, self._meter.probe_forever)
        self._help(self._helpers, self._keep_house)

    def set_spawn_rate(self, robots_per_s: float) -> None:
        self._start_gap_s, self._next_start = 1 / robots_per_s, 0.0

    def play(self) -> None:
        """One Locust user's whole life."""
        try:
            if self._arrivals:
                self._play_arrivals(self._arrivals)
            else:
                self._play_one_robot()
        except Exception as error:
            self._own_fault(error)
            raise
        # Locust would start a new user in place of one that left during the ramp.
        self._count(parked=+1)
        try:
            self._over.wait()
        finally:
            self._count(parked=-1)

    def take_arrivals(self, share: Share) -> None:
        if self._arrivals and self._arrivals.take_share(share):
            self._help(self._events, self._arrivals.keep_time)

    def storm(self, number: int, share: float) -> None:
        self._help(self._events, lambda: self._time_recovery(number, share))

    def set_clock(self, run_s: float) -> None:
        """The run has been going for this long."""
        if not self._knows_clock:
            self._run_began_at.clear()
        self._knows_clock = True
        self._run_began_at.append(time.perf_counter() - run_s)
        if self._settings.warmup_s:
            self._recorder.players.warm_at = min(self._run_began_at) + self._settings.warmup_s

    def report(self) -> ProcessReport:
        counts = self._pool.counts()
        return self._report(counts, self._meter.read(self._watchdog.take_held_s()), self._stuck())

    def finish(self, is_hurried: Callable[[], bool]) -> ProcessReport:
        """See requests in flight to their end, log everyone out, and make the last report."""
        self._stopping = True
        self._events.kill()
        if self._arrivals:
            self._arrivals.close()
        # Closing thousands of sockets is a burst of work that says nothing about the run.
        last = self._pool.counts(), self._meter.read(self._watchdog.take_held_s()), self._stuck()
        try:
            self._pool.stop(self._settings.grace_s, is_hurried)
        finally:
            self._watchdog.close()
        report = self._report(*last, most_histories=math.inf)
        self._helpers.kill()
        self._meter.close()
        self._collector.close()
        self._over.set()
        return report

    def _report(
        self,
        counts: RobotCounts,
        health: HealthSample,
        stuck: list[Stuck] | None,
        most_histories: float = _HISTORIES_A_REPORT,
    ) -> ProcessReport:
        now, began_at = time.perf_counter(), min(self._run_began_at)
        recoveries, self._recoveries = self._recoveries, []
        measured = self._recorder.drain(now, began_at)
        if self._arrivals:
            measured.arrivals = self._arrivals.take_counts()
        # Asked now, while the heap holds no second's worth of raw latencies.
        left, self._alive = self._alive + measured.players.robots - counts.alive, counts.alive
        self._is_collection_due = self._collector.is_full_collection_due(self._playing, left)
        return ProcessReport(
            until_s=now - began_at,
            measured=measured,
            histories=self._recorder.examples.take_histories(most_histories),
            signs=self._recorder.take_signs(began_at),
            blocked_by_second=self._recorder.players.take_blocked_by_second(began_at),
            alive=counts.alive,
            online=counts.online,
            dropped_out=self._pool.dropped_out,
            health=health,
            recoveries=recoveries,
            stuck=stuck,
            fault=self._fault,
            stopped_plugin=self._stopped_plugin,
            secrets=secrets.take_learned(),
        )

    def _play_one_robot(self) -> None:
        if not self._has_descriptor_to_spare():
            return
        self._count(playing=+1)
        try:
            self._wait_for_turn()
            if not self._stopping:
                self._pool.play()
        finally:
            self._count(playing=-1)

    def _play_arrivals(self, arrivals: ArrivalQueue) -> None:
        while (due_at := arrivals.wait()) is not None and not self._stopping:
            if not self._has_descriptor_to_spare():
                arrivals.counts.late += 1
                continue
            self._playing += 1
            try:
                self._pool.play(partial(arrivals.admit, due_at))
            finally:
                self._playing -= 1

    def _on_plugin_stopped(self, reason: str) -> None:
        self._stopped_plugin, self._stopping = reason, True
        self._pool.abort()

    def _has_descriptor_to_spare(self) -> bool:
        limit = self._descriptor_limit
        if limit is None or self._playing < limit - _RESERVED_DESCRIPTORS:
            return True
        self._recorder.invalid(
            f"The generator's limit of {limit:,} open descriptors allows only {self._playing:,} robots "
            "in a process. Raise it with `ulimit -n`, or use more --processes."
        )
        return False

    def _count(self, *, playing: int = 0, parked: int = 0) -> None:
        was_playing = self._playing > 0
        self._playing += playing
        self._parked += parked
        if not self._stopping and not (was_playing and self._playing):
            self._tell_idle(None if self._playing else self._parked)

    def _wait_for_turn(self) -> None:
        """Locust starts a whole second's users at once; real players do not arrive in step."""
        now = time.perf_counter()
        start = max(now, self._next_start)
        self._next_start = start + self._start_gap_s
        if start > now:
            gevent.sleep(start - now)

    def _time_recovery(self, number: int, share: float) -> None:
        began, took_s = time.perf_counter(), None
        dropped = self._pool.drop_connections(share)
        try:
            while self._pool.counts().recovering:
                gevent.sleep(_RECOVERY_POLL_S)
            took_s = time.perf_counter() - began
        finally:
            self._recoveries.append(
                ProcessRecovery(
                    number, dropped, took_s, self._recorder.pauses.within_s(began, time.perf_counter())
                )
            )

    def _stuck(self) -> list[Stuck] | None:
        """None when it is not time to look: looking visits every robot."""
        after_s, now = self._settings.stuck_after_s, time.perf_counter()
        if after_s is None or (now - self._stuck_checked < after_s / 10 and not self._stopping):
            return None
        self._stuck_checked = now
        loops, finder = self._pool.loops(), self._stuck_finder
        endless = finder.in_endless_paths(loops, now) if self._stopping else []
        return [*endless, *finder.on_one_row(loops, now)][:_MAX_STUCK_REPORTED]

    def _keep_house(self) -> None:
        while True:
            # A locustfile may add a listener at any time.
            self._recorder.listener = request_listener(self._environment)
            for _ in range(_YOUNG_COLLECTIONS_PER_S):
                gevent.sleep(1 / _YOUNG_COLLECTIONS_PER_S)
                self._collector.collect_young()
            if self._is_collection_due and not self._stopping:
                self._pool.when_quiet(self._collector.collect_all)
                self._is_collection_due = False

    def _help(self, group: Group, work: Callable[[], None]) -> None:
        group.spawn(work).link_exception(lambda helper: self._own_fault(helper.exception))

    def _own_fault(self, error: BaseException | None) -> None:
        self._fault = self._fault or secrets.redact(repr(error))
