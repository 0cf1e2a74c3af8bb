"""Links, IP, TCP and UDP in packet captures."""

import random
import socket
import ssl
import struct
from contextlib import suppress

import pytest

from robots.files import InputError
from robots.recording.capture.reading import read_traffic
from robots.recording.traffic import Conversation
from tests.recording import pcaps
from tests.recording.pcaps import ACK, FIN, RST, Tcp, ether_type, ethernet, pcap_bytes, pcapng_bytes, udp

CLIENT, SERVER = ("10.0.0.2", 50000), ("10.0.0.1", 9000)
CLIENT6, SERVER6 = ("fd00::2", 50000), ("fd00::1", 9000)
GAP = "Left out the rest of 1 connection from a packet that the file lacks."
LINKS = {
    "ethernet": (1, ethernet),
    "two vlans": (1, lambda packet: bytes(12) + b"\x88\xa8\0\1\x81\x00\0\2" + ether_type(packet) + packet),
    "cooked": (113, lambda packet: bytes(14) + ether_type(packet) + packet),
    "cooked 2": (276, lambda packet: ether_type(packet) + bytes(18) + packet),
    "loopback": (0, lambda packet: (b"\2\0\0\0" if packet[0] >> 4 == 4 else b"\x18\0\0\0") + packet),
    "raw": (101, lambda packet: packet),
}


@pytest.fixture
def read_file(tmp_path):
    def read_file(data):
        (tmp_path / "file").write_bytes(data)
        return read_traffic([tmp_path / "file"])

    return read_file


@pytest.fixture
def read(read_file):
    return lambda packets, **options: read_file(pcap_bytes(enumerate(map(ethernet, packets)), **options))


def said(conversation):
    return [(chunk.is_sent, chunk.data) for chunk in conversation.chunks]


@pytest.mark.parametrize("pcapng", [False, True])
def test_conversations_come_back_as_they_were(tmp_path, pcapng):
    conversations = [
        Conversation("tcp://10.0.0.1:9000", "10.0.0.2", 100, ended=103, closed_by="server"),
        Conversation("udp://[fd00::1]:9000", "fd00::2", 101, ended=102.5),
    ]
    for conversation in conversations:
        conversation.chunks.append(101, True, b"hi")
        conversation.chunks.append(102.5, False, b"welcome")
    traffic = read_traffic([pcaps.write_pcap(tmp_path / "file", conversations, pcapng)])
    assert [vars(each) | {"chunks": list(each.chunks)} for each in traffic.conversations] == [
        vars(each) | {"chunks": list(each.chunks)} for each in conversations
    ]


@pytest.mark.parametrize("link", LINKS)
def test_each_link_carries_both_versions_of_ip(read_file, link):
    number, frame = LINKS[link]
    frames = [(1, frame(udp(CLIENT, SERVER, b"four"))), (2, frame(udp(CLIENT6, SERVER6, b"six")))]
    traffic = read_file(pcap_bytes(frames, number))
    assert [said(each) for each in traffic.conversations] == [[(True, b"four")], [(True, b"six")]]


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("nanoseconds", [False, True])
def test_times_in_each_form_of_pcap(read_file, order, nanoseconds):
    data = pcap_bytes([(1000.25, ethernet(udp(CLIENT, SERVER, b"x")))], order=order, nanoseconds=nanoseconds)
    assert read_file(data).conversations[0].opened == 1000.25


def test_each_interface_and_section_of_a_pcapng_has_its_own_link_and_clock(read_file):
    a, b, c, d = (udp(CLIENT, SERVER, data) for data in (b"a", b"b", b"c", b"d"))
    frames = [(1.5, ethernet(a), 0), (1.5, a, 1), (2.5, b, 1), (3, c, 2)]
    first = pcapng_bytes(frames, [(1, 9), (101, 128 + 10), (127, 6)])
    traffic = read_file(first + pcapng_bytes([(4.5, d)], [(101, 3)], ">"))
    chunks = traffic.conversations[0].chunks
    assert [(chunk.time, chunk.data) for chunk in chunks] == [(1.5, b"a"), (2.5, b"b"), (4.5, b"d")]
    assert traffic.left_out[0].startswith("Left out 1 packet of a link type")


def test_a_datagram_that_the_game_repeats_is_kept_and_one_that_is_saved_twice_is_not(read_file):
    frames = [(1, LINKS["cooked"][1](udp(CLIENT, SERVER, b"fire", number))) for number in (7, 7, 8, 8)]
    assert len(read_file(pcap_bytes(frames, 113)).conversations[0].chunks) == 2


@pytest.mark.parametrize(("client", "server"), [(CLIENT, SERVER), (CLIENT6, SERVER6)])
def test_ip_fragments_are_joined_in_any_order(read, client, server):
    data = bytes(range(250)) * 12
    whole = struct.pack(">HHH2x", client[1], server[1], 8 + len(data)) + data

    def fragment(number, at):
        return pcaps.ip(
            client[0], server[0], socket.IPPROTO_UDP, whole[at : at + 1200], number, (at, at < 2400)
        )

    traffic = read([fragment(1, 2400), fragment(2, 0), fragment(1, 0), fragment(1, 0), fragment(1, 1200)])
    assert said(traffic.conversations[0]) == [(True, data)]
    assert traffic.left_out == ["Left out 1 packet whose IP fragments are not all in the file."]


@pytest.mark.parametrize("seed", range(30))
def test_streams_survive_repeats_overlaps_disorder_and_the_wrap(read, seed):
    chance, connection = random.Random(seed), Tcp(CLIENT, SERVER, 2**32 - 300, 2**31 - 300)
    handshake, packets, streams = connection.handshake(), [], {True: b"", False: b""}
    for _ in range(60):
        is_sent = chance.random() < 0.5
        back, new = chance.randint(0, min(9, len(streams[is_sent]))), chance.randbytes(chance.randint(1, 50))
        streams[is_sent] += new
        segment = connection.segment(is_sent, streams[is_sent][-back - len(new) :], back=back)
        packets += [segment] * chance.randint(1, 2)
    packets += [connection.segment(side, flags=FIN | ACK) for side in (True, False)]
    places = [index + chance.uniform(0, 8) for index in range(len(packets))]
    traffic = read(
        [*handshake[:2], *handshake, *(each for _, each in sorted(zip(places, packets, strict=True)))]
    )
    (conversation,) = traffic.conversations
    for side, expected in streams.items():
        assert b"".join(data for is_sent, data in said(conversation) if is_sent == side) == expected
    assert (conversation.closed_by, traffic.left_out) == ("client", [])


def test_a_gap_ends_both_directions(read):
    connection = Tcp(CLIENT, SERVER)
    packets = connection.handshake() + [
        connection.segment(index % 2 == 0, b"%d" % index) for index in range(6)
    ]
    del packets[5]
    traffic = read([*packets, connection.segment(True, flags=RST)])
    assert said(traffic.conversations[0]) == [(True, b"0"), (False, b"1")]
    assert (traffic.conversations[0].closed_by, traffic.left_out) == (None, [GAP])


def test_a_snap_length_ends_a_conversation_at_its_first_long_packet(read):
    connection, sent = Tcp(CLIENT, SERVER), (b"short", bytes(200), b"after")
    packets = connection.handshake() + [connection.segment(True, data) for data in sent]
    traffic = read(packets + [udp(CLIENT, SERVER, data) for data in sent], snaplen=96)
    assert [said(each) for each in traffic.conversations] == [[(True, b"short")]] * 2
    assert "2 connections from a packet that was saved only in part" in traffic.left_out[0]


def test_a_segment_that_the_network_card_cuts_up_has_no_length(read):
    connection = Tcp(CLIENT, SERVER)
    packets, large = connection.handshake(), connection.segment(False, bytes(60_000))
    traffic = read([*packets, large[:2] + b"\0\0" + large[4:] + bytes(40_000)])
    assert said(traffic.conversations[0]) == [(False, bytes(100_000))]


def test_a_port_is_used_again_with_or_without_a_goodbye(read):
    packets = []
    for number, ending in ((5, [RST]), (7000, []), (3, [FIN | ACK])):
        connection = Tcp(CLIENT, SERVER, number, number)
        packets += [*connection.handshake(), data := connection.segment(True, b"%d" % number)]
        packets += [*(connection.segment(False, flags=flags) for flags in ending), data]
    assert [(said(each), each.closed_by) for each in read(packets).conversations] == [
        ([(True, b"5")], "server"),
        ([(True, b"7000")], None),
        ([(True, b"3")], "server"),
    ]


@pytest.mark.parametrize(
    ("server_port", "client_ports"), [(9000, [50000]), (443, [2000]), (60000, [3000, 40000, 50000])]
)
def test_the_server_is_found_with_no_syn_although_it_speaks_first(read, server_port, client_ports):
    packets = []
    for port in client_ports:
        connection = Tcp(("10.0.0.2", port), ("10.0.0.1", server_port))
        packets += [connection.segment(False, b"push"), connection.segment(True, b"bye", FIN | ACK)]
    traffic = read(packets)
    for each in traffic.conversations:
        assert (each.url, each.client, each.has_start) == (f"tcp://10.0.0.1:{server_port}", "10.0.0.2", False)
        assert (said(each), each.closed_by) == ([(False, b"push"), (True, b"bye")], "client")
    assert traffic.left_out[0].startswith(f"Left out the start of {len(client_ports)} connection")


def encrypted_packets():
    hello = ssl.MemoryBIO()
    with suppress(ssl.SSLWantReadError):
        ssl.create_default_context().wrap_bio(ssl.MemoryBIO(), hello, server_hostname="a").do_handshake()
    opened, midway, web = Tcp(CLIENT, SERVER), Tcp(CLIENT6, SERVER6), (SERVER[0], 443)
    return {
        "tls": [*opened.handshake(), opened.segment(True, hello.read())],
        "tls midway": [
            midway.segment(False, data) for data in (b"tail", b"\x17\x03\x03\x00\x20" + bytes(32))
        ],
        "quic": [udp(CLIENT, SERVER, b"\xc3\x00\x00\x00\x01\x08".ljust(1200))],
        "quic midway": [udp(CLIENT, web, bytes([first]) * 40) for first in (0x41, 0x5E, 0x73, 0x48)],
        "dtls": [udp(CLIENT6, SERVER6, b"\x16\xfe\xfd" + bytes(8) + b"\x00\x20" + bytes(32))],
    }


@pytest.mark.parametrize("kind", encrypted_packets())
def test_encrypted_traffic_alone_is_refused_with_the_way_out(read, kind):
    with pytest.raises(InputError, match=r"is encrypted\. Use `sparring record` with a tls:// or wss://"):
        read(encrypted_packets()[kind])


def test_encrypted_traffic_beside_the_game_is_one_sentence(read):
    packets = [packet for each in encrypted_packets().values() for packet in each]
    traffic = read([*packets, udp(CLIENT, ("10.0.0.9", 7777), b"move")])
    assert [each.url for each in traffic.conversations] == ["udp://10.0.0.9:7777"]
    (sentence,) = traffic.left_out
    assert sentence.startswith("Left out 5 encrypted connections")
