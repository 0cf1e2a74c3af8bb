"""Robots over kcp://, against a server on the bare library."""

import json
import struct
import time
from contextlib import suppress

import gevent
import gevent.socket
import pytest

from tests.behaviour.rig import frame, until

kcp = pytest.importorskip("kcp")

BUY = "[{id: 1, op: call, param: {name: buy, body: {n: 1}, save: got}, next: 2}, "
BUY += "{id: 2, op: assert, param: [equals, [$got.n, 1]], next: 0}]"
BARE = {"body": "json", "fields": {"name": "op", "seq": "seq"}}


class KcpServer:
    """It echoes each KCP message, in `pieces`. A plain `hello` is answered with the id to use."""

    def __init__(self):
        self.socket = gevent.socket.socket(type=gevent.socket.SOCK_DGRAM)
        self.socket.bind(("127.0.0.1", 0))
        self.url = f"kcp://127.0.0.1:{self.socket.getsockname()[1]}"
        self.sessions, self.greeted, self.messages = {}, {}, []
        self.pieces = lambda message: [message]
        self.before_answer = []
        self.is_frozen = False
        self.greenlet = gevent.spawn(self._serve)

    @property
    def convs(self):
        return [conv for _, conv in self.sessions]

    def _serve(self):
        while True:
            with suppress(ConnectionError):
                datagram, address = self.socket.recvfrom(65536)
                if datagram.startswith(b'{"'):
                    conv = self.greeted[address] = 500 + len(self.greeted)
                    self.socket.sendto(json.dumps(json.loads(datagram) | {"conv": conv}).encode(), address)
                elif not self.is_frozen:
                    self._take(datagram, address)

    def _take(self, datagram, address):
        key = address, struct.unpack_from("<i", datagram)[0]
        if key not in self.sessions:
            self.sessions[key] = kcp.KCP(key[1], no_delay=True, no_congestion_control=True)
            self.sessions[key].include_outbound_handler(lambda _, data: self.socket.sendto(data, address))
        session = self.sessions[key]
        session.receive(datagram)
        for message in map(bytes, list(session.get_all_received())):
            self.messages.append(message)
            while self.before_answer:
                self.socket.sendto(self.before_answer.pop(), address)
            for piece in self.pieces(message):
                session.enqueue(piece)
        session.update(int(time.monotonic() * 1000) % 2**32)
        session.flush()


@pytest.fixture
def arena():
    arena = KcpServer()
    yield arena
    arena.greenlet.kill()
    arena.socket.close()


def test_each_robot_and_reconnect_has_a_conversation_of_its_own(arena, play):
    rows = "[{id: 1, op: call, param: [buy], next: 2}, {id: 2, op: reconnect, next: 3}, "
    game = play(
        rows + "{id: 3, op: call, param: [buy], next: 0}]", users=3, workers=2, target={"url": arena.url}
    )
    assert (game.errors, len(arena.messages), len(set(arena.convs))) == ({}, 6, 6)


def test_a_length_in_the_header_joins_the_pieces_of_a_frame(arena, play):
    arena.pieces = lambda message: [message[:2], message[2:9], message[9:] + frame(op="news")]
    assert play(BUY, target={"url": arena.url}).errors == {}


def test_with_no_length_a_kcp_message_is_a_frame(arena, play):
    arena.pieces = lambda message: [b"not json", message]
    game = play(BUY, target={"url": arena.url, "protocol": BARE, "kcp": {"conv": 2**32 - 2, "mtu": 50}})
    assert ([kind for kind, _ in game.errors], arena.convs) == (["decode"], [-2])
    assert game.totals.requests["buy"].count == 1


def test_a_tcp_lobby_hands_out_the_id_of_a_kcp_battle(arena, server, play):
    server.on["match"] = lambda client, message: client.reply(message, conv=4242, url=arena.url)
    rows = """
    - {id: 1, op: call, param: {name: match, keep: ticket}, next: 2}
    - {id: 2, op: connect, param: [battle], next: 3}
    - {id: 3, op: call, param: {name: fire, connection: battle}, next: 0}
    """
    game = play(rows, connections={"battle": {"url": "$ticket.url", "kcp": {"conv": "$ticket.conv"}}})
    assert (game.errors, arena.convs, server.names) == ({}, [4242], ["match"])


def test_the_id_comes_from_a_plain_exchange_on_the_same_socket(arena, play):
    rows = """
    - {id: hello, op: call, param: {name: hello, keep: hello}, next: 0}
    - {id: 1, op: call, param: [buy], next: 2}
    - {id: 2, op: reconnect, next: 3}
    - {id: 3, op: call, param: [buy], next: 0}
    """
    keys = {"handshake": "hello", "kcp": {"conv": "$hello.conv", "after_handshake": True}}
    assert play(rows, target={"url": arena.url, "protocol": BARE, **keys}).errors == {}
    assert arena.convs == [500, 501]
    assert {address for address, _ in arena.sessions} == set(arena.greeted)


def test_an_id_that_is_no_number_is_the_scripts_mistake(arena, start):
    rows = (
        "[{id: find, op: set, param: {keep: {id: abc}}, next: 0}, {id: 1, op: call, param: [buy], next: 0}]"
    )
    game = start(rows, target={"url": arena.url, "locate": "find", "kcp": {"conv": "$id"}})
    until(lambda: game.errors)
    assert game.first_error.kind == "script"
    assert 'conv: "abc" is not a whole number of 32 bits' in game.first_error.message


def test_a_codec_and_a_transform_work_over_it(arena, play):
    python = """
    import json
    from robots import Codec, Message, Transform, codec, transform

    @codec
    class Words(Codec):
        def encode(self, name, body, seq):
            return json.dumps([name, body]).encode()

        def decode(self, frame):
            return [Message(*json.loads(frame.body))]

    @transform
    class Backwards(Transform):
        def encode(self, frame):
            frame.body = frame.body[::-1]

        decode = encode
    """
    protocol = {"codec": "words", "transforms": ["backwards"]}
    assert play(BUY, python=python, target={"url": arena.url, "protocol": protocol}).errors == {}
    assert arena.messages == [b'["buy", {"n": 1}]'[::-1]]


def test_bad_datagrams_are_counted_and_the_robot_plays_on(arena, play):
    foreign = struct.pack("<IBBHIIII", 9, 81, 0, 128, 0, 0, 0, 0)
    arena.before_answer = [b"junk", foreign, foreign[:-4] + b"\x09\0\0\0"]
    game = play(BUY, target={"url": arena.url})
    assert [(kind, count) for (kind, _), count in game.errors.items()] == [("decode", 3)]
    assert game.totals.requests["buy"].count == 1


def test_a_server_that_stops_acknowledging_is_a_lost_connection(arena, start):
    arena.is_frozen = True
    game = start(BUY, target={"url": arena.url, "kcp": {"dead_after": "100ms"}})
    until(lambda: game.errors)
    assert "no KCP segment was acknowledged for 0.1 s" in game.first_error.message


def test_a_closed_port_is_named(arena, start):
    arena.greenlet.kill()
    arena.socket.close()
    game = start(BUY, target={"url": arena.url})
    until(lambda: game.errors)
    assert game.first_error.kind in ("connect", "disconnect")
    assert "refused" in game.first_error.message or "port" in game.first_error.message
