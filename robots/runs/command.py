"""What `sparring run` and `sparring soak` do, and what `sparring capacity` shares with them."""

from robots.cluster.start import Placement, start_cluster, work_for_master  # isort: skip (Patches first.)

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from robots.cluster.base import ClusterError
from robots.files import InputError, Location
from robots.generator.stderr import drain_stderr, queue_stderr
from robots.metrics import figures
from robots.metrics.folder import claim_folder, load_run
from robots.metrics.run import EXIT_CODES, Result
from robots.runs.config import RunConfig
from robots.runs.controller import RunController
from robots.runs.outputs import Output
from robots.runs.outputs.progress import ProgressOutput
from robots.runs.outputs.prometheus.endpoint import open_endpoint
from robots.runs.progress import say
from robots.runs.schedule import make_schedule
from robots.scenario import Scenario, load_scenario
from robots.system.chance import choose_seed
from robots.system.signals import on_stop_signal

EXIT_INVALID = EXIT_CODES["invalid"]


@dataclass(frozen=True)
class RunOptions:
    """The flags that all three commands have."""

    scenario: str | None
    host: str | None
    users: int | None
    spawn_rate: float | None
    duration_s: float | None
    seed: int | None
    settings: Sequence[str]
    out: Path | None
    placement: Placement
    prometheus_host: str | None = None
    prometheus_port: int | None = None


class RunSequence:
    """Runs in turn. After a stop signal, the current run and any later one is interrupted."""

    def __init__(self, outputs: Sequence[Output]) -> None:
        self._outputs = outputs
        self._controller: RunController | None = None
        self.signal: str | None = None

    @contextmanager
    def cluster(self, placement: Placement) -> Iterator[None]:
        """`run` is for use inside this block."""
        with ExitStack() as signals, start_cluster(placement) as self._cluster:
            # Left last, so that a signal cannot interrupt the stopping of workers.
            signals.enter_context(on_stop_signal(self._interrupt))
            yield

    def run(self, config: RunConfig) -> Result:
        if self._controller is not None:
            self._cluster.runner.stop()
        controller = self._controller = RunController(config, self._cluster, self._outputs)
        if self.signal:
            controller.interrupt(self.signal)
        return controller.run(lambda: self._cluster.runner.follow(controller.wanted_users))

    def _interrupt(self, signal_name: str) -> None:
        self.signal = signal_name
        if self._controller is not None:
            self._controller.interrupt(signal_name)


@contextmanager
def start_runs(options: RunOptions) -> Iterator[RunSequence]:
    """Print the verdict inside the block: its end may wait for Prometheus."""
    with ExitStack() as cleanup:
        outputs: list[Output] = [ProgressOutput()]
        if endpoint := open_endpoint(options.prometheus_host, options.prometheus_port):
            cleanup.callback(endpoint.close)
            outputs.append(endpoint.output)
        runs = RunSequence(outputs)
        yield runs
        if endpoint and not runs.signal:
            endpoint.wait_for_last_scrapes()


def open_scenario(path: str | None, host: str | None, settings: Sequence[str]) -> Scenario:
    scenario = load_scenario(path, host=host, settings=tuple(settings))
    for warning in scenario.warnings:
        say(str(warning))
    return scenario


def run_once(
    options: RunOptions,
    kind: Literal["run", "soak"],
    *,
    baseline: Path | None,
    tolerance: float,
    pid: int | None = None,
) -> int:
    """Carry out one run, print its verdict and return the exit code."""
    queue_stderr()
    scenario = open_scenario(options.scenario, options.host, options.settings)
    schedule = make_schedule(scenario, options.users, options.spawn_rate, options.duration_s)
    server_process = None if pid is None else _running_server(pid, scenario)
    earlier = None if baseline is None else load_run(baseline)
    length = (
        f"for {figures.clock(schedule.duration_s)}" if schedule.duration_s else "until their rounds are done"
    )
    with start_runs(options) as runs:
        with runs.cluster(options.placement):
            folder = claim_folder(options.out, scenario.name)
            seed = choose_seed(options.seed)
            config = RunConfig(scenario, schedule, seed, folder, kind, server_process, earlier, tolerance)
            say(f"{scenario.name}: {schedule.model.in_words()} {length}, seed {config.seed}")
            result = runs.run(config)
        # Only now, when the robots have given their memory back.
        from robots.reports.terminal import print_summary

        drain_stderr()
        print_summary(result, folder)
    return result.exit_code


def work(master_host: str, master_port: int, processes: int) -> int:
    """Play for a master until it quits, and return the exit code. The verdict is the master's to give."""
    queue_stderr()
    signals: list[str] = []
    if sys.stdin and sys.stdin.isatty():
        say(f"Working for the master at {master_host}:{master_port}, and running the code that it sends.")
    try:
        with on_stop_signal(signals.append):
            work_for_master(master_host, master_port, processes, lambda: bool(signals))
    except ClusterError as error:
        say(str(error))
        return EXIT_INVALID
    return 0


def _running_server(pid: int, scenario: Scenario) -> psutil.Process:
    if scenario.launch is not None:
        raise InputError.at(
            Location("--pid"),
            "the scenario launches its own server. Add --host to play against a running one.",
        )
    try:
        return psutil.Process(pid)
    except (psutil.NoSuchProcess, OverflowError):
        raise InputError.at(Location("--pid"), f"there is no process {pid} on this machine.") from None
