"""The one Locust user class. A robot's index, not its class, decides what type it is."""

from typing import cast

import gevent
from gevent.event import AsyncResult
from locust import User, task
from locust.exception import StopUser

from robots.generator.process import LoadProcess

# Otherwise every greenlet keeps a copy of the stack that spawned it.
gevent.config.track_greenlet_tree = False

_current: "AsyncResult[LoadProcess]" = AsyncResult()


def set_current_process(process: LoadProcess | None) -> None:
    """Name what this process's users play in. With None they wait for the next one."""
    global _current
    if _current.ready():
        _current = AsyncResult()
    if process is not None:
        _current.set(process)


class RobotUser(User):
    """A robot that plays the scenario given by --scenario."""

    @task
    def play(self) -> None:
        cast(LoadProcess, _current.get()).play()
        raise StopUser
