"""Socket options whose layout differs between systems."""

import _socket
import socket
import struct
import sys
from contextlib import suppress

_NO_LINGER = struct.pack("HH" if sys.platform == "win32" else "ii", 1, 0)
_IP_LOCAL_PORT_RANGE = 51
# The system's own range still bounds this one.
_EVERY_PORT = struct.pack("I", 65535 << 16 | 1)
# A small run leaves the odd ports to servers that are about to listen on one.
_DESCRIPTORS_OF_A_CROWD = 1024
# BSD and macOS refuse an address with the data of a connected socket, even that of its own peer.
CAN_SEND_TO_WHEN_CONNECTED = sys.platform in ("linux", "win32")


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
