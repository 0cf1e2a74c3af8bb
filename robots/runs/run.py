"""One run, from launching the server to the verdict. Every command, and Locust itself, conducts by this."""

import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from robots.behaviour.definitions import MAIN
from robots.metrics import figures
from robots.metrics.journal import Journal
from robots.metrics.plan import RunPlan
from robots.metrics.run import Result
from robots.metrics.run import Run as StoredRun
from robots.metrics.slice import Slice
from robots.runs.conclusion import conclude
from robots.runs.outage import Outage
from robots.runs.progress import Progress
from robots.runs.sampling import Sampling
from robots.runs.schedule import Schedule
from robots.runs.storms import Storms
from robots.scenario import Scenario
from robots.swarm.crew import Crew, CrewError, Reports
from robots.swarm.troop import Orders, Report
from robots.system.limits import raise_descriptor_limit
from robots.target.launch import LaunchError
from robots.target.server import Server
from robots.verdict.compare import TOLERANCE

_TICK_S = 1.0
# How soon a signal, a storm or the server's exit is noticed.
_GLANCE_S = 0.025
# Outside a soak, server samples only feed the report's charts.
_CHART_SAMPLE_EVERY_S = 2.0
# A last window shorter than this would show a rate that means nothing.
_SHORTEST_LAST_TICK_S = 0.1
# A dying server's sockets close a moment before its exit can be seen.
_EXIT_PATIENCE_S = 0.5


@dataclass(frozen=True)
class Brief:
    """What a run is to do."""

    scenario: Scenario
    schedule: Schedule
    seed: int
    folder: Path
    kind: Literal["run", "soak", "capacity"] = "run"
    server_process: psutil.Process | None = None
    baseline: StoredRun | None = None
    tolerance: float = TOLERANCE
    outlasts_robots: bool = False
    """Other Locust users share the test, so it goes on when the robots have finished."""


class Run:
    def __init__(self, brief: Brief, crew: Crew, observer: Callable[[Slice], None] | None = None) -> None:
        """`observer` is given each tick's measurements, and then no progress line is shown."""
        scenario, schedule = brief.scenario, brief.schedule
        self._brief = brief
        self._crew = crew
        self._observer = observer
        self._server = Server(scenario, brief.folder, brief.server_process)
        gauges = scenario.metrics.gauges if scenario.metrics else ()
        self._soak = scenario.soak.limits(schedule.duration_s, gauges) if brief.kind == "soak" else None
        self._journal = Journal(brief.folder, self._plan())
        self._sampling = Sampling(
            self._server,
            self._journal,
            every_s=self._soak.sample_every_s if self._soak else _CHART_SAMPLE_EVERY_S,
            gauges=gauges,
            sessions_gauge=scenario.metrics.sessions if self._soak and scenario.metrics else None,
        )
        self._storms = Storms(schedule.storms, crew, self._journal)
        self._outage = Outage()
        self._progress = Progress(schedule.duration_s)
        self._latest: dict[str, Report] = {}
        self._began: float | None = None
        self._duration_s = 0.0
        self._replaced_at_s: float | None = None
        self._signal: str | None = None
        self._fault: str | None = None
        self._is_asked_to_end = False

    def elapsed_s(self) -> float:
        """Since the first robot could start."""
        return 0.0 if self._began is None else time.monotonic() - self._began

    def end(self) -> None:
        """Finish soon, as if the time were up."""
        self._is_asked_to_end = True

    def interrupt(self, signal_name: str) -> None:
        """Finish soon, as an incomplete run. Safe in a signal handler."""
        self._signal = self._signal or signal_name
        self.end()

    def conduct(self, spawn_robots: Callable[[], None]) -> Result:
        try:
            self._play(spawn_robots)
        except KeyboardInterrupt:  # A second Ctrl-C skips the orderly end, but not the results.
            self.interrupt("SIGINT")
        if self._signal:
            self._journal.interrupted("Ctrl-C" if self._signal == "SIGINT" else self._signal)
        result = conclude(self._journal, self._duration_s, self._brief.baseline, self._brief.tolerance)
        if self._fault:
            raise RuntimeError(self._fault)
        return result

    def _play(self, spawn_robots: Callable[[], None]) -> None:
        with ExitStack() as cleanup:
            for step in (self._server.stop, self._crew.finish, self._progress.close):
                cleanup.callback(step)
            if self._get_ready():
                self._began = time.monotonic()
                spawn_robots()
                self._wind_down(self._watch())

    def _plan(self) -> RunPlan:
        scenario, schedule = self._brief.scenario, self._brief.schedule
        return RunPlan(
            scenario=scenario.name,
            host=self._server.url,
            seed=self._brief.seed,
            users=schedule.users,
            duration_s=schedule.duration_s,
            kind=self._brief.kind,
            processes=self._crew.size,
            thresholds=scenario.thresholds,
            fingerprint=scenario.fingerprint,
            load=schedule.describe(),
            outline=scenario.outline,
            soak=self._soak,
        )

    def _get_ready(self) -> bool:
        brief = self._brief
        orders = Orders(
            url=self._server.url,
            ports=self._server.ports,
            seed=brief.seed,
            grace_s=brief.scenario.load.grace,
            stuck_after_s=self._soak.stuck_after_s if self._soak else None,
            judged_names=tuple(threshold.name for threshold in brief.scenario.thresholds),
        )
        raise_descriptor_limit()  # A server that we launch inherits it.
        try:
            self._server.start(lambda: self._is_asked_to_end)
            self._sampling.before_play()
            self._crew.begin(brief.scenario, orders, lambda: self._is_asked_to_end)
        except (LaunchError, CrewError) as error:
            self._journal.invalid(str(error))
            return False
        return not self._is_asked_to_end

    def _watch(self) -> float:
        """Follow the run until it is over, and return how long it took."""
        limit_s = self._brief.schedule.duration_s or float("inf")
        next_tick_s = _TICK_S
        while (now_s := self.elapsed_s()) < limit_s and not self._is_over(now_s):
            self._storms.start_due(now_s)
            if now_s < next_tick_s or limit_s - now_s < _SHORTEST_LAST_TICK_S:
                time.sleep(min(_GLANCE_S, limit_s - now_s))
                continue
            next_tick_s = (now_s // _TICK_S + 1) * _TICK_S
            self._sampling.tick(now_s)
            self._tick(now_s, self._crew.collect())
            if self._observer is None:
                self._progress.show(now_s, self._journal.progress())
        return now_s

    def _is_over(self, now_s: float) -> bool:
        brief, outage_s = self._brief, self._outage.since_s
        return (
            self._is_asked_to_end
            or self._server.how_it_ended() is not None
            or (outage_s is not None and now_s - outage_s >= brief.scenario.load.give_up_after)
            or not self._crew.is_playing()
            or (self._crew.all_done() and self._has_spawned_all(now_s) and not brief.outlasts_robots)
        )

    def _has_spawned_all(self, now_s: float) -> bool:
        rise_s = self._brief.schedule.last_rise_s
        # Locust looks at a shape once a second.
        return rise_s == 0 or now_s > rise_s + 2 * _TICK_S

    def _tick(self, at_s: float, reports: Reports) -> None:
        self._duration_s = at_s
        if self._replaced_at_s is None and self._server.has_lost_listeners():
            self._replaced_at_s = at_s
        journal, measured = self._journal, Slice()
        for process, report in reports:
            measured.merge(report.measured)
            self._latest[process] = report
            vitals = report.vitals
            journal.generator(
                process,
                period_s=vitals.period_s,
                lag_mean_s=vitals.lag_mean_s,
                lag_max_s=vitals.lag_max_s,
                cpu_share=vitals.cpu_share,
                busy_share=vitals.busy_share,
                rss_bytes=vitals.rss_bytes,
            )
            for recovery in report.recoveries:
                self._storms.note(recovery)
            if report.stuck is not None:
                journal.stuck(report.stuck)
            if report.fault:
                self._fault = f"A fault in Sparring itself stopped part of the generator: {report.fault}"
                journal.invalid(self._fault)
                self.end()
        for process, reason in self._crew.take_lost():
            self._latest.pop(process, None)
            journal.invalid(f"Lost {process} after {at_s:.0f} s: {reason}")
        latest = self._latest.values()
        online = sum(report.online for report in latest)
        journal.add(measured)
        journal.tick(at_s, players=sum(report.alive for report in latest), online=online)
        self._outage.note(at_s, measured, online=online, refused=sum(report.refused for report in latest))
        if self._observer is not None:
            self._observer(measured)

    def _wind_down(self, duration_s: float) -> None:
        ended_by_themselves = self._crew.all_done()
        self._tick(duration_s, self._crew.finish())
        self._storms.close()
        schedule = self._brief.schedule
        if not ended_by_themselves and (started := schedule.users_by(duration_s)) < schedule.users:
            self._journal.ended_in_ramp(started)
        self._journal.shut_out(sum(report.shut_out for report in self._latest.values()))
        if gone := self._how_server_went(duration_s, ended_by_themselves):
            self._journal.server_exited(*gone, log_tail=self._server.log_tail())
            return
        if self._replaced_at_s is not None:
            self._note_comeback(self._replaced_at_s, "restarted: the process that listened has exited")
        elif past := self._outage.first_past:
            self._note_comeback(
                past[0], f"accepted no connections for about {figures.clock(past[1])}, and came back"
            )
        if metrics := self._brief.scenario.metrics:
            self._sampling.after_play(metrics.sessions_wait, lambda: self._signal is not None)

    def _how_server_went(self, duration_s: float, ended_by_themselves: bool) -> tuple[float, str] | None:
        """When and how, if it is gone."""
        outage = self._outage
        if how := self._server.how_it_ended(_EXIT_PATIENCE_S if outage.has_recent_drops else 0):
            return duration_s, how
        if not self._journal.reached:
            return None
        if outage.since_s is not None:
            return outage.since_s, "no longer accepts connections"
        reconnects = self._brief.scenario.playbook.endpoints[MAIN].reconnect.limit
        dropped_out = sum(report.dropped_out for report in self._latest.values())
        lost_everyone = ended_by_themselves and dropped_out >= self._crew.runner.target_user_count
        if reconnects is not None and lost_everyone:
            return duration_s, "dropped every robot, and none had a reconnect left"
        if reconnects != 0 and outage.is_in_doubt and self._server.refuses_connections():
            return duration_s, "no longer accepts connections"
        return None

    def _note_comeback(self, since_s: float, how: str) -> None:
        """A load run may restart its server on purpose, and its thresholds judge how that went."""
        if self._soak:
            self._journal.server_exited(since_s, how, log_tail=self._server.log_tail())
        else:
            self._journal.warn(f"At {figures.clock(since_s)} the server {how}.")
