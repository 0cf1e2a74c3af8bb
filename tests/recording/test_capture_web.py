"""HTTP and WebSocket inside TCP streams."""

import gzip
import json
import random
import struct
import zlib

import brotli
import msgpack
import pytest
from websockets.extensions.permessage_deflate import PerMessageDeflate
from websockets.frames import Frame, Opcode

from robots.recording.capture.limits import MAX_MESSAGE_BYTES
from robots.recording.capture.reading import read_traffic
from robots.recording.traffic import Conversation
from tests.recording.pcaps import write_pcap

GET = b"GET /a?b=1 HTTP/1.1\r\nHost: game.example\r\n\r\n"
UPGRADE = b"GET /play HTTP/1.1\r\nHost: game.example:81\r\nUpgrade: websocket\r\n\r\n"
OPENING = [(True, UPGRADE), (False, b"HTTP/1.1 101 OK\r\nUpgrade: WebSocket\r\n\r\n")]


@pytest.fixture
def read(tmp_path):
    def read(pieces, size=None, **fields):
        conversation = Conversation("tcp://10.0.0.1:81", "10.0.0.2", 0, **fields)
        for time, (is_sent, data) in enumerate(pieces):
            for at in range(0, len(data), size or len(data)):
                conversation.chunks.append(time, is_sent, data[at : at + (size or len(data))])
        return read_traffic([write_pcap(tmp_path / "file", [conversation])])

    return read


def response(body, headers=b"", status=200):
    return False, b"HTTP/1.1 %d X\r\n%sContent-Length: %d\r\n\r\n%s" % (status, headers, len(body), body)


def frame(is_sent, data, opcode=Opcode.BINARY, fin=True, extensions=None):
    return is_sent, Frame(opcode, data, fin).serialize(mask=is_sent, extensions=extensions)


def said(traffic):
    return [(chunk.is_sent, chunk.data) for chunk in traffic.conversations[0].chunks]


@pytest.mark.parametrize("size", [1, None])
def test_each_response_finds_its_request(read, size):
    pieces = [
        (True, GET.replace(b"GET", b"HEAD") + GET),
        (False, b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\n" + response(b"second")[1]),
        (True, b"POST /c HTTP/1.1\r\nHost: h\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked\r\n\r\n"),
        (False, b"HTTP/1.1 100 Continue\r\n\r\n"),
        (True, b"2\r\nab\r\n1\r\nc\r\n0\r\n\r\n"),
        (False, b"HTTP/1.0 201 Made\r\n\r\nuntil the end"),
    ]
    traffic = read(pieces, size, closed_by="server")
    assert [(e.method, e.url, e.time, e.answered, e.request_body, e.response_body) for e in traffic.http] == [
        ("HEAD", "http://game.example:81/a?b=1", 0, 1, b"", b""),
        ("GET", "http://game.example:81/a?b=1", 0, 1, b"", b"second"),
        ("POST", "http://h:81/c", 2, 5, b"abc", b"until the end"),
    ]
    assert traffic.left_out == []


@pytest.mark.parametrize(
    ("name", "pack"),
    [
        (b"gzip", gzip.compress),
        (b"deflate", zlib.compress),
        (b"deflate", lambda data: zlib.compress(data, wbits=-15)),
        (b"br", lambda data: brotli.compress(data, quality=1)),
        (b"deflate, GZIP", lambda data: gzip.compress(zlib.compress(data))),
    ],
)
def test_bodies_are_inflated_up_to_the_limit(read, name, pack):
    bodies = pack(b"plain"), pack(bytes(MAX_MESSAGE_BYTES + 1)), pack(b"cut short" * 9)[:-5]
    answers = [response(body, b"Content-Encoding: %s\r\n" % name) for body in bodies]
    traffic = read([piece for answer in answers for piece in ((True, GET), answer)])
    assert [exchange.response_body for exchange in traffic.http] == [b"plain", b"", b""]
    assert traffic.left_out == [
        "Left out the body of 1 HTTP message larger than 16 MB.",
        "Left out the body of 1 HTTP message that gzip, deflate and br cannot unpack.",
    ]


def test_a_refused_upgrade_is_an_exchange_and_the_connection_goes_on(read):
    traffic = read([(True, UPGRADE + GET), response(b"", status=401), response(b"page"), (True, GET)])
    assert [exchange.status for exchange in traffic.http] == [401, 200]
    assert traffic.left_out == ["Left out 1 HTTP request with no complete response."]


@pytest.mark.parametrize("size", [3, None])
@pytest.mark.parametrize("is_compressed", [False, True])
def test_frames_become_whole_messages(read, size, is_compressed):
    client, server = ([PerMessageDeflate(False, False, 15, 15)] * is_compressed for _ in range(2))
    long = random.Random(1).randbytes(300 if size else 70_000)
    pieces = [
        frame(True, b"one ", Opcode.TEXT, False, client),
        frame(True, b"are you there", Opcode.PING),
        frame(True, b"message", Opcode.CONT, True, client),
        *(frame(False, data, extensions=server) for data in (long, b"", long)),
        frame(False, b"\x03\xe8", Opcode.CLOSE),
    ]
    (conversation,) = read(OPENING + pieces, size, closed_by="client", ended=99).conversations
    assert list(conversation.chunks) == [
        (4, True, b"one message", True),
        (5, False, long, False),
        (6, False, b"", False),
        (7, False, long, False),
    ]
    assert (conversation.url, conversation.closed_by, conversation.ended) == (
        "ws://game.example:81/play",
        "server",
        8,
    )


@pytest.mark.parametrize(
    ("bad", "words"),
    [
        ((False, b"\x8f\x00"), "a frame that is not valid"),
        (frame(False, b"no start", Opcode.CONT), "a frame that is not valid"),
        ((False, b"\x82\x7f" + b"\x7f" * 8), "a message larger than 16 MB"),
        (
            frame(False, bytes(MAX_MESSAGE_BYTES + 1), extensions=[PerMessageDeflate(False, False, 15, 15)]),
            "a message larger than 16 MB",
        ),
    ],
)
def test_a_bad_frame_ends_its_conversation(read, bad, words):
    traffic = read([*OPENING, frame(True, b"good"), bad, frame(True, b"later")])
    assert said(traffic) == [(True, b"good")]
    assert traffic.left_out == [f"Left out the rest of 1 WebSocket connection from {words}."]


def test_a_websocket_is_known_by_its_frames_with_no_start(read):
    messages = [(index % 2 == 1, b"message %d" % index) for index in range(100)]
    traffic = read([(False, b"the end of a frame"), *(frame(*each) for each in messages)], has_start=False)
    (conversation,) = traffic.conversations
    assert (conversation.url, conversation.client, conversation.has_start) == (
        "ws://10.0.0.1:81",
        "10.0.0.2",
        False,
    )
    assert said(traffic) == messages


def test_compressed_messages_with_no_start_are_right_or_left_out(read):
    server = [PerMessageDeflate(False, False, 15, 15)]
    old, new = b"said before the recording", b"0123456789"
    pieces = [frame(False, data, extensions=server) for data in (old, old, new, new)]
    traffic = read([*pieces[1:], frame(True, b"hi")], has_start=False)
    assert said(traffic) == [(False, new), (False, new), (True, b"hi")]
    assert (
        "Left out 1 WebSocket message compressed against data from before the recording." in traffic.left_out
    )


def test_http_with_no_start_begins_at_the_next_request(read):
    traffic = read([(False, b"of an earlier body"), *OPENING, frame(True, b"hi")], has_start=False)
    assert (traffic.conversations[0].url, said(traffic)) == ("ws://game.example:81/play", [(True, b"hi")])


@pytest.mark.parametrize(
    "encode",
    [
        msgpack.packb,
        lambda body: struct.pack(">H", len(data := msgpack.packb(body))) + data,
        lambda body: json.dumps(body).encode() + b"\n",
        lambda body: bytes([1, len(data := msgpack.packb(body))]) + data,
        lambda body: bytes(8),
    ],
)
def test_other_protocols_with_no_start_are_not_taken_for_websockets(read, encode):
    pieces = [(index % 2 == 0, encode({"move": "x" * index})) for index in range(50)]
    traffic = read(pieces, has_start=False)
    assert (traffic.conversations[0].url, said(traffic)) == ("tcp://10.0.0.1:81", pieces)
