"""Robots over enet://, against a server on the bare library."""

import json

import gevent
import psutil
import pytest

from robots.client import enet as transport
from robots.wire.enet_datagrams import why_refused
from tests.behaviour.rig import until
from tests.support import free_port

enet = pytest.importorskip("enet")

BUY = "[{id: 1, op: call, param: [buy], next: 0}]"
BARE = {"body": "json", "fields": {"name": "op", "seq": "seq"}}
RELIABLE, UNSEQUENCED = 1, 2


class EnetServer:
    """It echoes each message that has a `seq`, unless `on[name]` handles it."""

    def __init__(self):
        port = free_port()
        self.url = f"enet://127.0.0.1:{port}"
        self.host = enet.Host(enet.Address(b"127.0.0.1", port), 16, 4, 0, 0)
        self.connects, self.messages, self.goodbyes, self.on = [], [], 0, {}
        self.greenlet = gevent.spawn(self._serve)

    def target(self, **keys):
        return {"url": self.url, "protocol": BARE, "enet": keys}

    def _serve(self):
        while True:
            while event := self.host.service(0, True):
                self._take(event)
            gevent.sleep(0.002)

    def _take(self, event):
        if event.type == enet.EVENT_TYPE_CONNECT:
            self.connects.append((event.data, event.peer.channelCount))
        elif event.type == enet.EVENT_TYPE_DISCONNECT:
            self.goodbyes += 1
        else:
            message = json.loads(event.packet.data)
            self.messages.append((message["op"], event.channelID, event.packet.flags))
            if not self.on.get(message["op"], lambda peer: False)(event.peer) and "seq" in message:
                event.peer.send(event.channelID, enet.Packet(event.packet.data, RELIABLE))


@pytest.fixture
def arena():
    arena = EnetServer()
    yield arena
    arena.greenlet.kill()
    transport._end_lingering()
    arena.host = None


def test_each_message_has_its_channel_and_delivery(arena, play):
    rows = """
    - {id: 1, op: send, param: [move], next: 2}
    - {id: 2, op: send, param: [aim], next: 3}
    - {id: 3, op: call, param: [chat], next: 4}
    - {id: 4, op: call, param: [buy], next: 0}
    """
    messages = {
        "move": "unreliable",
        "aim": {"channel": 0, "delivery": "unsequenced"},
        "chat": {"channel": 2},
    }
    target = arena.target(channels=3, channel=1, messages=messages, connect_data="$robot.index")
    assert play(rows, target=target, users=2).errors == {}
    assert sorted(arena.connects) == [(0, 3), (1, 3)]
    assert set(arena.messages) == {
        ("move", 1, 0),
        ("aim", 0, UNSEQUENCED),
        ("chat", 2, RELIABLE),
        ("buy", 1, RELIABLE),
    }


def test_the_goodbye_follows_the_last_message_and_frees_the_socket(arena, play):
    before = len(psutil.Process().net_connections("udp"))
    rows = f"[{{id: 1, op: send, param: {{name: save, body: {{text: {'x' * 100_000}}}}}, next: 0}}]"
    assert play(rows, target=arena.target()).errors == {}
    until(lambda: arena.goodbyes == 1 and len(psutil.Process().net_connections("udp")) == before)
    assert arena.messages == [("save", 0, RELIABLE)]


def test_a_cut_says_nothing_to_the_server(arena, play):
    rows = "[{id: 1, op: call, param: [buy], next: 2}, {id: 2, op: reconnect, next: 3}, "
    assert play(rows + "{id: 3, op: call, param: [buy], next: 0}]", target=arena.target()).errors == {}
    until(lambda: arena.goodbyes == 1)
    assert [peer.state for peer in arena.host.peers].count(enet.PEER_STATE_CONNECTED) == 1


def test_a_tcp_lobby_leads_to_an_enet_battle(arena, server, play):
    server.on["match"] = lambda client, message: client.reply(message, key=2**32 - 1, url=arena.url)
    rows = """
    - {id: 1, op: call, param: {name: match, keep: ticket}, next: 2}
    - {id: 2, op: connect, param: [battle], next: 3}
    - {id: 3, op: call, param: {name: fire, connection: battle}, next: 0}
    """
    game = play(
        rows, connections={"battle": arena.target(connect_data="$ticket.key") | {"url": "$ticket.url"}}
    )
    assert (game.errors, arena.connects) == ({}, [(2**32 - 1, 4)])


def test_a_transform_and_the_range_coder_work_over_it(arena, play):
    python = """
    from robots import Transform, transform

    @transform
    class Padded(Transform):
        def encode(self, frame):
            frame.body += b" " * 1000
    """
    arena.host.compress_with_range_coder()
    target = arena.target(compress=True) | {"protocol": BARE | {"transforms": ["padded"]}}
    assert play(BUY, target=target, python=python).errors == {}
    assert arena.host.totalReceivedData < 500


def test_the_bytes_are_those_that_the_server_counts(arena, start):
    game = start(
        "[{id: 1, op: call, param: [buy], next: 2}, {id: 2, op: think, param: [1m], next: 0}]",
        target=arena.target(),
    )
    until(lambda: arena.messages)
    (own,) = [loop.runtime.connections.get("main").exchange.transport for loop in game.pool.loops()]
    until(
        lambda: (
            (own.sent_bytes, own.received_bytes) == (arena.host.totalReceivedData, arena.host.totalSentData)
        )
    )


def test_a_kick_gives_its_code(arena, start):
    arena.on["buy"] = lambda peer: peer.disconnect(77) or True
    game = start(BUY, target=arena.target())
    until(lambda: game.errors)
    assert game.first_error.kind == "disconnect"
    assert "closed the connection with code 77" in game.first_error.message


def test_a_channel_that_the_server_lacks_is_named(arena, play):
    game = play(BUY, target=arena.target(channel=4))
    assert "the server allows no ENet channel 4: its last is 3" in game.first_error.message


def test_bad_datagrams_are_counted_and_the_robot_plays_on(arena, play):
    junk = [b"", b"x" * 5000, b"\xff" * 30, b"\x80\x00\x00\x00\x86\x00\x00\x01\x00\x09cut"]
    arena.on["buy"] = lambda peer: [arena.host.socket.send(peer.address, each) for each in junk] and False
    game = play(BUY, target=arena.target())
    print([(g.count, g.message) for g in game.totals.errors.values()])
    assert [(kind, count) for (kind, _), count in game.errors.items()] == [("decode", 4)]
    assert game.totals.requests["buy"].count == 1


@pytest.mark.parametrize(
    ("datagram", "reason"),
    [
        (b"\x90\x00\0\0\x86\0\0\1\0\2hi", None),
        (b"\x10\x00\x01\0\0\1\0\1\0\0\x07\0\0\1\0\1\0\2hi", None),
        (b"\x90\x00\0\0\x86\0\0\1\0\3hi", "cut short"),
        (b"\x90\x00\0\0\x86\0", "cut short"),
        (b"\x90\x01\0\0\x85\0\0\1", "another connection"),
        (b"\xa0\x00\0\0\x85\0\0\1", "another connection"),
        (b"\x90\x00\0\0\x8f\0\0\1", "not ENet"),
        (b"\x50\x00abc", "`compress: true`"),
        (b"\x10", "no datagram of 1 bytes"),
    ],
)
def test_why_a_datagram_is_refused(datagram, reason):
    found = why_refused(datagram, session=1, may_be_compressed=False)
    assert reason in found if reason else found is None


def test_a_closed_port_is_named(start):
    game = start(BUY, target={"url": f"enet://127.0.0.1:{free_port()}"})
    until(lambda: game.errors)
    assert game.first_error.kind == "connect"
    assert "refused" in game.first_error.message or "port" in game.first_error.message


def test_a_server_that_never_answers_is_a_failed_connect(arena, start):
    arena.greenlet.kill()
    game = start(BUY, target=arena.target() | {"timeout": "100ms"})
    until(lambda: game.errors)
    assert game.first_error.kind == "connect"
    assert "within 0.1 s" in game.first_error.message


def test_a_frozen_server_is_lost_after_dead_after(arena, start):
    arena.on["buy"] = lambda peer: arena.greenlet.kill(block=False) or True
    game = start(BUY, target=arena.target(dead_after="1s"))
    until(lambda: game.errors)
    assert "the server was silent for 1 s" in game.first_error.message


def test_what_waits_to_be_sent_is_bounded(arena, start, monkeypatch):
    monkeypatch.setattr(transport, "MAX_BACKLOG_BYTES", 1 << 20)
    python = """
    @op
    def flood(robot):
        for _ in range(100):
            robot.send("save", {"text": "x" * 100_000})
        robot.call("buy")
    """
    game = start("[{id: 1, op: flood, next: 0}]", python=python, target=arena.target())
    until(lambda: game.errors)
    assert "the server left more than 1 MB unacknowledged" in game.first_error.message
