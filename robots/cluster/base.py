"""All the load processes of a run, as its conductor sees them, and the cluster of just this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from locust import User
from locust.dispatch import UsersDispatcher
from locust.env import Environment
from locust.runners import Runner

from robots.cluster.coordinator import Coordinator
from robots.generator.process import LoadProcess, ProcessReport, ProcessSettings
from robots.locust_adapter.user import set_current_process
from robots.scenario import Scenario

# A load process's name and its report.
Reports = list[tuple[str, ProcessReport]]


class ClusterError(Exception):
    """The load processes cannot be made ready. The message says why."""


class Cluster(ABC):
    """Serves one run after another: `begin`, then `collect` as often as wanted, then `finish`."""

    def __init__(self, environment: Environment) -> None:
        assert environment.runner is not None
        self.environment = environment
        self.runner: Runner = environment.runner
        # By process: how many of its robots have finished, or None while any still plays.
        self._idle: dict[str, int | None] = {}
        environment.dispatcher_class = _announcing(environment.dispatcher_class, self._set_spawn_rate)

    @property
    @abstractmethod
    def size(self) -> int:
        """How many load processes there are now."""

    @abstractmethod
    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        """Make every process ready for Locust to spawn robots in it. Raises ClusterError."""

    @abstractmethod
    def collect(self, run_s: float) -> Reports:
        """What has happened since the last call. A late report comes with the next call."""

    @abstractmethod
    def storm(self, number: int, share: float) -> int:
        """Cut a share of the connections. Returns how many processes will report their recovery."""

    @abstractmethod
    def finish(self, run_s: float, is_hurried: Callable[[], bool]) -> Reports:
        """Stop the robots, and return all that is not yet reported. In a hurry they get only their grace."""

    def take_lost(self) -> list[tuple[str, str]]:
        """The processes that were lost since the last call, each with a sentence that says how."""
        return []

    def is_playing(self) -> bool:
        """False once every process is lost."""
        return True

    def all_done(self) -> bool:
        """Whether as many robots as Locust was asked for have all ended by themselves."""
        finished = [count for count in self._idle.values() if count is not None]
        return len(finished) == len(self._idle) and 0 < self.runner.target_user_count <= sum(finished)

    @abstractmethod
    def _set_spawn_rate(self, robots_per_s: float) -> None: ...


class LocalCluster(Cluster):
    _NAME = "local"
    _process: LoadProcess | None = None

    @property
    def size(self) -> int:
        return 1

    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        playbook = scenario.playbook
        coordinator = Coordinator(playbook.roster, accounts=playbook.accounts)

        def tell_coordinator(request: Any) -> None:
            for _, notice in coordinator.handle(self._NAME, request):
                process.hear(notice)

        def tell_idle(finished: int | None) -> None:
            self._idle[self._NAME] = finished

        self._idle = {}
        process = LoadProcess(
            self.environment, playbook, settings, tell_coordinator=tell_coordinator, tell_idle=tell_idle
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


def _announcing(base: type[UsersDispatcher], announce: Callable[[float], None]) -> type[UsersDispatcher]:
    """A dispatcher that announces each spawn rate, whether a flag, a shape or the web UI set it."""

    class AnnouncingDispatcher(base):  # type: ignore[misc, valid-type]
        def new_dispatch(
            self, target_user_count: int, spawn_rate: float, user_classes: list[type[User]] | None = None
        ) -> None:
            super().new_dispatch(target_user_count, spawn_rate, user_classes)
            announce(spawn_rate)

    return AnnouncingDispatcher
