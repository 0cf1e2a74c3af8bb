"""Matching, deadlines and heartbeats, with no socket and no clock."""

import json
from math import inf

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.client.errors import Dropped, ScriptError, Timeout, UnreadableBody
from robots.client.exchange import LATE_REPLY, Exchange
from robots.client.requests import Answer, Call, Heartbeat, Request, Wait
from robots.client.transport import Receiver, Transport
from robots.metrics.byte_counter import ByteCounter
from robots.metrics.pauses import Pauses
from robots.wire import Message, WireError
from tests.wire.helpers import FIELDS, LENGTH, framed, header, protocol, seeded


class Recording(Transport):
    def __init__(self):
        self.written = []
        self.start(Receiver())

    def write(self, data, stamped, name=""):
        self.written.append(data)


def connect(heartbeat=None, pauses=None, **declared):
    game = protocol(**(declared or {"header": [LENGTH], "fields": FIELDS}))
    exchange = Exchange(
        game,
        game.open("tcp://game"),
        Recording(),
        heartbeat,
        5,
        pauses or Pauses(),
        0,
        ByteCounter(),
        ByteCounter(),
    )
    exchange.start_heartbeats(dict, now=0)
    return exchange


def call(exchange, name, now, timeout_s=5, reply=None):
    exchange.request(request := Request(Call(name, reply=reply), now, timeout_s, 0.0, Wait.REQUEST), None)
    return request


def frame(**message):
    return framed(json.dumps(message).encode())


def sent(exchange):
    return [json.loads(data[4:]) for data in exchange.transport.written]


def expired(exchange, now):
    return [(each.request, type(each.error), each.is_server_silent) for each in exchange.expire(now)]


def test_replies_match_by_number_in_any_order_and_a_push_answers_nothing():
    exchange = connect()
    first, second = call(exchange, "buy", now=0), call(exchange, "buy", now=1)
    events = exchange.receive(frame(op="buy", seq=2, err=7) + frame(op="buy") + frame(op="buy", seq=1), now=2)
    assert events == [second, Message("buy", {}), first]
    assert (first.code, second.code, exchange.next_timer(now=2)) == (None, 7, inf)


def test_without_numbers_the_oldest_request_of_that_name_is_answered():
    exchange = connect(header=[LENGTH], fields={"name": "op"})
    first, queue, second = (
        call(exchange, name, 0, reply=reply) for name, reply in [("a", None), ("q", "r"), ("a", None)]
    )
    assert exchange.receive(frame(op="r") + frame(op="a") + frame(op="a"), now=1) == [queue, first, second]


def test_a_request_times_out_at_its_deadline_and_its_late_reply_is_no_push():
    exchange = connect()
    slow, quick = call(exchange, "slow", now=0), call(exchange, "quick", now=1, timeout_s=1)
    assert (exchange.next_timer(now=1), expired(exchange, now=1.999)) == (2, [])
    assert expired(exchange, now=2) == [(quick, Timeout, False)]
    assert exchange.receive(frame(op="quick", seq=2), now=3) == [Message(LATE_REPLY, known=False)]
    assert (exchange.next_timer(now=3), expired(exchange, now=5)) == (5, [(slow, Timeout, False)])


def test_a_pause_of_the_generator_uses_up_no_timeout():
    pauses = Pauses()
    exchange = connect(pauses=pauses)
    request = call(exchange, "buy", now=0)
    pauses.beat(0.99)
    # The beat was due at 1 and came at 8, so 7 s do not count.
    pauses.beat(8)
    assert (expired(exchange, now=8), exchange.next_timer(now=8)) == ([], pytest.approx(12))
    for beat in range(801, 1202):
        pauses.beat(beat / 100)
    assert expired(exchange, now=12.01) == [(request, Timeout, False)]


def test_numbers_wrap_around_those_in_flight():
    exchange = connect(header=header("length u8", "seq u8"), fields={"name": "op"})
    for _ in range(255):
        call(exchange, "a", now=0)
    with pytest.raises(ScriptError, match="every sequence number"):
        call(exchange, "a", now=0)
    exchange.receive(b"\x02\x09{}", now=1)
    call(exchange, "a", now=1)
    assert [data[1] for data in exchange.transport.written] == [*range(1, 256), 9]


def test_replies_before_bad_bytes_still_count():
    exchange = connect()
    request = call(exchange, "buy", now=0)
    answered, fault = exchange.receive(frame(op="buy", seq=1) + b"\xff" * 4, now=1)
    assert (answered, type(fault)) == (request, WireError)


@pytest.mark.parametrize(
    ("declared", "data"),
    [
        ({"header": header("length u8", "seq u8"), "fields": {"name": "op"}}, b"\x01\x02!"),
        ({"header": header("length u8", "id u8"), "messages": {"a": 1, "b": 2}}, b"\x01\x02!"),
        ({"header": [LENGTH], "fields": FIELDS}, framed(b'{"op":"b", "seq" : 2,"text":"cut sh')),
        ({"header": [LENGTH], "fields": FIELDS}, framed(b'{"seq":2,"text":"\xff"}')),
        ({"header": [LENGTH], "fields": FIELDS}, framed(b'{"op":["b"],"seq":2}')),
        ({"header": [LENGTH], "fields": {"name": "op"}}, framed(b'{"op":"b","gold":NaN}')),
        ({"header": [LENGTH], "fields": {"name": 0, "seq": 1}}, framed(b'["b",2,{"a"')),
        ({"header": [LENGTH], "fields": FIELDS, "body": "msgpack"}, framed(b"\x82\xa3seq\x02\xa1x\xc1")),
    ],
)
def test_an_unreadable_reply_fails_its_own_request_which_then_does_not_time_out(declared, data):
    exchange = connect(**declared)
    other, request = call(exchange, "a", now=0), call(exchange, "b", now=0)
    (failure,) = exchange.receive(data, now=1)
    assert (failure.request, type(failure.error)) == (request, UnreadableBody)
    assert expired(exchange, now=5) == [(other, Timeout, False)]


@pytest.mark.parametrize("body", [b"oops", b'{"op":"a","seq":1', b'{"data":{"seq":1,', b'{"op":"a",!'])
def test_an_unreadable_message_fails_no_request_on_a_guess(body):
    exchange = connect()
    request = call(exchange, "a", now=0)
    lost, answered = exchange.receive(framed(body) + frame(op="a", seq=1), now=1)
    assert (body[:8].hex(" ") in lost.reason, answered) == (True, request)


def test_the_servers_numbered_heartbeat_answers_no_request_and_its_number_can_be_repeated():
    exchange = connect(Heartbeat(answer={"ping": Answer("pong", lambda _, body: body, same_seq=True)}))
    request = call(exchange, "buy", now=0)
    exchange.receive(frame(op="ping", seq=1, t=99), now=1)
    assert (exchange.calls(), sent(exchange)[1]) == ([request], {"op": "pong", "seq": 1, "t": 99})


def test_unanswered_heartbeats_mean_silence_only_once_one_was_answered():
    exchange = connect(Heartbeat(send="ping", every_s=10))
    assert (exchange.next_timer(now=0), expired(exchange, now=10), exchange.can_ping()) == (10, [], False)
    assert [failure[1:] for failure in expired(exchange, now=15)] == [(Dropped, False)]
    exchange.expire(now=20)
    exchange.receive(frame(op="ping", seq=2), now=21)
    exchange.expire(now=30)
    assert [failure[1:] for failure in expired(exchange, now=35)] == [(Timeout, True)]
    assert sent(exchange) == [{"op": "ping", "seq": seq} for seq in (1, 2, 3)]


def test_a_declared_reply_that_is_missing_among_other_traffic_fails_but_is_no_silence():
    exchange = connect(Heartbeat(send="ping", reply="pong", every_s=10))
    exchange.expire(now=10)
    exchange.receive(frame(op="chat"), now=12)
    assert [failure[1:] for failure in expired(exchange, now=15)] == [(Timeout, False)]


def test_silence_counts_from_the_last_read_and_the_servers_heartbeat_is_answered():
    exchange = connect(Heartbeat(answer={"ping": Answer("pong")}, silence_s=30))
    exchange.receive(frame(op="ping"), now=20)
    assert (sent(exchange), exchange.next_timer(now=20)) == ([{"op": "pong"}], 50)
    assert (expired(exchange, now=49), expired(exchange, now=50)) == ([], [(None, Timeout, True)])


@seeded()
@given(st.lists(st.tuples(st.sampled_from(["call", "reply", "expire"]), st.integers(1, 6)), max_size=60))
def test_every_request_ends_exactly_once(steps):
    exchange, made, ended = connect(), [], []
    for now, (action, number) in enumerate(steps):
        if action == "call":
            made.append(call(exchange, "a", now, timeout_s=number))
        elif action == "reply":
            ended += [each for each in exchange.receive(frame(op="a", seq=number), now) if each in made]
        else:
            ended += [failure.request for failure in exchange.expire(now)]
    ended += exchange.close(False)
    assert sorted(map(id, ended)) == sorted(map(id, made))
