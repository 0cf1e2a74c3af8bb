"""What `sparring run` and `sparring soak` do, and what `sparring capacity` shares with them."""

from robots.cluster.start import Placement, start_cluster, work_for_master  # isort: skip (Patches first.)

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from robots.cluster.base import Cluster, ClusterError
from robots.files import InputError, Location
from robots.metrics import figures
from robots.metrics.folder import claim_folder, load_run
from robots.metrics.run import EXIT_CODES, Result
from robots.runs.controller import RunConfig, RunController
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


class RunSequence:
    """Runs in turn on one cluster. After a stop signal, the current run and any later one is interrupted."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._controller: RunController | None = None
        self._signal: str | None = None

    def run(self, config: RunConfig) -> Result:
        if self._controller is not None:
            self._cluster.runner.stop()
        controller = self._controller = RunController(config, self._cluster)
        if self._signal:
            controller.interrupt(self._signal)
        return controller.run(lambda: self._cluster.runner.follow(controller.wanted_users))

    def interrupt(self, signal_name: str) -> None:
        self._signal = signal_name
        if self._controller is not None:
            self._controller.interrupt(signal_name)


@contextmanager
def start_runs(placement: Placement) -> Iterator[RunSequence]:
    with ExitStack() as signals, start_cluster(placement) as cluster:
        runs = RunSequence(cluster)
        # Left last, so that a signal cannot interrupt the stopping of workers.
        signals.enter_context(on_stop_signal(runs.interrupt))
        yield runs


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
    scenario = open_scenario(options.scenario, options.host, options.settings)
    schedule = make_schedule(scenario, options.users, options.spawn_rate, options.duration_s)
    server_process = None if pid is None else _running_server(pid, scenario)
    earlier = None if baseline is None else load_run(baseline)
    with start_runs(options.placement) as runs:
        folder = claim_folder(options.out, scenario.name)
        seed = choose_seed(options.seed)
        config = RunConfig(scenario, schedule, seed, folder, kind, server_process, earlier, tolerance)
        length = (
            f"for {figures.clock(schedule.duration_s)}"
            if schedule.duration_s
            else "until their rounds are done"
        )
        say(f"{scenario.name}: {schedule.model.in_words()} {length}, seed {config.seed}")
        result = runs.run(config)
    # Only now, when the robots have given their memory back.
    from robots.reports.terminal import print_summary

    print_summary(result, folder)
    return result.exit_code


def work(master_host: str, master_port: int, processes: int) -> int:
    """Play for a master until it quits, and return the exit code. The verdict is the master's to give."""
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
