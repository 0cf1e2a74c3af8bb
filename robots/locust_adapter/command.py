"""Living inside the `locust` command, which owns the process and decides when a test starts and stops."""

from robots.locust_adapter.runner import Runner  # isort: skip (Before anything imports `ssl`.)

import logging
import sys
import time
from argparse import ArgumentTypeError, Namespace
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any, Protocol

import gevent
import locust
from gevent.event import Event
from locust.argument_parser import LocustArgumentParser
from locust.env import Environment
from locust.runners import WorkerRunner

from robots.locust_adapter import stats as locust_stats
from robots.locust_adapter.user import RobotUser
from robots.locust_adapter.web import guard_web_ui
from robots.metrics.slice import Slice
from robots.system.ports import LOOPBACK
from robots.system.signals import on_stop_signal

_NOT_ON_A_WORKER = "a worker serves no metrics. Give this to its master, which has them all."
_EXIT_BAD_INPUT = 2


class RunHooks(Protocol):
    """What carries out a run for each of Locust's tests."""

    def run(self, started: Callable[[], None]) -> None:
        """Carry out one run to its verdict. Locust spawns nobody until `started` is called."""

    def end(self) -> None:
        """Locust is stopping the test: make `run` return soon."""

    def interrupt(self, signal_name: str) -> None: ...

    def exit_code(self) -> int | None:
        """The process's exit code, or None to leave it to Locust."""

    def close(self, is_hurried: bool) -> None:
        """Locust has printed its tables, and is about to exit. It is hurried after a stop signal."""


def install(
    make_hooks: Callable[["LocustCommand"], RunHooks], make_worker: Callable[[Runner], object]
) -> None:
    """Hook into Locust's start-up. Workers need no hooks: their master sends them all they need."""

    def on_init(environment: Environment, **_: object) -> None:
        # Locust logs at INFO, where `transitions` writes two lines for every change of state.
        logging.getLogger("transitions").setLevel(logging.WARNING)
        if environment.web_ui is not None:
            guard_web_ui(environment)
        if isinstance(environment.runner, WorkerRunner):
            _refuse_metrics_flags(environment)
            _leave_tables_to_master(environment)
            make_worker(Runner(environment))
        elif any(issubclass(user_class, RobotUser) for user_class in environment.user_classes):
            LocustCommand(environment, make_hooks)

    locust.events.init_command_line_parser.add_listener(_add_options)  # type: ignore[no-untyped-call]
    locust.events.init.add_listener(on_init)  # type: ignore[no-untyped-call]


def _leave_tables_to_master(environment: Environment) -> None:
    """A forked worker shares its master's output, and would put an empty table into or over its JSON."""
    assert environment.parsed_options is not None
    environment.parsed_options.json = False
    environment.parsed_options.json_file = None


def _refuse_metrics_flags(environment: Environment) -> None:
    """For a worker by its environment or its configuration file. A forked one has its master's flags."""
    options = environment.parsed_options
    if options and (options.prometheus_port or options.prometheus_host) and not options.processes:
        print(f"--prometheus-port: {_NOT_ON_A_WORKER}", file=sys.stderr)
        sys.exit(_EXIT_BAD_INPUT)


def _metrics_port(text: str) -> int:
    # Here, a worker has not yet joined its master.
    if "--worker" in sys.argv:
        raise ArgumentTypeError(_NOT_ON_A_WORKER)
    if not (text.isdecimal() and 1 <= int(text) <= 65_535):
        raise ArgumentTypeError("must be a port from 1 to 65535.")
    return int(text)


def _add_options(parser: LocustArgumentParser, **_: object) -> None:
    def add(flag: str, help_text: str, **details: Any) -> None:
        parser.add_argument(flag, help=help_text, include_in_web_ui=False, **details)

    add("--scenario", "The scenario that robots play. Default: the starter.", metavar="<file>")
    add("--seed", "Repeat the robots' choices of an earlier run.", type=int, metavar="<int>")
    add("--set", "Give one of the scenario's vars another value.", action="append", metavar="<key=value>")
    add("--out", "The folder for the run's results.", metavar="<folder>")
    add(
        "--prometheus-port",
        "Serve live metrics at /metrics on this port.",
        type=_metrics_port,
        metavar="<port>",
    )
    add("--prometheus-host", f"The address for that to listen on. Default: {LOOPBACK}.", metavar="<ip>")
    # Whoever reaches the web UI can start load, and a master needs a token to listen any further.
    parser.set_defaults(master_bind_host=LOOPBACK, web_host=LOOPBACK)


class LocustCommand:
    """Locust's master or only process, as a run sees it."""

    def __init__(self, environment: Environment, make_hooks: Callable[["LocustCommand"], RunHooks]) -> None:
        assert environment.parsed_options is not None
        self.options: Namespace = environment.parsed_options
        self._environment = environment
        self.runner = Runner(environment)
        self.has_own_shape = environment.shape_class is not None
        self._running: gevent.Greenlet[..., None] | None = None
        self._is_stopping = False
        self._is_quitting = False
        self._is_signalled = False
        self._main = gevent.getcurrent()
        self._hooks = make_hooks(self)
        self._signals = ExitStack()
        self._signals.enter_context(on_stop_signal(self._on_signal))
        events: Any = environment.events
        events.test_start.add_listener(self._on_test_start)
        events.test_stopping.add_listener(self._on_test_stopping)
        events.quitting.add_listener(self._on_quitting)
        events.quit.add_listener(lambda **_: self._hooks.close(self._is_signalled))

    @property
    def address(self) -> str | None:
        """From --host or the web UI."""
        return self._environment.host or None

    @property
    def has_other_users(self) -> bool:
        return not all(issubclass(user_class, RobotUser) for user_class in self._environment.user_classes)

    def others_failed(self) -> int:
        return locust_stats.others_failed(self._environment.stats) + self.runner.exception_count()

    def show(self, measured: Slice, pause: Callable[[], None]) -> None:
        """Add to Locust's own tables and charts."""
        locust_stats.add_slice(self._environment.stats, measured, time.time(), pause)

    def _on_test_start(self, **_: object) -> None:
        self._on_test_stopping()
        self._is_stopping = False
        started = Event()
        self._running = gevent.spawn(self._run, started)
        started.wait()
        # Launching the server is no part of the time over which Locust works out its rates.
        self._environment.stats.reset_all()

    def _run(self, started: Event) -> None:
        try:
            self._hooks.run(started.set)
        finally:
            self._running = None
            started.set()
            if not self._is_stopping:
                # A moment later, since a master that has not begun to spawn ignores `stop`.
                gevent.spawn_later(0.01, self.runner.quit if self.options.headless else self.runner.stop)

    def _on_test_stopping(self, **_: object) -> None:
        if self._running is not None:
            self._is_stopping = True
            self._hooks.end()
            self._running.join()

    def _on_signal(self, name: str) -> None:
        """Locust would take a KeyboardInterrupt anywhere, even halfway through a robot's bookkeeping."""
        self._is_signalled = True
        self._hooks.interrupt(name)
        if not self._is_quitting:
            self._is_quitting = self._is_stopping = True
            gevent.get_hub().loop.run_callback_threadsafe(self._main.throw, KeyboardInterrupt)

    def _on_quitting(self, **_: object) -> None:
        self._is_quitting = True
        # Locust's handler of SIGTERM shuts down from a greenlet of its own.
        self._is_signalled |= gevent.getcurrent() is not self._main
        if self._running is not None:
            self._hooks.interrupt("SIGTERM")  # Locust handles this signal itself, and comes straight here.
            self._on_test_stopping()
        if (code := self._hooks.exit_code()) is not None:
            self._environment.process_exit_code = code
