"""Ops that open and close connections on purpose."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import MAIN, Step

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def connect(binder: Binder, connection: str = MAIN, login: bool = True) -> Step:
    binder.connection(connection)
    return lambda robot: robot.connect(connection, login=login)


def disconnect(binder: Binder, connection: str = MAIN, abrupt: bool = False) -> Step:
    binder.connection(connection)
    return lambda robot: robot.disconnect(connection, abrupt=abrupt)


def reconnect(binder: Binder, connection: str = MAIN, login: bool = True) -> Step:
    binder.connection(connection)

    def cut_and_connect(robot: Robot) -> None:
        robot.disconnect(connection, abrupt=True)
        robot.connect(connection, login=login)

    return cut_and_connect


def expect_close(binder: Binder, connection: str = MAIN, timeout: Any = None) -> Step:
    binder.connection(connection)
    read_timeout = binder.timeout(timeout)
    return lambda robot: robot.runtime.connections.get(connection).await_close(read_timeout(robot))
