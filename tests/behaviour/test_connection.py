import time

import gevent
import pytest

from tests.behaviour.rig import frame, ignore, until

PING = "- {id: 1, op: call, param: [work]}\n- {id: 9, op: call, param: [login]}"
FOREVER = {"rounds": None, "interval": "10ms", "login": 9}


def test_a_reply_that_comes_byte_by_byte(play, server):
    def dribble(client, request):
        for byte in frame(**request):
            client.socket.sendall(bytes([byte]))
            gevent.sleep(0.001)

    server.on["work"] = dribble
    assert play(PING, robot={"rounds": 2}).totals.requests["work"].latency.count == 2


def test_a_message_larger_than_the_socket_takes_at_once(play, server):
    python = """
    @op
    def big(robot):
        for _ in range(20):
            robot.send("blob", data="x" * 900_000)
        robot.call("done")
    """
    server.on["blob"] = ignore
    assert play("- {id: 1, op: big}", python=python).errors == {}
    assert [len(message.get("data", "")) for message in server.received] == [900_000] * 20 + [0]


def test_replies_in_reverse_order_match(play, server):
    server.on["a"] = ignore
    server.on["b"] = lambda client, request: (
        client.reply(request, got="B"),
        client.reply(client.received[0], got="A"),
    )
    rows = """
    - {id: 1, op: call, param: {name: a, save: a, wait: false}, next: 2}
    - {id: 2, op: call, param: {name: b, save: b, wait: false}, next: 3}
    - {id: 3, op: await_replies, next: 4}
    - {id: 4, op: call, param: {name: told, body: {both: "${a.got}${b.got}"}}}
    """
    assert play(rows).errors == {}
    assert server.received[-1]["both"] == "AB"


def test_a_stale_timer_never_fails_a_newer_request(play, server):
    server.on["slow"] = lambda client, request: (gevent.sleep(0.7), client.reply(request))
    rows = """
    - {id: 1, op: call, param: {name: quick, timeout: 500ms}, next: 2}
    - {id: 2, op: call, param: [slow]}
    """
    assert play(rows).errors == {}


def test_a_late_reply_answers_nothing(play, server):
    server.on["lost"] = ignore
    server.on["next"] = lambda client, request: (
        client.reply(client.received[0], v=1),
        client.reply(request, v=2),
    )
    rows = """
    - {id: 1, op: call, param: {name: lost, timeout: 30ms}, on_error: 2}
    - {id: 2, op: call, param: {name: next, save: got}, next: 3}
    - {id: 3, op: call, param: {name: told, body: {v: $got.v}}}
    """
    game = play(rows)
    assert server.received[-1]["v"] == 2
    assert game.errors == {("timeout", "lost"): 1}
    assert (len(server.clients), game.totals.pushes) == (1, {})


def test_by_name_a_reply_may_have_another_name_and_a_timeout_reconnects(play, server):
    server.on["ask"] = lambda client, request: (client.push("ask"), client.push("answer"))
    server.on["lost"] = ignore
    rows = """
    - {id: 1, op: call, param: {name: ask, reply: answer}, next: 2}
    - {id: 2, op: call, param: {name: lost, timeout: 30ms}}
    """
    game = play(rows, by_name=True, robot={"rounds": 2})
    assert server.received[0] == {"op": "ask"}
    assert game.errors == {("timeout", "lost"): 2}
    assert (len(server.clients), game.totals.pushes) == (2, {"ask": 2})


def test_heartbeats_keep_a_thinking_robot_and_stay_out_of_the_totals(play, server):
    server.idle_limit_s = 1
    rows = "- {id: 1, op: think, param: [2.5s], next: 2}\n- {id: 2, op: call, param: [work]}"
    game = play(rows, target={"heartbeat": {"send": "ping", "every": "100ms"}})
    assert (game.errors, len(server.clients)) == ({}, 1)
    assert game.totals.requests.keys() == {"work"}
    assert game.totals.heartbeats["ping"].count >= 3


def test_a_server_gone_silent_is_reported(start, server):
    game = start(
        "- {id: 1, op: think, param: [1h]}",
        target={"timeout": "500ms", "heartbeat": {"send": "ping", "every": "20ms"}},
    )
    until(lambda: game.totals.heartbeats)
    server.on["ping"] = ignore
    until(lambda: game.errors)
    assert game.errors == {("timeout", "heartbeat"): 1}


def test_a_server_that_never_answers_heartbeats_is_not_blamed(play, server):
    server.on["ping"] = ignore
    target = {"timeout": "200ms", "heartbeat": {"send": "ping", "every": "20ms"}}
    game = play("- {id: 1, op: think, param: [400ms]}", target=target)
    assert game.errors == {}
    until(lambda: len(server.received) == game.totals.heartbeats["ping"].count)


def test_the_servers_heartbeat_is_answered(play, server):
    server.on["work"] = lambda client, request: client.push("tick")
    server.on["tock"] = lambda client, request: client.reply(client.received[0])
    game = play(PING, target={"heartbeat": {"answer": {"tick": "tock"}}})
    assert server.names == ["work", "tock"]
    assert (game.totals.requests.keys(), game.totals.pushes) == ({"work"}, {})


def test_kicked_twice_a_robot_resumes_twice(start, server):
    game = start(PING, robot=FOREVER)
    for number in range(3):
        until(lambda n=number: len(server.clients) > n and len(server.clients[n].received) > 2)
        if number < 2:
            server.clients[number].kick()
    game.stop()
    assert [client.received[0]["op"] for client in server.clients] == ["login"] * 3
    assert {kind for kind, _ in game.errors} == {"disconnect"}
    assert sum(game.errors.values()) == 2


def test_with_no_reconnects_a_kicked_robot_makes_no_new_connection(play, server):
    server.on["work"] = lambda client, request: client.kick()
    game = play(PING, robot=FOREVER, target={"reconnect": 0})
    assert (len(server.clients), game.errors) == (1, {("disconnect", "work"): 1})


def test_a_refused_connection_is_counted_at_each_try(play, server):
    server.stop()
    game = play(PING, target={"reconnect": {"limit": 2, "backoff": "1ms..2ms"}})
    assert game.errors == {("connect", "connect"): 3}


def test_a_socket_that_meets_itself_on_a_dead_servers_port_is_refused(play, server, monkeypatch):
    server.stop()
    monkeypatch.setattr(
        "robots.client.connect.spread_local_ports", lambda own: own.bind(("127.0.0.1", server.port))
    )
    game = play(PING, target={"reconnect": 0})
    assert (game.errors, game.first_error.message.lower().endswith("refused")) == (
        {("connect", "connect"): 1},
        True,
    )


def test_a_refused_login_is_tried_again_on_a_new_connection(play, server):
    server.on["login"] = lambda client, request: client.reply(
        request, err=len(server.clients) == 1 and "full"
    )
    game = play(PING, robot={"login": 9})
    assert server.names == ["login", "login", "work"]
    assert game.errors == {("game_error", "login"): 1}


@pytest.mark.parametrize("answer", [b"\xff\xff\xff\xff", b"\x00\x00\x00\x09{"])
def test_bad_bytes_are_one_decode_error(play, server, answer):
    server.on["work"] = lambda client, request: (client.socket.sendall(answer), client.kick())
    assert play(PING).errors == {("decode", "work"): 1}


def test_the_count_equals_the_servers_when_stopped_in_mid_flight(start, server):
    server.on["work"] = lambda client, request: (gevent.sleep(0.02), client.reply(request))
    game = start(PING, users=20, robot={**FOREVER, "interval": 0})
    until(lambda: len(server.received) > 100)
    game.stop()
    assert (game.totals.pooled().count, game.errors) == (len(server.received), {})


MEASURED = """
- {id: 1, op: send, param: [work], next: 2}
- {id: 2, op: expect, param: {name: done, measure: job}}
- {id: 9, op: call, param: [login]}
"""


def test_a_measured_push_that_comes_within_the_grace_is_counted(start, server):
    server.on["work"] = lambda client, request: (until(lambda: game.pool.context.ending), client.push("done"))
    game = start(MEASURED, robot=FOREVER)
    until(lambda: "work" in server.names)
    totals = game.stop().totals
    assert (totals.requests["job"].latency.count, totals.unanswered) == (1, 0)


@pytest.mark.parametrize(("allow", "failures"), [("", 1), (", allow: [500]", 0)])
def test_a_measured_push_with_an_error_code_is_a_refusal(play, server, allow, failures):
    server.on["work"] = lambda client, request: client.push("done", err=500)
    game = play(MEASURED.replace("job", f"job{allow}"))
    job = game.totals.requests["job"]
    assert (job.count, job.failures, job.allowed) == (1, failures, {} if failures else {"500": 1})
    assert game.errors == ({("game_error", "job"): 1} if failures else {})


def test_a_push_from_before_the_request_is_no_answer_to_measure(play, server):
    server.on["join"] = lambda client, request: (client.push("done"), client.reply(request))
    server.on["work"] = ignore
    rows = MEASURED.replace("job", "job, timeout: 50ms") + "- {id: 5, op: call, param: [join], next: 1}"
    assert play(rows, robot={"states": {"play": {"path": 5}}}).errors == {("timeout", "job"): 1}


def test_numbers_held_as_text_are_ordered_as_numbers_and_equal_only_text(play, server):
    rows = """\
    - {id: 1, op: assert, param: [above, ["10", "9"]], next: 2}
    - {id: 2, op: assert, param: [at_most, ["9007199254740993", 9007199254740993]], next: 3}
    - {id: 3, op: assert, param: [below, ["2025-03-09", "2025-03-10"]], next: 4}
    - {id: 4, op: set, param: [level, "10"], next: 5}
    - {id: 5, op: assert, param: [equals, [$level, 10]]}
    """
    game = play(rows)
    assert game.errors == {("assert", "assert 5"): 1}
    assert game.first_error.message.endswith('$level is "10"')


IN_FLIGHT = pytest.mark.parametrize(
    ("rows", "name"), [(PING, "work"), (MEASURED, "job")], ids=["call", "measured push"]
)


@IN_FLIGHT
def test_a_request_in_flight_at_the_end_reaches_its_timeout(start, server, rows, name):
    server.on["work"] = ignore
    game = start(rows, robot=FOREVER, target={"timeout": "1s"})
    until(lambda: "work" in server.names)
    game.stop(grace_s=0)
    assert (game.errors, game.totals.unanswered, game.pool.counts()) == (
        {("timeout", name): 1},
        0,
        (0, 0, 0),
    )


@IN_FLIGHT
def test_a_hurried_end_counts_it_as_unanswered(start, server, rows, name):
    server.on["work"] = ignore
    game = start(rows, robot={**FOREVER, "logout": 9})
    until(lambda: "work" in server.names)
    assert (game.stop(grace_s=0.05, is_hurried=True).totals.unanswered, game.errors) == (1, {})


@IN_FLIGHT
def test_a_request_that_a_kick_cuts_off_fails_once_under_its_own_name(play, server, rows, name):
    server.on["work"] = lambda client, request: client.kick()
    game = play(rows)
    assert (game.errors, game.totals.players.drops) == ({("disconnect", name): 1}, 1)


@IN_FLIGHT
def test_a_request_that_times_out_behind_its_cadence_is_charged_the_lateness(start, server, rows, name):
    server.on["work"] = ignore
    game = start(rows, robot={"rounds": 3, "interval": None, "cadence": "1ms"}, target={"timeout": "200ms"})
    # The beat starts with the second, so the third is late by the second's timeout.
    assert game.finish().totals.requests[name].latency.max_s > 0.39


@IN_FLIGHT
def test_a_garbage_collection_holds_a_request_back(start, server, rows, name):
    server.on["work"] = lambda client, request: (client.reply(request), client.push("done"))
    game = start(rows, users=5, robot={**FOREVER, "interval": 0})
    until(lambda: len(server.received) > 50)
    game.pool.when_quiet(lambda: time.sleep(1))
    assert game.stop().totals.requests[name].latency.max_s < 0.9


def test_a_send_and_its_measured_push_are_one_request(play, server):
    server.on["work"] = lambda client, request: client.push("done")
    totals = play(MEASURED.replace("job", "work"), robot={"rounds": 3}).totals
    assert (totals.pooled().count, totals.sends, totals.attempts("work").count) == (3, {"work": 3}, 3)


def test_a_declared_heartbeat_reply_must_come_whatever_else_does(start, server):
    server.on["ping"] = ignore
    target = {"timeout": "1s", "heartbeat": {"send": "ping", "every": "100ms", "reply": "pong"}}
    game = start(PING, robot=FOREVER, target=target)
    until(lambda: game.errors)
    game.stop(grace_s=0)
    assert (game.errors, len(server.clients)) == ({("timeout", "heartbeat"): server.names.count("ping")}, 1)


@pytest.mark.parametrize("op", ["call", "expect"])
def test_a_logout_that_times_out_at_the_end_of_the_run_is_a_failure(start, server, op):
    server.on["bye"] = ignore
    rows = PING + f"\n- {{id: 5, op: {op}, param: {{name: bye, timeout: 20ms}}}}"
    game = start(rows, robot={**FOREVER, "logout": 5})
    until(lambda: "work" in server.names)
    assert game.stop().errors == {("timeout", "bye"): 1}


def test_a_storm_drops_its_share_without_errors(start, server):
    game = start(PING, users=10, robot=FOREVER)
    until(lambda: game.pool.counts().online == 10)
    assert game.pool.drop_connections(0.4) == 4
    assert game.pool.counts() == (10, 6, 4)
    until(lambda: game.pool.counts() == (10, 10, 0))
    assert (server.names.count("login"), game.errors) == (14, {})


def test_a_robot_that_waits_for_ever_is_stuck_and_one_that_thinks_is_not(start, server):
    rows = """\
    - {id: 1, op: check, param: [3, equals, [$robot.index, 0]], next: 2}
    - {id: 2, op: expect, param: {name: never, timeout: 1h}}
    - {id: 3, op: think, param: [1h]}
    """
    game = start(rows, users=2)
    until(lambda: len(game.totals.edges.get("1", ())) == 2 and game.stuck(0.1))
    [stuck] = game.stuck(0.1)
    assert (stuck.robot, stuck.state) == (1, "play")
    assert "rows.yaml:2" in stuck.row


@pytest.mark.parametrize("step", ["robot.call('move')", "robot.send('move'); robot.expect('move')"])
def test_a_match_played_in_one_row_is_stuck_only_once_the_server_stops_answering(start, server, step):
    python = f"@op\ndef match(robot):\n    while True:\n        {step}\n"
    game = start("- {id: 1, op: match}", python=python)
    for _ in range(3):
        server.received.clear()
        until(lambda: len(server.received) > 5)
        assert game.stuck(0) == []
    server.on["move"] = ignore
    until(lambda: game.stuck(0.1))


def test_a_gate_hands_over_to_a_second_connection(play, server):
    server.on["find"] = lambda client, request: (client.reply(request, port=server.port), client.kick())
    server.on["quit"] = lambda client, request: client.kick()
    rows = """
    - {id: 1, op: call, param: {name: find, keep: room}, next: 2}
    - {id: 2, op: connect, param: [battle], next: 3}
    - {id: 3, op: call, param: {name: fight, connection: battle}, next: 4}
    - {id: 4, op: send, param: {name: quit, connection: battle}, next: 5}
    - {id: 5, op: expect_close, param: [battle]}
    - {id: 8, op: call, param: {name: hello, connection: battle}}
    """
    battle = {"url": "tcp://127.0.0.1:${room.port}", "handshake": 8}
    game = play(rows, target={"server_closes": True}, connections={"battle": battle})
    assert [[m["op"] for m in client.received] for client in server.clients] == [
        ["find"],
        ["hello", "fight", "quit"],
    ]
    assert game.errors == {}


def test_a_path_can_cut_its_own_connection_and_go_on(play, server):
    rows = """
    - {id: 1, op: set, param: [key, 5], next: 2}
    - {id: 2, op: reconnect, next: 3}
    - {id: 3, op: call, param: {name: resume, body: {key: $key}}}
    - {id: 9, op: call, param: [login]}
    """
    assert play(rows, robot={"login": 9}).errors == {}
    assert server.clients[1].received == [{"op": "login", "seq": 1}, {"op": "resume", "seq": 2, "key": 5}]


def test_on_error_runs_on_the_new_connection_after_a_timeout_by_name(play, server):
    server.on["lost"] = ignore
    rows = """
    - {id: 1, op: set, param: [key, 5], next: 2}
    - {id: 2, op: call, param: {name: lost, timeout: 30ms}, on_error: 3}
    - {id: 3, op: call, param: {name: retry, body: {key: $key}}}
    - {id: 9, op: call, param: [login]}
    """
    game = play(rows, by_name=True, robot={"login": 9})
    assert server.clients[1].received == [{"op": "login"}, {"op": "retry", "key": 5}]
    assert game.errors == {("timeout", "lost"): 1}
