"""A Locust worker's side of a run: it plays whatever scenario its master sends."""

from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import gevent

from robots.cluster import messages
from robots.cluster.bundle import Bundle, unpack
from robots.files import InputError
from robots.generator.process import LoadProcess
from robots.locust_adapter.runner import Runner
from robots.locust_adapter.user import set_current_process
from robots.scenario import Scenario


class Worker:
    def __init__(self, runner: Runner) -> None:
        self._environment = runner.environment
        self._channel = messages.MessageChannel(runner, self._receive)
        self._folder = TemporaryDirectory(prefix="sparring-worker-")
        self._loaded: tuple[Bundle, Scenario] | None = None
        self._process: LoadProcess | None = None
        self._is_hurried = False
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
            case messages.SpawnRate(robots_per_s):
                self._process.set_spawn_rate(robots_per_s)
            case messages.Collect(run_s):
                self._process.set_clock(run_s)
                self._send(messages.Reported(self._process.report()))
            case messages.StartStorm(number, share):
                self._process.storm(number, share)
            case messages.Finish(run_s):
                self._process.set_clock(run_s)
                gevent.spawn(self._finish)  # It waits, and heartbeats must still be read.

    def _begin(self, message: messages.Begin) -> None:
        try:
            if self._loaded is None or self._loaded[0] != message.bundle:
                self._loaded = message.bundle, unpack(message.bundle, Path(self._folder.name))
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
        set_current_process(self._process)
        self._send(messages.Ready())

    def _finish_unasked(self) -> None:
        self._is_hurried = True
        self._finish()

    def _finish(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            set_current_process(None)
            self._send(messages.Reported(process.finish(lambda: self._is_hurried), is_last=True))
            self._channel.flush()

    def _send(self, message: messages.ClusterMessage) -> None:
        self._channel.send(messages.MASTER, message)
