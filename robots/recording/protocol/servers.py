"""Sort a recording's conversations by server, and put the likeliest game first."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from urllib.parse import urlsplit
from zlib import crc32

from robots.recording.protocol.engineio import engine_version
from robots.recording.protocol.wording import counted
from robots.recording.traffic import Conversation

_DEFAULT_PORTS = {"ws": 80, "http": 80, "wss": 443, "https": 443}
_CARRIERS = {"tls": "tcp", "wss": "ws"}
# SSH, DNS, DHCP, NTP, NetBIOS, SSDP, STUN, mDNS and LLMNR.
_OTHER_SERVICES = {22, 53, 67, 68, 123, 137, 138, 1900, 3478, 5353, 5355}
_HTTPS_PORT = 443
# A proxy passes the same first bytes on, within this time.
_COMPARED_BYTES = 512
_COMPARED_CHUNKS = 1000
_LONGEST_RELAY_S = 1.0
# A proxy's two legs and its own capture. More that begin alike are players who do.
_MOST_COPIES = 3


@dataclass(eq=False)
class Server:
    address: str
    # tcp, udp, ws or socketio.
    carrier: str
    conversations: list[Conversation] = field(default_factory=list)

    def __str__(self) -> str:
        return f"{self.address} ({self.carrier}, {counted(len(self.conversations), 'connection')})"

    @property
    def is_other_service(self) -> bool:
        port, scheme = self.address.rpartition(":")[2], urlsplit(self.conversations[0].url).scheme
        is_sealed = port == str(_HTTPS_PORT) and scheme in ("tcp", "udp")
        return is_sealed or (port.isdecimal() and int(port) in _OTHER_SERVICES)


def address_of(url: str) -> str:
    parts = urlsplit(url if "://" in url else f"//{url}")
    place = parts.netloc.rpartition("@")[2].lower()
    has_port = place.rpartition(":")[2].isdecimal()
    return (
        place if has_port or parts.scheme not in _DEFAULT_PORTS else f"{place}:{_DEFAULT_PORTS[parts.scheme]}"
    )


def servers_in(conversations: Iterable[Conversation]) -> list[Server]:
    servers: dict[tuple[str, str], Server] = {}
    for conversation in conversations:
        scheme = urlsplit(conversation.url).scheme
        carrier = "socketio" if engine_version(conversation.url) else _CARRIERS.get(scheme, scheme)
        key = (address_of(conversation.url), carrier)
        servers.setdefault(key, Server(*key)).conversations.append(conversation)
    return sorted(servers.values(), key=_likelihood, reverse=True)


def _likelihood(server: Server) -> tuple[bool, int, float]:
    """A game takes turns with its players, where a download or a log flows one way."""
    turns = 0
    for conversation in server.conversations[:20]:
        sides = [chunk.is_sent for chunk in islice(conversation.chunks, _COMPARED_CHUNKS)]
        changes = sum(map(bool.__ne__, sides, sides[1:]))
        turns += changes * len(conversation.chunks) // len(sides)
    turns = turns * len(server.conversations) // len(server.conversations[:20])
    # Of a proxy's two legs, the one to the real server opens later.
    return not server.is_other_service, turns, server.conversations[0].opened


def without_second_legs(conversations: list[Conversation]) -> list[Conversation]:
    """A connection that was recorded on both sides of a proxy, or in two files, is kept once."""
    if len({(address_of(each.url), each.client) for each in conversations}) == 1:
        return conversations
    alike: dict[tuple[bytes, ...], list[Conversation]] = {}
    for conversation in sorted(conversations, key=lambda each: each.opened, reverse=True):
        alike.setdefault(_opening(conversation), []).append(conversation)
    doubles = {each for group in alike.values() for each in _doubles(group)}
    return [each for each in conversations if each not in doubles]


def _doubles(alike: list[Conversation]) -> Iterator[Conversation]:
    """Of those that begin alike, the latest first."""
    # By address, those that have not been matched with a leg at another.
    unmatched: dict[str, deque[Conversation]] = {}
    for at, conversation in enumerate(alike):
        address = address_of(conversation.url)
        for waiting in unmatched.values():
            while waiting and waiting[0].opened - conversation.opened > _LONGEST_RELAY_S:
                waiting.popleft()
        if leg := next((each for other, each in unmatched.items() if each and other != address), None):
            leg.popleft()
            yield conversation
        elif len(alike) <= _MOST_COPIES and any(_is_copy(conversation, each) for each in alike[:at]):
            yield conversation
        else:
            unmatched.setdefault(address, deque()).append(conversation)


def _is_copy(one: Conversation, other: Conversation) -> bool:
    """As in a capture and a pcap of the same minutes, which see the client at different addresses."""
    return (
        one.client != other.client
        and abs(one.opened - other.opened) <= _LONGEST_RELAY_S
        and one.chunks.size == other.chunks.size > _COMPARED_BYTES
        and _digest(one) == _digest(other)
    )


def _opening(conversation: Conversation) -> tuple[bytes, ...]:
    sides = [b"", b""]
    for chunk in islice(conversation.chunks, _COMPARED_CHUNKS):
        sides[chunk.is_sent] += chunk.data[: _COMPARED_BYTES - len(sides[chunk.is_sent])]
        if min(map(len, sides)) == _COMPARED_BYTES:
            break
    return tuple(sides)


def _digest(conversation: Conversation) -> list[int]:
    sums = [0, 0]
    for chunk in conversation.chunks:
        sums[chunk.is_sent] = crc32(chunk.data, sums[chunk.is_sent])
    return sums
