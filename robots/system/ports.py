"""Usual ports, and free ones on the loopback interface."""

import socket
from contextlib import ExitStack

LOOPBACK = "127.0.0.1"
DEFAULT_PORTS = {"ws": 80, "wss": 443}


def free_ports(count: int) -> list[int]:
    """Distinct TCP ports on which nothing listens just now."""
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]
