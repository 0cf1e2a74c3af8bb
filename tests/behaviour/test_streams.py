"""Streams over a real socket. Their beat is tested in simulated time, in tests/runs/test_simulated.py."""

import time

import pytest

from robots.files import InputError
from robots.scenario import load_scenario
from tests.behaviour.rig import ignore, write_scenario

MOVE = {"send": "move", "every": "5ms"}


def streaming(*streams, **state):
    return {"states": {"play": {"path": 1, "streams": list(streams), **state}}}


def answer_after_moves(server, name, moves=3):
    """The server answers `name` only once that many more moves have come."""
    waiting = []

    def move(client, message):
        if waiting and server.names[waiting[0][1] :].count("move") >= moves:
            client.reply(waiting.pop()[0], id=7)

    server.on["move"] = move
    server.on[name] = lambda client, message: waiting.append((message, len(server.names)))


def moves(server, key):
    return [message[key] for message in server.received if message["op"] == "move"]


def test_a_robot_keeps_walking_while_it_waits_for_a_reply(play, server):
    answer_after_moves(server, "chat")
    game = play("- {id: 1, op: call, param: [chat]}", robot=streaming(MOVE))
    assert game.errors == {}
    assert list(game.totals.requests) == ["chat"]
    assert game.totals.sends["move"] >= 3


def test_values_are_read_at_each_send(play, server):
    answer_after_moves(server, "chat")
    rows = """
    - {id: 1, op: set, param: {name: x, value: 1}, next: 2}
    - {id: 2, op: call, param: [chat], next: 3}
    - {id: 3, op: set, param: {name: x, value: 2}, next: 4}
    - {id: 4, op: call, param: [chat]}
    """
    began_us = time.time() * 1e6
    play(rows, robot=streaming({**MOVE, "body": {"x": "$x", "at": "$run.stamp"}}))
    assert moves(server, "x") == sorted(moves(server, "x"))
    assert set(moves(server, "x")) == {1, 2}
    stamps = moves(server, "at")
    assert {type(stamp) for stamp in stamps} == {int}
    assert stamps == sorted(set(stamps))
    assert began_us - 1e5 < stamps[0] < time.time() * 1e6 + 1e5


def test_a_stream_waits_for_a_value_that_the_path_has_yet_to_keep(play, server):
    answer_after_moves(server, "chat")
    server.on["join"] = lambda client, message: client.reply(message, id=7)
    rows = """
    - {id: 1, op: think, param: 20ms, next: 2}
    - {id: 2, op: call, param: {name: join, keep: me}, next: 3}
    - {id: 3, op: call, param: [chat]}
    """
    game = play(rows, robot=streaming({**MOVE, "body": {"id": "$me.id"}}))
    assert game.errors == {}
    assert set(moves(server, "id")) == {7}


def test_a_value_that_never_comes_is_the_scenarios_fault(play):
    rows = """
    - {id: 1, op: call, param: {name: join, keep: me}, next: 2}
    - {id: 2, op: think, param: 100ms}
    """
    game = play(rows, robot=streaming({**MOVE, "body": {"id": "$me.idd"}}))
    assert game.errors == {("script", "stream move"): 1}
    assert game.first_error.message.startswith('the stream never sent: $me.idd: there is no "idd".')
    assert game.totals.paths["script"] == 1


def test_a_types_stream_runs_from_login_to_logout_across_states(play, server):
    answer_after_moves(server, "chat")
    rows = """
    - {id: 1, op: call, param: [chat]}
    - {id: 2, op: think, param: 20ms, next: 3}
    - {id: 3, op: call, param: [login]}
    - {id: 4, op: call, param: [logout], next: 5}
    - {id: 5, op: think, param: 20ms}
    """
    game = play(rows, robot={"streams": [MOVE], "login": 2, "logout": 4, "rounds": 2})
    assert game.errors == {}
    assert (server.names[0], server.names[-1], server.names.count("chat")) == ("login", "logout", 2)


def test_a_states_stream_ends_with_its_path(play, server):
    answer_after_moves(server, "chat")
    rows = """
    - {id: 1, op: call, param: [chat]}
    - {id: 2, op: call, param: [shop], next: 3}
    - {id: 3, op: think, param: 30ms}
    """
    states = {"play": {"path": 1, "streams": [MOVE], "next": "shop"}, "shop": {"path": 2, "weight": 0}}
    play(rows, robot={"states": states, "rounds": 2})
    assert server.names[-1] == "shop"


def test_a_stream_sends_only_while_its_condition_holds(play, server):
    answer_after_moves(server, "chat")
    rows = """
    - {id: 1, op: set, param: {name: alive, value: false}, next: 2}
    - {id: 2, op: think, param: 30ms, next: 3}
    - {id: 3, op: set, param: {name: alive, value: true}, next: 4}
    - {id: 4, op: call, param: [chat]}
    """
    game = play(rows, robot=streaming({**MOVE, "when": {"is_true": "$alive"}, "body": {"alive": "$alive"}}))
    assert game.errors == {}
    assert set(moves(server, "alive")) == {True}


def test_a_stream_on_a_named_connection_begins_after_its_handshake(play, server):
    answer_after_moves(server, "chat")
    rows = """
    - {id: 1, op: connect, param: [battle], next: 2}
    - {id: 2, op: call, param: {name: chat, connection: battle}}
    - {id: 3, op: think, param: 20ms, next: 4}
    - {id: 4, op: call, param: {name: hello, connection: battle}}
    """
    connections = {"battle": {"url": f"tcp://127.0.0.1:{server.port}", "handshake": 3}}
    game = play(rows, robot=streaming({**MOVE, "connection": "battle"}), connections=connections)
    lobby, battle = server.clients
    assert (game.errors, lobby.received, battle.received[0]["op"]) == ({}, [], "hello")


def test_a_measured_push_is_timed_from_the_rows_send_and_not_from_a_stream(play, server):
    asked = []

    def move(client, message):
        if asked and time.perf_counter() - asked[0] > 0.05:
            asked.clear()
            client.push("answer")

    server.on = {"move": move, "ask": lambda client, message: asked.append(time.perf_counter())}
    rows = """
    - {id: 1, op: send, param: [ask], next: 2}
    - {id: 2, op: expect, param: {name: answer, measure: asking}}
    """
    assert play(rows, robot=streaming(MOVE)).totals.requests["asking"].latency.min_s >= 0.05


def test_a_streams_draws_do_not_shift_the_robots_own(play, server):
    server.on["move"] = ignore
    rows = """
    - {id: 1, op: think, param: %s, next: 2}
    - {id: 2, op: call, param: [pick, {n: "$random.int(1..1000000)"}]}
    """
    for pause in ("5ms", "40ms"):
        play(rows % pause, robot=streaming({**MOVE, "body": {"x": "$random.int(1..9)"}}))
    first, second = (message["n"] for message in server.received if message["op"] == "pick")
    assert first == second


@pytest.mark.parametrize(
    ("stream", "mistake"),
    [
        ({**MOVE, "every": "0.1ms"}, "at most once in 1ms"),
        ({"send": "move"}, "every"),
        ({**MOVE, "connection": "battle"}, 'there is no connection "battle"'),
        ({**MOVE, "body": {"x": "$place.x"}}, 'nothing saves or keeps "place"'),
        ({**MOVE, "body": {"x": "$run.stmap"}}, "stamp"),
    ],
)
def test_mistakes_are_found_at_load(tmp_path, stream, mistake):
    with pytest.raises(InputError, match=mistake):
        load_scenario(write_scenario(tmp_path, 1, "- {id: 1, op: think, param: 1}", robot=streaming(stream)))
