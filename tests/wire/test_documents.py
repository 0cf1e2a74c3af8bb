"""Every valid JSON and msgpack document is read, and arrays and scalars are bodies too."""

import json
from datetime import UTC, datetime
from math import inf
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.msgpack import Ext

from robots.wire import EncodeError, Message
from robots.wire.serializers import as_json_text, pack_value, unpack_value
from tests.wire.helpers import FIELDS, channel, feed, header, protocol, seeded, unreadable

NUMBERED = header("length u8", "id u8")
# DateTime.MaxValue, as MessagePack-CSharp writes it.
LAST_MOMENT = b"\xc7\x0c\xff" + (999_999_900).to_bytes(4) + (253_402_300_799).to_bytes(8)
ANY_TEXT = st.text(st.sampled_from('a"\\\x00龙😀\ud83d\u2028'), max_size=4)
ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**30), 10**30) | st.floats(-1e300, 1e300) | ANY_TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(ANY_TEXT, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (rb'"Ann\ud83d"', "Ann\ud83d"),
        (rb'"\ude00\ud83d\ude00"', "\ude00😀"),
        (b"123456789012345678901234567890", 123456789012345678901234567890),
        (b"9" * 5000, inf),
        (b"-1e999", -inf),
        (b'{"a":1,"a":2}', {"a": 2}),
    ],
    ids=range(6),
)
def test_valid_json_is_read(text, value):
    data = b'{"op":"a","seq":3,"x":%s}' % text
    assert feed(channel(fields=FIELDS), data) == [Message("a", {"x": value}, 3)]


@seeded(60)
@given(ANY_JSON)
def test_any_json_can_be_sent_back_shown_and_shared(value):
    wire = channel(fields=FIELDS)
    (message,) = feed(wire, json.dumps({"op": "a", "x": value}).encode())
    assert json.loads(wire.encode("a", message.body, 0).decode()) == {"op": "a", "x": value}
    assert json.loads(as_json_text(message.body).encode()) == {"x": value}
    assert unpack_value(pack_value(message.body)) == {"x": value}


def test_infinity_goes_back_as_null_as_it_does_from_javascript():
    assert channel().encode("a", [inf, "\ud83d"], 0) == rb'[null,"\ud83d"]'


@pytest.mark.parametrize("key", ["op", "seq", "err"])
@pytest.mark.parametrize("text", [rb'"\ud83d"', b"1e999", b"1e308", b"9" * 4000], ids=range(4))
def test_odd_values_in_the_protocols_own_keys_do_no_harm(key, text):
    (message,) = feed(channel(fields=FIELDS), b'{"%s":%s}' % (key.encode(), text))
    assert (type(message.name), type(message.seq)) == (str, int)
    assert (message.error is not None) == (key == "err")


@pytest.mark.parametrize(
    ("data", "value", "is_same_when_sent"),
    [
        (b"\x82\x01\x02\xc0\xc4\x01\xff", {1: 2, None: b"\xff"}, True),
        (b"\x81\x81\x01\x02\x03", {((1, 2),): 3}, False),
        (b"\x81\xd4\x05a\x03", {(5, b"a"): 3}, False),
        (b"\xd4\x05a", Ext(5, b"a"), True),
        (LAST_MOMENT, datetime(9999, 12, 31, 23, 59, 59, 999_999, UTC), False),
        (b"\xc7\x0c\xff" + (2**60).to_bytes(12), Ext(-1, (2**60).to_bytes(12)), True),
        (
            b"\x93\xa1\xff\xd4\x05a\xd6\xff\x00\x00\x00\x01",
            ["\udcff", Ext(5, b"a"), datetime(1970, 1, 1, 0, 0, 1, tzinfo=UTC)],
            True,
        ),
    ],
)
def test_valid_msgpack_is_read(data, value, is_same_when_sent):
    wire = channel(body="msgpack")
    assert feed(wire, data) == [Message("message", value)]
    assert (wire.encode("a", value, 0) == data) == is_same_when_sent
    assert "object at" not in as_json_text(value)


@pytest.mark.parametrize(
    ("body", "data"),
    [([7, "ann", [1]], b"\x93\x07\xa3ann\x91\x01"), ([], b"\x90"), (0, b"\x00"), ("", b"\xa0")],
)
def test_an_array_or_a_scalar_is_a_whole_body(body, data):
    declared = protocol(header=NUMBERED, body="msgpack")
    wire = declared.open("tcp://game")
    frame = wire.encode("5", body, 0)
    assert (declared.check_message("5", body), frame) == ([], bytes([len(data), 5]) + data)
    assert feed(wire, frame) == [Message("5", body)]


@pytest.mark.parametrize("fields", [FIELDS, {"name": "op", "payload": "data"}])
@pytest.mark.parametrize("value", [[1, 2], 42, "hi", None])
def test_among_named_mappings_anything_else_is_a_message_with_no_name(fields, value):
    assert feed(channel(fields=fields), json.dumps(value).encode()) == [Message("message", value)]


@pytest.mark.parametrize(
    ("fields", "body", "document"),
    [
        ({"name": 0, "seq": 1, "payload": 2}, {"x": 1}, ["buy", 4, {"x": 1}]),
        ({"name": 1, "seq": 0, "payload": 3}, [1], [4, "buy", None, [1]]),
        ({"name": 0, "seq": 2}, ["a", "b", "c"], ["buy", "a", 4, "b", "c"]),
        ({"name": "0.0", "seq": "0.1", "payload": 1}, 0, [["buy", 4], 0]),
        ({"name": "0.cmd", "seq": "0.id", "payload": 1}, "x", [{"cmd": "buy", "id": 4}, "x"]),
        ({"name": "0", "seq": "1"}, {"x": 1}, {"0": "buy", "1": 4, "x": 1}),
    ],
)
def test_fields_may_be_positions_in_an_array(fields, body, document):
    wire = channel(fields=fields)
    data = wire.encode("buy", body, 4)
    assert (json.loads(data), feed(wire, data)) == (document, [Message("buy", body, 4)])


@pytest.mark.parametrize(
    ("key", "data"), [(0, b"\x92\x07\x01"), ("1.0", b"\x92\x01\x91\x07"), ("2", b"\x81\x02\x07")]
)
def test_an_error_code_is_found_by_position_or_by_an_integer_key(key, data):
    wire = channel(header=NUMBERED, body="msgpack", fields={"error": key})
    assert feed(wire, bytes([len(data), 5]) + data)[0].error == 7


def test_constants_take_positions_too():
    wire = channel(constants={"0": 0}, fields={"seq": 1, "name": 2, "payload": 3})
    assert wire.encode("add", [1, 2], 9) == b'[0,9,"add",[1,2]]'


@pytest.mark.parametrize(
    "declared",
    [
        {"fields": {"name": 0, "seq": "seq"}},
        {"fields": {"name": -1}},
        {"fields": {"name": 10**9}},
        {"fields": {"name": 0}, "constants": {"v": 1}},
        {"fields": {"name": 0}, "constants": {"0": 1}},
    ],
)
def test_an_array_that_cannot_be_laid_out_is_a_mistake(declared):
    ((_, mistake),) = protocol(**declared).check_settings()
    assert "position" in mistake


def test_a_body_must_be_of_the_kind_that_the_fields_go_into():
    assert "must be a mapping" in protocol(fields=FIELDS).check_message("a", [1])[0]
    with pytest.raises(EncodeError, match="must be a list"):
        channel(fields={"name": 0}).encode("a", {"x": 1}, 0)


def test_an_unreadable_protobuf_payload_is_known_by_its_envelope(tmp_path: Path):
    (tmp_path / "a.proto").write_text(
        'syntax = "proto3"; message Packet {int32 id = 1; int32 seq = 2; bytes data = 3;} message Buy {}'
    )
    fields = {"name": "id", "seq": "seq", "payload": "data"}
    declared = {"body": "protobuf", "proto": "a.proto", "envelope": "Packet", "messages": {"Buy": 1}}
    lost = unreadable(
        channel({"folder": tmp_path}, fields=fields, **declared), b"\x08\x01\x10\x09\x1a\x01\xff"
    )
    assert (lost.name, lost.seq) == ("Buy", 9)


def test_a_refusal_in_the_header_stands_whatever_its_body():
    declared = header("length u32be", "id u8", "seq u8", "error u8")
    (message,) = feed(channel(header=declared), bytes([0, 0, 0, 7, 1, 2, 5]) + b"no gold")
    assert (type(message), message.seq, message.error) == (Message, 2, 5)
