"""Where a server listens, and whether it still does."""

import socket
from urllib.parse import urlsplit

from robots.system.ports import DEFAULT_PORTS

Address = tuple[str, int]

_PROBE_TIMEOUT_S = 1.0


def address_of(url: str) -> Address | None:
    """None for a URL that robots learn at run time."""
    try:
        parts = urlsplit(url)
        port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None
    return (parts.hostname, port) if parts.hostname and "$" not in parts.hostname and port else None


def accepts(address: Address) -> bool:
    try:
        socket.create_connection(address, _PROBE_TIMEOUT_S).close()
    except OSError:
        return False
    return True
