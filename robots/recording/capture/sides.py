"""Which end of a connection is the server, where no SYN shows it."""

from collections import Counter
from ipaddress import ip_address

from robots.recording.capture.server import Server

# Every common system gives its clients ports from here up.
_FIRST_CLIENT_PORT = 32768
_LAST_SYSTEM_PORT = 1023
# A client may use one socket for a few servers, and the ports of most servers are low.
_MANY_PEERS, _MANY_PEERS_ON_CLIENT_PORTS = 3, 2


class Sides:
    """Learns from all the connections of a file."""

    def __init__(self) -> None:
        self._listeners: set[Server] = set()
        self._peers: Counter[Server] = Counter()
        self._peers_on_client_ports: Counter[Server] = Counter()

    def add(self, server: Server, client: Server, is_known: bool) -> None:
        for end, peer in ((server, client), (client, server)):
            self._peers[end] += 1
            self._peers_on_client_ports[end] += peer.port >= _FIRST_CLIENT_PORT
        if is_known:
            self._listeners.add(server)

    def is_server(self, end: Server, other: Server) -> bool:
        """False if nothing tells them apart."""
        return self._signs(end) > self._signs(other)

    def _signs(self, end: Server) -> tuple[int, ...]:
        """The strongest first."""
        peers, address = self._peers[end], ip_address(end.host)
        is_busy = peers >= _MANY_PEERS and self._peers_on_client_ports[end] >= _MANY_PEERS_ON_CLIENT_PORTS
        return (
            end in self._listeners,
            address.is_multicast,
            end.port <= _LAST_SYSTEM_PORT,
            peers if is_busy else 0,
            end.port < _FIRST_CLIENT_PORT,
            peers,
            address.is_global,
        )
