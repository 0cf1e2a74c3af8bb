"""Socket.IO's packets, as its protocol describes them. The real server is in test_odd_servers.py."""

from contextlib import suppress

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from websockets.frames import Opcode
from websockets.server import ServerProtocol

from robots.files import InputError
from robots.scenario import load_scenario
from robots.wire import ChannelError, Closed, EncodeError, Message, WireError
from robots.wire.errors import Refused
from robots.wire.message import AckRequest, Unreadable
from tests.wire.helpers import feed, seeded

OPEN = '0{"sid":"a","upgrades":[],"pingInterval":25000,"pingTimeout":20000,"maxPayload":1000000}'


def load(folder, row=("think", [1]), top=None, **target):
    (folder / "rows.yaml").write_text(yaml.safe_dump([{"id": 1, "op": row[0], "param": row[1]}]))
    scenario = {
        "target": {"url": "ws://127.0.0.1:3000", "socketio": True, **target},
        "tables": ["rows.yaml"],
        "robots": {"bot": {"states": {"play": {"path": 1}}}},
        **(top or {}),
    }
    (folder / "scenario.yaml").write_text(yaml.safe_dump(scenario))
    return load_scenario(folder / "scenario.yaml")


class Peer:
    """The server's side of a WebSocket. Text is `str`."""

    def __init__(self, protocol, url="ws://game"):
        self.wire, self.server = protocol.open(url), ServerProtocol()
        self.server.receive_data(self.wire.take_outgoing())
        (self.request,) = self.server.events_received()
        self.server.send_response(self.server.accept(self.request))
        self.say()

    def say(self, *frames):
        for frame in frames:
            self.server.send_text(frame.encode()) if type(frame) is str else self.server.send_binary(frame)
        return feed(self.wire, b"".join(self.server.data_to_send()))

    def hear(self, data=b""):
        self.server.receive_data(data + self.wire.take_outgoing())
        frames = [frame for frame in self.server.events_received() if frame.opcode is not Opcode.CLOSE]
        return [frame.data.decode() if frame.opcode is Opcode.TEXT else bytes(frame.data) for frame in frames]


@pytest.fixture(scope="module")
def protocol(tmp_path_factory):
    settings = {"namespaces": ["/", "/chat"], "auth": {"token": "t"}}
    declared = {"fields": {"error": "error"}, "max_frame_bytes": 1000}
    scenario = load(tmp_path_factory.mktemp("io"), socketio=settings, protocol=declared)
    return scenario.playbook.endpoints["main"].protocol


def joined(protocol):
    peer = Peer(protocol)
    peer.say(OPEN, '40{"sid":"b"}', '40/chat,{"sid":"c"}')
    peer.hear()
    return peer


def test_one_setting_and_a_plain_url_are_enough(tmp_path):
    scenario = load(tmp_path)
    peer = Peer(scenario.playbook.endpoints["main"].protocol, "ws://game/admin?room=7")
    peer.say(OPEN)
    assert (peer.request.path, peer.hear()) == ("/socket.io/?room=7&EIO=4&transport=websocket", ["40/admin,"])
    assert not scenario.warnings


def test_it_is_ready_once_every_namespace_has_let_it_in_and_leaves_them_all(protocol):
    peer = Peer(protocol)
    peer.say(OPEN, '40{"sid":"b"}', '42["early"]')
    assert (peer.hear(), peer.wire.ready) == (['40{"token":"t"}', '40/chat,{"token":"t"}'], False)
    peer.say('40/chat,{"sid":"c"}', "2")
    assert (peer.hear(), peer.wire.ready, peer.wire.silence_s) == (["3"], True, 45)
    assert peer.hear(peer.wire.close()) == ["41", "41/chat,"]


@pytest.mark.parametrize(
    ("name", "body", "frames"),
    [
        ("a", {"x": 1}, ['42["a",{"x":1}]']),
        ("a", [1, 2], ['42["a",[1,2]]']),
        ("a", 0, ['42["a",0]']),
        ("a", {"args": ["x", None]}, ['42["a","x",null]']),
        ("a:b", "\ud83d", ['42["a:b","\\ud83d"]']),
        ("/chat:a", "x", ['42/chat,["a","x"]']),
        (
            "/chat:a",
            [b"\xff", {"x": b""}],
            [
                '452-/chat,["a",[{"_placeholder":true,"num":0},{"x":{"_placeholder":true,"num":1}}]]',
                b"\xff",
                b"",
            ],
        ),
    ],
)
def test_an_event_is_written_and_read(protocol, name, body, frames):
    peer = joined(protocol)
    assert peer.hear(peer.wire.encode(name, body, 0)) == frames
    assert peer.say(*frames) == [Message(name, body)]


def test_acknowledgements_go_both_ways(protocol):
    peer = joined(protocol)
    assert peer.hear(peer.wire.encode("/chat:buy", None, 12)) == ['42/chat,12["buy"]']
    (reply,) = peer.say('43/chat,12[{"error":"poor"}]')
    assert (reply.seq, reply.error) == (12, "poor")
    assert peer.say('420["ask"]', '421["ask",5]') == [AckRequest("ask", {}), AckRequest("ask", 5)]
    answers = peer.wire.encode("ack:ask", None, 0) + peer.wire.encode("ack:ask", b"x", 0)
    assert peer.hear(answers) == ["430[]", '461-1[{"_placeholder":true,"num":0}]', b"x"]
    with pytest.raises(EncodeError, match='no "ask" event is waiting'):
        peer.wire.encode("ack:ask", None, 0)


@pytest.mark.parametrize(
    ("ack", "error"), [('["poor"]', "poor"), ("[null,5]", None), ("[]", None), ("[{}]", "Error")]
)
def test_the_error_may_be_the_first_argument(tmp_path, ack, error):
    peer = joined(load(tmp_path, protocol={"fields": {"error": 0}}).playbook.endpoints["main"].protocol)
    assert peer.say(f"431{ack}")[0].error == error
    assert peer.say('42["started",{"round":3}]')[0].error is None


@pytest.mark.parametrize(
    ("frames", "name", "seq"),
    [
        (["437[oops"], "", 7),
        (['42/chat,["said",oops'], "/chat:said", 0),
        (["42{}"], "", 0),
        (["42[]"], "", 0),
        (["hello"], "", 0),
        ([b"42[]"], "", 0),
        (['461-7[{"_placeholder":true,"num":1}]', b"x"], "", 7),
        (['462-7[{"_placeholder":true,"num":0}]', b"x"], "", 7),
    ],
)
def test_a_bad_packet_costs_only_itself(protocol, frames, name, seq):
    lost, after = joined(protocol).say(*frames, '42["next"]')
    assert (type(lost), lost.name, lost.seq, after) == (Unreadable, name, seq, Message("next", {}))


def test_attachments_are_bounded_together(protocol):
    with pytest.raises(WireError, match="over max_frame_bytes"):
        joined(protocol).say('45999-["a"]', bytes(600), bytes(600))


@pytest.mark.parametrize(
    ("frames", "kind", "told"),
    [
        ([OPEN, '44/chat,{"message":"banned","data":{"days":3}}'], Refused, "/chat: banned {'days': 3}"),
        ([OPEN, "40"], WireError, "Socket.IO 2"),
        (['{"op":"hello"}'], WireError, "does not speak Socket.IO"),
        ([OPEN, "41/chat,"], Closed, "disconnected the robot from /chat"),
        ([OPEN, "1"], Closed, "closed the connection"),
    ],
)
def test_the_end_of_a_connection_says_why(protocol, frames, kind, told):
    with pytest.raises(kind, match=told):
        Peer(protocol).say(*frames)


@seeded(60)
@given(
    st.lists(
        st.from_regex(r'4[0-7](1-)?(/chat,)?1?(\[("a",?|1|\{\})*\]|\{\})?', fullmatch=True) | st.binary()
    )
)
def test_any_packets_give_messages_or_a_named_error(protocol, frames):
    with suppress(ChannelError):
        assert all(type(each.name) is str and type(each.seq) is int for each in joined(protocol).say(*frames))


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"url": "http://game:3000"}, "ws:// in place of http://"),
        ({"url": "ws://game/socket.io/?EIO=4&transport=websocket"}, "passes to io"),
        ({"url": "ws://game/a", "socketio": {"namespaces": "/b"}}, "namespace too"),
        ({"protocol": {"body": "msgpack"}}, 'leave out "body"'),
        ({"protocol": {"fields": {"name": "op"}}}, 'leave out "name"'),
        ({"socketio": {"namespaces": "chat"}}, "begin with a slash"),
        ({"socketio": {"auth": {"token": "$ticket.key"}}}, 'nothing saves or keeps "ticket"'),
        ({"socketio": {"acks": {"ask": "$mesage.n"}}}, 'nothing saves or keeps "mesage"'),
        ({"heartbeat": {"send": "ping", "bare": True}}, "`bare` has no effect"),
        ({"row": ("send", ["ack:choose"])}, "manual_acks"),
        ({"row": ("expect", ["connect"])}, "never on the wire"),
        ({"row": ("send", ["/caht:say"]), "socketio": {"namespaces": ["/", "/chat"]}}, 'mean "/chat"'),
        ({"row": ("send", ["/chat:say"])}, "not in `socketio.namespaces`"),
    ],
)
def test_a_mistake_is_found_at_load(tmp_path, settings, told):
    with pytest.raises(InputError, match=told):
        load(tmp_path, **settings)


def test_another_connection_inherits_it_unless_it_has_a_protocol_of_its_own(tmp_path):
    others = {"a": {"url": "ws://game/a"}, "b": {"url": "ws://game/b", "protocol": {"body": "raw"}}}
    endpoints = load(tmp_path, top={"connections": others}).playbook.endpoints
    requests = [endpoints[name].protocol.open(others[name]["url"]).take_outgoing() for name in others]
    assert [request.split()[1] for request in requests] == [b"/socket.io/?EIO=4&transport=websocket", b"/b"]
