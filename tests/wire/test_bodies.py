"""JSON, msgpack and raw bodies, and the envelopes around them."""

import json
import sys

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.wire import EncodeError, Message
from robots.wire.message import Unreadable
from tests.wire.helpers import FIELDS, LENGTH, channel, feed, framed, header, protocol, seeded, unreadable

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats(-1e9, 1e9) | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text("abc", max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)
ENVELOPE = {"name": "head.cmd", "seq": "head.id", "error": "head.code", "payload": "data"}


def read(document, **declared):
    (message,) = feed(channel(**{"fields": FIELDS, **declared}), json.dumps(document).encode())
    return message


@pytest.mark.parametrize("body", ["json", "msgpack"])
@pytest.mark.parametrize("fields", [FIELDS, ENVELOPE])
@seeded(30)
@given(
    st.text(max_size=9),
    st.dictionaries(st.text("xyz龙", max_size=3), VALUES, max_size=3),
    st.integers(0, 2**31 - 1),
)
def test_any_message_comes_back_as_it_was_sent(body, fields, name, content, seq):
    wire = channel(header=[LENGTH], body=body, fields=fields)
    assert feed(wire, wire.encode(name, content, seq)) == [Message(name, content, seq)]


@pytest.mark.parametrize("body", ["json", "msgpack"])
@pytest.mark.parametrize("fields", [FIELDS, ENVELOPE])
@seeded(60)
@given(st.data())
def test_any_body_gives_a_usable_message_or_an_unreadable_one(body, fields, data):
    keys = st.sampled_from(["op", "seq", "err", "head", "data", "cmd", "id", "code"])
    documents = st.dictionaries(keys, VALUES | st.dictionaries(keys, VALUES, max_size=3), max_size=4) | VALUES
    payload = data.draw(st.binary(max_size=12) | documents.map(getattr(msgspec, body).encode))
    (message,) = feed(channel(header=[LENGTH], body=body, fields=fields), framed(payload))
    assert type(message) is not Unreadable or "received" in message.reason
    assert (type(message.name), type(message.seq)) == (str, int)
    assert isinstance(message.error, int | str | None)


@pytest.mark.parametrize(("body", "opening"), [("json", b"["), ("msgpack", b"\x91")])
def test_endless_nesting_is_unreadable(body, opening):
    message = unreadable(channel(header=[LENGTH], body=body, fields=FIELDS), framed(opening * 200_000))
    assert "nested too deeply" in message.reason


@pytest.mark.parametrize("key", [b"op", b"err"])
def test_nesting_just_short_of_the_limit_is_no_crash(key):
    for depth in range(sys.getrecursionlimit() - 250, sys.getrecursionlimit()):
        (message,) = feed(channel(fields=FIELDS), b'{"%s":%s1%s}' % (key, b"[" * depth, b"]" * depth))
        assert type(message) is Unreadable or len(message.error) < 100


def test_a_msgpack_array_that_claims_4_billion_items_is_unreadable():
    unreadable(channel(body="msgpack", fields=FIELDS), b"\x81\xa1a\xdd\xff\xff\xff\xff")


@pytest.mark.parametrize("code", [None, False, "", 0, 0.0, [], {}])
def test_an_empty_error_is_success(code):
    assert read({"op": "a", "err": code}).error is None


@pytest.mark.parametrize(
    ("success", "code", "error"),
    [((), 7, 7), ((), "poor", "poor"), (200, 200, None), (200, "200", None), (200, 0, 0), (200, 500.0, 500),
     (["ok", 1], "ok", None), (True, False, False), (200, None, None)],
)  # fmt: skip
def test_the_success_code_is_configurable(success, code, error):
    assert read({"op": "a", "err": code}, success=success).error == error


@pytest.mark.parametrize(("echoed", "seq"), [("12", 12), (12.0, 12), (None, 0), ("abc", 0), (True, 0)])
def test_a_sequence_number_matches_however_the_server_echoes_it(echoed, seq):
    assert read({"op": "a", "seq": echoed}).seq == seq


def test_a_reply_needs_no_name():
    assert read({"seq": 3, "gold": 5}) == Message("message", {"gold": 5}, 3)


def test_json_rpc_is_an_envelope_for_each_direction():
    wire = channel(
        constants={"jsonrpc": "2.0"},
        send={"fields": {"name": "method", "seq": "id", "payload": "params"}},
        receive={"fields": {"name": "method", "seq": "id", "error": "error.code", "payload": "result"}},
    )
    assert wire.encode("buy", {"id": 7}, 1) == b'{"jsonrpc":"2.0","method":"buy","id":1,"params":{"id":7}}'
    assert feed(wire, b'{"id":1,"result":{"gold":3}}') == [Message("message", {"gold": 3}, 1)]
    assert feed(wire, b'{"id":2,"error":{"code":-32601}}') == [Message("message", {}, 2, -32601)]


def test_a_row_may_add_to_a_nested_head_without_being_changed():
    body = {"head": {"token": "t"}}
    sent = channel(fields={"name": "head.cmd", "seq": "head.id"}).encode("a", body, 4)
    assert json.loads(sent) == {"head": {"cmd": "a", "id": 4, "token": "t"}}
    assert body == {"head": {"token": "t"}}


def test_numeric_ids_in_the_body_go_through_the_table():
    wire = channel(fields=FIELDS, messages={"login": 101})
    assert wire.encode("login", None, 1) == b'{"op":101,"seq":1}'
    assert feed(wire, b'{"op":101}') == [Message("login", {})]
    assert feed(wire, b'{"op":5}') == [Message("id 5", {}, known=False)]


def test_a_body_key_may_not_overwrite_the_name():
    declared = protocol(fields=FIELDS)
    assert 'has the key "op"' in declared.check_message("a", {"op": None})[0]
    with pytest.raises(EncodeError, match='has the key "seq"'):
        declared.open("tcp://game").encode("a", {"seq": 9}, 1)


@pytest.mark.parametrize("body", [{"a": object()}, [1]])
def test_a_body_that_cannot_be_written_leaves_the_channel_usable(body):
    wire = channel(fields=FIELDS)
    with pytest.raises(EncodeError):
        wire.encode("a", body, 1)
    assert wire.encode("a", None, 2) == b'{"op":"a","seq":2}'


def test_unknown_ids_and_unread_pushes_pass_without_being_decoded():
    declared = {"header": header("length u8", "id u8", "seq u8"), "messages": {"tick": 1}}
    wire = channel(wanted=set(), **declared)
    assert feed(wire, b"\x01\x01\x00!" + b"\x01\x09\x00!") == [Message("tick"), Message("id 9", known=False)]
    assert feed(wire, b"\x02\x01\x05{}" + b"\x02\x09\x06{}") == [
        Message("tick", {}, 5),
        Message("id 9", {}, 6, known=False),
    ]
    wire = channel(wanted={"tick"}, **declared)
    assert feed(wire, b"\x02\x01\x00{}") == [Message("tick", {})]


def test_with_the_sequence_in_the_body_a_reply_is_never_taken_for_an_unread_push():
    wire = channel(
        wanted=set(), header=header("length u8", "id u8"), fields={"seq": "n"}, messages={"buy": 1}
    )
    assert feed(wire, b'\x07\x01{"n":4}') == [Message("buy", {}, 4)]


@pytest.mark.parametrize("body", ["hi", {"text": "hi"}, {"hex": "68 69"}, {"data": b"hi"}])
def test_raw_bodies_are_written_as_text_hex_or_bytes(body):
    assert channel(header=[LENGTH], body="raw").encode("m", body, 0) == framed(b"hi")


def test_a_raw_body_is_checked_at_load():
    declared = protocol(header=[LENGTH], body="raw")
    assert "hex digits" in declared.check_message("m", {"hex": "6"})[0]
    assert declared.check_message("m", {"hex": None}) == []
