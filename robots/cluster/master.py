"""A cluster of Locust workers, seen from their master."""

import math
import platform
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import gevent

from robots.client.clock import SharedClock
from robots.cluster import messages
from robots.cluster.base import Cluster, ClusterError, Reports, with_delays
from robots.cluster.bundle import pack
from robots.cluster.coordinator import Coordinator
from robots.cluster.delay_join import DelayJoin
from robots.generator.arrivals import Share
from robots.generator.garbage import GarbageCollector
from robots.generator.pool import MAX_END_WAIT_S
from robots.generator.reporting import ProcessSettings
from robots.locust_adapter.runner import Runner
from robots.metrics.arrivals import ArrivalTimes
from robots.metrics.recorder import Recorder
from robots.scenario import Scenario
from robots.system.secrets import learn_taken

# Loading a scenario may mean compiling protobuf files and reading workbooks on a busy machine.
_READY_TIMEOUT_S = 60.0
# Under a second, so that one slow worker does not hold up the run's timeline.
_COLLECT_TIMEOUT_S = 0.5
# Beyond the grace: closing thousands of sockets and sending the last report.
_FINISH_TIMEOUT_S = 30.0
_POLL_S = 0.005
# A worker that joins gets its users from Locust first.
_RESHARE_AFTER_S = 2.0


@dataclass
class _Member:
    """A worker's part in the current run."""

    name: str
    is_ready: bool = False
    problem: str | None = None
    reports_owed: int = 0
    has_finished: bool = False


class Master(Cluster):
    _clock: SharedClock
    _delays: DelayJoin
    # On Python's own schedule, a walk over a million robots' entries would hold up their logins.
    _collector: GarbageCollector

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self._channel = messages.MessageChannel(runner, self._receive)
        self._versions: dict[str, str] = {}
        self._begin: messages.Begin | None = None
        self._members: dict[str, _Member] = {}
        self._reports: Reports = []
        self._lost: list[tuple[str, str]] = []
        self._spawn_rate: float | None = None
        self._arrival_takers: list[str] = []
        runner.on_message(messages.VERSION, self._on_version)

    @property
    def size(self) -> int:
        return len(self._present())

    def begin(self, scenario: Scenario, settings: ProcessSettings, give_up: Callable[[], bool]) -> None:
        bundle = pack(scenario)
        self._wait_for_workers(give_up)
        self._collector = GarbageCollector()
        self._clock = SharedClock()
        self._delays = DelayJoin(scenario.playbook.push_measures, Recorder(settings.judged_names))
        offset_s = self._clock.offset_s(time.perf_counter())
        begin = messages.Begin(bundle, settings, platform.node(), offset_s, secrets.token_bytes(16))
        self._begin, self._spawn_rate, self._arrival_takers = begin, None, []
        self._coordinator = Coordinator.for_run(scenario.playbook, settings.arrivals)
        self._members, self._idle, self._reports, self._lost = {}, {}, [], []
        for worker in self._versions.keys() & self._present():
            self._add_worker(worker, begin)
        expected = self._present()

        def unready() -> list[str]:
            # Loading blocks a worker's heartbeat, so Locust may call it missing for a moment.
            ready = {worker for worker, member in self._members.items() if member.is_ready}
            return sorted(map(self.runner.worker_name, expected - (ready & self._present())))

        wait_until(lambda: not unready() or bool(self._problems()) or give_up(), _READY_TIMEOUT_S)
        if problems := self._problems():
            raise ClusterError(problems[0])
        if unready() and not give_up():
            raise ClusterError(f"No answer from {', '.join(unready())}.")

    def start_arrivals(self) -> None:
        self._share_arrivals(0.0, from_s=0.0)

    def collect(self, run_s: float) -> Reports:
        self._collector.collect_young()
        if self._collector.is_full_collection_due(self.runner.target_users):
            self._collector.collect_all()
        asked = self._playing()
        if self._arrival_takers and self._arrival_takers != list(asked):
            self._share_arrivals(run_s, from_s=run_s + _RESHARE_AFTER_S)
        for worker, member in asked.items():
            member.reports_owed += 1
            self._channel.send(worker, messages.Collect(run_s))
        wait_until(lambda: not any(member.reports_owed for member in asked.values()), _COLLECT_TIMEOUT_S)
        self._delays.settle(self._playing())
        return self._take_reports()

    def storm(self, number: int, share: float) -> int:
        for worker in self._playing():
            self._channel.send(worker, messages.StartStorm(number, share))
        return len(self._playing())

    def is_playing(self) -> bool:
        return bool(self._playing())

    def finish(self, run_s: float, is_hurried: Callable[[], bool]) -> Reports:
        if self._begin is None:
            return []
        self._drop_lost_workers()
        grace_s, self._begin = self._begin.settings.grace_s, None
        for worker in self._members:
            self._channel.send(worker, messages.Finish(run_s))

        def have_all_finished() -> bool:
            return not self._playing().keys() & self._present()

        wait_until(lambda: have_all_finished() or is_hurried(), MAX_END_WAIT_S)
        for worker in self._playing():
            self._channel.send(worker, messages.Hurry())
        wait_until(have_all_finished, grace_s + _FINISH_TIMEOUT_S)
        self._lost += [(member.name, "it sent no last report.") for member in self._playing().values()]
        self._members = {}
        self._collector.close()
        self._delays.finish()
        return self._take_reports()

    def take_lost(self) -> list[tuple[str, str]]:
        self._drop_lost_workers()
        lost, self._lost = self._lost, []
        return lost

    def _wait_for_workers(self, give_up: Callable[[], bool]) -> None:
        """Wait for workers to connect. Under the `locust` command, Locust has done so."""

    def _set_spawn_rate(self, robots_per_s: float) -> None:
        self._spawn_rate = robots_per_s / max(self.size, 1)
        for worker in self._members:
            self._channel.send(worker, messages.SpawnRate(self._spawn_rate))
        self._channel.flush()  # Ahead of Locust's order to spawn.

    def _share_arrivals(self, run_s: float, from_s: float) -> None:
        assert self._begin is not None and self._begin.settings.arrivals is not None
        first = ArrivalTimes(self._begin.settings.arrivals.spans).due_before(from_s)
        takers = self._arrival_takers = list(self._playing())
        for place, worker in enumerate(takers):
            self._channel.send(worker, messages.TakeArrivals(run_s, Share(first, place, len(takers))))

    def _take_reports(self) -> Reports:
        reports, self._reports = self._reports, []
        for _, report in reports:
            # One worker's secret may be in the history of another's robot.
            learn_taken(report.secrets)
        return with_delays(reports, self._delays)

    def _present(self) -> set[str]:
        return set(self.runner.workers())

    def _playing(self) -> dict[str, _Member]:
        return {
            w: member for w, member in self._members.items() if member.is_ready and not member.has_finished
        }

    def _problems(self) -> list[str]:
        return [f"{each.name} cannot play: {each.problem}" for each in self._members.values() if each.problem]

    def _on_version(self, worker: str, theirs: str) -> None:
        self._versions[worker] = theirs
        if self._begin is not None:
            self._add_worker(worker, self._begin)

    def _add_worker(self, worker: str, begin: messages.Begin) -> None:
        member = self._members[worker] = _Member(self.runner.worker_name(worker))
        if (theirs := self._versions[worker]) != (ours := version("sparring")):
            member.problem = f"it has Sparring {theirs}, and the master has {ours}."
            return
        self._channel.send(worker, begin)
        if self._spawn_rate is not None:
            self._channel.send(worker, messages.SpawnRate(self._spawn_rate))

    def _receive(self, worker: str, message: messages.ClusterMessage) -> None:
        if (member := self._members.get(worker)) is None:
            return
        match message:
            case messages.Coordination(request):
                self._relay(self._coordinator.handle(worker, request))
            case messages.AskTime(asked_at):
                self._channel.send(
                    worker, messages.TellTime(asked_at, self._clock.time_s(time.perf_counter()))
                )
            case messages.Ready(problem):
                member.is_ready, member.problem = problem is None, problem
            case messages.Idle(finished):
                self._idle[worker] = finished
            case messages.Reported(report, timings, is_last):
                self._delays.add(worker, timings)
                self._reports.append((member.name, report))
                member.reports_owed = max(member.reports_owed - 1, 0)
                member.has_finished = is_last

    def _relay(self, notices: list[tuple[str, Any]]) -> None:
        for worker, notice in notices:
            self._channel.send(worker, messages.Coordination(notice))

    def _drop_lost_workers(self) -> None:
        present = self._present()
        for worker, member in list(self._members.items()):
            if member.problem or member.has_finished or (member.is_ready and worker not in present):
                del self._members[worker]
                self._idle.pop(worker, None)
                how = "it was stopped." if member.has_finished else "it stopped answering."
                self._lost.append((member.name, member.problem or how))
                # If it comes back, it must not play on with accounts that others now hold.
                self._channel.send(worker, messages.Hurry())
                self._channel.send(worker, messages.Finish(0.0))
                self._relay(self._coordinator.worker_lost(worker))


def wait_until(is_over: Callable[[], bool], timeout_s: float = math.inf, poll_s: float = _POLL_S) -> None:
    deadline = time.monotonic() + timeout_s
    while not is_over() and time.monotonic() < deadline:
        gevent.sleep(poll_s)
