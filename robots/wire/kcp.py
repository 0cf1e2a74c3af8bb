"""One end of a KCP conversation, on the `kcp` library. It does no I/O and reads no clock.

What the library leaves to us:
- It never frees a conversation's memory.
- It takes the id as a signed number, and a time of more than 32 bits is an error.
- It shows neither KCP's stream mode nor its dead link, and `update_check` is wrong for a time of our own.
- It takes the first half of a broken datagram before it refuses the rest.
- Importing it imports `ssl`, which Locust must patch first.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from struct import Struct
from typing import Any

from robots.wire.errors import EncodeError, WireError, show_bytes
from robots.wire.kcp_spec import MAX_U32, KcpSpec

# The conversation, the command, the serial number and the length of the data.
_SEGMENT = Struct("<IB7xI4xI")
HEADER_BYTES = _SEGMENT.size
_PUSH, _LAST_COMMAND = 81, 84
_FEC_MARKS = (b"\xf1\x00", b"\xf2\x00")
_MAX_FRAGMENTS = 127
# With `no_delay`; no resend can be due sooner.
_SHORTEST_RTO_S = 0.03
# While the peer is silent, a look at the resends comes after this share of the silence so far.
_BACKOFF_SHARE = 0.1
# A peer that is this far behind has stopped reading. It is about 5 MB.
MAX_BACKLOG_SEGMENTS = 4096
_SMALLEST_MTU = 50


def conversation_of(datagram: bytes) -> int:
    """Raises WireError unless the datagram is whole segments of one conversation."""
    at, size, first = 0, len(datagram), None
    while True:
        if size - at < HEADER_BYTES:
            raise _refusal("it is not KCP, or is cut short in a header", datagram)
        conv, command, _, length = _SEGMENT.unpack_from(datagram, at)
        if not _PUSH <= command <= _LAST_COMMAND:
            if datagram[4:6] in _FEC_MARKS:
                raise _refusal("it has the FEC header of kcp-go, which is not supported", datagram)
            raise _refusal("it is not KCP, or is encrypted", datagram)
        if at and conv != first:
            raise _refusal("it mixes two KCP conversations", datagram)
        first, at = conv, at + HEADER_BYTES + length
        if at == size:
            return conv  # type: ignore[no-any-return]
        if at > size:
            raise _refusal(f"its KCP segment is cut short by {at - size} bytes", datagram)


def is_opening(datagram: bytes) -> bool:
    """Whether a sound datagram begins with the first data of its conversation."""
    return _SEGMENT.unpack_from(datagram)[1:3] == (_PUSH, 0)


class Conversation:
    """Every call adds what must be sent to `datagrams`. Nothing waits for a tick but resends."""

    __slots__ = ("_free", "_kcp", "_piece_bytes", "_silent_s", "_spec", "_wait_s", "backlog", "conv")

    def __init__(self, conv: int, spec: KcpSpec, datagrams: list[bytes], now: float) -> None:
        self._kcp: Any = None
        self._free = _freeing()
        self.conv = conv
        # Segments that are not acknowledged yet.
        self.backlog = 0
        self._spec = spec
        self._piece_bytes = spec.mtu - HEADER_BYTES
        self._silent_s = self._wait_s = 0.0
        self._kcp = _library().KCP(
            conv - 2**32 if conv >= 2**31 else conv,
            max_transmission=spec.mtu,
            no_delay=spec.no_delay,
            update_interval=round(spec.interval * 1000),
            resend_count=spec.fast_resend,
            no_congestion_control=not spec.congestion_control,
            send_window_size=spec.send_window,
            receive_window_size=spec.receive_window,
        )
        self._kcp.include_outbound_handler(lambda _, datagram: datagrams.append(datagram))
        # The congestion window is shut until the first flush.
        self._flush(now)

    def __del__(self) -> None:
        if self._kcp is not None:
            self._free(self._kcp)

    def send(self, data: bytes, now: float) -> None:
        """Raises EncodeError."""
        most = self._piece_bytes
        if not data:
            raise EncodeError("KCP cannot carry a frame of no bytes")
        if len(data) <= most:
            self._kcp.enqueue(data)
        elif self._spec.stream:
            for at in range(0, len(data), most):
                self._kcp.enqueue(data[at : at + most])
        elif len(data) <= most * _MAX_FRAGMENTS:
            self._kcp.enqueue(data)
        else:
            raise EncodeError(
                f"{len(data)} bytes do not fit a KCP message, which holds {most * _MAX_FRAGMENTS}. "
                "`stream: true` has no limit"
            )
        self.backlog = self._kcp.get_outbound_packets()
        self._flush(now)

    def receive(self, datagram: bytes, now: float) -> list[bytes]:
        """The messages that it completes. Raises WireError, and is then unchanged."""
        if (conv := conversation_of(datagram)) != self.conv:
            raise _refusal(f"it is of KCP conversation {conv}, not ours", datagram)
        kcp, messages = self._kcp, []
        kcp.receive(datagram)
        while kcp.get_next_packet_size() >= 0:
            if message := kcp.get_received():
                messages.append(bytes(message))
        if self.backlog and (backlog := kcp.get_outbound_packets()) < self.backlog:
            self.backlog, self._silent_s, self._wait_s = backlog, 0.0, 0.0
        self._flush(now)
        return messages

    def plan_tick(self) -> float:
        """The seconds until `tick` is due. For when there is a backlog, and no tick is planned."""
        least_s = self._silent_s * _BACKOFF_SHARE if self._silent_s else _SHORTEST_RTO_S
        self._wait_s = max(self._spec.interval, least_s)
        return self._wait_s

    def tick(self, now: float) -> None:
        """Resend what is due. Raises WireError if the link is dead."""
        if self.backlog:
            # Planned time and not the clock's, so that a pause of our own is not the peer's silence.
            self._silent_s += self._wait_s
            if self._silent_s >= self._spec.dead_after:
                raise WireError(f"no KCP segment was acknowledged for {self._spec.dead_after:g} s")
            self._flush(now)

    def _flush(self, now: float) -> None:
        self._kcp.update(int(now * 1000) & MAX_U32)
        self._kcp.flush()


def prepare() -> None:
    """Do the slow first steps now, outside any time that is measured."""
    _freeing()


@cache
def _library() -> Any:
    import kcp

    return kcp


def _refusal(reason: str, datagram: bytes) -> WireError:
    return WireError(f"a datagram was refused: {reason}; received {show_bytes(datagram)}")


@cache
def _freeing() -> Callable[[Any], object]:
    """What frees a KCP object, which must not be used again."""
    kcp, word = _library(), ctypes.sizeof(ctypes.c_void_p)
    release = getattr(ctypes.PyDLL(kcp.extension.__file__), "ikcp_release", None)
    is_known_layout = version("kcp") == "0.1.6" and kcp.KCP.__basicsize__ == object.__basicsize__ + 5 * word
    if release is None or not is_known_layout:
        # Windows does not export the function. The buffer, at least, can be made small.
        return lambda each: each.set_maximum_transmission(_SMALLEST_MTU)
    # The C structure is its first field, after Cython's table of methods.
    offset, pointer_at = object.__basicsize__ + word, ctypes.c_void_p.from_address
    return lambda each: release(pointer_at(id(each) + offset))
