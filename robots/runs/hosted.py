"""Runs under the `locust` command: one for each test that Locust starts."""

import sys
import traceback
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlsplit

from robots.cluster.local import LocalCluster
from robots.cluster.master import Master
from robots.cluster.worker import Worker
from robots.files import InputError, Location
from robots.generator.stderr import drain_stderr, queue_stderr
from robots.locust_adapter.command import LocustCommand
from robots.locust_adapter.runner import Runner
from robots.metrics.folder import claim_folder
from robots.metrics.run import Result
from robots.reports.terminal import print_summary
from robots.runs.command import EXIT_INVALID, open_scenario
from robots.runs.config import RunConfig
from robots.runs.controller import RunController
from robots.runs.load_models import Arrivals, FixedUsers
from robots.runs.outputs import Output
from robots.runs.outputs.locust_tables import LocustTablesOutput
from robots.runs.outputs.prometheus.endpoint import open_endpoint
from robots.runs.progress import say
from robots.runs.schedule import DEFAULT_DURATION_S, Schedule, make_schedule
from robots.scenario import Scenario
from robots.system.chance import choose_seed
from robots.system.streams import outlive_readers

_EXIT_BAD_INPUT = 2
_EXIT_OWN_FAULT = 4


def hosted_worker(runner: Runner) -> Worker:
    queue_stderr()
    return Worker(runner)


class HostedRuns:
    def __init__(self, locust: LocustCommand) -> None:
        outlive_readers()
        queue_stderr()
        self._locust = locust
        self._cluster = (Master if locust.runner.is_master else LocalCluster)(locust.runner)
        self._options = locust.options
        self._controller: RunController | None = None
        self._unprinted: tuple[Result, Path] | None = None
        self._exit_code = EXIT_INVALID if self._options.headless else None
        try:
            self._game_address = self._address()
            self._scenario = self._load()
            self._schedule = self._schedule_from_flags()
            self._endpoint = open_endpoint(self._options.prometheus_host, self._options.prometheus_port)
            out = self._options.out
            self._out = None if out is None else claim_folder(Path(out), self._scenario.name)
        except InputError as error:
            _report(error)
            sys.exit(_EXIT_BAD_INPUT)
        self._outputs: list[Output] = [LocustTablesOutput(locust)]
        if self._endpoint:
            self._outputs.append(self._endpoint.output)
        self._tests = 0
        self._configure_locust()

    def run(self, started: Callable[[], None]) -> None:
        try:
            config = self._next_config()
            self._controller = RunController(config, self._cluster, self._outputs)
            result = self._controller.run(started)
        except InputError as error:
            _report(error)
            self._exit_code = _EXIT_BAD_INPUT
        except Exception:
            traceback.print_exc()
            self._exit_code = _EXIT_OWN_FAULT
        else:
            self._exit_code, self._unprinted = result.exit_code, (result, config.folder)
            if not self._options.headless:
                self._print_verdict()
        finally:
            self._controller = None

    def end(self) -> None:
        if self._controller is not None:
            self._controller.end()

    def interrupt(self, signal_name: str) -> None:
        if self._controller is not None:
            self._controller.interrupt(signal_name)

    def exit_code(self) -> int | None:
        if self._exit_code == 0 and self._locust.others_failed():
            return int(self._options.exit_code_on_error)
        return self._exit_code

    def close(self, is_hurried: bool) -> None:
        self._print_verdict()
        if self._endpoint and not is_hurried:
            self._endpoint.wait_for_last_scrapes()

    def _print_verdict(self) -> None:
        if self._unprinted is None:
            return
        drain_stderr()
        with redirect_stdout(sys.stderr if self._options.json else sys.stdout):
            print_summary(*self._unprinted)
        self._unprinted = None
        if failures := self._locust.others_failed():
            say(f"The verdict covers only the robots. Other users had {failures:,} failures.")

    def _address(self) -> str | None:
        """An http:// host is for the locustfile's other users."""
        address = self._locust.address
        is_theirs = self._locust.has_other_users and urlsplit(address or "").scheme in ("http", "https")
        return None if is_theirs else address

    def _load(self) -> Scenario:
        return open_scenario(self._options.scenario, self._game_address, self._options.set or ())

    def _schedule_from_flags(self) -> Schedule:
        options = self._options
        schedule = make_schedule(self._scenario, options.num_users, options.spawn_rate, options.run_time)
        if isinstance(schedule.model, Arrivals) and (
            self._locust.has_own_shape or self._locust.has_other_users
        ):
            message = "cannot share a locustfile with other users or a shape. Add -u to replace them."
            raise InputError.at(Location("load.arrivals"), message)
        if self._locust.has_own_shape:
            return replace(schedule, duration_s=None)
        if self._locust.has_other_users and schedule.duration_s is None:
            return replace(schedule, duration_s=DEFAULT_DURATION_S)
        return schedule

    def _configure_locust(self) -> None:
        """Give Locust the scenario's load: as its shape, or as the values of -u, -r and -t."""
        options, schedule = self._options, self._schedule
        if self._locust.has_own_shape:
            return
        if not isinstance(model := schedule.model, FixedUsers):
            self._locust.runner.set_shape(self._wanted_users)
            options.run_time = None
            return
        options.num_users, options.spawn_rate = model.most_users(), model.spawn_rate
        # Headless, the run keeps its own time: Locust's would start before the server has.
        is_timed_by_locust = schedule.duration_s is not None and not options.headless
        options.run_time = max(round(schedule.duration_s or 0), 1) if is_timed_by_locust else None

    def _wanted_users(self) -> tuple[int, float]:
        """Locust first asks before it starts the test."""
        if self._controller is not None:
            return self._controller.wanted_users()
        return self._schedule.model.locust_users(0.0, [0] * max(self._cluster.size, 1))

    def _next_config(self) -> RunConfig:
        """The web UI can start test after test, each with its own host and numbers."""
        options, schedule = self._options, self._schedule
        if self._address() != self._game_address:
            address, self._game_address = self._game_address, self._address()
            try:
                self._scenario = self._load()
            except InputError:
                self._game_address = address
                raise
        if not options.headless and isinstance(schedule.model, FixedUsers):
            model = make_schedule(
                self._scenario, options.num_users, options.spawn_rate, schedule.duration_s
            ).model
            schedule = replace(schedule, model=model, duration_s=None)
        self._tests += 1
        out = self._out
        if out is not None and self._tests > 1:
            out = out.with_name(f"{out.name}-{self._tests}")
        folder = out if out is not None and self._tests == 1 else claim_folder(out, self._scenario.name)
        outlasts_robots = self._locust.has_other_users or self._locust.has_own_shape
        return RunConfig(
            self._scenario, schedule, choose_seed(options.seed), folder, outlasts_robots=outlasts_robots
        )


def _report(error: InputError) -> None:
    for problem in error.problems:
        say(str(problem))
