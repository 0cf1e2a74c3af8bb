"""Where a UDP connection sends: one of a name's addresses, and the next if that one proves dead.

Addresses cannot race as over TCP, since a datagram that reached two servers would act twice.
"""

import _socket
import errno
from functools import partial
from time import perf_counter

from robots.client.routes import Route, Routes
from robots.client.shortages import own_fault
from robots.client.sources import RobotSource
from robots.system.sockets import leave_from
from robots.system.udp import widen_receive_buffer


def show_address(place: tuple[str, int]) -> str:
    host, port = place[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Destination:
    __slots__ = ("_route", "_routes", "_source", "address", "untried")

    def __init__(
        self, address: tuple[str, int], untried: list[Route], routes: Routes, source: RobotSource
    ) -> None:
        self.address = address
        self.untried = untried
        self._routes = routes
        self._source = source

    def connect(self) -> _socket.socket:
        """To the next address that this machine can send to. Raises OSError."""
        while True:
            self._route = self.untried.pop(0)
            try:
                return self._source.open(
                    _socket.SOCK_DGRAM, self._route, partial(_connected_socket, self._route)
                )
            except OSError as error:
                # All of a name's addresses draw on the same ports and descriptors.
                if error.errno and own_fault(error):
                    raise
                self.failed()
                if not self.untried:
                    raise

    def worked(self) -> None:
        self.untried = []
        self._routes.worked(self._route)

    def failed(self) -> None:
        self._routes.failed(self._route, perf_counter())


def connect_udp(bare: _socket.socket, route: Route) -> None:
    """Raises OSError, with the code that TCP has for the same fault."""
    try:
        bare.connect(route.place)
    except OSError as error:
        if error.errno == errno.EADDRNOTAVAIL and route.family == _socket.AF_INET6:
            raise OSError("IPv6 is not available") from None
        if isinstance(error, BlockingIOError):
            raise OSError(errno.EADDRNOTAVAIL, "no local port is free") from None
        raise


def _connected_socket(route: Route, source: str | None) -> _socket.socket:
    bare = _socket.socket(route.family, _socket.SOCK_DGRAM)
    try:
        bare.setblocking(False)
        widen_receive_buffer(bare)
        if source:
            leave_from(bare, source)
        connect_udp(bare, route)
    except OSError:
        bare.close()
        raise
    if bare.getsockname()[1] != route.place[1]:
        return bare
    # It got the port of a local server that is down, and would be its own perfect echo.
    try:
        return _connected_socket(route, source)
    finally:
        bare.close()
