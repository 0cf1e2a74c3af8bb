"""Frames of any link into whole TCP and UDP packets."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

from dpkt import UnpackError, ethernet, ip, ip6

from robots.recording.capture.collector import Collector, Loss

# Protocol, source, destination, IPv4's id, the bytes after the IP header, and how many were not saved.
IpPacket = tuple[int, bytes, bytes, int, bytes, int]

TCP, UDP = ip.IP_PROTO_TCP, ip.IP_PROTO_UDP
# Linux's "any" device, which shows a packet once for each interface that it crosses.
COOKED_LINKS = (113, 276)

# By the numbers that files use, which dpkt's constants are not on every system:
# where a frame's EtherType is, if it has one, and where its header ends.
_LINKS = {
    0: (None, 4),  # BSD and Npcap loopback
    1: (12, 14),  # Ethernet
    12: (None, 0),  # Raw IP, as some systems wrote it
    14: (None, 0),
    101: (None, 0),  # Raw IP
    108: (None, 4),  # OpenBSD loopback
    113: (14, 16),  # Linux cooked
    228: (None, 0),  # IPv4
    229: (None, 0),  # IPv6
    276: (0, 20),  # Linux cooked, version 2
}
_IP_TYPES = (ethernet.ETH_TYPE_IP.to_bytes(2), ethernet.ETH_TYPE_IP6.to_bytes(2))
_VLAN_TYPES = tuple(
    kind.to_bytes(2) for kind in (ethernet.ETH_TYPE_8021Q, ethernet.ETH_TYPE_8021AD, ethernet.ETH_TYPE_QINQ1)
)
_VLAN_TAG_BYTES = 4
_MAX_IP6_BYTES = 40 + 65535
_FRAGMENT_BITS = ip.IP_MF | ip.IP_OFFMASK
# Systems give up after this long, and the id may then be used again.
_FRAGMENT_LIFE_S = 30
_FRAGMENT_BYTES = 600


# dpkt would go on to decode every protocol that it knows, and the first fragment as if it were whole.
class _Ip4(ip.IP):  # type: ignore[misc]
    _protosw: ClassVar[dict[int, Any]] = {}


class _Ip6(ip6.IP6):  # type: ignore[misc]
    _protosw: ClassVar[dict[int, Any]] = {}


@dataclass(slots=True)
class _Fragments:
    started: float
    by_offset: dict[int, bytes] = field(default_factory=dict)
    held: int = 0
    total: int | None = None


class IpDecoder:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._incomplete: dict[tuple[Any, ...], _Fragments] = {}

    def decode(self, time: float, link_type: int, frame: bytes) -> IpPacket | None:
        if (link := _LINKS.get(link_type)) is None:
            self._collector.leave_out(Loss.UNKNOWN_LINK)
            return None
        type_at, start = link
        if type_at is not None:
            while (kind := frame[type_at : type_at + 2]) not in _IP_TYPES:
                if kind not in _VLAN_TYPES:
                    return None
                type_at, start = start + 2, start + _VLAN_TAG_BYTES
        try:
            version = frame[start] >> 4
            if version == 4:
                return self._from_ip4(time, frame[start:])
            return self._from_ip6(time, frame[start:]) if version == 6 else None
        # dpkt raises AttributeError for some chains of IPv6 headers.
        except (UnpackError, IndexError, AttributeError):
            self._collector.leave_out(Loss.BAD_PACKET)
            return None

    def _from_ip4(self, time: float, data: bytes) -> IpPacket | None:
        header = _Ip4(data)
        if header.p not in (TCP, UDP):
            return None
        # The length is 0 in a segment that the network card was left to cut up.
        missing = header.len - len(data)
        packet = header.p, header.src, header.dst, header.id, header.data, missing if missing > 0 else 0
        if int.from_bytes(data[6:8]) & _FRAGMENT_BITS:
            return self._join(time, packet, header.offset * 8, header.mf)
        return packet

    def _from_ip6(self, time: float, data: bytes) -> IpPacket | None:
        # Each extension header has dpkt copy the rest, so only a packet with none may be of any size.
        header = _Ip6(data if data[6] in (TCP, UDP) else data[:_MAX_IP6_BYTES])
        if (protocol := getattr(header, "p", None)) not in (TCP, UDP):
            return None
        missing = max(0, header.__hdr_len__ + header.plen - len(data))
        if (fragment := header.extension_hdrs.get(ip.IP_PROTO_FRAGMENT)) is not None:
            packet = protocol, header.src, header.dst, fragment.id, header.data, missing
            return self._join(time, packet, fragment.frag_off * 8, fragment.m_flag)
        return protocol, header.src, header.dst, 0, header.data, missing

    def _join(self, time: float, packet: IpPacket, offset: int, has_more: bool) -> IpPacket | None:
        key, data, missing = packet[:4], packet[4], packet[5]
        if missing:
            # The first fragment names the connection that has lost this packet.
            return None if offset else packet
        if key in self._incomplete and time - self._incomplete[key].started > _FRAGMENT_LIFE_S:
            self._take(key)
            self._collector.leave_out(Loss.FRAGMENTS)
        parts = self._incomplete.setdefault(key, _Fragments(time))
        if offset in parts.by_offset:
            return None
        parts.by_offset[offset] = data
        parts.held += len(data)
        self._collector.reserve(_FRAGMENT_BYTES + len(data))
        if not has_more:
            parts.total = offset + len(data)
        if parts.total is None or parts.held < parts.total:
            return None
        whole = bytearray()
        for offset, data in sorted(self._take(key).by_offset.items()):
            if offset > len(whole):
                self._collector.leave_out(Loss.FRAGMENTS)
                return None
            whole[offset : offset + len(data)] = data
        return *key, bytes(whole), 0

    def _take(self, key: tuple[Any, ...]) -> _Fragments:
        parts = self._incomplete.pop(key)
        self._collector.release(parts.held + _FRAGMENT_BYTES * len(parts.by_offset))
        return parts

    def end(self) -> None:
        for key in list(self._incomplete):
            self._take(key)
            self._collector.leave_out(Loss.FRAGMENTS)
