"""Protobuf from the user's own definitions. Expected bytes follow the published encoding."""

import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.behaviour.matching import matches
from robots.behaviour.values import dig
from robots.files import InputError
from robots.wire import EncodeError, Message, WireError
from robots.wire.message import LazyBody, plain
from tests.wire.helpers import feed, header, protocol, seeded

HERE = Path(__file__).parent
HEADER = header("length u16be", "id u8", "seq u8")
IDS = {"enum": "MsgId", "prefix": "MSG_"}


@pytest.fixture(scope="module")
def declare(tmp_path_factory):
    """Protocols from a descriptor set, which is compiled once."""
    compiled = tmp_path_factory.mktemp("proto") / "game.pb"
    protoc = [sys.executable, "-m", "grpc_tools.protoc", "--include_imports"]
    subprocess.run([*protoc, f"-I{HERE}", f"-o{compiled}", "game.proto"], check=True)
    return lambda **declared: protocol(body="protobuf", proto=str(compiled), **declared)


@pytest.fixture(scope="module")
def game():
    declared = {"header": HEADER, "messages": IDS, "fields": {"error": "code"}}
    return protocol({"folder": HERE}, body="protobuf", proto="game.proto", **declared)


def test_a_request_is_written_from_a_plain_mapping(game):
    frame = game.open("tcp://game").encode("LoginReq", {"account": "a", "ticket": "t", "gift": {"id": 7}}, 9)
    assert frame == bytes.fromhex("000a 01 09  0a0161 120174 1a020807")
    assert set(game.files) == {HERE / "game.proto"}


def test_a_reply_is_a_plain_dict_with_defaults_and_whole_64_bit_numbers(game):
    (reply,) = feed(game.open("tcp://game"), bytes.fromhex("0007 02 09  10 808080808020"))
    assert reply == Message("LoginRsp", {"code": "OK", "uid": 2**40, "at": None}, 9)


def test_an_enum_error_goes_by_its_name(game):
    assert feed(game.open("tcp://game"), bytes.fromhex("0002 02 09 0804"))[0].error == "BANNED"


@pytest.mark.parametrize("success", ["BANNED", 4])
def test_an_enum_success_code_is_given_by_name_or_number(declare, success):
    wire = declare(header=HEADER, messages=IDS, fields={"error": "code"}, success=success).open("tcp://game")
    assert [m.error for m in feed(wire, bytes.fromhex("0002 02 09 0804  0000 02 0a"))] == [None, "OK"]


def test_an_id_with_no_type_is_unknown_not_fatal(game):
    messages = feed(game.open("tcp://game"), bytes.fromhex("0001 00 00 ff  0001 63 00 ff"))
    assert [(m.name, m.known) for m in messages] == [("NONE", False), ("id 99", False)]


@seeded(40)
@given(
    st.fixed_dictionaries(
        {
            "items": st.lists(
                st.fixed_dictionaries({"id": st.integers(-(2**31), 2**31 - 1), "count": st.integers(0, 9)})
            ),
            "titles": st.dictionaries(st.integers(0, 9), st.text(max_size=3)),
            "codes": st.lists(st.sampled_from(["OK", "BANNED", 77])),
            "mail": st.none() | st.text(max_size=3),
            "bought": st.none(),
        }
    )
)
def test_whatever_is_received_can_be_sent_back(game, body):
    wire = game.open("tcp://game")
    assert feed(wire, wire.encode("BagChanged", body, 0)) == [Message("BagChanged", body)]


@seeded(80)
@given(st.integers(0, 4), st.binary(max_size=20))
def test_any_bytes_give_a_message_or_a_wire_error(game, number, body):
    try:
        assert len(feed(game.open("tcp://game"), bytes([0, len(body), number, 1]) + body)) == 1
    except WireError as error:
        assert "is not a protobuf" in str(error)


@pytest.mark.parametrize(
    ("name", "body", "told"),
    [
        ("LoginReg", {}, 'Did you mean "LoginReq"?'),
        ("LoginReq", {"acount": None}, 'LoginReq has no field "acount". Did you mean "account"?'),
        ("LoginReq", {"account": 7}, "LoginReq.account must be text"),
        ("LoginReq", {"gift": {"count": -1}}, "Item.count must be a 32-bit whole number from 0"),
        ("LoginReq", {"gift": 3}, "Item must be a mapping"),
        ("LoginRsp", {"code": "BANED"}, 'Did you mean "BANNED"?'),
        ("BagChanged", {"items": {"id": 1}}, "must be a list"),
        ("BagChanged", {"items": [{"id": "x"}]}, "Item.id must be"),
        ("BagChanged", {"titles": {"a": "b"}}, "a key of BagChanged.titles"),
        ("BagChanged", {"mail": "m", "bought": True}, "only one of mail, bought"),
    ],
)
def test_rows_are_checked_against_the_types_at_load(game, name, body, told):
    (mistake,) = game.check_message(name, body)
    assert told in mistake


def test_values_known_only_in_play_are_checked_then(game):
    assert game.check_message("LoginReq", {"account": None, "gift": {"id": None}}) == []
    with pytest.raises(EncodeError, match=r"Item\.id must be a 32-bit whole number, not 'x'"):
        game.open("tcp://game").encode("LoginReq", {"gift": {"id": "x"}}, 1)


@pytest.mark.parametrize(
    ("body", "told"),
    [({"codes": ""}, "must be a list"), ({"mail": "m", "bought": True}, "only one of mail, bought")],
)
def test_a_value_that_protobuf_would_quietly_change_is_refused(game, body, told):
    with pytest.raises(EncodeError, match=told):
        game.open("tcp://game").encode("BagChanged", body, 1)


def test_one_id_may_have_a_type_for_each_direction(declare):
    wire = declare(
        header=HEADER, messages={"Login": 1}, send={"types": {"*": "*Req"}}, receive={"types": {"*": "*Rsp"}}
    ).open("tcp://game")
    assert wire.encode("Login", {"account": "a"}, 1) == bytes.fromhex("0003 01 01 0a0161")
    assert feed(wire, bytes.fromhex("0002 01 01 1005"))[0].body["uid"] == 5


def test_the_sequence_number_may_lie_in_a_head_that_messages_share(declare):
    declared = declare(header=header("length u8", "id u8"), messages={"Poll": 1}, fields={"seq": "head.seq"})
    wire, frame = declared.open("tcp://game"), bytes.fromhex("07 01 0a05 0809 120174")
    assert wire.encode("Poll", {"head": {"token": "t"}}, 9) == frame
    assert feed(wire, frame)[0].seq == 9


def test_a_reply_whose_error_code_cannot_be_read_is_no_success(game):
    unlisted, empty = feed(game.open("tcp://game"), bytes.fromhex("0002 63 09 0804  0000 63 0a"))
    assert (unlisted.error, empty.error) == ("unreadable reply (id 99)", None)


def test_an_envelope_holds_the_message_as_bytes(declare):
    fields = {"name": "id", "seq": "seq", "error": "status", "payload": "data"}
    wire = declare(envelope="Packet", fields=fields, messages=IDS).open("tcp://game")
    assert wire.encode("LoginReq", {"account": "a"}, 5) == bytes.fromhex("0801 1005 2203 0a0161")
    assert feed(wire, bytes.fromhex("0802 1005 1809 2202 1007")) == [
        Message("LoginRsp", {"code": "OK", "uid": 7, "at": None}, 5, 9)
    ]


def test_an_envelope_holds_the_message_in_a_oneof(declare):
    declared = declare(envelope="Frame", fields={"seq": "seq", "error": "code", "payload": "kind"})
    wire = declared.open("tcp://game")
    assert wire.encode("login", None, 5) == bytes.fromhex("0805 1200")
    (reply,) = feed(wire, bytes.fromhex("0805 1a02 0804"))
    assert (reply.name, reply.seq, reply.error) == ("welcome", 5, "BANNED")
    assert feed(wire, bytes.fromhex("7a00"))[0].known is False
    assert 'Did you mean "welcome"?' in declared.check_incoming("welcom")[0]


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ({"messages": {"enum": "MsgID"}}, 'Did you mean "MsgId"?'),
        ({"types": {"login": "Logn"}}, 'no message "Logn"'),
        ({"fields": {"name": "id"}}, "cannot name its own type"),
        ({"header": header("length u16be")}, "nothing says which type"),
        ({"envelope": "Packet", "fields": {"name": "id", "payload": "seq"}}, "needs a `payload`"),
        ({"envelope": "Packet", "fields": {"seq": "count", "payload": "data"}}, 'no plain field "count"'),
        (
            {"header": HEADER, "fields": {"error": "cod"}},
            'no message has a field "cod". Did you mean "code"?',
        ),
    ],
)
def test_a_mistake_in_the_declaration_is_named(declare, declared, told):
    with pytest.raises(InputError) as caught:
        declare(**declared)
    assert told in str(caught.value)


def test_a_mistake_in_an_imported_file_has_its_line(tmp_path):
    (tmp_path / "a.proto").write_text('syntax = "proto3";\nimport "b.proto";\n')
    (tmp_path / "b.proto").write_text('syntax = "proto3";\n\nmessage B { Nope n = 1; }\n')
    with pytest.raises(InputError, match=r'b\.proto:3: "Nope" is not defined'):
        protocol({"folder": tmp_path}, body="protobuf", proto="a.proto")


def test_a_file_that_is_no_descriptor_set_is_refused(tmp_path):
    (tmp_path / "game.pb").write_text("hello there")
    with pytest.raises(InputError, match="not a whole descriptor set"):
        protocol({"folder": tmp_path}, body="protobuf", proto="game.pb")


@pytest.mark.parametrize(
    "data",
    ["0000 03 00", "000f 03 00  0a04 0801 1002  1a0104  2201 6d 2801", "000b 02 00  0804 1007 1a03 089601"],
)
def test_a_lazy_body_gives_what_the_plain_one_does_wherever_a_row_looks(game, data):
    data = bytes.fromhex(data)
    data = (len(data) - 4).to_bytes(2) + data[2:]
    (eager,) = feed(game.open("tcp://game"), data)
    places = (
        "code uid at at.seconds at.x items items.0.count items.length titles codes.0 mail bought length x"
    )
    for place in ["", *places.split()]:
        (lazy,) = feed(game.open("tcp://game", lazy=True), data)
        keys = place.split(".") if place else []
        assert isinstance(lazy.body, LazyBody)
        assert plain(dig(lazy.body, keys, "absent")) == dig(eager.body, keys, "absent")
    assert matches(lazy.body, eager.body)
    assert not matches(lazy.body, {"uid": {"above": 7}})
