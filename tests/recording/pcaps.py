"""Writes packet captures. The layouts are spelt out here, so that the reader is not its own witness."""

import socket
import struct
from ipaddress import ip_address
from urllib.parse import urlsplit

FIN, SYN, RST, ACK = 1, 2, 4, 16
ETHERNET = 1
SEGMENT_BYTES = 1400


def write_pcap(path, conversations, pcapng=False):
    """Write tcp:// and udp:// `Conversation`s as the packets that would have carried them. Returns `path`.

    Each gets a client port of its own. One with `has_start=False` gets no handshake.
    """
    packets = []
    for index, conversation in enumerate(conversations):
        url = urlsplit(conversation.url)
        server = _address(url.hostname, "127.0.0.1"), url.port
        client = _address(conversation.client, server[0]), 61001 + index
        make = {"tcp": _tcp_packets, "udp": _udp_packets}[url.scheme]
        packets += make(conversation, client, server)
    frames = [(time, ethernet(packet)) for time, packet in sorted(packets, key=lambda each: each[0])]
    path.write_bytes(pcapng_bytes(frames) if pcapng else pcap_bytes(frames))
    return path


def _address(host, otherwise):
    try:
        return str(ip_address(host))
    except ValueError:
        return otherwise


def _udp_packets(conversation, client, server):
    for chunk in conversation.chunks:
        yield chunk.time, udp(*((client, server) if chunk.is_sent else (server, client)), chunk.data)


def _tcp_packets(conversation, client, server):
    connection, time = Tcp(client, server), conversation.opened
    if conversation.has_start:
        yield from ((time, packet) for packet in connection.handshake())
    for chunk in conversation.chunks:
        time = max(time, chunk.time)
        for at in range(0, len(chunk.data), SEGMENT_BYTES):
            yield time, connection.segment(chunk.is_sent, chunk.data[at : at + SEGMENT_BYTES])
    if conversation.closed_by:
        for is_sent in (conversation.closed_by == "client", conversation.closed_by != "client"):
            yield max(time, conversation.ended), connection.segment(is_sent, flags=FIN | ACK)


class Tcp:
    """Makes the IP packets of one connection between two (address, port) pairs."""

    def __init__(self, client, server, client_number=1000, server_number=900_000):
        self.ends = {True: client, False: server}
        self.numbers = {True: client_number, False: server_number}

    def handshake(self):
        return [self.segment(True, flags=SYN), self.segment(False, flags=SYN | ACK), self.segment(True)]

    def segment(self, is_sent, data=b"", flags=ACK, back=0):
        """The next one, or one that starts `back` bytes earlier."""
        source, destination = self.ends[is_sent], self.ends[not is_sent]
        number, acknowledged = self.numbers[is_sent] - back, self.numbers[not is_sent] if flags & ACK else 0
        self.numbers[is_sent] = max(self.numbers[is_sent], number + len(data) + bool(flags & (SYN | FIN)))
        fields = source[1], destination[1], number % 2**32, acknowledged % 2**32, 5 << 4, flags, 65535
        return ip(source[0], destination[0], socket.IPPROTO_TCP, struct.pack(">HHIIBBH4x", *fields) + data)


def udp(source, destination, data, number=0):
    header = struct.pack(">HHH2x", source[1], destination[1], 8 + len(data))
    return ip(source[0], destination[0], socket.IPPROTO_UDP, header + data, number)


def ip(source, destination, protocol, payload, number=0, fragment=None):
    """`fragment` is its offset in bytes, and whether more follow."""
    addresses = ip_address(source).packed + ip_address(destination).packed
    offset, has_more = fragment or (0, False)
    if len(addresses) == 8:
        fields = 0x45, 20 + len(payload), number, has_more << 13 | offset // 8, 64, protocol
        return struct.pack(">BxHHHBB2x", *fields) + addresses + payload
    if fragment:
        protocol, payload = 44, struct.pack(">BxHI", protocol, offset | has_more, number) + payload
    return struct.pack(">IHBB", 6 << 28, len(payload), protocol, 64) + addresses + payload


def ether_type(packet):
    return b"\x08\x00" if packet[0] >> 4 == 4 else b"\x86\xdd"


def ethernet(packet):
    """Short frames are padded, as on the wire."""
    return (bytes(12) + ether_type(packet) + packet).ljust(60, b"\0")


def pcap_bytes(frames, link=ETHERNET, order="<", nanoseconds=False, snaplen=262144):
    """`frames` are (time, bytes)."""
    magic, per_s = (0xA1B23C4D, 10**9) if nanoseconds else (0xA1B2C3D4, 10**6)
    parts = [struct.pack(f"{order}IHH8xII", magic, 2, 4, snaplen, link)]
    for time, frame in frames:
        saved = frame[:snaplen]
        parts += [
            struct.pack(f"{order}IIII", *divmod(round(time * per_s), per_s), len(saved), len(frame)),
            saved,
        ]
    return b"".join(parts)


def pcapng_bytes(frames, interfaces=((ETHERNET, 6),), order="<"):
    """`frames` are (time, bytes) or (time, bytes, interface). `interfaces` are (link, `if_tsresol`)."""

    def block(kind, body):
        body += bytes(-len(body) % 4)
        size = struct.pack(f"{order}I", len(body) + 12)
        return struct.pack(f"{order}I", kind) + size + body + size

    parts = [block(0x0A0D0D0A, struct.pack(f"{order}IHHq", 0x1A2B3C4D, 1, 0, -1))]
    for link, resolution in interfaces:
        parts.append(block(1, struct.pack(f"{order}H2xIHHB3x4x", link, 0, 9, 1, resolution)))
    for time, frame, *rest in frames:
        interface = rest[0] if rest else 0
        resolution = interfaces[interface][1]
        ticks = round(time * (2 ** (resolution - 128) if resolution >= 128 else 10**resolution))
        fields = interface, *divmod(ticks, 2**32), len(frame), len(frame)
        parts.append(block(6, struct.pack(f"{order}5I", *fields) + frame))
    return b"".join(parts)
