"""Usual ports, and free ones on the loopback interface."""

import socket
from contextlib import ExitStack, suppress

LOOPBACK = "127.0.0.1"
DEFAULT_PORTS = {"ws": 80, "wss": 443}


def free_ports(count: int) -> list[int]:
    """Distinct ports that are free just now, for TCP and for UDP."""
    ports: list[int] = []
    with ExitStack() as held:
        while len(ports) < count:
            port = held.enter_context(socket.create_server((LOOPBACK, 0))).getsockname()[1]
            with socket.socket(type=socket.SOCK_DGRAM) as udp, suppress(OSError):
                udp.bind((LOOPBACK, port))
                ports.append(port)
    return ports
