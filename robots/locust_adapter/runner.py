"""Locust's runner, which spawns users and connects a master to its workers."""

from robots.locust_adapter import internals  # isort: skip (Before anything imports `ssl`.)

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import locust
from locust.env import Environment
from locust.exception import RPCError
from locust.runners import MasterRunner

from robots.locust_adapter.shape import StageLike, StageShape
from robots.locust_adapter.user import RobotUser


class Runner:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self._runner: Any = environment.runner
        self.is_master = isinstance(environment.runner, MasterRunner)

    @property
    def target_users(self) -> int:
        return int(self._runner.target_user_count)

    def set_stages(self, stages: Sequence[StageLike], elapsed_s: Callable[[], float]) -> None:
        self.environment.shape_class = shape = StageShape(stages, elapsed_s)
        shape.runner = self._runner

    def start_stages(self, stages: Sequence[StageLike], elapsed_s: Callable[[], float]) -> None:
        """Follow the stages until `stop`."""
        self.set_stages(stages, elapsed_s)
        internals.start_shape(self._runner)

    def stop(self) -> None:
        self._runner.stop()

    def quit(self) -> None:
        self._runner.quit()

    def on_spawn_rate(self, listener: Callable[[float], None]) -> None:
        internals.on_spawn_rate(self.environment, listener)

    def on_stopping(self, listener: Callable[[], None]) -> None:
        self.environment.events.test_stopping.add_listener(lambda **_: listener())  # type: ignore[no-untyped-call]

    def on_message(self, kind: str, listener: Callable[[str, Any], None]) -> None:
        """`listener` is given the worker's id and the data."""
        self._runner.register_message(kind, lambda msg, **_: listener(msg.node_id, msg.data))

    def send(self, kind: str, data: object, worker: str | None = None) -> None:
        self._runner.send_message(kind, data, client_id=worker)

    def workers(self) -> dict[str, bool]:
        """A master's workers that still answer, each with whether it is free to start a test."""
        return internals.workers(self._runner)

    def worker_name(self, worker: str) -> str:
        return internals.worker_name(self._runner, worker)

    def announce_exit(self) -> None:
        self.environment.events.quitting.fire(environment=self.environment)  # type: ignore[no-untyped-call]

    def has_quit(self) -> bool:
        return internals.has_quit(self._runner)


def local_runner() -> Runner:
    environment = _environment()
    environment.create_local_runner()
    return Runner(environment)


def master_runner(host: str, port: int) -> tuple[Runner, int] | None:
    """With the port that it listens on. None if it cannot listen."""
    environment = _environment()
    with suppress(RPCError, SystemExit):  # Locust exits when the port is taken.
        port = internals.bound_port(environment.create_master_runner(host, port))
        return Runner(environment), port
    return None


def worker_runner(host: str, port: int) -> Runner | None:
    """Waits for the master. None if none answers."""
    environment = _environment()
    with suppress(Exception):  # ZeroMQ has errors of its own for an address that it cannot use.
        environment.create_worker_runner(host, port)
        return Runner(environment)
    return None


def _environment() -> Environment:
    # Locust warns of spawn rates and CPU use that we measure and judge ourselves.
    logging.getLogger("locust").setLevel(logging.ERROR)
    logging.getLogger().addFilter(internals.is_not_cpu_warning)
    return Environment(user_classes=[RobotUser], events=locust.events)
