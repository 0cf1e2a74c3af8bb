"""The cluster of just this process."""

from collections.abc import Callable
from time import perf_counter
from typing import Any

import gevent

from robots.cluster.base import Cluster, Reports, with_delays
from robots.cluster.coordinator import Coordinator
from robots.cluster.delay_join import DelayJoin
from robots.generator.arrivals import Share
from robots.generator.process import LoadProcess
from robots.generator.reporting import ProcessSettings
from robots.locust_adapter.user import set_current_process
from robots.metrics.recorder import Recorder
from robots.scenario import Scenario

# Unlike 0, it makes the loop read its sockets.
_ONE_TURN_S = 1e-6


class LocalCluster(Cluster):
    _NAME = "local"
    _process: LoadProcess | None = None
    _delays: DelayJoin

    @property
    def size(self) -> int:
        return 1

    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        playbook = scenario.playbook
        coordinator = self._coordinator = Coordinator.for_run(playbook, settings.arrivals)

        def tell_coordinator(request: Any) -> None:
            for _, notice in coordinator.handle(self._NAME, request):
                process.hear(notice)

        def tell_idle(finished: int | None) -> None:
            self._idle[self._NAME] = finished

        self._idle = {}
        self._delays = DelayJoin(
            playbook.push_measures, Recorder(settings.judged_names), lambda: gevent.sleep(_ONE_TURN_S)
        )
        process = LoadProcess(
            self.runner.environment,
            playbook,
            settings,
            tell_coordinator=tell_coordinator,
            tell_idle=tell_idle,
        )
        self._process = process
        set_current_process(process)

    def start_arrivals(self) -> None:
        if self._process:
            self._process.set_clock(0.0)
            self._process.take_arrivals(Share(first=0, place=0, of=1))

    def collect(self, run_s: float) -> Reports:
        if self._process is None:
            return []
        self._process.set_clock(run_s)
        report = self._process.report()
        self._delays.add(self._NAME, self._process.delays.take(perf_counter()))
        self._delays.settle([self._NAME])
        return with_delays([(self._NAME, report)], self._delays)

    def storm(self, number: int, share: float) -> int:
        if self._process:
            self._process.storm(number, share)
        return self.size

    def finish(self, run_s: float, is_hurried: Callable[[], bool]) -> Reports:
        process, self._process = self._process, None
        set_current_process(None)
        if process is None:
            return []
        process.set_clock(run_s)
        report = process.finish(is_hurried)
        self._delays.add(self._NAME, process.delays.take(perf_counter()))
        self._delays.finish()
        return with_delays([(self._NAME, report)], self._delays)

    def _set_spawn_rate(self, robots_per_s: float) -> None:
        if self._process:
            self._process.set_spawn_rate(robots_per_s)
