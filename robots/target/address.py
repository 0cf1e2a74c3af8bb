"""Where a server listens, and whether it still does."""

import socket
from contextlib import suppress
from typing import Any, Literal, NamedTuple
from urllib.parse import urlsplit

import psutil

from robots.system.children import process_tree
from robots.system.ports import DEFAULT_PORTS
from robots.system.sockets import PORT_SHORTAGES

_PROBE_TIMEOUT_S = 1.0
# Every other scheme, a plug-in's too, is carried by UDP.
_TCP_SCHEMES = ("tcp", "tls", "ws", "wss")
_ANY_HOST = ("0.0.0.0", "::")


class Address(NamedTuple):
    host: str
    port: int
    kind: Literal["tcp", "udp", "either"]

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def address_of(url: str) -> Address | None:
    """None for a URL that robots learn at run time."""
    try:
        parts = urlsplit(url)
        port = parts.port or DEFAULT_PORTS.get(parts.scheme)
    except ValueError:
        return None
    if not parts.hostname or "$" in parts.hostname or not port:
        return None
    return Address(parts.hostname, port, "tcp" if parts.scheme in _TCP_SCHEMES else "udp")


def is_open(address: Address) -> bool:
    """Whether something listens there. A UDP port can be seen only on this machine."""
    return (address.kind != "udp" and _accepts(address)) or (address.kind != "tcp" and _is_bound(address))


def is_closed(address: Address) -> bool:
    """Not if the look failed because this machine has no port to look from."""
    if address.kind != "tcp":
        return not is_open(address)
    error = _connect_error(address)
    return error is not None and error.errno not in PORT_SHORTAGES


def listeners(pid: int, address: Address) -> list[psutil.Process]:
    """Those of a process and its descendants that listen on the port. Slow once there are many sockets."""
    return [
        process
        for process in process_tree(pid)
        if any(_listens(each, address.port) for each in _sockets_of(process, address.kind))
    ]


def _accepts(address: Address) -> bool:
    return _connect_error(address) is None


def _connect_error(address: Address) -> OSError | None:
    """The last one, for a name with several addresses."""
    try:
        socket.create_connection((address.host, address.port), _PROBE_TIMEOUT_S).close()
    except OSError as error:
        return error
    return None


def _is_bound(address: Address) -> bool:
    """Reads the system's table of sockets.

    A datagram of ours could upset the server, and a trial bind could take the port just as it asks for it.
    """
    if not (own := _own_addresses(address.host)):
        return False
    return any(
        _listens(each, address.port) and each.laddr.ip.removeprefix("::ffff:") in (*own, *_ANY_HOST)
        for each in _udp_sockets()
    )


def _udp_sockets() -> list[Any]:
    """Not only those of our descendants, since a container's port is held by its engine."""
    try:
        return psutil.net_connections("udp")
    except psutil.AccessDenied:  # macOS shows the whole table to root alone.
        return [each for process in psutil.process_iter() for each in _sockets_of(process, "udp")]


def _own_addresses(host: str) -> list[str]:
    """Those of a host's addresses that belong to this machine."""
    found = []
    with suppress(OSError, UnicodeError):
        for family, kind, _, _, place in socket.getaddrinfo(host, 0, type=socket.SOCK_DGRAM):
            with suppress(OSError), socket.socket(family, kind) as trial:
                trial.bind(place)
                found.append(str(place[0]))
    return found


def _sockets_of(process: psutil.Process, kind: Literal["tcp", "udp", "either"]) -> list[Any]:
    try:
        return process.net_connections("inet" if kind == "either" else kind)
    except psutil.Error:
        return []


def _listens(each: Any, port: int) -> bool:
    # A UDP socket has no state, but one with a peer is a client's.
    is_server = not each.raddr if each.type == socket.SOCK_DGRAM else each.status == psutil.CONN_LISTEN
    return bool(is_server and each.laddr and each.laddr.port == port)
