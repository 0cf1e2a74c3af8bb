"""Packed bodies: known bytes, and the words for each mistake."""

import re
import tracemalloc

import pytest
import yaml

from robots.behaviour.values import dig
from robots.files import InputError
from robots.wire import EncodeError, Message
from robots.wire.field_types import DeclaredField
from robots.wire.message import NO_BODY, plain
from tests.wire.helpers import feed, header, protocol, unreadable

STAMP = 1_800_000_000_000_000
UNITS = (
    "{field: tick, type: u32le}, "
    "{field: units, count: u8, of: [{field: id, type: u16le}, {field: x, type: f32le}]}"
)
FLAGGED = "{field: has, type: bool}, {field: v, type: u8, when: has}"
COUNTED = "{field: n, type: u8}, {field: a, type: u8, count: n}, {field: b, type: string, length: n}"


def packed(fields, /, **more):
    declared = {"header": header("id u8"), "messages": {"m": 1, "bare": 2}, **more}
    return protocol(body="struct", **{"layouts": {"m": yaml.safe_load(f"[{fields}]")}, **declared})


def wire(fields, /, **more):
    return packed(fields, **more).open("udp://game")


def refusal(fields, /, **more):
    with pytest.raises(InputError) as caught:
        packed(fields, **more)
    (problem,) = caught.value.problems
    return str(problem)


@pytest.mark.parametrize(
    ("fields", "value", "data"),
    [
        ("type: ivarint32", -1, "ffffffff0f"),
        ("type: ivarint32", 25565, "ddc701"),
        ("type: ivarint32", -(2**31), "8080808008"),
        ("type: ivarint64", -1, "ffffffffffffffffff01"),
        ("type: svarint", -2, "03"),
        ("type: f16be", 1.0, "3c00"),
        ("type: i16le, scale: 100", -0.07, "f9ff"),
        ("type: string, length: u16be, encoding: utf-16-be, counts: units", "a😀", "0003 0061 d83d de00"),
        ("type: string, length: 4", "é", "c3a9 0000"),
        ("type: string, length: rest", "hi", "6869"),
        ("type: bytes, length: rest", b"", ""),
        ("of: u16be, count: rest", [1, 2], "0001 0002"),
        ("type: varint, count: rest", [1, 300], "01 ac02"),
    ],
)
def test_known_bytes(fields, value, data):
    link, frame = wire(f"{{field: v, {fields}}}"), b"\1" + bytes.fromhex(data)
    assert link.encode("m", {"v": value}, 0) == frame
    assert feed(link, frame) == [Message("m", {"v": value})]


@pytest.mark.parametrize(
    ("fields", "body", "data"),
    [
        ("{field: v, type: bytes, length: u8}", {"v": {"hex": "01 ff"}}, "02 01ff"),
        ("{field: v, type: bytes, length: u8}", {"v": "é"}, "02 c3a9"),
        ("{field: v, type: u8}, {field: w, type: f16be}", {"v": "17", "w": "1"}, "11 3c00"),
        ("{field: v, type: u8}", {"v": 3.0}, "03"),
        ("{field: v, type: u8, scale: 1}", {"v": 2.6}, "03"),
        ("{field: v, type: i8, wrap: true}", {"v": 256 + 200}, "c8"),
        ("{field: v, type: u8, default: 7}, {pad: 2}, {type: u8, value: 9}", None, "07 0000 09"),
        ("{field: v, type: u8, default: 7}, {field: w, type: u8}", {"w": 1}, "07 01"),
        (COUNTED, {"a": [5, 6], "b": "é"}, "02 0506 c3a9"),
        (FLAGGED, {"has": False}, "00"),
        (
            "{field: k, type: u8}, {field: v, type: u8, when: {field: k, equals: [1, 2]}}",
            {"k": "2", "v": 5},
            "0205",
        ),
        ("{field: n, type: u8}, {field: a, type: u8, count: n, when: n}", {"a": [4]}, "01 04"),
        ("{field: n, type: u8}, {field: a, type: u8, count: n, when: n}", {}, "00"),
    ],
)
def test_what_rows_may_write(fields, body, data):
    assert packed(fields).check_message("m", NO_BODY if body is None else body) == []
    assert wire(fields).encode("m", body, 0) == b"\1" + bytes.fromhex(data)


def test_sending_does_not_change_a_body_that_robots_share():
    body = {"a": [5], "b": "x"}
    wire(COUNTED).encode("m", body, 0)
    assert body == {"a": [5], "b": "x"}


@pytest.mark.parametrize(
    ("fields", "body", "words"),
    [
        (UNITS, {"tik": 1, "units": []}, '"m" has no field "tik". Did you mean "tick"?'),
        (UNITS, {"units": []}, '"m" needs its field "tick".'),
        (UNITS, [1], '"m" must be a mapping, not [1].'),
        (UNITS, {"tick": 1.5, "units": []}, 'field "tick" of "m" must be a whole number, not 1.5.'),
        (UNITS, {"tick": -1, "units": []}, "is -1, but u32le holds 0 to 4294967295."),
        (UNITS, {"tick": STAMP, "units": []}, "$run.stamp needs a 64-bit type."),
        (
            UNITS,
            {"tick": 1, "units": [{"id": 1, "x": 0}, {"id": 1, "x": "far"}]},
            '"units[1].x" of "m" must be a n',
        ),
        (UNITS, {"tick": 1, "units": [{"id": 1, "x": 1e39}]}, "too large for f32le"),
        (UNITS, {"tick": 1, "units": [{"id": 1, "x": 0}] * 256}, "has 256 items, but u8 counts to 255"),
        ("{field: v, type: u8}", {"v": 1, "w": 2}, 'has no field "w". Its fields are: v.'),
        ("{field: v, type: bool}", {"v": "false"}, "must be true or false"),
        ("{field: v, type: u8, scale: 10}", {"v": 26}, "is 26, but u8 holds 0 to 25.5"),
        ("{field: v, type: u8, scale: 10}", {"v": float("nan")}, "must be a finite number"),
        ("{field: v, type: string, length: 2}", {"v": "剑"}, "has 3 bytes, but there is room for 2"),
        ("{field: v, type: string, length: zero}", {"v": "a\0b"}, "holds a zero"),
        ("{field: v, type: string, length: u8}", {"v": 5}, "must be text, not 5"),
        ("{field: v, type: string, length: u8, encoding: ascii}", {"v": "é"}, "character that ascii lacks"),
        ("{field: v, type: bytes, length: 2}", {"v": "a"}, "must have 2 bytes, not 1"),
        ("{field: v, type: bytes, length: u8}", {"v": {"hex": "1"}}, "pairs of hex digits"),
        (FLAGGED, {"has": False, "v": 1}, '"has" says that it is not sent'),
        (FLAGGED, {"has": True}, '"m" needs its field "v"'),
        (
            COUNTED,
            {"n": 3, "a": [1], "b": "xyz"},
            'field "a" of "m" has a size of 1, which is not what "n" says',
        ),
        (COUNTED, {"a": [1], "b": "xy"}, 'field "b" of "m" has a size of 2'),
        (COUNTED, {"a": [1] * 256, "b": "x" * 256}, 'field "n" of "m" is 256'),
    ],
)
def test_a_body_that_does_not_fit_is_refused_at_load_and_when_sent(fields, body, words):
    (mistake,) = packed(fields).check_message("m", body)
    assert words in mistake
    with pytest.raises(EncodeError, match=re.escape(words)):
        wire(fields).encode("m", body, 0)


def test_values_that_are_not_known_at_load_pass_but_no_body_does_not():
    declared = packed(f"{UNITS}, {FLAGGED}, {COUNTED}")
    body = {"tick": None, "units": [None, {"id": None, "x": 1}], "has": None, "v": 1, "a": None, "b": "x"}
    assert declared.check_message("m", body) == declared.check_message("m", None) == []
    assert '"m" needs its field "tick".' in declared.check_message("m", NO_BODY)


def test_a_stamp_is_not_rounded_to_a_short_float():
    assert "f32le would round" in packed("{field: v, type: f32le}").check_message("m", {"v": STAMP})[0]
    assert packed("{field: v, type: f64le}").check_message("m", {"v": STAMP}) == []


@pytest.mark.parametrize(
    ("fields", "data", "words"),
    [
        (UNITS, "01000000 02 0100 00000000 0200 00", 'field "units[1].x" of "m" at byte 13 needs 4 bytes'),
        (
            UNITS,
            "01000000 00 ffff",
            '"m" has 2 bytes too many: its layout ends at byte 5, after field "units"',
        ),
        ("{field: v, type: u8, count: i8}", "ff", "negative size, -1"),
        ("{field: v, type: u16le, count: rest}", "010203", 'field "v[1]" of "m" at byte 2'),
        ("{field: v, type: ivarint32}", "ffffffff1f", "more than 32 bits"),
        ("{field: v, type: varint}", "ff" * 11, "does not end within 10 bytes"),
        ("{field: v, type: string, length: u8}", "01ff", "at byte 1 is not utf-8 text"),
        ("{field: v, type: string, length: zero}", "6162", "no zero to end it"),
        (
            "{field: magic, type: u8, value: 9}",
            "08",
            'field "magic" of "m" at byte 0 is 8, but should always be 9',
        ),
    ],
)
def test_a_bad_body_is_named(fields, data, words):
    assert words in unreadable(wire(fields), b"\1" + bytes.fromhex(data)).reason


@pytest.mark.parametrize(
    "field",
    ["type: u8, count: u64be", "type: varint, count: u64be", "type: bytes, length: u64be"],
)
def test_a_lying_size_allocates_nothing(field):
    link = wire(f"{{field: v, {field}}}")
    tracemalloc.start()
    reasons = [unreadable(link, b"\1" + size.to_bytes(8) + b"abc").reason for size in (10**8, 2**64 - 1)]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10**6
    assert "100000000" in reasons[0]


def test_a_bad_body_costs_one_message_of_a_stream():
    link = packed("{field: v, type: u16be}", header=header("length u8", "id u8")).open("tcp://game")
    first, second = feed(link, b"\1\1a" + b"\2\1\0\5")
    assert ('field "v"' in first.reason, second) == (True, Message("m", {"v": 5}))


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        (
            "{field: v, type: u32}",
            'layouts.m.0.type: there is no type "u32". Give its byte order: u32le or u32be.',
        ),
        ("{field: v, type: float}", "f32le or f32be"),
        ("{field: v, type: uint8}", 'Did you mean "u8"?'),
        ("{field: v, type: strng, length: u8}", 'Did you mean "string"?'),
        ("{field: v}", "needs either a `type`, or `of`"),
        ("{type: u8}", "needs a name"),
        ("{field: a.b, type: u8}", "no dot"),
        ("{field: v, type: u8}, {field: v, type: u8}", 'layouts.m.1: there are two fields named "v"'),
        ("{field: v, type: string}", "needs a `length`"),
        ("{field: v, type: string, length: 0}", "write `length: zero`"),
        ("{field: v, type: string, length: u16}", "u16le or u16be"),
        ("{field: v, type: u8, length: 4}", "A list has a `count`"),
        ("{field: v, type: f32le, scale: 4}", "`scale` is for an integer"),
        ("{field: v, type: string, length: u8, encoding: utf-16}", "utf-16-le or utf-16-be"),
        ("{field: v, type: string, length: u8, encoding: hex}", 'no text encoding "hex"'),
        ("{field: v, type: string, length: u8, counts: units}", "`counts` has no effect"),
        ("{field: v, type: bytes, length: rest}, {field: w, type: u8}", "must be last"),
        ("{field: r, of: [{field: v, type: u8, count: rest}]}, {field: w, type: u8}", "must be last"),
        ("{field: v, type: bytes, length: rest, count: u8}", "at least one byte"),
        ("{field: n, type: u8}, {field: v, type: bytes, length: n, count: u8}", "at least one byte"),
        ("{field: v, of: [], count: u32le}", "at least one field"),
        ("{field: v, type: u8, count: n}, {field: n, type: u8}", "an earlier field of the same record"),
        ("{field: n, type: f32le}, {field: v, type: u8, count: n}", "needs a plain integer field"),
        ("{field: flag, type: u8}, {field: v, type: u8, when: flg}", 'Did you mean "flag"?'),
        ("{field: k, type: u8}, {field: v, type: u8, when: {field: k, equals: 256}}", "`equals` is 256"),
        ("{field: k, type: u8}, {field: v, type: u8, when: {field: k, mask: 256}}", "bits that u8 lacks"),
        ("{field: v, type: u8, default: 256}", "`default` is 256"),
        ("{field: v, type: u8, value: 1, default: 1}", "a constant has no `default`"),
        ("{pad: 2, type: u8}", "padding has no `type`"),
        ("{pad: 99999999999999999999}", "over max_frame_bytes"),
        ("{field: v, of: [" * 17 + "{field: v, type: u8}" + "]}" * 17, "limit of 16 levels"),
    ],
)
def test_a_mistake_in_a_layout(fields, words):
    assert words in refusal(fields)


ONE = [{"field": "v", "type": "u8"}]


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"layouts": {"bear": ONE}}, 'has an id in `messages`. Did you mean "bare"?'),
        ({"layouts": {}}, "needs `layouts`"),
        ({"layouts": {"m": "pont"}, "records": {"point": ONE}}, 'Did you mean "point"?'),
        ({"send": {"layouts": {"m": ONE}}, "receive": {"layouts": {"m": ONE}}}, "has its own layout"),
        ({"records": {"point": ONE}}, "no layout uses it"),
        ({"layouts": {"m": "r"}, "records": {"r": [{"field": "v", "type": "r"}]}}, "cannot hold itself"),
        ({"fields": {"seq": "v"}}, "declare the seq in the `header`"),
        ({"fields": {"error": "vv"}}, 'has a field "vv". Did you mean "v"?'),
        ({"fields": {"error": "v"}, "success": "ok"}, 'never "ok"'),
        ({"constants": {"v": 1}}, "a field with a `value`"),
    ],
)
def test_a_mistake_around_the_layouts(more, words):
    assert words in refusal("{field: v, type: u8}", **more)


def test_layouts_need_their_body_format():
    with pytest.raises(InputError, match="need `body: struct`"):
        protocol(send={"layouts": {"m": ONE}})


def test_records_cannot_multiply_past_a_frame():
    records = {f"r{at}": [{"field": f"f{n}", "type": f"r{at + 1}"} for n in range(9)] for at in range(12)}
    with pytest.raises(InputError, match="over max_frame_bytes"):
        packed("{field: v, type: r0}", records={**records, "r12": ONE})


def test_a_direction_overrides_one_layout_and_keeps_the_others():
    link = wire(
        "", layouts={"m": ONE, "bare": ONE}, receive={"layouts": {"m": [{"field": "w", "type": "i8"}]}}
    )
    assert feed(link, link.encode("m", {"v": 255}, 0)) == [Message("m", {"w": -1})]
    assert feed(link, b"\2\3") == [Message("bare", {"v": 3})]


def test_a_message_with_no_layout_is_raw():
    declared = packed(UNITS)
    link = declared.open("udp://game")
    assert feed(link, b"\2abc") == [Message("bare", {"data": b"abc"})]
    assert (link.encode("bare", None, 0), link.encode("bare", {"data": b"abc"}, 0)) == (b"\2", b"\2abc")
    assert "has no layout" in declared.check_message("bare", {"x": 1})[0]


def test_without_a_table_a_layout_goes_by_its_id():
    link = wire("", messages=None, layouts={7: ONE})
    assert feed(link, link.encode("7", {"v": 1}, 0)) == [Message("7", {"v": 1})]


def test_without_ids_a_misspelt_name_is_not_sent_empty():
    declared = packed("", header=[], messages=None, layouts={"input": ONE, "message": ONE})
    assert declared.check_message("inptu", NO_BODY) == ['"inptu" has no layout. Did you mean "input"?']
    assert feed(declared.open("udp://game"), b"\5") == [Message("message", {"v": 5})]


def test_a_push_that_nobody_reads_is_not_decoded():
    assert feed(packed(UNITS).open("udp://game", wanted=frozenset()), b"\1short") == [Message("m")]


def test_a_list_is_built_only_when_a_row_looks():
    frame = wire(UNITS).encode("m", {"tick": 9, "units": [{"id": 4, "x": 0.5}]}, 0)
    (message,) = feed(packed(UNITS).open("udp://game", lazy=True), frame)
    assert (dig(message.body, ["tick"]), bool(message.body.unread)) == (9, True)
    assert wire(UNITS).encode("m", message.body, 0) == frame
    assert dig(message.body, ["units", "0", "x"]) == 0.5
    assert plain(message.body) == {"tick": 9, "units": [{"id": 4, "x": 0.5}]}


def test_an_error_code_in_the_body_decides_even_if_the_rest_is_missing():
    link = wire("{field: result, type: u8}, {field: uid, type: u16be}", fields={"error": "result"})
    assert [feed(link, frame)[0].error for frame in (b"\1\0\0\1", b"\1\4\0\0", b"\1\4")] == [None, 4, 4]
    assert 'field "uid"' in unreadable(link, b"\1\0").reason


@pytest.mark.parametrize(
    ("fields", "frame"),
    [
        (header("length u16le all", "seq u16le", "id u8"), "0700 0201 01 0500"),
        (header("seq u16be", "length varint rest", "id varint"), "0102 03 01 0500"),
        ([{"field": "v", "type": "u24be", "default": 6}, *header("id u8")], "000006 01 0500"),
    ],
)
def test_a_fixed_message_has_the_declared_header(fields, frame):
    assert wire("{field: v, type: u16le}", header=fields).encode("m", {"v": 5}, 258) == bytes.fromhex(frame)


def test_the_declared_type_of_a_field():
    declared = packed(UNITS)
    assert declared.field_type("receive", "m", "tick") == DeclaredField("integer", 32, False, "u32le")
    kinds = {"units": "list", "units.0": "record", "units.-1.x": "float", "units.length": "integer"}
    for field, kind in (kinds | {"units.x": "missing", "tick.low": "missing"}).items():
        assert declared.field_type("send", "m", field).kind == kind
    assert declared.field_type("receive", "m", "tik").text == '"m" has no field "tik". Did you mean "tick"?'
    assert "has no layout" in declared.field_type("receive", "bare", "tick").text
    assert protocol().field_type("receive", "m", "tick") is None
