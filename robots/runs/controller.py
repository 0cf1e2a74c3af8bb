"""One run, from launching the server to the verdict. Every command uses this, and so does Locust's."""

import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from robots.behaviour.definitions import MAIN
from robots.cluster.base import Cluster, ClusterError, Reports
from robots.cluster.master import wait_until
from robots.metrics.journal import Journal
from robots.metrics.run import Result
from robots.runs.conclusion import conclude
from robots.runs.config import RunConfig
from robots.runs.outputs import Output
from robots.runs.outputs.group import OutputGroup
from robots.runs.sampling import Sampling
from robots.runs.storms import Storms
from robots.runs.ticks import Tick, Ticks
from robots.scenario.invocation import invocation_of
from robots.system.limits import raise_descriptor_limit
from robots.target.launch import LaunchError
from robots.target.server import Server
from robots.verdict.abort import AbortWatch

_TICK_S = 1.0
# How soon a signal, a storm or the server's exit is noticed.
_POLL_S = 0.025
# Outside a soak, server samples only feed the report's charts.
_CHART_SAMPLE_EVERY_S = 2.0
# A last window shorter than this would show a rate that means nothing.
_SHORTEST_LAST_TICK_S = 0.1
# A dying server's sockets close a moment before its exit can be seen.
_EXIT_PATIENCE_S = 0.5
_FIRST_USERS_S = 30.0


class RunController:
    def __init__(self, config: RunConfig, cluster: Cluster, outputs: Sequence[Output]) -> None:
        """Every run has the journal as an output, besides `outputs`."""
        scenario, schedule = config.scenario, config.schedule
        self._config = config
        self._cluster = cluster
        self._server = Server(scenario, config.folder, config.server_process)
        plan = config.plan(self._server, cluster.size)
        self._arrivals = plan.arrivals
        self._most_users = 0
        self._journal = Journal(config.folder, plan)
        self._sampling = Sampling(
            self._server,
            self._journal,
            every_s=plan.soak.sample_every_s if plan.soak else _CHART_SAMPLE_EVERY_S,
            gauges=config.gauges,
            sessions_gauge=scenario.metrics.sessions if plan.soak and scenario.metrics else None,
        )
        self._storms = Storms(schedule.storms, cluster, self._journal)
        self._outputs = OutputGroup(self._journal, outputs)
        self._ticks = Ticks(schedule.warmup_s)
        self._abort_watch = scenario.load.abort_after and AbortWatch(scenario.load.abort_after)
        self._began: float | None = None
        self._duration_s = 0.0
        self._replaced_at_s: float | None = None
        self._signal: str | None = None
        self._fault: str | None = None
        self._has_lost_process = False
        self._is_hurried = False
        self._is_asked_to_end = False

    def elapsed_s(self) -> float:
        """Since the first robot could start."""
        return 0.0 if self._began is None else time.monotonic() - self._began

    def wanted_users(self) -> tuple[int, float]:
        """For Locust's shape."""
        playing = [report.alive for report in self._ticks.latest.values()]
        playing += [0] * (max(self._cluster.size, 1) - len(playing))
        users, spawn_rate = self._config.schedule.model.locust_users(self.elapsed_s(), playing)
        if self._arrivals:  # Locust would stop users at random, not the idle ones.
            users = self._most_users = max(users, self._most_users)
        return users, spawn_rate

    def end(self) -> None:
        """Finish soon, as if the time were up."""
        self._is_asked_to_end = True

    def interrupt(self, signal_name: str) -> None:
        """Finish soon, as an incomplete run. Safe in a signal handler."""
        self._signal, self._is_hurried = self._signal or signal_name, True
        self.end()

    def run(self, spawn_robots: Callable[[], None]) -> Result:
        try:
            self._play(spawn_robots)
        except KeyboardInterrupt:  # A second Ctrl-C skips the orderly end, but not the results.
            self.interrupt("SIGINT")
        finally:
            self._outputs.close()
        if self._signal:
            self._journal.interrupted("Ctrl-C" if self._signal == "SIGINT" else self._signal)
        result = conclude(self._journal, self._duration_s, self._config.baseline, self._config.tolerance)
        if self._fault:
            raise RuntimeError(self._fault)
        return result

    def _play(self, spawn_robots: Callable[[], None]) -> None:
        with ExitStack() as cleanup:
            cleanup.callback(self._server.stop)
            cleanup.callback(lambda: self._cluster.finish(self.elapsed_s(), lambda: True))
            if self._get_ready():
                self._start(spawn_robots)
                self._wind_down(self._watch())

    def _start(self, spawn_robots: Callable[[], None]) -> None:
        spawn_robots()
        if self._arrivals:
            # The first arrivals must not wait for the users that will play them.
            runner = self._cluster.runner
            wait_until(
                lambda: 0 < runner.target_users <= runner.users or self._is_asked_to_end, _FIRST_USERS_S
            )
            self._cluster.start_arrivals()
        self._began = time.monotonic()

    def _get_ready(self) -> bool:
        config = self._config
        settings = config.process_settings(self._server, self._journal.run.plan)
        raise_descriptor_limit()  # A server that we launch inherits it.
        try:
            self._server.start(lambda: self._is_asked_to_end)
            # Only now are the secrets of the launch known.
            self._journal.invoked(invocation_of(config.scenario))
            self._sampling.before_play()
            self._cluster.begin(config.scenario, settings, lambda: self._is_asked_to_end)
        except (LaunchError, ClusterError) as error:
            self._journal.invalid(str(error))
            return False
        return not self._is_asked_to_end

    def _watch(self) -> float:
        """Follow the run until it is over, and return how long it took."""
        limit_s = self._config.schedule.duration_s or float("inf")
        next_tick_s = self._next_tick_s(0.0)
        while (now_s := self.elapsed_s()) < limit_s and not self._is_over(now_s):
            self._storms.start_due(now_s)
            if now_s < next_tick_s or limit_s - now_s < _SHORTEST_LAST_TICK_S:
                time.sleep(min(_POLL_S, limit_s - now_s))
                continue
            next_tick_s = self._next_tick_s(now_s)
            self._sampling.tick(now_s)
            self._abort_if_failed(self._tick(now_s, self._cluster.collect(self.elapsed_s())))
        return now_s

    def _is_over(self, now_s: float) -> bool:
        config = self._config
        outage_s = self._journal.watch.refusing_since_s(config.schedule.warmup_s)
        return (
            self._is_asked_to_end
            or self._server.how_it_ended() is not None
            or (outage_s is not None and now_s - outage_s >= config.scenario.load.give_up_after)
            or not self._cluster.is_playing()
            or (
                self._cluster.all_done()
                and config.schedule.model.has_begun_all(now_s)
                and not config.outlasts_robots
            )
        )

    def _next_tick_s(self, now_s: float) -> float:
        """One falls on the end of the warm-up."""
        next_s, warmup_s = (now_s // _TICK_S + 1) * _TICK_S, self._config.schedule.warmup_s
        return warmup_s if now_s < warmup_s < next_s else next_s

    def _abort_if_failed(self, tick: Tick) -> None:
        if not self._abort_watch or tick.after_warmup is None:
            return
        if abort := self._abort_watch.check(self._journal.run, tick.after_warmup):
            self._journal.aborted(abort)
            self.end()

    def _tick(self, at_s: float, reports: Reports) -> Tick:
        self._duration_s = at_s
        if self._replaced_at_s is None and self._server.has_lost_listeners():
            self._replaced_at_s = at_s
        self._server.hide_in_log([secret for _, report in reports for secret in report.secrets])
        journal = self._journal
        for _, report in reports:
            for recovery in report.recoveries:
                self._storms.note(recovery)
            if report.fault:
                self._fault = f"A fault in Sparring itself stopped part of the generator: {report.fault}"
                journal.invalid(self._fault)
                self.end()
            if report.stopped_plugin:
                journal.invalid(report.stopped_plugin)
                self._is_hurried = self._is_asked_to_end = True
        lost = self._cluster.take_lost()
        for process, reason in lost:
            self._has_lost_process = True
            journal.invalid(f"Lost {process} after {at_s:.0f} s: {reason}")
        tick = self._ticks.merge(at_s, reports, [process for process, _ in lost])
        self._outputs.write(tick)
        return tick

    def _wind_down(self, duration_s: float) -> None:
        ended_by_themselves = self._cluster.all_done()
        self._journal.watch.end(duration_s)
        self._tick(duration_s, self._cluster.finish(self.elapsed_s(), lambda: self._is_hurried))
        if not self._has_lost_process:
            self._server.release_log()
        self._journal.watch.close()
        self._storms.close(is_aborted=self._journal.run.aborted is not None)
        self._journal.most_at_once(self._cluster.most_at_once())
        started = self._config.schedule.model.cut_short(duration_s)
        if not ended_by_themselves and started is not None:
            self._journal.ended_in_ramp(started)
        if how := self._how_server_went(ended_by_themselves):
            self._journal.server_exited(duration_s, how, self._server.log_tail())
            return
        if self._replaced_at_s is not None:
            how = "restarted: the process that listened has exited"
            self._journal.server_exited(self._replaced_at_s, how, self._server.log_tail(), came_back=True)
        if metrics := self._config.scenario.metrics:
            self._sampling.after_play(metrics.sessions_wait, lambda: self._signal is not None)

    def _how_server_went(self, ended_by_themselves: bool) -> str | None:
        """What the robots' own signs cannot tell: its process, and whether it is there when nobody tries."""
        watch = self._journal.watch
        if how := self._server.how_it_ended(_EXIT_PATIENCE_S if watch.has_lost_players else 0):
            return how
        if not self._journal.run.reached:
            return None
        reconnects = self._config.scenario.playbook.endpoints[MAIN].reconnect.limit
        dropped_out = sum(report.dropped_out for report in self._ticks.latest.values())
        if (
            reconnects is not None
            and ended_by_themselves
            and dropped_out >= self._cluster.runner.target_users
        ):
            return "dropped every robot, and none had a reconnect left"
        if reconnects != 0 and watch.is_in_doubt and self._server.refuses_connections():
            return "no longer accepts connections"
        return None
