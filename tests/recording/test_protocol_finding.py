"""Protocols that games use, found from their bytes."""

import gzip
import random
import struct
import zlib

import msgpack
import pytest

from robots.files import InputError
from tests.recording.layouts import Field, frame
from tests.recording.talk import (
    as_json,
    conversation,
    heard,
    lobby,
    over_tcp,
    over_websocket,
    rounds,
    understood,
    with_length,
)

LENGTH = {"field": "length", "type": "u32be", "counts": "body"}


def exchange(request, reply, count=12):
    """`request` and `reply` make a document from a number, a name and a content."""
    for seq, name, asked, answered in rounds(count):
        yield True, request(seq, name, asked)
        yield False, reply(seq, name, answered)


def errors(result):
    return [each.error for each in result.dialogues[0].read() if each.error is not None]


def test_a_length_and_json_with_no_refusal_get_an_error_key_marked_as_a_guess():
    result = understood(over_tcp(lobby(user="secret-name")))
    fields = {"name": "op", "seq": "seq", "error": "err"}
    assert result.settings == {"protocol": {"header": [LENGTH], "body": "json", "fields": fields}}
    assert heard(result)[2:5] == [
        (True, "buy", {"item": 3, "count": 2}, 2),
        (False, "buy", {"bag": [3, 3]}, 2),
        (False, "gold", {"left": 2}, 0),
    ]
    assert "The u32be at byte 0 gives the body's size in all 16 frames from the server." in str(
        result.evidence
    )
    assert "Not seen: the error code. `err` is a guess." in result.evidence["protocol.fields"]
    assert "robots also assert that each reply looks like" in str(result.doubts)
    assert "u16be at byte 2" in str(result.doubts)
    assert "secret-name" not in str((result.evidence, result.doubts))


def test_json_rpc_has_replies_with_no_name():
    def reply(seq, _, content):
        outcome = {"error": {"code": -32000, "message": "no gold"}} if seq == 5 else {"result": content}
        return {"jsonrpc": "2.0", "id": seq, **outcome}

    documents = exchange(
        lambda seq, name, body: {"jsonrpc": "2.0", "id": seq, "method": name, "params": body}, reply
    )
    result = understood(over_websocket(documents))
    assert result.settings["protocol"] == {
        "body": "json",
        "constants": {"jsonrpc": "2.0"},
        "send": {"fields": {"name": "method", "seq": "id", "payload": "params"}},
        "receive": {"fields": {"name": "method", "seq": "id", "error": "error.code", "payload": "result"}},
    }
    assert heard(result)[:2] == [(True, "login", {"user": "ann"}, 1), (False, "message", {"gold": 5}, 1)]
    assert errors(result) == [-32000]


def test_an_array_envelope_in_msgpack():
    documents = exchange(lambda seq, name, body: [name, seq, body], lambda seq, name, body: [name, seq, body])
    result = understood(over_tcp(documents, pack=msgpack.packb))
    assert result.settings["protocol"]["fields"] == {"name": 0, "seq": 1, "error": "2.error", "payload": 2}
    assert heard(result)[0] == (True, "login", {"user": "ann"}, 1)


def test_phoenix_has_its_reference_as_text_and_ok_for_success():
    def reply(seq, _, content):
        outcome = {"status": "error", "response": {}} if seq == 5 else {"status": "ok", "response": content}
        return ["1", str(seq), "room:lobby", "phx_reply", outcome]

    documents = [*exchange(lambda seq, name, body: ["1", str(seq), "room:lobby", name, body], reply)]
    result = understood(over_websocket([*documents, (False, [None, None, "room:lobby", "tick", {"n": 1}])]))
    protocol = result.settings["protocol"]
    assert (protocol["fields"], protocol["success"]) == ({"name": 3, "seq": 1, "error": "4.status"}, "ok")
    assert heard(result)[0] == (True, "login", ["1", "room:lobby", {"user": "ann"}], 1)
    assert errors(result) == ["error"]
    assert "as text" in str(result.doubts)


def test_messages_that_are_named_by_their_one_key():
    documents = exchange(
        lambda seq, name, body: {"cid": seq, name: body}, lambda seq, _, body: {"cid": seq, **body}
    )
    assert heard(understood(over_websocket(documents)))[0] == (True, "login", {"login": {"user": "ann"}}, 1)


def test_nested_keys_numeric_ids_and_200_for_success():
    ids = {"login": 101, "buy": 102, "chat": 103}
    documents = exchange(
        lambda seq, name, body: {"head": {"cmd": ids[name], "sn": seq}, "v": 2, **body},
        lambda seq, name, body: {"head": {"cmd": ids[name], "sn": seq}, "code": 200, **body},
    )
    result = understood(over_tcp(documents))
    protocol = result.settings["protocol"]
    assert protocol["fields"] == {"name": "head.cmd", "seq": "head.sn", "error": "code"}
    assert (protocol["success"], protocol["constants"]) == (200, {"v": 2})
    assert protocol["send"] == {"messages": {"101": 101, "102": 102, "103": 103}}
    assert heard(result)[0][1:3] == ("101", {"head": {}, "user": "ann"})
    assert "error code was not seen" in str(result.doubts)


@pytest.mark.parametrize("key", ["code", "status"])
def test_a_game_field_is_not_taken_for_the_error(key):
    def reply(seq, name, content):
        return {"type": name, "id": seq, **content, **({key: seq % 2} if name != "login" else {})}

    result = understood(
        over_tcp(exchange(lambda seq, name, body: {"type": name, "id": seq, **body}, reply, 30))
    )
    assert (result.settings["protocol"]["fields"]["error"], errors(result)) == ("error", [])


def test_a_token_in_every_message_is_no_constant():
    documents = [(is_sent, {**each, "token": "abc123"}) for is_sent, each in lobby()]
    result = understood(over_tcp(documents), over_tcp(documents, opened=50))
    assert "abc123" not in str(result.settings)


def test_a_client_that_counts_from_0_has_its_first_request_paired():
    documents = [
        (is_sent, each | {"seq": each["seq"] - 1} if "seq" in each else each) for is_sent, each in lobby()
    ]
    request, reply, *_ = heard(understood(over_tcp(documents)))
    assert request[3] == reply[3] != 0


def test_a_server_that_counts_its_own_messages_repeats_no_number():
    numbers = iter(range(1, 99))
    documents = [(is_sent, each if is_sent else each | {"seq": next(numbers)}) for is_sent, each in lobby(30)]
    assert "seq" not in understood(over_tcp(documents)).settings["protocol"]["fields"]


def test_each_direction_has_its_own_header():
    ids, pieces = {"login": 1001, "buy": 1002, "chat": 2001}, []
    for seq, name, request, reply in rounds():
        body = msgpack.packb(request)
        pieces.append((True, struct.pack("<HHHI", 0xCAFE, len(body) + 10, ids[name], seq) + body))
        error, body = (-3, b"") if seq == 5 else (0, msgpack.packb(reply))
        pieces.append((False, struct.pack("<HHIh", len(body), ids[name], seq, error) + body))
    result = understood(conversation("tcp://game:7000", pieces))
    shared = [{"field": "id", "type": "u16le"}, {"field": "seq", "type": "u32le"}]
    assert result.settings["protocol"]["send"]["header"] == [
        {"field": "magic", "type": "u16le", "value": 0xCAFE},
        {"field": "length", "type": "u16le", "counts": "all"},
        *shared,
    ]
    assert result.settings["protocol"]["receive"]["header"] == [
        {"field": "length", "type": "u16le", "counts": "body"},
        *shared,
        {"field": "error", "type": "i16le"},
    ]
    assert errors(result) == [-3]


def test_bare_heartbeats_and_what_the_websocket_was_opened_with():
    pieces = [(is_sent, as_json(each)) for is_sent, each in lobby()] + [(True, "ping"), (False, "pong")]
    offers = [("Sec-WebSocket-Protocol", "game.v2, k3y"), ("Sec-WebSocket-Extensions", "permessage-deflate")]
    opening = {"request_headers": offers, "response_headers": [("Sec-WebSocket-Protocol", "game.v2")]}
    result = understood(conversation("ws://game:7000", pieces, **opening))
    assert result.settings["websocket"] == {
        "frames": "binary",
        "subprotocols": ["game.v2"],
        "compression": True,
    }
    assert [each.name for each in result.dialogues[0].read() if each.is_bare] == ["ping", "pong"]


@pytest.mark.parametrize("library", [zlib, gzip])
def test_compressed_bodies_get_the_built_in_transform(library):
    result = understood(over_tcp(lobby(), pack=lambda document: library.compress(as_json(document))))
    assert result.settings["protocol"]["transforms"] == [library.__name__]
    assert heard(result) == heard(understood(over_tcp(lobby())))


@pytest.mark.parametrize("skipped", [1, 4, 9, 30])
def test_a_connection_with_no_start_and_a_cut_end_gives_the_frames_between(skipped):
    pieces = [(is_sent, with_length(as_json(each))) for is_sent, each in lobby()]
    cut = [(True, pieces[0][1][skipped:]), *pieces[1:-1], (False, pieces[-1][1][:-5])]
    result = understood(conversation("tcp://game:7000", cut, has_start=False))
    assert heard(result) == heard(result) == heard(understood(over_tcp(lobby())))[1:-1]
    assert result.left_out == [
        "The recording lacks the start of 1 connection.",
        f"Left out {len(cut[0][1])} bytes of 1 connection: the recording begins inside a frame.",
        "Left out 1 message of 1 connection: the recording ends inside a frame.",
    ]


def test_an_unreadable_body_costs_one_message():
    pieces = [(is_sent, with_length(as_json(each))) for is_sent, each in lobby(60)]
    result = understood(
        conversation("tcp://game:7000", [*pieces[:9], (False, with_length(b"{1")), *pieces[9:]])
    )
    assert len(heard(result)) == len(pieces)
    assert result.left_out == ["Left out 1 message of 1 connection: the protocol cannot read such a body."]


def framed(make, count=60):
    header = [Field("length", "u16be", "rest")]
    return [(at % 2 == 0, frame(header, make(random.Random(at)))) for at in range(count)]


@pytest.mark.parametrize(
    ("url", "pieces", "words"),
    [
        (
            "tcp",
            framed(lambda r: b"\0\7\x08\x05\x12" + frame([Field("length", "u8")], b"a" * r.randint(1, 20))),
            r"\{field: length, type: u16be, counts: rest\} at byte 0.* look like protobuf",
        ),
        (
            "tcp",
            framed(lambda r: r.choice([b"", b"\x08\x05", b"\x08\x05\x12\x09abcdefghi"]), 120),
            r"type: u16be, counts: rest\} at byte 0.* look like protobuf",
        ),
        ("tcp", framed(lambda r: r.randbytes(r.randint(20, 90))), r"type: u16be.* look encrypted"),
        ("udp", [(at % 2 == 0, struct.pack("<BIff", 7, at, 1.5, 0)) for at in range(60)], "packed fields"),
        (
            "tcp",
            [(is_sent, as_json(each) + b"\n") for is_sent, each in lobby()],
            "JSON, each ended by a line break",
        ),
        ("tcp", [(True, b"\x16\x03\x01\0\2hi"), (False, b"\x16\x03\x03\0\2ho")], "TLS"),
        (
            "udp",
            [(at % 2 == 0, struct.pack("<IBBHIIII", 9, 81, 0, 32, 0, at, 0, 2) + b"{}") for at in range(9)],
            "KCP",
        ),
        ("tcp", [(is_sent, with_length(as_json(each))) for is_sent, each in lobby(2)], "too few messages"),
        (
            "tcp",
            [(is_sent, with_length(as_json(each)) if is_sent else b"") for is_sent, each in lobby()],
            "no message from the server",
        ),
        (
            "ws",
            [
                (is_sent, random.Random(at).randbytes(4) + as_json(each))
                for at, (is_sent, each) in enumerate(lobby())
            ],
            "a checksum",
        ),
    ],
)
def test_what_cannot_be_told_is_described(url, pieces, words):
    with pytest.raises(InputError, match=f"{words}.*--protocol SCENARIO"):
        understood(conversation(f"{url}://game:7000", pieces))
