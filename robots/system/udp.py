"""What systems tell of a UDP socket beyond its own datagrams. Only Linux tells all of it."""

import _socket
import struct
import sys
from contextlib import suppress

# The system's own limit still bounds this. Memory is used only for datagrams that wait.
_RECEIVE_BUFFER_BYTES = 1 << 20
_SO_MEMINFO = 55
# Nine counters, of which the last is the drops.
_MEMINFO = struct.Struct("32xI")


def widen_receive_buffer(bare: _socket.socket) -> None:
    """Windows gives 64 KB, which one burst of a map's data fills."""
    with suppress(OSError):
        bare.setsockopt(_socket.SOL_SOCKET, _socket.SO_RCVBUF, _RECEIVE_BUFFER_BYTES)


def dropped_on_arrival(bare: _socket.socket) -> int:
    """How many datagrams the socket has had no room for, in all its life. 0 where that is not known."""
    if sys.platform == "linux":
        with suppress(OSError, struct.error):
            return int(_MEMINFO.unpack(bare.getsockopt(_socket.SOL_SOCKET, _SO_MEMINFO, _MEMINFO.size))[0])
    return 0


def socket_for_strangers(connected: _socket.socket) -> _socket.socket | None:
    """One that gets what others send to the port of a connected socket, which is else dropped unseen."""
    if sys.platform != "linux":
        return None
    other = _socket.socket(connected.family, _socket.SOCK_DGRAM)
    try:
        other.setblocking(False)
        # Shared only for this moment, so that the port can never be given to another robot.
        for each in (connected, other):
            each.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        other.bind(connected.getsockname())
        for each in (connected, other):
            each.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 0)
    except OSError:
        other.close()
        raise
    return other
