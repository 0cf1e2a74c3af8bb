"""Which protobuf replies are refusals, and envelopes. The bytes are spelt out by the published encoding."""

import pytest

from robots.files import InputError
from robots.wire import Message, WireError
from robots.wire.message import Unreadable
from tests.wire.helpers import feed, header

WRAPPER = {"envelope": "Wrapper", "fields": {"payload": "kind", "seq": "ref", "error": "problem"}}
TYPED = {"envelope": "Typed", "messages": {"enum": "Kind"}, "constants": {"version": 7}}


def read(declared, data):
    (message,) = feed(declared.open("tcp://game"), bytes.fromhex(data))
    return message


@pytest.mark.parametrize(
    ("kind", "field", "success", "errors"),
    [
        ("Reply", "plain", [], {"": None, "0805": 5}),
        ("Reply", "plain", 200, {"": 0, "08c801": None}),
        ("Reply", "maybe", [], {"": None, "1000": None, "1005": 5}),
        ("Reply", "maybe", 200, {"": None, "1000": 0}),
        ("Reply", "member", [], {"": None, "2200": None, "1800": 0, "1805": 5}),
        ("Reply", "member", 0, {"1800": None, "1805": 5}),
        ("Reply", "fault", [], {"": None, "2a00": 0, "2a020805": 5}),
        ("Reply", "fault", 0, {"2a00": None, "2a020805": 5}),
        ("Reply", "fault.code", [], {"": None, "2a00": None, "2a020805": 5}),
        ("Reply", "fault.code", 200, {"": None, "2a00": 0}),
        ("Reply", "bare", [], {"": None, "5a00": "bare"}),
        ("Reply", "wrapped", [], {"": None, "3200": None, "32020805": 5}),
        ("Reply", "text", [], {"": None, "3a026e6f": "no"}),
        ("Reply", "ok", True, {"": False, "4001": None}),
        ("Reply", "why", [], {"": None, "4801": "FULL", "4809": 9}),
        ("Reply", "why", "CROWDED", {"": "FINE", "4801": None}),
        ("Reply", "faults", [], {"": None, "5200 52020805": 0}),
        ("Answer", "code", "DONE", {"": None, "0801": None, "0803": "BUSY", "0809": 9, "0800": 0}),
        ("Answer", "code", [], {"": None, "0809": 9, "08ffffffffffffffffff01": -1}),
        ("Answer", "result", 1, {"": None, "1002": 2}),
        ("Answer", "codes", "DONE", {"1801": None, "1801 1809": 9}),
        ("Edition", "explicit", 200, {"": None, "0800": 0}),
        ("Edition", "implicit", 200, {"": 0}),
        ("Edition", "outcome", [], {"": None, "1800": None, "1801": "BAD", "1809": 9}),
        ("Box", "hello.err", [], {"": None, "a20600": None, "a206021005": 5}),
    ],
)
def test_a_reply_is_judged_by_presence_and_then_by_value(with_protos, kind, field, success, errors):
    declared = with_protos(
        header=header("id u8"), messages={kind: 1}, fields={"error": field}, success=success
    )
    assert {data: read(declared, f"01 {data}").error for data in errors} == errors


def test_a_reply_without_its_required_code_is_no_success(with_protos):
    declared = with_protos(header=header("id u8"), messages={"Strict": 1}, fields={"error": "code"})
    assert read(declared, "01 0809").error == 9
    with pytest.raises(WireError, match='Strict lacks its required field "code"'):
        declared.receiving.body.decode(b"", Message("Strict"))


def test_a_member_of_the_envelope_is_a_refusal_even_with_code_0(with_protos):
    declared = with_protos(**WRAPPER)
    assert read(declared, "0a0137 1a00") == Message("problem", {"code": 0, "text": ""}, 7, 0)
    assert read(declared, "0a0137 2200").error is None
    # An acknowledgement holds nothing but the request's id.
    assert read(declared, "0a0137") == Message("message", {}, 7, None, known=False)


def test_a_code_inside_a_member_needs_success_to_be_one(with_protos):
    fields = {**WRAPPER["fields"], "error": "problem.code"}
    strict, lenient = (with_protos(envelope="Wrapper", fields=fields, success=codes) for codes in ([], 0))
    assert [read(strict, data).error for data in ("1a00", "1a020804", "2200")] == [0, 4, None]
    assert [read(lenient, data).error for data in ("1a00", "1a020804", "2200")] == [None, 4, None]
    assert ("add `success: 0`" in strict.warnings[0][1], lenient.warnings) == (True, ())


def test_a_request_id_may_be_text(with_protos):
    declared = with_protos(**WRAPPER)
    wire = declared.open("tcp://game")
    assert wire.encode("knock", None, 1) == b"\x0a\x011\x12\x00"
    assert wire.encode("knock", None, 0) == b"\x12\x00"
    assert [read(declared, data).seq for data in ("0a023132 2200", "0a0178 2200", "2200")] == [12, 0, 0]


def test_the_sequence_number_wins_over_one_that_a_row_sends_back(with_protos):
    wire = with_protos(header=header("id u8"), messages={"Box": 1}, fields={"seq": "ref"}).open("tcp://game")
    assert wire.encode("Box", {"ref": 3}, 9) == bytes.fromhex("01 0809")


def test_an_envelope_holds_the_message_as_an_extension(with_protos):
    declared = with_protos(envelope="Box", fields={"payload": "extensions", "seq": "ref", "error": "err"})
    wire = declared.open("tcp://game")
    assert wire.encode("hello", {"who": "a"}, 5) == bytes.fromhex("0805 a20603 0a0161")
    assert wire.encode("Leave.ext", None, 5) == bytes.fromhex("0805 ba0600")
    assert read(declared, "0805 a20602 1004") == Message("hello", {"who": None, "err": 4}, 5, 4)
    assert read(declared, "0805 b20600").name == "Join.ext"
    # An extension that we do not know may hold the error code.
    assert read(declared, "0805 c20602 1004").error == "unreadable reply (message)"


def test_an_envelope_may_have_both_an_id_and_a_member(with_protos):
    wire = with_protos(**TYPED, fields={"name": "kind", "payload": "body"}).open("tcp://game")
    assert wire.encode("entry", None, 0) == bytes.fromhex("0802 1007 3200")


def test_a_success_on_the_envelope_does_not_hide_a_refusal_inside(with_protos):
    declared = with_protos(**TYPED, fields={"name": "kind", "payload": "data", "error": "err"})
    assert read(declared, "0801 2000 3a021004").error == 4
    assert read(declared, "0809 3a021004") == Message("id 9", {}, known=False)


def test_an_unreadable_payload_still_tells_which_request_it_answers(with_protos):
    declared = with_protos(**TYPED, fields={"name": "kind", "payload": "data", "seq": "ref"})
    message = Message("message")
    with pytest.raises(WireError, match="not a protobuf Hello"):
        declared.receiving.body.decode(bytes.fromhex("0801 1a0135 3a01ff"), message)
    assert (message.name, message.seq) == ("Hello", 5)


def of(kind, **more):
    return {"header": header("id u8"), "messages": {kind: 1}, **more}


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ({"envelope": "Wrapper", "fields": {"payload": "kind", "error": "plain"}}, 'has a field "plain"'),
        (of("Reply", fields={"error": "code"}), 'Did you mean "fault.code"?'),
        (of("Reply", fields={"error": "fault.plain"}), 'no message has a field "fault.plain"'),
        (of("Reply", fields={"error": "tally"}), "cannot be the `error`"),
        (of("Reply", fields={"seq": "ok"}), "cannot be the `seq`"),
        (of("Reply", fields={"seq": "ref"}), 'no message has a field "ref"'),
        (of("Reply", fields={"error": "why"}, success="FIN"), 'never "FIN". Did you mean "FINE"?'),
        (of("Reply", fields={"error": "ok"}, success=1), 'never "1"'),
        (of("Reply", fields={"error": "bare"}, success=0), 'never "0"'),
        (of("Reply", constants={"plan": 1}), 'has a field "plan". Did you mean "plain"?'),
        ({"envelope": "Box", "fields": {"seq": "ref"}}, "Write `payload: extensions`."),
        ({**WRAPPER, "constants": {"version": 1}}, 'Wrapper has no field "version"'),
        ({**WRAPPER, "types": {"knock": "Knock"}}, "the envelope gives each message its type"),
        ({**WRAPPER, "replies": {"knock": "rom"}}, 'Did you mean "room"?'),
        ({**WRAPPER, "messages": {"knock": 1}}, "ids need an `id` field"),
        ({**TYPED, "constants": {}, "fields": {"name": "kind", "payload": "data"}}, 'requires "version"'),
        ({**TYPED, "constants": {"version": "a"}, "fields": {"name": "kind", "payload": "data"}}, "32-bit"),
        ({"envelope": "Typed", "fields": {"name": "kind", "payload": "data"}}, "{enum: old.Typed.Kind}"),
        (of("Reply", types={"Replay": "Room"}), '"Replay" fits no message. Did you mean "Reply"?'),
        (of("Reply", types={"*": "*Msg"}), 'turns "Reply" into "ReplyMsg", which is not a type'),
        ({"header": header("id u8"), "types": {"login": "Room"}}, "a message's name is its id"),
        (of("Reply", proto_paths="."), "a descriptor set holds its own imports"),
    ],
)
def test_a_setting_that_the_definitions_cannot_serve_is_a_mistake(with_protos, declared, told):
    with pytest.raises(InputError) as caught:
        with_protos(**declared)
    assert told in str(caught.value)


def test_a_damaged_member_fails_the_request_that_its_envelope_names(with_protos):
    message = read(with_protos(**WRAPPER), "0a0137 1a01ff")
    assert (type(message), message.seq) == (Unreadable, 7)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("FULL", ""),
        ("9", ""),
        ("CROWDED", 'is called "FULL"'),
        ("1", 'is called "FULL"'),
        ("FUL", 'mean "FULL"'),
    ],
)
def test_an_allowed_code_that_can_never_match_is_a_mistake(with_protos, code, told):
    declared = with_protos(header=header("id u8"), messages={"Reply": 1}, fields={"error": "why"})
    assert [told in mistake for mistake in declared.check_allowed("Reply", code)] == [True] * bool(told)


@pytest.mark.parametrize("before", [b"", bytes(12)])
def test_the_sample_of_an_unreadable_reply_shows_no_part_of_a_token(with_protos, before):
    data = before + b"\x12\x20" + b"QzJwQzJwQzJwQzJwQzJw"
    reason = read(with_protos(**WRAPPER), data.hex()).reason
    assert "12 20 2a" in reason
    assert "Qz" not in reason and b"Qz".hex(" ") not in reason
