import gevent
import pytest

from robots.behaviour.inbox import MAX_BYTES, MAX_PUSHES, Inbox
from tests.behaviour.rig import frame


def pushing(*pushes, after=()):
    def handle(client, request):
        client.socket.sendall(b"".join([*pushes, frame(**request), *after]))

    return handle


def test_a_push_that_came_early_satisfies_one_expect_only(play, server):
    server.on["buy"] = pushing(frame(op="bag"))
    rows = """
    - {id: 1, op: call, param: [buy], next: 2}
    - {id: 2, op: expect, param: [bag], next: 3}
    - {id: 3, op: expect, param: {name: bag, timeout: 30ms}}
    """
    game = play(rows)
    assert game.totals.edges["2"] == {"3": 1}
    assert game.errors == {("timeout", "bag"): 1}


def test_a_hundred_pushes_around_a_reply_advance_the_row_once(play, server):
    noise = [frame(op="chat")] * 50
    server.on["buy"] = pushing(*noise, after=noise)
    game = play("- {id: 1, op: call, param: [buy], next: 2}\n- {id: 2, op: call, param: [done]}")
    assert server.names == ["buy", "done"]
    assert game.totals.pushes == {"chat": 100}


def test_expect_takes_the_oldest_match_and_follows_its_name(play, server):
    server.on["go"] = pushing(frame(op="win", n=1), frame(op="lose", n=2), frame(op="win", n=3))
    rows = """
    - {id: 1, op: call, param: [go], next: 2}
    - {id: 2, op: expect, param: {name: {win: 3, lose: 4}, where: {n: {above: 1}}, save: got}}
    - {id: 3, op: call, param: {name: won, body: {n: $got.n}}}
    - {id: 4, op: call, param: {name: lost, body: {n: $got.n}}, next: 2}
    """
    play(rows)
    assert [(m["op"], m["n"]) for m in server.received[1:]] == [("lost", 2), ("won", 3)]


@pytest.mark.parametrize(("since", "seen"), [("login", "login"), ("path", "first"), ("call", "second")])
def test_since_sets_how_far_back_expect_looks(play, server, since, seen):
    for name in ("login", "first", "second"):
        server.on[name] = pushing(frame(op="news", at=name))
    rows = f"""
    - {{id: 9, op: call, param: [login]}}
    - {{id: 1, op: call, param: [first], next: 2}}
    - {{id: 2, op: call, param: [second], next: 3}}
    - {{id: 3, op: expect, param: {{name: news, since: {since}, save: news}}, next: 4}}
    - {{id: 4, op: call, param: {{name: saw, body: {{at: $news.at}}}}}}
    """
    play(rows, robot={"login": 9})
    assert server.received[-1]["at"] == seen


def test_rules_and_handlers_run_before_the_waiting_row_wakes(play, server):
    def later(client, request):
        client.reply(request)
        gevent.sleep(0.02)
        client.push("bag", items=[{"id": 7, "count": 1, "kind": "ore"}, {"id": 8, "count": 2}])
        client.push("bag", items=[{"id": 7, "count": 5}], last=True)

    server.on["go"] = later
    python = """
    @on_push("bag")
    def tally(robot, body):
        robot.kept["seen"] = robot.kept.get("seen", 0) + 1
    """
    rows = """
    - {id: 1, op: call, param: [go], next: 2}
    - {id: 2, op: expect, param: {name: bag, where: {last: true}}, next: 3}
    - {id: 3, op: call, param: {name: have, body: {ore: $bag.7, kinds: $bag.length, seen: $seen}}}
    """
    play(rows, python=python, pushes={"bag": {"merge": "bag", "from": "items", "key": "id"}})
    told = server.received[-1]
    assert (told["ore"], told["kinds"], told["seen"]) == ({"id": 7, "count": 5, "kind": "ore"}, 2, 2)


def test_a_handler_may_send_while_the_robot_thinks_but_not_wait(play, server):
    server.on["go"] = lambda client, request: (client.reply(request), gevent.sleep(0.01), client.push("ask"))
    server.on["answer"] = lambda client, request: client.push("thanks")
    python = """
    @on_push("ask")
    def answer(robot, body):
        robot.send("answer")
        robot.call("never")
    """
    rows = "- {id: 1, op: call, param: [go], next: 2}\n- {id: 2, op: expect, param: [thanks]}"
    game = play(rows, python=python)
    assert server.names == ["go", "answer"]
    assert game.errors == {("script", "push ask"): 1}


def test_waiting_for_an_opponent_is_kept_out_of_latency(play, server):
    server.on["queue"] = lambda client, request: (
        gevent.sleep(0.05),
        client.reply(request),
        client.push("match"),
    )
    server.on["move"] = lambda client, request: (gevent.sleep(0.02), client.push("moved"))
    rows = """
    - {id: 1, op: call, param: {name: queue, waiting: true}, next: 2}
    - {id: 2, op: expect, param: {name: match, waiting: true}, next: 3}
    - {id: 3, op: send, param: [move], next: 4}
    - {id: 4, op: expect, param: {name: moved, measure: turn}}
    """
    totals = play(rows).totals
    assert totals.waits.keys() == {"queue", "match"}
    assert totals.waits["queue"].min_s > 0.04
    assert totals.pooled().latency.count == 1
    assert totals.requests["turn"].latency.min_s > 0.015


@pytest.mark.parametrize("size", [10, MAX_BYTES // 10])
def test_a_flood_is_bounded_and_spares_the_rare_push(size):
    inbox = Inbox()
    inbox.add("rare", None, 0, 10)
    for _ in range(3 * MAX_PUSHES):
        inbox.add("chat", None, 0, size)
    assert len(inbox) <= min(MAX_PUSHES, 1 + MAX_BYTES // size)
    assert inbox.take(["rare"], None, after=0)
