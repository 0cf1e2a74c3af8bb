"""Recorded traffic, whichever kind of file it came from. Times are Unix seconds."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

Headers = list[tuple[str, str]]

_SENT, _TEXT = 1, 2
_SWAPPED = bytes(flags ^ _SENT for flags in range(256))


class Chunk(NamedTuple):
    """A whole WebSocket message, a datagram, or any piece of a TCP stream."""

    time: float
    # By the client.
    is_sent: bool
    data: bytes
    is_text: bool = False


class Chunks:
    """Both directions in order of time. Packed, since a capture may have millions."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._times, self._ends, self._flags = array("d"), array("I"), bytearray()

    def append(self, time: float, is_sent: bool, data: bytes, is_text: bool = False) -> None:
        self._data += data
        self._times.append(time)
        self._ends.append(len(self._data))
        self._flags.append(_SENT * is_sent | _TEXT * is_text)

    def swap_sides(self) -> None:
        self._flags = self._flags.translate(_SWAPPED)

    @property
    def size(self) -> int:
        return len(self._data)

    def __len__(self) -> int:
        return len(self._times)

    def __iter__(self) -> Iterator[Chunk]:
        start = 0
        for time, end, flags in zip(self._times, self._ends, self._flags, strict=True):
            yield Chunk(time, bool(flags & _SENT), bytes(self._data[start:end]), bool(flags & _TEXT))
            start = end


@dataclass(eq=False)
class Conversation:
    """One connection of one client, without TLS or WebSocket framing."""

    # The server as robots would reach it: tcp, tls, udp, ws or wss, with a WebSocket's path and query.
    url: str
    # Tells machines apart where the file can, such as an IP address. Not a port.
    client: str
    opened: float
    chunks: Chunks = field(default_factory=Chunks)
    # When it closed, or else when it was last seen.
    ended: float = 0
    # "client", "server", or None if the recording ended first.
    closed_by: str | None = None
    # False if its first bytes are missing. A TCP stream may then begin inside a frame, in either direction.
    has_start: bool = True
    # Of the request that opened a WebSocket, and of its answer.
    request_headers: Headers = field(default_factory=list)
    response_headers: Headers = field(default_factory=list)


@dataclass(eq=False)
class HttpExchange:
    """A request and its response. Bodies are without transfer and content encodings."""

    url: str
    client: str
    time: float
    answered: float
    method: str
    request_headers: Headers
    request_body: bytes
    status: int
    response_headers: Headers
    response_body: bytes


@dataclass
class Traffic:
    conversations: list[Conversation] = field(default_factory=list)
    http: list[HttpExchange] = field(default_factory=list)
    # Whole sentences for the user about what could not be read.
    left_out: list[str] = field(default_factory=list)


def header(headers: Headers, name: str) -> str:
    """The first header of this name in any letter case, or empty text."""
    return next((value for key, value in headers if key.lower() == name), "")
