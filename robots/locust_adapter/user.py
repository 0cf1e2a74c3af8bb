"""The one Locust user class. A robot's index, not its class, decides what type it is."""

import warnings
from typing import Protocol, cast

import gevent
from gevent.event import AsyncResult
from locust import User, task
from locust.exception import StopUser

# Otherwise every greenlet keeps a copy of the stack that spawned it.
gevent.config.track_greenlet_tree = False
warnings.filterwarnings("ignore", "libuv only supports millisecond")


class Playable(Protocol):
    def play(self) -> None:
        """One user's whole life."""


_current: "AsyncResult[Playable]" = AsyncResult()


def set_current_process(process: Playable | None) -> None:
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
        cast(Playable, _current.get()).play()
        raise StopUser
