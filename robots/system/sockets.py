"""Socket options whose layout differs between systems."""

import _socket
import errno
import socket
import struct
import sys
from contextlib import closing, suppress
from ipaddress import ip_address

_NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
_IP_BIND_ADDRESS_NO_PORT, _IP_LOCAL_PORT_RANGE = 24, 51
# The system's own range still bounds this one.
_EVERY_PORT = struct.pack("I", 65535 << 16 | 1)
# A small run leaves the odd ports to servers that are about to listen on one.
_DESCRIPTORS_OF_A_CROWD = 1024
# BSD and macOS refuse an address with the data of a connected socket, even that of its own peer.
CAN_SEND_TO_WHEN_CONNECTED = sys.platform in ("linux", "win32")
# What `connect` and `bind` say when no local port is free.
PORT_SHORTAGES = (errno.EADDRNOTAVAIL, errno.EADDRINUSE, *[errno.ENOBUFS] * (sys.platform == "win32"))


def reset_on_close(connection: _socket.socket) -> None:
    """Make `close` send a reset, as the network does for a client that is gone."""
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _NO_LINGER)


def spread_local_ports(connection: _socket.socket) -> None:
    """Before connecting. Linux tries every even port first, so past about 14,000 connections to one address
    each connect blocks for a millisecond. From 6.8 on, a socket with a range of its own skips that search.
    """
    if sys.platform == "linux" and connection.fileno() >= _DESCRIPTORS_OF_A_CROWD:
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_IP, _IP_LOCAL_PORT_RANGE, _EVERY_PORT)


def leave_from(connection: _socket.socket, source: str) -> None:
    """Before connecting. Linux can put off choosing a TCP port, which it then counts for each destination."""
    if sys.platform == "linux" and connection.type == socket.SOCK_STREAM:
        with suppress(OSError):
            connection.setsockopt(socket.IPPROTO_IP, _IP_BIND_ADDRESS_NO_PORT, 1)
    connection.bind((source, 0))


def is_own_address(family: int, address: str) -> bool:
    """Sends nothing. A bind alone would also succeed for a broadcast address."""
    try:
        with closing(_socket.socket(family, socket.SOCK_DGRAM)) as trial:
            trial.bind((address, 0))
            trial.connect(trial.getsockname())
    except OSError as error:
        # Only an address that the machine has can be out of ports.
        return error.errno == errno.EADDRINUSE
    return True


def is_wrong_source(error: OSError, source: str) -> bool:
    """Whether `connect` refused to use a loopback address for another machine."""
    return error.errno in (errno.EINVAL, errno.ENETUNREACH) and ip_address(source).is_loopback


def has_source_for(family: int, place: object) -> bool:
    """Sends nothing. With IPv6 off, `connect` fails with the same code as with no port left."""
    try:
        with closing(_socket.socket(family, socket.SOCK_DGRAM)) as trial:
            trial.connect(place)  # type: ignore[arg-type]
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return True
