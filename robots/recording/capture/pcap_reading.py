"""Sorts the packets of a pcap or pcapng file into connections."""

from dataclasses import dataclass
from ipaddress import ip_address
from typing import BinaryIO

from dpkt import UnpackError, tcp, udp

from robots.recording.capture.collector import Collector, Loss
from robots.recording.capture.ip_packets import COOKED_LINKS, TCP, IpDecoder, IpPacket
from robots.recording.capture.pcap_files import read_frames
from robots.recording.capture.server import Server
from robots.recording.capture.sides import Sides
from robots.recording.capture.tcp_reassembly import TcpReassembly
from robots.recording.capture.tcp_stream import TcpStream
from robots.recording.capture.udp_stream import UdpStream

# Source address and port, then those of the destination.
_Key = tuple[bytes, int, bytes, int]

_CONNECTION_BYTES = 2500
# One datagram crosses a machine's interfaces within this time.
_SAME_DATAGRAM_S = 0.005


@dataclass(slots=True)
class _UdpDirection:
    stream: UdpStream
    is_sent: bool
    # The time, interface, IP id and hash of its last datagram.
    last: tuple[float, int, int, int] = (0, 0, 0, 0)


def read_pcap(file: BinaryIO, collector: Collector) -> None:
    packets, connections = IpDecoder(collector), _Connections(collector)
    try:
        for time, link_type, interface, frame in read_frames(file, collector):
            collector.check_room()
            if packet := packets.decode(time, link_type, frame):
                try:
                    if packet[0] == TCP:
                        connections.add_segment(time, packet)
                    else:
                        connections.add_datagram(time, packet, interface, link_type in COOKED_LINKS)
                except UnpackError:
                    collector.leave_out(Loss.BAD_PACKET)
    finally:
        packets.end()
        connections.end()


class _Connections:
    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        # Each is here under both of its keys. One that has ended stays, to take its late packets.
        self._tcp: dict[_Key, tuple[TcpReassembly, bool]] = {}
        self._udp: dict[_Key, _UdpDirection] = {}
        self._sides = Sides()
        # With the server and the client that they have for now: whoever sent first is the client.
        self._unsure: list[tuple[TcpStream | UdpStream, Server, Server]] = []

    def add_segment(self, time: float, packet: IpPacket) -> None:
        _, source, destination, _, data, missing = packet
        segment = tcp.TCP(data)
        flags, key = segment.flags, (source, segment.sport, destination, segment.dport)
        found = self._tcp.get(key)
        if found and flags & tcp.TH_SYN and found[0].is_replaced_by(found[1], segment.seq, flags):
            found[0].end()
            found = None
        if not found:
            # A keep-alive may carry one byte that is not a part of the stream.
            if not (flags & tcp.TH_SYN or missing or segment.data not in (b"", b"\0")):
                return
            found = self._open_tcp(time, key, flags)
        if missing:
            # Options that were cut off are not data.
            missing = max(0, missing - max(0, segment.off * 4 - len(data)))
        found[0].add(time, found[1], segment.seq, segment.ack, flags, segment.data, missing)

    def _open_tcp(self, time: float, key: _Key, flags: int) -> tuple[TcpReassembly, bool]:
        has_start = bool(flags & tcp.TH_SYN)
        from_client = _reverse(key) if has_start and flags & tcp.TH_ACK else key
        server, client = self._ends("tcp", from_client, has_start)
        stream = TcpStream(self._collector, server, client, time, has_start)
        if not has_start:
            self._unsure.append((stream, server, client))
        reassembly = TcpReassembly(self._collector, stream, time)
        self._tcp[_reverse(from_client)], self._tcp[from_client] = (reassembly, False), (reassembly, True)
        return self._tcp[key]

    def add_datagram(self, time: float, packet: IpPacket, interface: int, is_any_interface: bool) -> None:
        _, source, destination, number, data, missing = packet
        datagram = udp.UDP(data)
        key = source, datagram.sport, destination, datagram.dport
        direction = self._udp.get(key) or self._open_udp(time, key)
        if missing:
            direction.stream.cut_off()
            return
        last, this = direction.last, (time, interface, number, hash(data))
        direction.last = this
        # A game may repeat a datagram on purpose, but the IP id then differs. IPv6 has none.
        may_be_copy = interface != last[1] or (is_any_interface and number)
        if not (may_be_copy and this[2:] == last[2:] and abs(time - last[0]) < _SAME_DATAGRAM_S):
            direction.stream.feed(time, direction.is_sent, datagram.data)

    def _open_udp(self, time: float, key: _Key) -> _UdpDirection:
        server, client = self._ends("udp", key, is_known=False)
        stream = UdpStream(self._collector, server, client, time)
        self._unsure.append((stream, server, client))
        self._udp[_reverse(key)], self._udp[key] = _UdpDirection(stream, False), _UdpDirection(stream, True)
        return self._udp[key]

    def _ends(self, scheme: str, from_client: _Key, is_known: bool) -> tuple[Server, Server]:
        self._collector.reserve(_CONNECTION_BYTES)
        client = Server(scheme, str(ip_address(from_client[0])), from_client[1])
        server = Server(scheme, str(ip_address(from_client[2])), from_client[3])
        self._sides.add(server, client, is_known)
        return server, client

    def end(self) -> None:
        for reassembly, _ in self._tcp.values():
            reassembly.end()
        for direction in self._udp.values():
            direction.stream.end(0, None)
        for stream, server, client in self._unsure:
            if stream.plain and self._sides.is_server(client, server):
                conversation = stream.plain
                conversation.url, conversation.client, conversation.has_start = client.url, server.host, False
                conversation.closed_by = {"client": "server", "server": "client"}.get(
                    conversation.closed_by or ""
                )
                conversation.chunks.swap_sides()


def _reverse(key: _Key) -> _Key:
    return key[2], key[3], key[0], key[1]
