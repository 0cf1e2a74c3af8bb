"""Mistakes in a declared protocol are found at load."""

import subprocess
import sys

import pytest

from robots.files import InputError
from robots.wire import TlsSpec
from tests.wire.helpers import FIELDS, LENGTH, header, protocol

WITH_ID = header("length u16be", "id u8")


@pytest.mark.parametrize(
    ("declared", "told"),
    [
        ({"header": header("lenght u8")}, 'protocol.header.0: header field "lenght" is not length'),
        ({"header": header("length u8", "length u8")}, "two fields named"),
        ({"header": header("length u8", "id u8 all")}, "`counts` belongs on the length field"),
        ({"header": [{"field": "magic", "type": "u8", "value": 256}]}, "256 does not fit u8"),
        ({"header": [{**LENGTH, "value": 1}]}, "the length is computed"),
        ({"receive": {"header": header("flags u8")}}, "protocol.receive.header.0"),
        ({"header": WITH_ID, "messages": {"a": 256}}, 'protocol.messages.a: id 256 of "a" does not fit'),
        ({"header": WITH_ID, "messages": {"a": 1, "b": 1}}, '"b" and "a" both have id 1'),
        ({"header": WITH_ID, "messages": {"a": "one"}}, "must be a whole number"),
        ({"header": WITH_ID, "messages": "ids.csv"}, "ids.csv"),
        ({"messages": {"enum": "MsgId"}}, "need `proto`"),
        ({"body": "protobuf"}, "needs `proto`"),
        ({"proto": "game.proto"}, "need `body: protobuf`"),
        ({"body": "raw", "fields": FIELDS}, "a raw body has no keys"),
        ({"fields": {"name": "op", "seq": "op"}}, "a key of its own"),
        ({"replies": {"Req": "*Rsp"}}, "a pattern has one `*`"),
        ({"header": header("length u8", "seq u8"), "max_seq": 300}, "no higher than 255"),
        ({"codec": "mine"}, 'no plug-in has a @codec named "mine"'),
        ({"transforms": ["zlip"]}, 'Did you mean "zlib"?'),
    ],
)
def test_a_mistake_is_named_where_it_stands(declared, told):
    with pytest.raises(InputError) as caught:
        protocol(**declared)
    assert told in str(caught.value)


def test_all_mistakes_come_at_once():
    with pytest.raises(InputError) as caught:
        protocol({"tls": TlsSpec(ca="absent.pem")}, header=header("length u8", "id u8 all"), codec="mine")
    assert len(caught.value.problems) == 3


def test_a_certificate_that_is_not_one_is_refused(tmp_path):
    (tmp_path / "ca.pem").write_text("not a certificate")
    with pytest.raises(InputError, match="must be PEM files"):
        protocol({"tls": TlsSpec(ca="ca.pem"), "folder": tmp_path}, fields=FIELDS)


def test_forgetting_the_name_field_is_a_warning():
    assert "sent without their names" in protocol(header=[LENGTH]).warnings[0][1]
    assert protocol(header=[LENGTH], fields=FIELDS).warnings == ()


def test_ids_come_from_a_sheet_as_designers_save_it(tmp_path):
    sheet = "Message ids\n\nID;Name;Notes\n1.0;login;登录\n\n0x10;shop.buy;\n"
    (tmp_path / "ids.csv").write_text(sheet, encoding="utf-8-sig")
    declared = protocol({"folder": tmp_path}, header=WITH_ID, messages="ids.csv")
    assert declared.open("tcp://game").encode("shop.buy", None, 0) == b"\x00\x02\x10{}"
    assert declared.files == (tmp_path / "ids.csv",)


def test_a_sheet_with_no_ids_is_refused(tmp_path):
    (tmp_path / "ids.csv").write_text("name,id\n")
    with pytest.raises(InputError, match="has no rows"):
        protocol({"folder": tmp_path}, header=WITH_ID, messages="ids.csv")


def test_rows_are_checked_against_the_id_tables():
    declared = protocol(header=WITH_ID, send={"messages": {"login": 1}}, receive={"messages": {"welcome": 1}})
    assert declared.check_message("login", {}) == declared.check_incoming("welcome") == []
    assert 'Did you mean "login"?' in declared.check_message("logon", {})[0]
    assert "cannot arrive" in declared.check_incoming("login")[0]


def test_only_a_websocket_can_do_without_a_length():
    declared = protocol(fields=FIELDS)
    assert declared.check_url("wss://game") == []
    assert "length field" in declared.check_url("tcp://game:1")[0]
    assert "must begin with" in declared.check_url("http://game")[0]


def test_a_plain_protocol_imports_neither_ssl_nor_protobuf():
    script = (
        "import sys; from robots.wire import *; build_protocol(ProtocolSpec()).open('tcp://game');"
        "print([name for name in ('ssl', 'google.protobuf', 'websockets') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
