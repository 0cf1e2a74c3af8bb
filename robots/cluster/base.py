"""All the load processes of a run, as its controller sees them."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from robots.cluster.coordinator import Coordinator
from robots.cluster.delay_join import DelayJoin
from robots.generator.reporting import ProcessReport, ProcessSettings
from robots.locust_adapter.runner import Runner
from robots.scenario import Scenario

# A load process's name and its report.
Reports = list[tuple[str, ProcessReport]]


def with_delays(reports: Reports, delays: DelayJoin) -> Reports:
    """What has been settled joins one of the reports. With none, it waits for the next."""
    if reports:
        reports[-1][1].measured.merge(delays.recorder.drain())
    return reports


class ClusterError(Exception):
    """The load processes cannot be made ready. The message says why."""


class Cluster(ABC):
    """Serves one run after another: `begin`, then `collect` as often as wanted, then `finish`."""

    _coordinator: Coordinator

    def __init__(self, runner: Runner) -> None:
        self.runner = runner
        # By process: how many of its robots have finished, or None while any still plays.
        self._idle: dict[str, int | None] = {}
        runner.on_spawn_rate(self._set_spawn_rate)

    @property
    @abstractmethod
    def size(self) -> int:
        """How many load processes there are now."""

    @abstractmethod
    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        """Make every process ready for Locust to spawn robots in it. Raises ClusterError."""

    @abstractmethod
    def start_arrivals(self) -> None:
        """The run's clock starts now, and each process is to keep the times of its share."""

    @abstractmethod
    def collect(self, run_s: float) -> Reports:
        """What has happened since the last call. A late report comes with the next call."""

    @abstractmethod
    def storm(self, number: int, share: float) -> int:
        """Cut a share of the connections. Returns how many processes will report their recovery."""

    @abstractmethod
    def finish(self, run_s: float, is_hurried: Callable[[], bool]) -> Reports:
        """Stop the robots, and return all that is not yet reported. In a hurry they get only their grace."""

    def most_at_once(self) -> int:
        return self._coordinator.most_at_once

    def take_lost(self) -> list[tuple[str, str]]:
        """The processes that were lost since the last call, each with a sentence that says how."""
        return []

    def is_playing(self) -> bool:
        """False once every process is lost."""
        return True

    def all_done(self) -> bool:
        """Whether as many robots as Locust was asked for have all ended by themselves."""
        finished = [count for count in self._idle.values() if count is not None]
        return len(finished) == len(self._idle) and 0 < self.runner.target_users <= sum(finished)

    @abstractmethod
    def _set_spawn_rate(self, robots_per_s: float) -> None: ...
