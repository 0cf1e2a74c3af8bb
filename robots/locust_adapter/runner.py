"""Locust's runner, which spawns users and connects a master to its workers."""

from robots.locust_adapter import internals  # isort: skip (Before anything imports `ssl`.)

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import locust
from locust.exception import RPCError
from locust.runners import MasterRunner

from robots.locust_adapter.curve import WrongTokenError
from robots.locust_adapter.rpc import EnvironmentWithToken
from robots.locust_adapter.shape import ModelShape, WantedUsers
from robots.locust_adapter.user import RobotUser


class Runner(internals.RunnerInternals):
    @property
    def is_master(self) -> bool:
        return isinstance(self._runner, MasterRunner)

    @property
    def target_users(self) -> int:
        return int(self._runner.target_user_count)

    @property
    def users(self) -> int:
        return int(self._runner.user_count)

    def set_shape(self, wanted: WantedUsers) -> None:
        self.environment.shape_class = shape = ModelShape(wanted)
        shape.runner = self._runner
        logging.getLogger("locust.runners").addFilter(internals.is_not_spawn_rate_warning)

    def follow(self, wanted: WantedUsers) -> None:
        """Until `stop`."""
        self.set_shape(wanted)
        self.start_shape()

    def stop(self) -> None:
        self._runner.stop()

    def quit(self) -> None:
        self._runner.quit()

    def on_stopping(self, listener: Callable[[], None]) -> None:
        self.environment.events.test_stopping.add_listener(lambda **_: listener())

    def on_message(self, kind: str, listener: Callable[[str, Any], None]) -> None:
        """`listener` is given the worker's id and the data."""
        self._runner.register_message(kind, lambda msg, **_: listener(msg.node_id, msg.data))

    def send(self, kind: str, data: object, worker: str | None = None) -> None:
        self._runner.send_message(kind, data, client_id=worker)

    def announce_exit(self) -> None:
        self.environment.events.quitting.fire(environment=self.environment)


def local_runner() -> Runner:
    return Runner(_environment().create_local_runner().environment)


def master_runner(host: str, port: int, token: str) -> Runner | None:
    """None if it cannot listen."""
    with suppress(RPCError, SystemExit):  # Locust exits when the port is taken.
        return Runner(_environment(token).create_master_runner(host, port).environment)
    return None


def worker_runner(host: str, port: int, token: str) -> Runner | str:
    """Waits for the master. If it cannot join one, gives a sentence that says why."""
    try:
        return Runner(_environment(token).create_worker_runner(host, port).environment)
    except WrongTokenError as error:
        return str(error)
    except Exception:  # ZeroMQ has errors of its own for an address that it cannot use.
        return f"No master answered at {host}:{port}."


def _environment(token: str | None = None) -> EnvironmentWithToken:
    # Locust warns of spawn rates and CPU use that we measure and judge ourselves.
    logging.getLogger("locust").setLevel(logging.ERROR)
    logging.getLogger().addFilter(internals.is_not_cpu_warning)
    environment = EnvironmentWithToken(user_classes=[RobotUser], events=locust.events)
    environment.token = token
    return environment
