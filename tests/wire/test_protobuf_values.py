"""Protobuf's well-known types, extensions, groups and enums as rows write and read them."""

import struct
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.behaviour.values import dig
from robots.wire import EncodeError
from robots.wire.message import plain
from tests.wire.helpers import feed, header, seeded

IDS = {"Known": 1, "Answer": 2, "Box": 3, "Reply": 4, "Edition": 5, "Room": 6}


def field(number, *parts):
    """A length-delimited field of under 128 bytes."""
    data = b"".join(parts)
    return bytes([number << 3 | 2, len(data)]) + data


ONE = b"\x11" + struct.pack("<d", 1)
A_IS_ONE = field(1, field(1, b"a"), field(2, ONE))
URL = "type.googleapis.com/live.Problem"
PROBLEM = field(4, field(1, URL.encode()), field(2, b"\x08\x05"))


@pytest.fixture(scope="module")
def game(with_protos):
    return with_protos(header=header("id u8"), messages=IDS)


def sent(game, name, body):
    assert game.check_message(name, body) == []
    return game.open("tcp://game").encode(name, body, 0)[1:]


def received(game, name, data, lazy=False):
    return feed(game.open("tcp://game", lazy=lazy), bytes([IDS[name]]) + data)[0].body


@pytest.mark.parametrize(
    ("name", "key", "data", "value", "other_spellings"),
    [
        ("Known", "data", field(1, A_IS_ONE), {"a": 1}, [{"fields": {"a": {"number_value": 1}}}]),
        ("Known", "data", field(1), {}, []),
        ("Known", "data", field(1, field(1, field(1, b"fields"), field(2, ONE))), {"fields": 1}, []),
        ("Known", "value", field(2, ONE), 1, [{"number_value": 1}]),
        ("Known", "value", field(2, b"\x20\x00"), False, []),
        ("Known", "value", field(2, field(5, A_IS_ONE)), {"a": 1}, [{"struct_value": {"a": 1}}]),
        ("Known", "list", field(3, field(1, ONE), field(1, b"\x08\x00")), [1, None], []),
        ("Known", "any", PROBLEM, {"@type": URL, "code": 5, "text": ""}, [{"@type": "Problem", "code": 5}]),
        ("Known", "any", field(4, field(1, b"x/y"), field(2, b"z")), {"type_url": "x/y", "value": b"z"}, []),
        (
            "Known",
            "any",
            field(4, field(1, b"x/google.protobuf.Struct"), field(2, A_IS_ONE)),
            {"@type": "x/google.protobuf.Struct", "value": {"a": 1}},
            [],
        ),
        ("Known", "at", field(5, b"\x08\x3c"), {"seconds": 60, "nanos": 0}, ["1970-01-01T01:01:00+01:00"]),
        ("Known", "lasts", field(6, b"\x08\x3c"), {"seconds": 60, "nanos": 0}, ["60s", "1m", 60]),
        ("Known", "mask", field(7, field(1, b"a_b"), field(1, b"c")), {"paths": ["a_b", "c"]}, ["a_b,c"]),
        ("Known", "blob", field(8, field(1, b"x")), {"value": b"x"}, ["x"]),
        ("Known", "rows", field(9, A_IS_ONE) + field(9), [{"a": 1}, {}], []),
        ("Known", "extras", field(10, field(1, b"a"), field(2, b"\x08\x00")), {"a": None}, []),
        ("Reply", "wrapped", field(6), {"value": 0}, [0]),
        ("Reply", "why", b"\x48\x01", "FULL", ["CROWDED", 1]),
        ("Answer", "code", b"\x08\x01", "DONE", [1]),
        ("Answer", "codes", b"\x18\x09\x18\x01", [9, "DONE"], []),
        ("Answer", "colors", field(4, b"\x08\x01\x10\x09"), {1: 9}, []),
        ("Answer", "loot", b"\x2b\x08\x07\x2c", {"gold": 7}, []),
        ("Box", "hello", b"\xa2\x06\x03\x0a\x01a", {"who": "a", "err": None}, [{"who": "a"}]),
        ("Box", "marks", b"\xa8\x06\x03", ["BUSY"], []),
        ("Box", "Join.ext", b"\xb2\x06\x00", {}, []),
        ("Room", "self", field(2), {"id": "", "self": None}, [{}]),
    ],
)
def test_a_value_is_read_and_written(game, name, key, data, value, other_spellings):
    assert received(game, name, data)[key] == value
    assert plain(dig(received(game, name, data, lazy=True), [key])) == value
    for spelling in (value, *other_spellings):
        assert sent(game, name, {key: spelling}) == data


def test_an_extension_may_be_written_by_its_full_name(game):
    assert sent(game, "Box", {"old.hello": {}}) == sent(game, "Box", {"[old.hello]": {}}) == b"\xa2\x06\x00"


def test_an_unset_field_is_null_where_protobuf_can_tell(game):
    assert received(game, "Answer", b"") == {
        "code": None,
        "result": 2,
        "codes": [],
        "colors": {},
        "loot": None,
    }
    assert received(game, "Edition", b"") == {"explicit": None, "implicit": 0, "outcome": None}
    assert dig(received(game, "Edition", b"", lazy=True), ["explicit"], "absent") is None


@cache
def json_values():
    leaves = st.none() | st.booleans() | st.integers(-(2**53), 2**53) | st.floats(allow_nan=False) | st.text()
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3)
    )


@seeded(40)
@given(st.dictionaries(st.text(), json_values(), max_size=3))
def test_a_struct_carries_any_json(game, data):
    wire = game.open("tcp://game")
    assert feed(wire, wire.encode("Known", {"data": data}, 0))[0].body["data"] == data


def test_a_row_looks_into_a_lazy_struct_by_its_own_keys(game):
    body = received(game, "Known", field(1, A_IS_ONE), lazy=True)
    assert (dig(body, ["data", "a"]), dig(body, ["data", "fields"], "absent")) == (1, "absent")


def test_any_inside_any_is_unpacked_only_so_far(game):
    body = {}
    for _ in range(20):
        body = {"any": {"@type": "Known", **body}}
    found, depth = received(game, "Known", sent(game, "Known", body))["any"], 0
    while "@type" in found:
        found, depth = found["any"], depth + 1
    assert (depth, found.keys()) == (8, {"type_url", "value"})


@pytest.mark.parametrize(
    ("name", "body", "told"),
    [
        ("Known", {"data": [1]}, "Known.data must be a mapping"),
        ("Known", {"data": {"uid": 2**53 + 1}}, "write larger ones as text"),
        ("Known", {"any": {"code": 5}}, 'under "@type"'),
        ("Known", {"any": {"@type": "Problen"}}, 'Did you mean "Problem"?'),
        ("Known", {"any": {"@type": "Problem", "cod": 5}}, 'Problem has no field "cod"'),
        ("Known", {"at": "2030-01-31"}, "Known.at must be a time such as"),
        ("Known", {"at": 5}, "Known.at must be a time such as"),
        ("Known", {"lasts": "soon"}, "Known.lasts must be a duration"),
        ("Reply", {"wrapped": "x"}, "must be a 32-bit whole number"),
        ("Answer", {"code": "DON"}, 'Did you mean "DONE"?'),
        ("Answer", {"loot": {}}, 'Loot needs its required field "gold"'),
        ("Box", {"helo": {}}, 'Did you mean "hello"?'),
        ("Box", {"marks": "BUSY"}, "must be a list"),
    ],
)
def test_a_value_that_does_not_fit_is_refused_at_load_and_in_play(game, name, body, told):
    assert told in game.check_message(name, body)[0]
    with pytest.raises(EncodeError) as caught:
        game.open("tcp://game").encode(name, body, 0)
    assert told in str(caught.value)
