"""All the load processes of a run, as its conductor sees them, and the crew of just this process."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from locust import User
from locust.dispatch import UsersDispatcher
from locust.env import Environment
from locust.runners import Runner

from robots.cluster.coordinator import Desk
from robots.generator.process import Orders, Report, Troop
from robots.locust_adapter.user import field_troop
from robots.scenario import Scenario

# A load process's name and its report.
Reports = list[tuple[str, Report]]


class CrewError(Exception):
    """The load processes cannot be made ready. The message says why."""


class Crew(ABC):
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
    def begin(self, scenario: Scenario, orders: Orders, give_up: Callable[[], bool]) -> None:
        """Make every process ready for Locust to spawn robots in it. Raises CrewError."""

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


class LocalCrew(Crew):
    _NAME = "local"
    _troop: Troop | None = None

    @property
    def size(self) -> int:
        return 1

    def begin(self, scenario: Scenario, orders: Orders, give_up: Callable[[], bool]) -> None:
        playbook = scenario.playbook
        desk = Desk(playbook.roster, accounts=playbook.accounts)

        def tell_desk(request: Any) -> None:
            for _, notice in desk.handle(self._NAME, request):
                troop.hear(notice)

        def tell_idle(finished: int | None) -> None:
            self._idle[self._NAME] = finished

        self._idle = {}
        troop = Troop(self.environment, playbook, orders, tell_desk=tell_desk, tell_idle=tell_idle)
        self._troop = troop
        field_troop(troop)

    def collect(self, run_s: float) -> Reports:
        if self._troop is None:
            return []
        self._troop.set_clock(run_s)
        return [(self._NAME, self._troop.report())]

    def storm(self, number: int, share: float) -> int:
        if self._troop:
            self._troop.storm(number, share)
        return self.size

    def finish(self, run_s: float, is_hurried: Callable[[], bool]) -> Reports:
        troop, self._troop = self._troop, None
        field_troop(None)
        if troop is None:
            return []
        troop.set_clock(run_s)
        return [(self._NAME, troop.finish(is_hurried))]

    def _set_spawn_rate(self, robots_per_s: float) -> None:
        if self._troop:
            self._troop.set_spawn_rate(robots_per_s)


def _announcing(base: type[UsersDispatcher], announce: Callable[[float], None]) -> type[UsersDispatcher]:
    """A dispatcher that announces each spawn rate, whether a flag, a shape or the web UI set it."""

    class AnnouncingDispatcher(base):  # type: ignore[misc, valid-type]
        def new_dispatch(
            self, target_user_count: int, spawn_rate: float, user_classes: list[type[User]] | None = None
        ) -> None:
            super().new_dispatch(target_user_count, spawn_rate, user_classes)
            announce(spawn_rate)

    return AnnouncingDispatcher
