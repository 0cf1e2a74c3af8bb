"""udp:// against real sockets: good datagrams, bad ones, and what an open socket does not prove."""

import json
import socket
import struct
import sys
from contextlib import closing

import gevent
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.client import udp as udp_module
from robots.files import InputError
from robots.metrics.signs import SignKind
from robots.wire.message import Message
from tests.behaviour.rig import prepare, until
from tests.behaviour.web import resolve
from tests.udp.rig import PROTOCOL, UdpServer, datagram, messages, successes
from tests.wire.helpers import feed, protocol, seeded

CALL = "[{id: 1, op: call, param: [buy]}]"
CALL_AND_REST = "[{id: 1, op: call, param: [buy], next: 2}, {id: 2, op: think, param: [10ms]}]"
SEND = "[{id: 1, op: send, param: [move], next: 2}, {id: 2, op: think, param: [10ms]}]"
BY_NAME = {"fields": {"name": "op"}}
PACKED = {
    "header": [
        {"field": "length", "type": "u16be", "counts": "body"},
        {"field": "id", "type": "u8"},
        {"field": "seq", "type": "u8"},
    ],
    "messages": {"buy": 1, "news": 2},
}
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells of it")


def packed(id, seq, body=b"{}"):
    return struct.pack(">HBB", len(body), id, seq) + body


def signs(game):
    return {sign.kind for sign in game.recorder.take_signs(0)}


def test_each_frame_is_one_datagram_and_all_are_counted(play, udp):
    rows = "[{id: 1, op: send, param: [a], next: 2}, {id: 2, op: call, param: [buy]}]"
    game = play(rows, target=udp.target(), robot={"rounds": 3})
    assert [json.loads(each)["op"] for each in udp.received] == ["a", "buy"] * 3
    assert (successes(game, "buy"), game.totals.pushes, game.errors) == (3, {"a": 3}, {})
    traffic = game.totals.traffic
    assert (traffic.datagrams, traffic.own_drops) == (6, 0)
    assert traffic.sent.total == traffic.received.total == sum(map(len, udp.received))


def test_a_datagram_may_pack_frames_but_a_frame_never_continues():
    channel = protocol(**PACKED).open("udp://game:1")
    assert feed(channel, packed(2, 0) + packed(1, 7)) == [Message("news", {}), Message("buy", {}, 7)]
    whole, cut = feed(channel, packed(2, 0) + packed(1, 8)[:-1])
    assert (whole.name, cut.seq) == ("news", 8) and "it has 5 of the frame's 6 bytes" in cut.reason
    assert feed(channel, packed(1, 9)) == [Message("buy", {}, 9)]


@seeded(100)
@given(st.binary(max_size=12), st.sampled_from([PACKED, {**PACKED, "transforms": ["zlib"]}]))
def test_no_datagram_spoils_the_next(junk, declared):
    channel = protocol(**declared).open("udp://game:1")
    assert feed(channel, junk)
    assert feed(channel, channel.encode("buy", {"n": 1}, 3)) == [Message("buy", {"n": 1}, 3)]


def test_what_a_codec_says_of_its_own_is_a_datagram_each(play, udp):
    python = """
        from robots import Codec, Message, codec

        @codec
        class Words(Codec):
            def opened(self):
                self.send("one"), self.send("two")
            def encode(self, name, body, seq):
                return name
            def decode(self, frame):
                yield Message(frame.text)
    """
    game = play(CALL, python=python, target=udp.target(protocol={"codec": "words"}))
    assert (udp.received, game.errors) == ([b"one", b"two", b"buy"], {})


def test_a_tcp_lobby_gives_the_address_of_a_udp_battle(play, server, udp):
    server.on["match"] = lambda client, message: client.reply(message, port=udp.port)
    rows = """
        - {id: 1, op: call, param: {name: match, keep: room}, next: 2}
        - {id: 2, op: connect, param: [battle], next: 3}
        - {id: 3, op: call, param: {name: buy, connection: battle}}
    """
    battle = {"url": "udp://127.0.0.1:${room.port}", "protocol": PROTOCOL}
    game = play(rows, connections={"battle": battle})
    assert (successes(game, "buy"), game.errors, server.names) == (1, {}, ["match"])
    assert (game.totals.connects.count, game.totals.connections()) == (1, 2)


@pytest.mark.parametrize(
    ("declared", "junk", "told"),
    [
        (PROTOCOL, b"", "an empty datagram came"),
        (PACKED, b"", "an empty datagram came"),
        (PROTOCOL, b"\xff\x00junk", "ff 00 6a"),
        (PROTOCOL, b'{"op": "ne', "JSON"),
        (PACKED, b"\x00", "ends before the header does"),
        (PACKED, packed(2, 0)[:-1], "cut short"),
    ],
)
def test_a_bad_datagram_costs_only_itself(play, udp, declared, junk, told):
    udp.handle = lambda data, sender: (udp.send(junk, sender), udp.send(data, sender))
    game = play(CALL, target=udp.target(protocol=declared), robot={"rounds": 3})
    assert (game.errors, successes(game, "buy"), len(udp.senders)) == ({("decode", "unreadable"): 3}, 3, 1)
    assert told in game.first_error.message


def test_a_truncated_reply_fails_its_request_at_once(play, udp):
    udp.handle = lambda data, sender: udp.send(data[:-1], sender)
    assert play(CALL, target=udp.target(protocol=PACKED)).errors == {("decode", "buy"): 1}


def test_a_duplicated_reply_is_an_error_and_no_push(play, udp):
    udp.handle = lambda data, sender: (udp.send(data, sender), udp.send(data, sender))
    game = play(CALL_AND_REST, target=udp.target(), robot={"rounds": 4})
    assert (successes(game, "buy"), game.totals.pushes) == (4, {})
    assert game.errors == {("decode", "unreadable"): 4}
    assert messages(game) == ['a duplicate of the reply "buy" came, and was left out']


def test_a_duplicate_that_has_only_a_name_does_not_answer_the_next_request(play, udp):
    udp.handle = lambda data, sender: (udp.send(data, sender), udp.send(data, sender))
    rows = """
        - {id: 1, op: call, param: {name: buy, body: {n: $robot.round}, save: got}, next: 2}
        - {id: 2, op: assert, param: [equals, [$got.n, $robot.round]]}
    """
    game = play(rows, target=udp.target(protocol=BY_NAME), robot={"rounds": 20})
    assert (successes(game, "buy"), game.errors, game.totals.pushes) == (20, {}, {})
    assert game.totals.unknown["duplicate reply"] >= 19


def test_a_push_that_a_row_expects_may_equal_the_last_reply(play, udp):
    udp.handle = lambda data, sender: (udp.send(data, sender), udp.send(data, sender))
    rows = "[{id: 1, op: call, param: [chat], next: 2}, {id: 2, op: expect, param: [chat]}]"
    game = play(rows, target=udp.target(protocol=BY_NAME))
    assert (game.errors, game.totals.pushes) == ({}, {"chat": 1})


def test_a_late_reply_costs_one_timeout_and_answers_nothing_else(play, udp):
    def answer_the_first_late(data, sender):
        for each in udp.received if len(udp.received) == 2 else ():
            udp.send(each, sender)

    udp.handle = answer_the_first_late
    game = play(CALL, target=udp.target(timeout="200ms"), robot={"rounds": 2})
    assert (game.errors, successes(game, "buy"), len(udp.senders)) == ({("timeout", "buy"): 1}, 1, 1)
    assert (game.totals.unknown, game.totals.pushes) == ({"late reply": 1}, {})


@on_linux
def test_a_foreign_datagram_is_counted_and_answers_nothing(play, udp):
    def let_another_answer_first(data, sender):
        other.send(datagram(**json.loads(data), forged=True), sender)
        gevent.spawn_later(0.01, udp.send, datagram(**json.loads(data), forged=False), sender)

    udp.handle, other = let_another_answer_first, UdpServer()
    rows = """
        - {id: 1, op: call, param: {name: buy, save: got}, next: 2}
        - {id: 2, op: assert, param: [equals, [$got.forged, false]]}
    """
    game = play(rows, target=udp.target())
    other.stop()
    assert game.errors == {("decode", "unreadable"): 1}
    assert f"a foreign datagram came from 127.0.0.1:{other.port}" in game.first_error.message


@on_linux
def test_a_flood_is_read_or_counted_as_our_own_drops_and_the_others_play_on(start, udp):
    flood = 3000

    def flood_the_first(data, sender):
        udp.send(data, sender)
        for n in range(flood if len(udp.received) == 1 else 0):
            udp.send(b"\xff%d" % n + bytes(1500), sender)

    udp.handle = flood_the_first
    game = start(CALL_AND_REST, users=3, target=udp.target(timeout="300ms"), robot={"rounds": 10}).finish()
    traffic = game.totals.traffic
    assert traffic.own_drops > 0 and traffic.datagrams + traffic.own_drops == flood + 30
    assert successes(game, "buy") >= 25 and len(game.totals.errors) < 300


def test_a_full_send_buffer_is_our_own_drop(play, udp, monkeypatch):
    class Full(socket.socket):
        def send(self, data):
            raise BlockingIOError

    connect = udp_module.Destination.connect
    monkeypatch.setattr(udp_module.Destination, "connect", lambda self: _as(Full, connect(self)))
    game = play(SEND, target=udp.target(), robot={"rounds": 3})
    assert (game.totals.traffic.own_drops, game.totals.traffic.sent.total, game.errors) == (3, 0, {})


def test_windows_calls_a_closed_port_a_reset(play, udp, monkeypatch):
    class Reset(socket.socket):
        def recv(self, size):
            raise ConnectionResetError

    connect = udp_module.Destination.connect
    monkeypatch.setattr(udp_module.Destination, "connect", lambda self: _as(Reset, connect(self)))
    game = play(CALL, target=udp.target())
    assert game.errors == {("connect", "buy"): 1} and "nothing listens there" in game.first_error.message


def _as(kind, bare):
    wrapped = kind(fileno=bare.detach())
    wrapped.setblocking(False)
    return wrapped


def test_a_message_too_large_for_a_datagram_is_the_scenarios_fault(play, udp):
    rows = "[{id: 1, op: call, param: [buy, {a: %s}], on_error: 2}, {id: 2, op: call, param: [buy]}]"
    game = play(rows % ("x" * 66000), target=udp.target())
    assert (list(game.errors.values()), game.first_error.kind, successes(game, "buy")) == ([1], "script", 1)
    assert "bytes do not fit a datagram, which holds 65,507" in game.first_error.message


def test_a_robot_is_online_only_once_the_server_has_sent_something(start, udp):
    udp.handle = lambda data, sender: None
    game = start(SEND, target=udp.target(), robot={"rounds": None})
    until(lambda: len(udp.received) >= 2)
    assert (game.pool.counts().online, game.totals.made_contact(), signs(game)) == (0, False, {SignKind.SENT})
    udp.send(datagram(op="hello"), *udp.senders)
    until(lambda: game.pool.counts().online == 1)
    assert SignKind.ADMITTED in signs(game) and game.totals.connects.count == 0
    assert game.stop().pool.counts().online == 0


def test_a_storm_is_over_only_once_the_server_is_heard_again(start, udp):
    game = start(SEND, users=2, target=udp.target(), robot={"rounds": None})
    until(lambda: game.pool.counts().online == 2)
    udp.handle = lambda data, sender: None
    game.pool.drop_connections(1)
    until(lambda: len(udp.senders) == 4)
    assert game.pool.counts()[1:] == (0, 2)
    udp.handle = udp.send
    until(lambda: game.pool.counts()[1:] == (2, 0))
    assert game.errors == {}


@pytest.mark.parametrize(("rows", "name"), [(CALL, "buy"), (SEND, "connect")], ids=["call", "send"])
def test_a_closed_port_turns_the_robot_away(play, udp, rows, name):
    if sys.platform == "win32" and name == "buy":
        pytest.skip("Wine tells of a closed port only at the next send")
    udp.stop()
    game = play(rows, target=udp.target(reconnect=2), robot={"rounds": None})
    assert game.errors == {("connect", name): 3}
    assert messages(game) == [f"the UDP port 127.0.0.1:{udp.port} is closed: nothing listens there"]
    assert signs(game) - {SignKind.SENT} == {SignKind.UNCONNECTED}
    assert (game.totals.players.drops, game.totals.made_contact()) == (0, False)


def test_a_port_that_closes_later_is_a_disconnect_after_the_last_words(play, udp):
    def say_goodbye(data, sender):
        udp.send(datagram(op="bye"), sender)
        udp.stop()

    udp.handle = say_goodbye
    game = play(SEND, target=udp.target(reconnect=0), robot={"rounds": None})
    assert (game.errors, game.totals.pushes) == ({("disconnect", "connection"): 1}, {"bye": 1})
    assert "has been closed" in game.first_error.message


def test_a_heartbeat_finds_a_server_that_went_silent(play, udp):
    udp.handle = lambda data, sender: udp.send(data, sender) if len(udp.received) == 1 else None
    target = udp.target(heartbeat={"send": "ping", "every": "10ms"}, timeout="200ms", reconnect=0)
    game = play("[{id: 1, op: think, param: [10s]}]", target=target)
    assert game.errors == {("timeout", "heartbeat"): 1}


@on_linux
def test_robots_move_on_from_an_address_that_refuses_and_lose_nothing(play, udp, monkeypatch):
    resolve(monkeypatch, game=["127.0.0.1", "127.0.0.2", "127.0.0.3"])
    game = play(CALL, users=6, target=udp.target(url=f"udp://game.test:{udp.port}"))
    assert (successes(game, "buy"), len(udp.received), game.errors) == (6, 6, {})


@on_linux
def test_a_robot_leaves_an_address_that_is_mute_after_one_timeout(play, udp, monkeypatch):
    resolve(monkeypatch, game=["127.0.0.1", "127.0.0.2"])
    mute = UdpServer("127.0.0.2", udp.port)
    mute.handle = lambda data, sender: None
    target = udp.target(url=f"udp://game.test:{udp.port}", timeout="300ms")
    game = play(CALL, users=2, target=target, robot={"rounds": 3})
    mute.stop()
    assert (successes(game, "buy"), game.errors) == (5, {("timeout", "buy"): 1})


def test_ipv6(play):
    try:
        with closing(socket.socket(socket.AF_INET6, socket.SOCK_DGRAM)) as probe:
            probe.bind(("::1", 0))
    except OSError:
        pytest.skip("needs IPv6")
    udp = UdpServer("::1")
    game = play(CALL, target=udp.target(url=f"udp://[::1]:{udp.port}"))
    udp.stop()
    assert (successes(game, "buy"), game.errors) == (1, {})


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"url": "udp://game"}, "needs a port, as in udp://127.0.0.1:7000"),
        ({"url": "udp://game:1/room"}, "has no path"),
        ({"tls": {"verify": False}}, "`tls` has no effect"),
        ({"websocket": {"subprotocols": ["a"]}}, "`websocket` has no effect"),
        ({"websocket": {"compression": True}}, "`compression` is for ws://"),
        ({"socketio": True, "protocol": {}}, "for Socket.IO, begin the URL with ws://"),
        ({"transport": "mine"}, 'no plug-in defines the transport "mine"'),
    ],
)
def test_settings_that_cannot_take_effect_are_mistakes(tmp_path, settings, told):
    with pytest.raises(InputError) as raised:
        prepare(tmp_path, 1, CALL, target={"url": "udp://game:1", "protocol": PROTOCOL, **settings})
    assert told in str(raised.value)
