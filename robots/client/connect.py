"""Opens a robot's connection, and tells the server's faults from the generator's."""

from __future__ import annotations

import _socket
import errno
import os
from collections.abc import Callable
from functools import lru_cache, partial
from time import perf_counter
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import gevent
import gevent.socket
import gevent.util

from robots.behaviour.accounting import Wait, account, begin
from robots.behaviour.definitions import Endpoint
from robots.behaviour.errors import ConnectFailed, Dropped, OwnShortage, ScriptError
from robots.behaviour.ports import Call
from robots.behaviour.runtime import Runtime
from robots.behaviour.values import as_text, getter
from robots.client.connection import SocketConnection
from robots.client.timers import time_limit
from robots.metrics.slice import CONNECT
from robots.system.ports import DEFAULT_PORTS
from robots.system.sockets import reset_on_close, spread_local_ports

if TYPE_CHECKING:
    from robots.generator.robot_greenlet import GreenletHost

# Lookups queue for a few threads, so one for each robot would be most of a login rush's time.
_LOOKUP_LASTS_S = 10
_CONNECT = Call(CONNECT)
_OUR_SHORTAGES = {
    errno.EMFILE: "open descriptors. Raise the limit with `ulimit -n`, or use more --processes",
    errno.ENFILE: "open descriptors for the whole system",
    errno.EADDRNOTAVAIL: "local ports. Use more machines, or fewer reconnects",
    errno.ENOBUFS: "network buffers",
}


def open_connection(host: GreenletHost, endpoint: Endpoint, url: str) -> SocketConnection:
    runtime, protocol = host.runtime, endpoint.protocol
    address = _address(endpoint, url)
    filled = getter(dict(protocol.websocket.headers))(runtime.robot)
    headers = {name: as_text(value) for name, value in filled.items()}
    channel = protocol.open(url, runtime.robot, runtime.context.wanted, headers)
    if host.prepare:
        host.prepare(channel)
    opening = runtime.in_flight = begin(runtime, _CONNECT, endpoint.timeout_s, Wait.CONNECT)
    try:
        try:
            routes = _resolve(address)
            opening.sent_at = perf_counter()
            bare = _connect(routes, partial(runtime.deadline, timeout_s=endpoint.timeout_s))
        except OSError as error:
            failure = connect_failure(runtime, error, f"{address[0]}:{address[1]}")
            account(runtime, opening, perf_counter(), failure)
            raise failure from None
        connection = SocketConnection(host, endpoint, bare, channel, opening)
        try:
            connection.await_ready()
        except BaseException:
            connection.close(abrupt=True)
            raise
    finally:
        runtime.in_flight = None
        if not opening.is_done:
            account(runtime, opening, perf_counter(), Dropped())
    return connection


def connect_failure(runtime: Runtime, error: OSError, place: str) -> ConnectFailed:
    reason = f"{place}: {error.strerror or error}"
    if error.errno not in _OUR_SHORTAGES:
        return ConnectFailed(reason)
    runtime.recorder.invalid(f"The generator ran out of {_OUR_SHORTAGES[error.errno]}.")
    return OwnShortage(reason)


def _resolve(address: tuple[str, int]) -> list[Any]:
    found = _lookup(address, int(perf_counter() / _LOOKUP_LASTS_S)).get()
    if isinstance(found, OSError):
        raise found.with_traceback(None)
    return list(found)


@lru_cache(maxsize=256)
def _lookup(address: tuple[str, int], period: int) -> Any:
    """One lookup that every robot of this period waits on."""
    look_up = gevent.util.wrap_errors((OSError,), gevent.socket.getaddrinfo)
    return gevent.spawn(look_up, *address, type=_socket.SOCK_STREAM)


def _connect(routes: list[Any], deadline: Callable[[float], float]) -> _socket.socket:
    """gevent's socket connects without blocking; the bare one is several times cheaper afterwards."""
    failure = OSError("the name has no address")
    for family, kind, protocol, _, place in routes:
        try:
            with gevent.socket.socket(family, kind, protocol) as connecting:
                connecting.settimeout(None)
                spread_local_ports(connecting)
                with time_limit(partial(deadline, perf_counter()), TimeoutError("timed out")):
                    connecting.connect(place)
                if connecting.getsockname() == place:
                    # With no listener on a local port, TCP may join a socket to itself: a perfect echo.
                    reset_on_close(connecting)
                    raise ConnectionRefusedError(errno.ECONNREFUSED, os.strerror(errno.ECONNREFUSED))
                return _socket.socket(fileno=connecting.detach())
        except OSError as error:
            if error.errno == errno.EADDRNOTAVAIL and family == _socket.AF_INET6:
                # Here it mostly means that IPv6 is off, not that ports ran out.
                error = OSError("IPv6 is not available")
            # A refusal by the server says more than a family of addresses that this machine lacks.
            if not isinstance(failure, ConnectionError):
                failure = error
    raise failure


def _address(endpoint: Endpoint, url: str) -> tuple[str, int]:
    if problems := endpoint.protocol.check_url(url):
        raise ScriptError(f"cannot connect to {url}: {problems[0]}")
    parts = urlsplit(url)
    port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    if not parts.hostname or not port:
        raise ScriptError(f"cannot connect to {url}: it needs a host and a port.")
    return parts.hostname, port
