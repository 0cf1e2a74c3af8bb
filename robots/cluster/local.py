"""The cluster of just this process."""

from collections.abc import Callable
from typing import Any

from robots.cluster.base import Cluster, Reports
from robots.cluster.coordinator import Coordinator
from robots.generator.process import LoadProcess, ProcessSettings
from robots.locust_adapter.user import set_current_process
from robots.scenario import Scenario


class LocalCluster(Cluster):
    _NAME = "local"
    _process: LoadProcess | None = None

    @property
    def size(self) -> int:
        return 1

    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        playbook = scenario.playbook
        coordinator = Coordinator(playbook.type_shares, accounts=playbook.accounts)

        def tell_coordinator(request: Any) -> None:
            for _, notice in coordinator.handle(self._NAME, request):
                process.hear(notice)

        def tell_idle(finished: int | None) -> None:
            self._idle[self._NAME] = finished

        self._idle = {}
        process = LoadProcess(
            self.runner.environment,
            playbook,
            settings,
            tell_coordinator=tell_coordinator,
            tell_idle=tell_idle,
        )
        self._process = process
        set_current_process(process)

    def collect(self, run_s: float) -> Reports:
        if self._process is None:
            return []
        self._process.set_clock(run_s)
        return [(self._NAME, self._process.report())]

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
        return [(self._NAME, process.finish(is_hurried))]

    def _set_spawn_rate(self, robots_per_s: float) -> None:
        if self._process:
            self._process.set_spawn_rate(robots_per_s)
