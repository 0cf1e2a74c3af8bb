"""The direct WebSocket path, held against the `websockets` library on the other side."""

from contextlib import nullcontext

import pytest
from hypothesis import given
from hypothesis import strategies as st
from websockets.client import ClientProtocol
from websockets.frames import Frame, Opcode
from websockets.protocol import State
from websockets.server import ServerProtocol
from websockets.uri import parse_uri

from robots.wire import ChannelError, Closed, EncodeError, Message, WebSocketSpec, WireError
from tests.wire.helpers import FIELDS, LENGTH, feed, feed_in_pieces, framed, protocol, seeded

SIZES = st.sampled_from([0, 1, 5, 125, 126, 127, 300, 65535, 65536])


def handshake(websocket=None, headers=None, **declared):
    """A channel, the server that accepted it, its request, and the server's answer, not yet fed."""
    options = {"websocket": WebSocketSpec(**(websocket or {}))}
    wire = protocol(options, **(declared or {"body": "raw"})).open("ws://game:81/play?x=1", headers=headers)
    server = ServerProtocol(subprotocols=["v2"] if "subprotocols" in (websocket or {}) else None)
    server.receive_data(wire.take_outgoing())
    (request,) = server.events_received()
    server.send_response(server.accept(request))
    return wire, server, request, b"".join(server.data_to_send())


def connected(websocket=None, **declared):
    wire, server, _, answer = handshake(websocket, **declared)
    assert (wire.ready, feed(wire, answer), wire.ready) == (False, [], True)
    return wire, server


def heard(server, data):
    server.receive_data(data)
    return [(frame.opcode, bytes(frame.data)) for frame in server.events_received()]


def test_the_request_carries_the_path_headers_and_subprotocols():
    wire, server, request, answer = handshake(
        {"subprotocols": ["v1", "v2"], "headers": {"Host": "realm", "X-Key": "k"}}
    )
    assert (request.path, request.headers["Host"], request.headers["X-Key"]) == ("/play?x=1", "realm", "k")
    feed(wire, answer)
    assert (wire.ready, server.subprotocol) == (True, "v2")


def test_a_header_value_cannot_add_a_header():
    with pytest.raises(WireError, match="not valid") as caught:
        handshake(headers={"X-Key": "secret\r\nX-Admin: 1"})
    assert "secret" not in str(caught.value)


def test_a_frame_in_the_same_read_as_the_handshake_is_delivered_wherever_it_is_cut():
    for cut in range(1, 175, 3):
        wire, _, _, answer = handshake()
        assert feed_in_pieces(wire, answer + b"\x82\x02hi", [cut]) == [Message("message", {"data": b"hi"})]


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (
            b"HTTP/1.1 403 Forbidden\r\nContent-Length: 99\r\n\r\n",
            "refused the WebSocket: 'HTTP/1.1 403 Forbidden'",
        ),
        (b"HTTP/1.1 101 Switching Protocols\r\n\r\n", "Connection header"),
        (b"\x00\x00\x00\x02{}", "does not speak WebSocket; received 00 00 00 02"),
        (b"HTTP/1.1 101 " + b"x" * 70_000, "over 65536 bytes"),
    ],
    ids=["status", "headers", "tcp", "endless"],
)
def test_a_refused_handshake_says_why(answer, told):
    wire, *_ = handshake()
    with pytest.raises(WireError, match=told):
        feed(wire, answer)
    assert not wire.ready


@seeded(30)
@given(st.lists(SIZES, max_size=3))
def test_the_library_reads_what_the_direct_path_writes(sizes):
    wire, server = connected()
    bodies = [(bytes(range(256)) * 257)[:size] for size in sizes]
    data = b"".join(wire.encode("m", body, 0) for body in bodies)
    assert heard(server, data) == [(Opcode.BINARY, body) for body in bodies]


@seeded(60)
@given(
    st.lists(st.tuples(st.lists(SIZES, min_size=1, max_size=3), st.booleans()), max_size=4),
    st.lists(st.integers(0, 10**6)),
)
def test_fragments_and_pings_from_the_library_arrive_however_they_are_cut(script, cuts):
    wire, server = connected()
    expected, pings = [], 0
    for sizes, pinged in script:
        parts = [bytes([at]) * size for at, size in enumerate(sizes)]
        for at, part in enumerate(parts):
            (server.send_continuation if at else server.send_binary)(part, fin=at == len(parts) - 1)
            if pinged:
                server.send_ping(b"there?")
                pings += 1
        expected.append(b"".join(parts))
    messages = feed_in_pieces(wire, b"".join(server.data_to_send()), [*cuts, 1, 3, 5])
    assert [m.body["data"] for m in messages] == expected
    assert heard(server, wire.take_outgoing()) == [(Opcode.PONG, b"there?")] * pings


@seeded(200)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([0x00, 0x02, 0x80, 0x81, 0x82, 0x83, 0x88, 0x89, 0x09, 0x8A, 0xC2]),
            st.binary(max_size=4),
        ),
        max_size=5,
    )
)
def test_legal_or_not_frames_have_the_outcome_that_the_library_gives(frames):
    data = b"".join(bytes([start, len(body)]) + body for start, body in frames)
    library = ClientProtocol(parse_uri("ws://game"), state=State.OPEN)
    library.receive_data(data)
    expected, gathered, is_text = [], b"", False
    for frame in library.events_received():
        if isinstance(frame, Frame) and frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
            gathered += frame.data
            is_text = is_text if frame.opcode is Opcode.CONT else frame.opcode is Opcode.TEXT
            if frame.fin and is_text and gathered.decode(errors="ignore").encode() != gathered:
                library.fail(1007)
                break
            if frame.fin:
                expected, gathered = [*expected, gathered], b""
    wire, _ = connected()
    try:
        messages, ended = feed(wire, data), False
    except ChannelError as error:
        messages, ended = error.messages, True
    assert ([m.body["data"] for m in messages], ended) == (expected, library.state is not State.OPEN)


@pytest.mark.parametrize(
    ("websocket", "declared", "opcode"),
    [
        ({}, {"fields": FIELDS}, Opcode.TEXT),
        ({"frames": "binary"}, {"fields": FIELDS}, Opcode.BINARY),
        ({}, {"fields": FIELDS, "body": "msgpack"}, Opcode.BINARY),
        ({}, {"fields": FIELDS, "header": [LENGTH]}, Opcode.BINARY),
        ({"frames": "text"}, {"body": "raw"}, Opcode.TEXT),
    ],
)
def test_frames_are_text_for_bare_json_unless_declared(websocket, declared, opcode):
    wire, server = connected(websocket, **declared)
    assert heard(server, wire.encode("a", None, 0))[0][0] == opcode


def test_game_frames_with_a_length_may_share_or_span_websocket_messages():
    wire, server = connected(header=[LENGTH], fields=FIELDS)
    data = framed(b'{"op":"a"}') * 3
    server.send_binary(data[:31])
    server.send_binary(data[31:])
    assert feed(wire, b"".join(server.data_to_send())) == [Message("a", {})] * 3


def test_a_close_has_its_code_is_answered_and_loses_no_message():
    wire, server = connected(fields=FIELDS)
    server.send_text(b'{"op":"kicked"}')
    server.send_close(4002, "bye")
    with pytest.raises(Closed, match="with code 4002: bye") as caught:
        feed(wire, b"".join(server.data_to_send()))
    assert (caught.value.code, caught.value.messages) == (4002, [Message("kicked", {})])
    server.receive_data(wire.close())
    assert server.close_rcvd.code == 4002


def test_a_robot_closes_politely():
    wire, server = connected()
    server.receive_data(wire.close())
    assert server.close_rcvd.code == 1000


@pytest.mark.parametrize(
    ("data", "told"),
    [
        (b"\x82\x7f" + (2**32).to_bytes(8), "4294967296 bytes is over max_frame_bytes"),
        (b"\x82\x81abcd", "may not be masked"),
        (b"\x02\x50" + bytes(80) + b"\x00\x50" + bytes(80), "exceeds limit"),
    ],
    ids=["4 GB", "masked", "fragments"],
)
def test_oversized_and_masked_frames_are_refused(data, told):
    wire, _ = connected(body="raw", max_frame_bytes=100)
    with pytest.raises(WireError, match=told):
        feed(wire, data)


@pytest.mark.parametrize(
    "parts",
    [
        [b"\xff"],
        [b"\xed\xa0\xbd"],
        [b"\xc0\xaf"],
        [b"ok\xe9\xbe"],
        [b"\xe9", b"\xbe", b"!"],
        [b"ok", b"\xe9"],
    ],
)
def test_a_text_frame_that_is_not_utf8_fails_the_connection_with_1007(parts):
    wire, server = connected()
    server.send_text(b"before")
    for at, part in enumerate(parts):
        (server.send_continuation if at else server.send_text)(part, fin=at == len(parts) - 1)
    server.send_text(b"after")
    with pytest.raises(WireError, match="not UTF-8") as caught:
        feed(wire, b"".join(server.data_to_send()))
    server.receive_data(wire.take_outgoing())
    assert (server.close_rcvd.code, caught.value.messages) == (
        1007,
        [Message("message", {"data": b"before"})],
    )


def test_a_character_may_be_split_between_fragments():
    wire, server = connected(fields=FIELDS)
    server.send_text(b'{"op":"\xe9', fin=False)
    server.send_continuation(b'\xbe\x99"}', fin=True)
    assert feed(wire, b"".join(server.data_to_send())) == [Message("龙", {})]


@pytest.mark.parametrize("body", [{"hex": "ff"}, "\ud83d"])
def test_a_robot_never_sends_a_text_frame_that_is_not_utf8(body):
    wire, server = connected({"frames": "text"}, body="raw")
    with pytest.raises(EncodeError, match="UTF-8"):
        wire.encode("m", body, 0)
    assert heard(server, wire.encode("m", "龙", 0)) == [(Opcode.TEXT, "龙".encode())]


def test_a_message_that_does_not_fit_its_header_costs_only_itself():
    wire, server = connected(header=[{"field": "magic", "type": "u16be", "value": 7}], fields=FIELDS)
    for data in (b"\x00", b"\x00\x08{}", b"\x00\x07{}"):
        server.send_binary(data)
    short, wrong, good = feed(wire, b"".join(server.data_to_send()))
    assert "shorter than the header" in short.reason
    assert ("should always be 7" in wrong.reason, good) == (True, Message("message", {}))


def test_a_truncated_frame_is_described():
    wire, _ = connected()
    feed(wire, b"\x82\x05ab")
    assert "a WebSocket frame stops after 4 bytes" in wire.unfinished()


@pytest.mark.parametrize(
    ("old", "new", "is_accepted"),
    [
        (b"Upgrade: websocket", b"upgrade:   WebSocket", True),
        (b"Connection: Upgrade", b"Connection: keep-alive, upgrade", True),
        (b"Upgrade: websocket", b"Upgrade: h2c", False),
        (b"Connection: Upgrade\r\n", b"", False),
        (b"Accept: ", b"Accept: x", False),
        (b"\r\n\r\n", b"\r\nSec-WebSocket-Extensions: permessage-deflate\r\n\r\n", False),
        (b"\r\n\r\n", b"\r\nSec-WebSocket-Protocol: unasked\r\n\r\n", False),
        (b" 101 ", b" 200 ", False),
    ],
)
def test_an_unusual_answer_to_the_upgrade_is_judged_by_the_standard(old, new, is_accepted):
    wire, _, _, answer = handshake()
    assert old in answer
    with nullcontext() if is_accepted else pytest.raises(WireError, match="refused"):
        feed(wire, answer.replace(old, new))
    assert wire.ready == is_accepted


def test_each_connection_has_a_key_of_its_own():
    (wire, _, first, _), (_, _, second, others_answer) = handshake(), handshake()
    assert first.headers["Sec-WebSocket-Key"] != second.headers["Sec-WebSocket-Key"]
    with pytest.raises(WireError, match="refused"):
        feed(wire, others_answer)
