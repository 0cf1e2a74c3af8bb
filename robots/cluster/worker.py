"""A Locust worker's side of a run: it plays whatever scenario its master sends."""

import platform
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import gevent

from robots.cluster import messages
from robots.cluster.alignment import Alignment
from robots.cluster.bundle import Bundle, unpack
from robots.files import InputError
from robots.generator.process import LoadProcess
from robots.generator.reporting import ProcessReport
from robots.locust_adapter.runner import Runner
from robots.locust_adapter.user import set_current_process
from robots.scenario import Scenario

# Round trips that align the clock: before the robots start, and after each report.
_FIRST_TRIPS, _LATER_TRIPS = 12, 4


class Worker:
    _alignment: Alignment

    def __init__(self, runner: Runner) -> None:
        self._environment = runner.environment
        self._channel = messages.MessageChannel(runner, self._receive)
        self._folder = TemporaryDirectory(prefix="sparring-worker-")
        self._loaded: tuple[Bundle, Scenario] | None = None
        self._process: LoadProcess | None = None
        self._is_hurried = False
        self._is_ready = False
        self._trips_left = 0
        # Locust stops a worker unasked when it is interrupted or its master has gone.
        runner.on_stopping(self._finish_unasked)
        runner.send(messages.VERSION, version("sparring"))

    def _receive(self, _master: str, message: messages.ClusterMessage) -> None:
        if isinstance(message, messages.Begin):
            self._begin(message)
        if isinstance(message, messages.Hurry):
            self._is_hurried = True
        if self._process is None:
            return
        match message:
            case messages.Coordination(notice):
                self._process.hear(notice)
            case messages.TellTime(asked_at, time_s):
                self._alignment.add_round_trip(asked_at, time_s, perf_counter())
                self._on_round_trip(self._process)
            case messages.SpawnRate(robots_per_s):
                self._process.set_spawn_rate(robots_per_s)
            case messages.Collect(run_s):
                self._process.set_clock(run_s)
                self._report(self._process, self._process.report(), is_last=False)
                self._ask_time(_LATER_TRIPS)
            case messages.TakeArrivals(run_s, share):
                self._process.set_clock(run_s)
                self._process.take_arrivals(share)
            case messages.StartStorm(number, share):
                self._process.storm(number, share)
            case messages.Finish(run_s):
                self._process.set_clock(run_s)
                gevent.spawn(self._finish)  # It waits, and heartbeats must still be read.

    def _begin(self, message: messages.Begin) -> None:
        try:
            if self._loaded is None or self._loaded[0] != message.bundle:
                self._loaded = message.bundle, unpack(message.bundle, Path(self._folder.name))
            self._loaded[1].playbook.own_sources()
        except (InputError, OSError) as error:
            self._send(messages.Ready(problem=str(error)))
            return
        self._is_hurried = False
        self._process = LoadProcess(
            self._environment,
            self._loaded[1].playbook,
            message.settings,
            tell_coordinator=lambda request: self._send(messages.Coordination(request)),
            tell_idle=lambda finished: self._send(messages.Idle(finished)),
        )
        self._process.delays.share(message.key_salt)
        is_masters_machine = message.host == platform.node()
        self._alignment = Alignment(
            self._process.clock, message.clock_offset_s if is_masters_machine else None
        )
        self._is_ready, self._trips_left = False, 0
        self._ask_time(_FIRST_TRIPS)

    def _ask_time(self, trips: int) -> None:
        """One at a time, so that none waits behind another."""
        if not self._trips_left:
            self._send(messages.AskTime(perf_counter()))
        self._trips_left = trips

    def _on_round_trip(self, process: LoadProcess) -> None:
        self._trips_left = max(self._trips_left - 1, 0)
        if self._trips_left:
            self._send(messages.AskTime(perf_counter()))
        elif not self._is_ready:
            self._is_ready = True
            self._alignment.start()
            set_current_process(process)
            self._send(messages.Ready())

    def _report(self, process: LoadProcess, report: ProcessReport, is_last: bool) -> None:
        now = perf_counter()
        timings = process.delays.take(now, self._alignment.take_error_s(now)) if self._is_ready else None
        self._send(messages.Reported(report, timings, is_last))

    def _finish_unasked(self) -> None:
        self._is_hurried = True
        self._finish()

    def _finish(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            set_current_process(None)
            self._report(process, process.finish(lambda: self._is_hurried), is_last=True)
            self._channel.flush()

    def _send(self, message: messages.ClusterMessage) -> None:
        self._channel.send(messages.MASTER, message)
