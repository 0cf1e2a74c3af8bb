"""Opens sockets, and tells the server's faults from the generator's.

Over TCP, a name's addresses race as in a browser (RFC 8305): the next is tried as soon as one fails or is
slow, and the first to connect wins. The request is timed from the start of the winner's attempt.
"""

import _socket
import errno
import os
from functools import lru_cache, partial
from math import inf
from time import perf_counter
from typing import Any
from urllib.parse import urlsplit

import gevent
import gevent.socket
import gevent.util

from robots.client.destination import Destination
from robots.client.errors import ConnectFailed, OwnShortage, ScriptError
from robots.client.layered import LayeredTransport
from robots.client.requests import Request
from robots.client.routes import Route, Routes
from robots.client.shortages import own_fault
from robots.client.sources import RobotSource
from robots.client.tcp import WRITABLE, TcpTransport
from robots.client.udp import UdpTransport
from robots.client.waiter import Waiter
from robots.metrics.pauses import Pauses
from robots.metrics.recorder import Recorder
from robots.system.ports import DEFAULT_PORTS
from robots.system.sockets import has_source_for, leave_from, reset_on_close, spread_local_ports
from robots.wire import Protocol
from robots.wire.layers import Transport as Layer

Address = tuple[str, int]

# How long an address has to itself before the next is tried as well.
HEAD_START_S = 0.25
# Lookups queue for a few threads, so one for each robot would be most of a login rush's time.
_LOOKUP_LASTS_S = 10

_routes = Routes()


@lru_cache(maxsize=256)
def address_of(url: str, protocol: Protocol) -> Address:
    if problems := protocol.check_url(url):
        raise ScriptError(f"cannot connect to {url}: {problems[0]}")
    parts = urlsplit(url)
    port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    if not parts.hostname or not port:
        raise ScriptError(f"cannot connect to {url}: it needs a host and a port.")
    return parts.hostname, port


class Connector:
    """One robot's way to any server."""

    __slots__ = ("_recorder", "_waiter", "source")

    def __init__(self, source: RobotSource, waiter: Waiter, recorder: Recorder) -> None:
        self.source = source
        self._waiter = waiter
        self._recorder = recorder

    def open_tcp(self, address: Address, opening: Request) -> TcpTransport:
        """Raises ConnectFailed."""
        try:
            return TcpTransport(self.open_socket(address, opening))
        except OSError as error:
            raise self.failure(error, f"{address[0]}:{address[1]}") from None

    def open_udp(self, address: Address, opening: Request, layer: Layer | None, robot: Any) -> UdpTransport:
        """Raises ConnectFailed."""
        try:
            destination = Destination(address, self.routes_to(address, opening), _routes, self.source)
            if layer is not None:
                return LayeredTransport(destination, self._recorder, layer, robot)
            return UdpTransport(destination, self._recorder)
        except OSError as error:
            raise self.failure(error, f"{address[0]}:{address[1]}") from None

    def open_socket(self, address: Address, request: Request) -> _socket.socket:
        """Raises OSError. The lookup and dead addresses are left out of the request's time."""
        routes = self.routes_to(address, request)
        return _connect(routes, self.source, request, self._waiter, self._recorder.pauses)

    def routes_to(self, address: Address, request: Request) -> list[Route]:
        """In the order in which this robot tries them. Raises OSError."""
        asked_at = perf_counter()
        routes = _resolve(address)
        request.sent_at += (now := perf_counter()) - asked_at
        if self.source.sources:
            routes = self.source.sources.usable(routes)
        return _routes.in_order(routes, self.source.index, now)

    def failure(self, error: OSError, place: str) -> ConnectFailed:
        reason = f"{place}: {error.strerror or error}"
        if not (fault := own_fault(error)):
            return ConnectFailed(reason)
        self._recorder.invalid(fault)
        return OwnShortage(reason)


def _resolve(address: Address) -> list[Route]:
    found = _lookup(address, int(perf_counter() / _LOOKUP_LASTS_S)).get()
    if isinstance(found, OSError):
        raise found.with_traceback(None)
    return found  # type: ignore[no-any-return]


@lru_cache(maxsize=256)
def _lookup(address: Address, period: int) -> Any:
    """One lookup that every robot of this period waits on."""
    return gevent.spawn(gevent.util.wrap_errors((OSError,), _routes_to), address)


def _routes_to(address: Address) -> list[Route]:
    found = gevent.socket.getaddrinfo(*address, type=_socket.SOCK_STREAM)
    # Sorted, since name servers shuffle their answers and a robot should keep its address.
    return sorted({Route(family, place) for family, _, _, _, place in found})


def _connect(
    untried: list[Route], source: RobotSource, request: Request, waiter: Waiter, pauses: Pauses
) -> _socket.socket:
    sent_at, began_at = request.sent_at, perf_counter()
    attempts: list[_Attempt] = []
    errors: list[OSError] = []
    try:
        while attempts or untried:
            now = perf_counter()
            next_at = attempts[-1].began_at + min(HEAD_START_S, request.timeout_s / 2) if attempts else now
            if ended := next((each for each in attempts if each.has_ended), None):
                attempt = ended
            elif untried and now >= next_at:
                attempts.append(attempt := _Attempt(untried.pop(0), source, waiter))
            else:
                request.sent_at = sent_at + attempts[-1].began_at - began_at
                if now >= (deadline := pauses.deadline(request.sent_at, request.timeout_s, now)):
                    errors.append(TimeoutError("timed out"))
                    break
                waiter.wait(min(deadline, next_at if untried else inf), None)
                continue
            if not attempt.has_ended:
                continue
            attempts.remove(attempt)
            if isinstance(result := attempt.result(), OSError):
                errors.append(result)
                _routes.failed(attempt.route, now)
                continue
            for overtaken in attempts:
                if overtaken.began_at < attempt.began_at:
                    _routes.failed(overtaken.route, now)
            _routes.worked(attempt.route)
            sent_at += attempt.began_at - began_at
            return result
        raise min(errors, key=_rank, default=OSError("the name has no address"))
    finally:
        request.sent_at = sent_at
        for attempt in attempts:
            attempt.close()


def _rank(error: OSError) -> int:
    """Our own shortage comes first. A server's answer says more than a family that this machine lacks."""
    if own_fault(error):
        return 0
    return 1 if isinstance(error, TimeoutError) else 2 if isinstance(error, ConnectionError) else 3


class _Attempt:
    """Connecting to one address."""

    __slots__ = ("_error", "_socket", "_watcher", "began_at", "route")

    def __init__(self, route: Route, source: RobotSource, waiter: Waiter) -> None:
        self.route = route
        self.began_at = perf_counter()
        self._socket: Any = None
        self._watcher: Any = None
        self._error: OSError | None = None
        try:
            self._socket, is_pending = source.open(_socket.SOCK_STREAM, route, partial(_begin, route))
        except OSError as error:
            self._error = error.with_traceback(None)
            return
        if is_pending:
            self._watcher = gevent.get_hub().loop.io(self._socket.fileno(), WRITABLE)
            self._watcher.start(self._on_writable, waiter)

    @property
    def has_ended(self) -> bool:
        return self._watcher is None or not self._watcher.active

    def result(self) -> _socket.socket | OSError:
        """Once it has ended. The socket is then the caller's to close."""
        if self._error is not None:
            return self._error
        bare: _socket.socket = self._socket
        code = bare.getsockopt(_socket.SOL_SOCKET, _socket.SO_ERROR) if self._watcher is not None else 0
        if not code and bare.getsockname() == self.route.place:
            # With no listener on a local port, TCP may join a socket to itself: a perfect echo.
            reset_on_close(bare)
            code = errno.ECONNREFUSED
        if not code:
            self._socket = None
        self.close()
        return OSError(code, _describe(code)) if code else bare

    def close(self) -> None:
        if self._watcher is not None:
            self._watcher.close()
        if self._socket is not None:
            self._socket.close()

    def _on_writable(self, waiter: Waiter) -> None:
        self._watcher.stop()
        waiter.notify()


def _begin(route: Route, source: str | None) -> tuple[_socket.socket, bool]:
    """The socket, and whether it is still connecting. Raises OSError."""
    bare = _socket.socket(route.family, _socket.SOCK_STREAM)
    try:
        bare.setblocking(False)
        bare.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        spread_local_ports(bare)
        if source:
            leave_from(bare, source)
        code = bare.connect_ex(route.place)
        is_ipv6_off = code == errno.EADDRNOTAVAIL and route.family == _socket.AF_INET6 and not source
        if is_ipv6_off and not has_source_for(*route):
            raise OSError("IPv6 is not available")
        if code not in (0, errno.EINPROGRESS, errno.EWOULDBLOCK):
            raise OSError(code, _describe(code))
    except OSError:
        bare.close()
        raise
    return bare, code != 0


def _describe(code: int) -> str:
    """Windows numbers its socket errors apart, and `strerror` does not know those."""
    text = os.strerror(code)
    return errno.errorcode.get(code, text) if text.startswith("Unknown") else text
