"""Where a UDP connection sends: one of a name's addresses, and the next if that one proves dead.

Addresses cannot race as over TCP, since a datagram that reached two servers would act twice.
"""

import _socket
import errno
from time import perf_counter

from robots.client.routes import Route, Routes
from robots.system.udp import widen_receive_buffer


def show_address(place: tuple[str, int]) -> str:
    host, port = place[:2]
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


class Destination:
    __slots__ = ("_route", "_routes", "address", "untried")

    def __init__(self, address: tuple[str, int], untried: list[Route], routes: Routes) -> None:
        self.address = address
        self.untried = untried
        self._routes = routes

    def connect(self) -> _socket.socket:
        """To the next address that this machine can send to. Raises OSError."""
        while True:
            self._route = self.untried.pop(0)
            try:
                return _connected_socket(self._route)
            except OSError:
                self.failed()
                if not self.untried:
                    raise

    def worked(self) -> None:
        self.untried = []
        self._routes.worked(self._route)

    def failed(self) -> None:
        self._routes.failed(self._route, perf_counter())


def _connected_socket(route: Route) -> _socket.socket:
    bare = _socket.socket(route.family, _socket.SOCK_DGRAM)
    try:
        bare.setblocking(False)
        widen_receive_buffer(bare)
        bare.connect(route.place)
    except OSError as error:
        bare.close()
        if error.errno == errno.EADDRNOTAVAIL and route.family == _socket.AF_INET6:
            raise OSError("IPv6 is not available") from None
        if isinstance(error, BlockingIOError):
            raise OSError(errno.EADDRNOTAVAIL, "no local port is free") from None
        raise
    if bare.getsockname()[1] != route.place[1]:
        return bare
    # It got the port of a local server that is down, and would be its own perfect echo.
    try:
        return _connected_socket(route)
    finally:
        bare.close()
