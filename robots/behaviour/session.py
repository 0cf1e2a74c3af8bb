"""Connecting: locate the server, open the socket, shake hands, log in."""

from __future__ import annotations

from functools import lru_cache
from typing import TYPE_CHECKING

from robots.behaviour.definitions import MAIN
from robots.behaviour.path import run_routine
from robots.behaviour.values import Getter, url_getter

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot


def connect(robot: Robot, name: str, login: bool) -> None:
    runtime = robot.runtime
    endpoints = runtime.context.playbook.endpoints
    if name not in endpoints:
        runtime.connection(name)
    endpoint = endpoints[name]
    disconnect(robot, name)
    runtime.connections.pop(name, None)
    if name == MAIN:
        runtime.inbox.forget()
    runtime.check_in()
    if endpoint.locate is not None:
        try:
            run_routine(robot, endpoint.locate)
        finally:
            # An idle HTTP connection would double the descriptors of a run.
            runtime.host.close_http()
    url = (runtime.context.url if name == MAIN else None) or endpoint.url
    connection = runtime.connections[name] = runtime.host.connect(endpoint, str(_url_getter(url)(robot)))
    try:
        if endpoint.handshake is not None:
            run_routine(robot, endpoint.handshake)
        connection.start_heartbeat()
        if name == MAIN and login and runtime.kind.login is not None:
            run_routine(robot, runtime.kind.login)
    except Exception:
        connection.close()
        raise
    if name == MAIN:
        runtime.set_online(runtime.connections[MAIN].is_open)


def disconnect(robot: Robot, name: str, abrupt: bool = False) -> None:
    runtime = robot.runtime
    if name in runtime.connections:
        runtime.connections[name].close(abrupt)
    if name == MAIN:
        runtime.interruption = None


def disconnect_all(robot: Robot) -> None:
    for name in robot.runtime.connections:
        disconnect(robot, name)
    robot.runtime.host.close_http()


@lru_cache(maxsize=64)
def _url_getter(url: str) -> Getter:
    return url_getter(url)
