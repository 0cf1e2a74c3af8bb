"""What robots make of messages that cannot be read, that are arrays, or that are bare text."""

import pytest

from robots.files import InputError
from tests.behaviour.rig import frame, until
from tests.wire.helpers import LENGTH, framed

CALLS = """
- {id: 1, op: call, param: [first], next: 2, on_error: 2}
- {id: 2, op: call, param: [second], next: 0}
"""


def test_an_unreadable_reply_costs_one_request_and_no_connection(play, server):
    server.on["first"] = lambda client, _: client.socket.sendall(
        framed(b'{"seq":1,"a":oops') + frame(op="news")
    )
    game = play(CALLS)
    assert (game.errors, len(server.clients), game.totals.pushes) == (
        {("decode", "first"): 1},
        1,
        {"news": 1},
    )
    assert ("oops" in game.first_error.message, game.totals.requests["second"].failures) == (True, 0)


def test_garbage_between_replies_is_one_error_each_and_one_group(play, server):
    garbage = b"".join(framed(b"<" + bytes([byte])) for byte in range(128, 256))
    server.on["first"] = lambda client, request: client.socket.sendall(garbage + frame(**request))
    game = play(CALLS)
    assert (game.errors, len(game.totals.errors)) == ({("decode", "unreadable"): 128}, 1)
    assert (len(server.clients), game.totals.replies()) == (1, 2)


def test_a_timeout_tells_of_an_unreadable_message_that_may_have_been_its_reply(play, server):
    server.on["first"] = lambda client, _: client.socket.sendall(framed(b"<html>"))
    errors = play("- {id: 1, op: call, param: {name: first, timeout: 200ms}}").totals.commonest_errors()
    assert [(each.kind, each.count) for each in errors] == [("decode", 1), ("timeout", 1)]
    assert "could not be read" in errors[1].message


@pytest.mark.parametrize(("pause", "name"), [("next", "trip"), ("call, param: [other]", "unreadable")])
def test_an_unreadable_push_fails_the_row_that_waits_for_it_once(play, server, pause, name):
    server.on["go"] = lambda client, _: client.socket.sendall(framed(b'{"op":"done","a":oops'))
    rows = f"""
    - {{id: 1, op: send, param: [go], next: 2}}
    - {{id: 2, op: {pause}, next: 3}}
    - {{id: 3, op: expect, param: {{name: done, measure: trip, since: path}}, next: 4}}
    - {{id: 4, op: call, param: [never]}}
    """
    assert (play(rows).errors, "never" in server.names) == ({("decode", name): 1}, False)


def test_rows_index_match_pick_and_merge_arrays(play, server):
    def bag(client, request):
        client.push("items", data=[[7, 1], [8, 2]])
        client.push("items", data=[7, 5])
        client.reply(request, data=[0, "ann", [[1, 10], [2, 99]]])

    server.on["bag"] = bag
    rows = """
    - {id: 1, op: call, param: {name: bag, body: [1, 2], save: bag}, next: 2}
    - {id: 2, op: pick, param: {from: $bag.2, where: {1: {above: 50}}, save: item}, next: 3}
    - {id: 3, op: expect, param: {name: items, where: {0: 7}, save: change}, next: 4}
    - {id: 4, op: call, param: {name: buy, body: [$bag.1, $item.0, $change.-1, $items.7.1, $items.8.1]}}
    """
    protocol = {"header": [LENGTH], "fields": {"name": "op", "seq": "seq", "payload": "data"}}
    game = play(rows, target={"protocol": protocol}, pushes={"items": {"merge": "items", "key": 0}})
    assert (game.errors, [each["data"] for each in server.received]) == ({}, [[1, 2], ["ann", 2, 5, 5, 2]])


def test_half_an_emoji_goes_back_to_the_server_and_to_the_party(play, server):
    server.on["me"] = lambda client, request: client.reply(request, who={"nick": "Ann\ud83d", "id": 10**30})
    rows = """
    - {id: 1, op: call, param: {name: me, save: me}, next: 2}
    - {id: 2, op: share, param: [who, $me.who], next: 3}
    - {id: 3, op: call, param: {name: greet, body: {who: $party.who, text: "${me.who}"}}}
    """
    game = play(rows, users=2, robot={"party": {"size": 2}})
    greetings = [(each["who"], each["text"]) for each in server.received if each["op"] == "greet"]
    expected = {"nick": "Ann\ud83d", "id": 10**30}, f'{{"nick":"Ann\\ud83d","id":{10**30}}}'
    assert (game.errors, greetings) == ({}, [expected] * 2)


def test_a_heartbeats_answer_echoes_its_fields(start, server):
    server.on["first"] = lambda client, request: (client.push("tick", t=41), client.reply(request))
    answer = {"tick": {"send": "tock", "body": {"t": "$message.t", "by": "$robot.index"}}}
    game = start(CALLS, target={"heartbeat": {"answer": answer}}).finish()
    assert (game.errors, server.received[1]) == ({}, {"op": "tock", "t": 41, "by": 0})


def test_a_bare_heartbeat_in_a_frame_is_answered_in_kind(start, server):
    heard = []

    def ping(client, request):
        client.socket.sendall(framed(b"ping"))
        heard.append(client.socket.recv(8))
        client.reply(request)

    server.on["first"] = ping
    game = start(CALLS, target={"heartbeat": {"answer": {"ping": "pong"}}})
    until(lambda: heard)
    assert (game.finish().errors, heard) == ({}, [framed(b"pong")])


def test_a_bare_heartbeat_goes_with_an_answer_that_has_a_body(start, server):
    def tick(client, request):
        client.socket.sendall(framed(b'{"op":"tick","t":41}'))
        client.reply(request)

    server.on["first"] = tick
    answer = {"tick": {"send": "tock", "body": {"t": "$message.t"}}}
    game = start(CALLS, target={"heartbeat": {"send": "ping", "bare": True, "answer": answer}})
    until(lambda: {"op": "tock", "t": 41} in server.received)
    assert game.finish().errors == {}


def test_allow_needs_an_error_field(start):
    target = {"url": "ws://game", "protocol": {"fields": {"name": "op"}}}
    with pytest.raises(InputError, match="`allow` has no effect"):
        start("- {id: 1, op: call, param: {name: buy, allow: [poor]}}", target=target)


@pytest.mark.parametrize(
    ("target", "told"),
    [
        ({"heartbeat": {"send": "ping", "bare": True, "body": {"a": 1}}}, 'has no "body"'),
        ({"heartbeat": {"answer": {"a": {"send": "b", "body": "$ping.t"}}}}, 'keeps "ping"'),
        ({"heartbeat": {"answer": {"a": {"send": "b", "body": "${"}}}}, "does not hold a name"),
        ({"heartbeat": {"answer": {"a": {"send": "b", "same_seq": True}}}}, "needs a `seq`"),
        ({"url": "ws://game", "protocol": {}, "heartbeat": {"answer": {"ping": "pong"}}}, "add `bare: true`"),
        ({"websocket": {"compression": True}}, "is for ws://"),
        ({"url": "ws://game", "websocket": {"frames": "text"}, "protocol": {"body": "msgpack"}}, "UTF-8"),
    ],
)
def test_a_setting_that_cannot_work_is_found_at_load(start, target, told):
    with pytest.raises(InputError, match=told):
        start(CALLS, target=target, by_name=True)
