"""What a robot does around a reply: the rows that follow it, and the order of what it sends and stores."""

import select
import socket

import pytest

from tests.behaviour.rig import frame

# For a plug-in to look at the server's socket.
UNREAD = []


@pytest.mark.parametrize(
    "between",
    [
        "op: think, param: [1ms]",
        "op: check, param: {goto: 0, when: asks}",
        "op: call, param: {name: b, waiting: true}",
        "op: call, param: {name: b, body: {x: $unknown}}, on_error: 3",
    ],
)
def test_a_row_may_wait_or_fail_straight_after_a_reply(play, server, between):
    rows = f"""
    - {{id: 1, op: call, param: [a], next: 2}}
    - {{id: 2, {between}, next: 3}}
    - {{id: 3, op: call, param: [c]}}
    """
    python = "@predicate\ndef asks(robot):\n    return 'no' in robot.call('b')"
    game = play(rows, python=python)
    assert [message["op"] for message in server.received if message["op"] != "b"] == ["a", "c"]
    assert game.errors == ({("script", "call"): 1} if "unknown" in between else {})


def test_a_push_after_a_reply_in_one_read_is_the_newer_value(play, server):
    server.on["me"] = lambda client, request: client.socket.sendall(
        frame(**request, hp=10) + frame(op="hit", hp=9)
    )
    rows = """
    - {id: 1, op: call, param: {name: me, keep: me}, next: 2}
    - {id: 2, op: call, param: {name: tell, body: {hp: $me.hp}}}
    """
    play(rows, pushes={"hit": {"keep": "me"}})
    assert server.received[-1]["hp"] == 9


def test_a_handler_that_disconnects_drops_the_reply_behind_its_push(play, server):
    server.on["a"] = lambda client, request: client.socket.sendall(frame(op="kick") + frame(**request))
    python = "@on_push('kick')\ndef leave(robot, body):\n    robot.disconnect()"
    game = play("- {id: 1, op: call, param: [a], next: 2}\n- {id: 2, op: call, param: [b]}", python=python)
    assert (game.errors, game.totals.requests) == ({}, {})


@pytest.mark.parametrize("method", ["call", "send"])
def test_a_name_that_is_no_text_is_a_script_error(play, method):
    game = play("- {id: 1, op: odd}", python=f"@op\ndef odd(robot):\n    robot.{method}(['a'])")
    assert game.errors == {("script", "odd"): 1}


def test_a_codec_that_changes_a_body_does_not_change_the_row(play, server):
    python = """
    import json
    from robots import Codec, Message, codec

    @codec
    class Game(Codec):
        def encode(self, name, body, seq):
            return json.dumps({"op": name, "item": body.pop("item", None)})

        def decode(self, frame):
            yield Message(json.loads(frame.body)["op"])
    """
    target = {"protocol": {"header": [{"field": "length", "type": "u32be"}], "codec": "game"}}
    play("- {id: 1, op: call, param: [buy, {item: 7}]}", python=python, target=target, robot={"rounds": 2})
    assert [message["item"] for message in server.received] == [7, 7]


@pytest.mark.parametrize(
    ("row", "is_sent"), [("send, param: [by_row]", True), ("call, param: {name: by_row, wait: false}", False)]
)
def test_python_that_follows_a_send_finds_it_sent(play, server, row, is_sent):
    rows = f"""
    - {{id: 1, op: call, param: [a], next: 2}}
    - {{id: 2, op: {row}, next: 3}}
    - {{id: 3, op: look}}
    """
    python = """
    from tests.behaviour.test_replies import UNREAD

    @op
    def look(robot):
        robot.rate("sent", b"by_row" in UNREAD[0]())
        robot.send("by_python")
        robot.rate("sent", b"by_python" in UNREAD[0]())
    """

    def peek():
        """The server shares this thread, so it has read nothing since the reply."""
        connection = server.clients[0].socket
        return connection.recv(999, socket.MSG_PEEK) if select.select([connection], [], [], 0.5)[0] else b""

    UNREAD[:] = [peek]
    rate = play(rows, python=python).totals.rates["sent"]
    # A call leaves after the Python, so that its latency does not include that time.
    assert (rate.hits, rate.count) == (2 if is_sent else 1, 2)
