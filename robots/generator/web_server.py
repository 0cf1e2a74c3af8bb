"""A small HTTP server in the robots' own loop. Its sockets never block, so a slow client delays nobody."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

import gevent
from gevent.pywsgi import WSGIServer

# Each may hold a page in memory, and a descriptor that a robot could use.
MAX_CONNECTIONS = 32
# Or a client that sends request after request would never let the robots have a turn.
_REST_S = 0.001

# A client's address and port.
Peer = tuple[str, int]


def peer_of(request: WSGIEnvironment) -> Peer:
    return request["REMOTE_ADDR"], int(request["REMOTE_PORT"])


class WebServer(WSGIServer):
    def __init__(self, host: str, port: int, application: WSGIApplication) -> None:
        """Listens at once. Raises OSError."""
        # IPv4 first, where a name has both.
        family, *_, address = min(socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
        listener: Any = socket.create_server(address, family=family)
        self._answer = application
        # The one that has been quiet longest is first.
        self._clients: dict[Peer, socket.socket] = {}
        # With a name given, it looks none up.
        super().__init__(listener, self._on_request, log=None, error_log=None, environ={"SERVER_NAME": host})
        self.start()

    def is_connected(self, peer: Peer) -> bool:
        return peer in self._clients

    def handle(self, sock: Any, address: Any) -> None:
        if len(self._clients) >= MAX_CONNECTIONS:
            self._hang_up(next(iter(self._clients)))
        peer = address[0], address[1]
        self._clients[peer] = sock
        try:
            with suppress(OSError):
                super().handle(sock, address)
        finally:
            self._clients.pop(peer, None)

    def close(self) -> None:
        super().close()
        for peer in list(self._clients):
            self._hang_up(peer)

    def _on_request(self, request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
        if (peer := peer_of(request)) in self._clients:
            self._clients[peer] = self._clients.pop(peer)
        gevent.sleep(_REST_S)
        return self._answer(request, respond)

    def _hang_up(self, peer: Peer) -> None:
        with suppress(OSError):
            self._clients.pop(peer).shutdown(socket.SHUT_RDWR)
