"""Ids and layouts that change as a connection goes on."""

import zlib

import pytest
import yaml

from robots.files import InputError
from robots.wire import EncodeError, Message, Transform
from tests.wire.helpers import feed, feed_in_pieces, header, protocol

HEADER = header("length u8", "id u8")
PHASES = """
login:
  send: {messages: {hello: 0, ready: 1}}
  receive: {messages: {welcome: 0}}
  switch: [{received: welcome, to: play, only: receive}, {sent: ready, to: play, only: send}]
play:
  messages: {move: 0, quit: 1}
  switch: [{sent: quit, to: login}]
"""


def phased(phases=PHASES, options=None, **more):
    declared = {"header": HEADER, "body": "raw", "messages": {"ping": 9}, **more}
    return protocol(options, phases=yaml.safe_load(phases), **declared)


def frame(number, body=b""):
    return bytes([len(body), number]) + body


def names(messages):
    return [message.name for message in messages]


@pytest.mark.parametrize("cuts", [[], [1], [2], [3], range(8)])
def test_the_frame_after_a_switch_is_in_the_new_phase(cuts):
    link = phased().open("tcp://game", wanted=frozenset())
    data = frame(9) + frame(0) + frame(0) + frame(9)
    assert names(feed_in_pieces(link, data, cuts)) == ["ping", "welcome", "move", "ping"]


@pytest.mark.parametrize("url", ["tcp://game", "udp://game"])
@pytest.mark.parametrize("transforms", [[], ["zlib"]])
def test_each_direction_and_each_connection_has_its_own_phase(url, transforms):
    declared = phased(transforms=transforms)
    link = declared.open(url)
    assert names(feed(link, frame(0) + frame(0))) == ["welcome", "move"]
    assert (link.phase.send, link.phase.receive) == ("login", "play")
    with pytest.raises(EncodeError, match='"move" belongs to phase "play", but the connection is in "login"'):
        link.encode("move", None, 0)
    assert link.encode("ready", None, 0) + link.encode("move", None, 0) == frame(1) + frame(0)
    assert names(feed(declared.open(url), frame(0))) == ["welcome"]
    link.encode("quit", None, 0)
    assert (link.phase.send, link.phase.receive) == ("login", "login")


def test_a_message_that_cannot_be_sent_does_not_switch():
    link = phased().open("tcp://game")
    with pytest.raises(EncodeError):
        link.encode("ready", "x" * 300, 0)
    assert link.phase.send == "login"


def test_a_refusal_does_not_switch_but_an_unreadable_message_does():
    link = phased(body="json", fields={"error": "err"}).open("tcp://game", wanted=frozenset())
    refused, bad, move = feed(link, frame(0, b'{"err":3}') + frame(0, b"{") + frame(0))
    assert (refused.error, bad.name, move.name) == (3, "welcome", "move")
    assert bad.reason.startswith('in phase "login", the body is not JSON')


def test_a_message_that_a_transform_cannot_undo_switches_too():
    link = phased(transforms="zlib").open("tcp://game")
    assert names(feed(link, frame(0, b"junk") + frame(0))) == ["welcome", "move"]


def test_a_stray_datagram_does_not_switch():
    link = phased(body="json").open("udp://game")
    assert names(feed(link, frame(0, b"junk") + frame(0))) == ["welcome", "welcome"]


def test_ids_in_a_json_body():
    link = phased(header=[], body="json", fields={"name": "op"}).open("udp://game")
    assert link.encode("ready", None, 0) == b'{"op":1}'
    assert names(feed(link, b'{"op":0}') + feed(link, b'{"op":0}')) == ["welcome", "move"]


def test_ids_of_protobuf_messages(with_protos):
    phases = {
        "a": {"messages": {"ids.KnockReq": 1}, "switch": [{"received": "ids.KnockReq", "to": "b"}]},
        "b": {"messages": {"ids.KnockRsp": 1}},
    }
    link = with_protos(header=HEADER, phases=phases).open("tcp://game")
    assert feed(link, frame(1) + frame(1, b"\x08\x05"))[1] == Message("ids.KnockRsp", {"own": 5})


def test_an_id_is_unknown_in_a_phase_that_receives_nothing():
    phases = "{a: {send: {messages: {go: 0}}, switch: [{sent: go, to: b}]}, b: {messages: {x: 0}}}"
    (message,) = feed(phased(phases, messages=None).open("tcp://game"), frame(0))
    assert (message.name, message.known) == ("id 0", False)


def test_a_message_has_the_layout_of_its_phase():
    declared = phased(
        PHASES + "  layouts: {ping: [{field: tick, type: u16be}]}",
        body="struct",
        layouts={"ping": [{"field": "n", "type": "u8"}]},
    )
    first, _, second = feed(declared.open("tcp://game"), frame(9, b"\1") + frame(0) + frame(9, b"\0\2"))
    assert (first.body, second.body) == ({"n": 1}, {"tick": 2})
    assert declared.check_message("ping", {"n": 1}) == declared.check_message("ping", {"tick": 1}) == []
    assert 'Did you mean "tick"?' in declared.check_message("ping", {"tik": 1})[0]
    assert declared.field_type("receive", "ping", "tick").bits == 16
    assert 'Did you mean "move"?' in declared.check_message("mve", None)[0]
    assert (declared.check_incoming("move"), bool(declared.check_incoming("hello"))) == ([], True)


def test_a_transform_switches_by_a_field():
    class Choose(Transform):
        def received(self, message):
            if message.body == {"data": b"go"}:
                self.phase.switch("play")

    link = phased(options={"transforms": {"choose": Choose}}, transforms=["choose", "zlib"]).open(
        "tcp://game"
    )
    assert names(feed(link, frame(9, zlib.compress(b"go")) + frame(0))) == ["ping", "move"]
    with pytest.raises(ValueError, match='Did you mean "login"'):
        link.phase.switch("logn")


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("to: login", "to: logn", 'phases.play.switch.0: there is no phase "logn". Did you mean "login"?'),
        ("sent: quit", "sent: hello", '"hello" has no id among the messages sent in "play"'),
        ("sent: quit, ", "", "either `sent` or `received`"),
        ("to: login}", "to: login}, {sent: quit, to: play}", 'already switches to "login"'),
        ("to: login", "to: play, only: send", "has no effect"),
        ("move: 0", "move: 9", '"move" and "ping" both have id 9'),
        ("move: 0", "move: 256", "does not fit the header's u8"),
        ("login:\n", "login:\n  messages: {x: 5}\n", "`phases.login.messages` has no effect"),
        (PHASES, "{a: {}}", "no phase has `messages` or `layouts`"),
    ],
)
def test_a_mistake_in_the_phases(old, new, words):
    with pytest.raises(InputError) as caught:
        phased(PHASES.replace(old, new))
    assert [words in str(problem) for problem in caught.value.problems if not problem.is_warning] == [True]


def test_a_phase_that_no_switch_leads_to_is_doubted():
    ((_, warning),) = phased(PHASES + "watch: {messages: {x: 1}}").warnings
    assert 'no `switch` leads to "watch"' in warning
