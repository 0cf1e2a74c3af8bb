"""Where the protobuf definitions are found, which type a name means, and ids taken from them."""

import pytest

from robots.cluster.bundle import pack, unpack
from robots.files import InputError
from robots.scenario import load_scenario
from robots.wire import Message, WireError
from tests.wire.helpers import feed, header, protocol

ID = header("id u8")


@pytest.mark.parametrize(
    ("messages", "request_id", "reply_id"),
    [
        ({"option": "wire_id"}, 11, 12),
        ({"option": "(ids.wire_id)"}, 11, 12),
        ({"option": "shared_id"}, 1, 1),
        ({"enum": "CmdId"}, 11, 12),
        ({"enum": "CmdId", "value": "CMD_ID"}, 11, 12),
        ({"enum": "Msg", "prefix": "M_"}, 1, 2),
    ],
)
def test_ids_come_from_the_definitions_and_tell_the_package(with_protos, messages, request_id, reply_id):
    wire = with_protos(header=ID, messages=messages, replies={"*Req": "*Rsp"}).open("tcp://game")
    assert wire.encode("KnockReq", None, 0) == bytes([request_id])
    assert feed(wire, bytes([reply_id, 8, 5])) == [Message("KnockRsp", {"own": 5})]


@pytest.mark.parametrize(
    ("messages", "told"),
    [
        ({"option": "wireid"}, 'Did you mean "wire_id"?'),
        ({"option": "note"}, "must be a whole number or an enum"),
        ({"option": "wire_id", "prefix": "M_"}, '"prefix" cannot stand beside `option`'),
        ({"option": "shared_id"}, "both have id 1. If one answers the other, say so in `replies`"),
        ({"enum": "Meta"}, "write {enum: Meta, value: ID}"),
        ({"enum": "CmdId", "value": "CMDID"}, 'Did you mean "CMD_ID"?'),
        ({"enum": "KnockReq.CmdId"}, "write {enum: CmdId, value: CMD_ID}"),
        ({"enum": "Msg"}, "Try `prefix: M_`"),
        ({"enum": "Msg", "prefix": "MSG_"}, 'no value of Msg begins with "MSG_"'),
        ({"KnockRsp": 1}, "could be ids.KnockRsp or other.KnockRsp. Say which with `types"),
    ],
)
def test_a_wrong_attempt_is_told_what_to_write(with_protos, messages, told):
    with pytest.raises(InputError) as caught:
        with_protos(header=ID, messages=messages)
    assert told in str(caught.value)


def test_a_shared_name_is_settled_by_types_or_by_being_at_the_top(with_protos):
    declared = with_protos(
        header=ID, messages={"KnockRsp": 1, "Room": 2}, types={"KnockRsp": "other.KnockRsp"}
    )
    bodies = [feed(declared.open("tcp://game"), data)[0].body for data in (b"\x01\x08\x05", b"\x02")]
    assert bodies == [{"foreign": 5}, {"id": "", "self": None}]


def test_a_shared_name_that_only_the_server_brings_is_no_empty_reply(with_protos):
    fields = {"name": "ref", "payload": "data"}
    declared = with_protos(envelope="Typed", fields=fields, constants={"version": 1, "kind": "HELLO"})
    with pytest.raises(WireError, match=r"could be ids\.KnockRsp or other\.KnockRsp"):
        declared.receiving.body.decode(b"\x1a\x08KnockRsp", Message("message"))


def test_a_listed_name_with_no_type_is_a_warning(with_protos):
    ((_, warning),) = with_protos(header=ID, messages={"Room": 1, "Problen": 2}).warnings
    assert 'its body is never read. Did you mean "Problem"?' in warning


@pytest.fixture
def project(tmp_path):
    files = {
        "protos/shop/buy.proto": 'syntax = "proto3"; import "base.proto"; message Buy { Item item = 1; }',
        "protos/base.proto": 'syntax = "proto3"; message Item { int32 id = 1; }',
        "protos/._base.proto": "what macOS adds",
        "protos/README.md": "notes",
        "empty/README.md": "notes",
        "rows.yaml": "- {id: buy, op: call, param: {name: Buy, body: {item: {id: 1}}}, next: 0}",
    }
    for name, text in files.items():
        (tmp_path / "game" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "game" / name).write_text(text)
    return tmp_path / "game"


@pytest.mark.parametrize("proto", ["proto: protos", "proto: protos/*/*, proto_paths: protos"])
def test_a_folder_or_a_glob_travels_to_a_worker(project, tmp_path, proto):
    (project / "scenario.yaml").write_text(
        f"target: {{url: 'ws://game', protocol: {{body: protobuf, {proto}, types: {{'*': Buy}}}}}}\n"
        "tables: [rows.yaml]\nrobots: {buyer: {states: {buy: {path: buy}}}}"
    )
    bundle = pack(load_scenario(project / "scenario.yaml"))
    assert bundle.files.keys() == {"scenario.yaml", "rows.yaml", "protos/base.proto", "protos/shop/buy.proto"}
    project.rename(tmp_path / "gone")
    wire = unpack(bundle, tmp_path).playbook.endpoints["main"].protocol.open("tcp://game")
    assert wire.encode("Buy", {"item": {"id": 1}}, 0) == bytes.fromhex("0a020801")


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ({"proto": "empty"}, '"empty" has no .proto files'),
        ({"proto": "protos/**/*.prto"}, "has no .proto files"),
        ({"proto": "protos", "proto_paths": "nowhere"}, 'there is no folder "nowhere"'),
        ({"proto": "protos", "proto_paths": "empty"}, "no file is imported from it"),
        ({"proto": "protos/shop"}, "Imports are found from the folders in `proto_paths`"),
    ],
)
def test_a_place_with_no_definitions_is_a_mistake(project, declared, told):
    with pytest.raises(InputError, match=told):
        protocol({"folder": project}, body="protobuf", **declared)
