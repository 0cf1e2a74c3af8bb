"""Relays datagrams. Each client gets a socket of its own, so the server can tell them apart."""

import asyncio
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from robots.files.problems import InputError, Location
from robots.recording.capture.capture_format import RECEIVED, SENT
from robots.recording.capture.recorder import TrafficRecorder
from robots.recording.capture.server import Server
from robots.recording.capture.tcp_relay import why_unreached
from robots.system.udp import widen_receive_buffer

# UDP has no goodbye, so the longest silent client makes room. `select` on Windows takes 512 sockets.
MAX_CLIENTS = 500 if sys.platform == "win32" else 5000
_MAX_DATAGRAM_BYTES = 65535
# So that one busy socket does not delay the times of the others.
_READS_PER_TURN = 32

Route = tuple[socket.AddressFamily, Any]


def find_routes(server: Server) -> list[Route]:
    """IPv4 first, which more game servers listen on. Raises InputError."""
    try:
        found = socket.getaddrinfo(server.host, server.port, type=socket.SOCK_DGRAM)
    except OSError:
        raise InputError.at(Location("URL"), f"the name {server.host} was not found.") from None
    return sorted(((each[0], each[4]) for each in found), key=lambda route: route[0] != socket.AF_INET)


@dataclass
class _Client:
    number: int
    address: tuple[str, int]
    upstream: socket.socket | None = None
    route: Route | None = None
    is_answered: bool = False


class UdpRelay:
    def __init__(
        self, listener: socket.socket, server: Server, routes: list[Route], recorder: TrafficRecorder
    ) -> None:
        self._listener, self._server, self._routes, self._recorder = listener, server, routes, recorder
        # In the order of their last datagrams.
        self._clients: dict[tuple[str, int], _Client] = {}
        self._loop = asyncio.get_running_loop()
        listener.setblocking(False)
        widen_receive_buffer(listener)
        self._loop.add_reader(listener, self._from_clients)

    def _from_clients(self) -> None:
        for _ in range(_READS_PER_TURN):
            try:
                data, address = self._listener.recvfrom(_MAX_DATAGRAM_BYTES)
            except OSError:
                # Nothing is left, or Windows tells of a client that has gone.
                return
            now = self._recorder.now()
            client = self._clients.pop(address) if address in self._clients else self._admit(address, now)
            self._clients[address] = client
            self._recorder.add(SENT, client.number, now, data)
            try:
                with suppress(BlockingIOError):
                    (client.upstream or self._connect(client)).send(data)
            except OSError as error:
                self._failed(client, error)

    def _admit(self, address: tuple[str, int], now: float) -> _Client:
        if len(self._clients) >= MAX_CLIENTS:
            self._disconnect(self._clients.pop(next(iter(self._clients))))
            self._recorder.closed()
        return _Client(self._recorder.opened(address[0], now), address)

    def _connect(self, client: _Client) -> socket.socket:
        family, place = client.route = self._routes[0]
        upstream = socket.socket(family, socket.SOCK_DGRAM)
        try:
            upstream.setblocking(False)
            widen_receive_buffer(upstream)
            upstream.connect(place)
        except OSError:
            upstream.close()
            raise
        self._loop.add_reader(upstream, self._from_server, client, upstream)
        client.upstream = upstream
        return upstream

    def _from_server(self, client: _Client, upstream: socket.socket) -> None:
        for _ in range(_READS_PER_TURN):
            try:
                data = upstream.recv(_MAX_DATAGRAM_BYTES)
            except BlockingIOError:
                return
            except OSError as error:
                self._failed(client, error)
                return
            self._recorder.add(RECEIVED, client.number, self._recorder.now(), data)
            client.is_answered = True
            # A datagram that finds no room is lost, as on any network.
            with suppress(OSError):
                self._listener.sendto(data, client.address)

    def _failed(self, client: _Client, error: OSError) -> None:
        self._recorder.warn(f"Could not reach {self._server.url}: {why_unreached(error)}. Recording goes on.")
        if not client.is_answered:
            # The client's next datagram tries the name's next address.
            if client.route == self._routes[0]:
                self._routes.append(self._routes.pop(0))
            self._disconnect(client)

    def _disconnect(self, client: _Client) -> None:
        if client.upstream:
            self._loop.remove_reader(client.upstream)
            client.upstream.close()
            client.upstream = None

    def close(self) -> None:
        self._loop.remove_reader(self._listener)
        for client in self._clients.values():
            self._disconnect(client)
