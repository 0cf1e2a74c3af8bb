"""permessage-deflate, against the examples in RFC 7692 and the `websockets` library."""

import tracemalloc
import zlib

import pytest
from websockets.extensions.permessage_deflate import ServerPerMessageDeflateFactory
from websockets.server import ServerProtocol

from robots.wire import WebSocketSpec, WireError
from tests.wire.helpers import feed, feed_in_pieces, protocol


def connected(compression=True, accepts=True, max_frame_bytes=500_000, **agreed):
    options = {"websocket": WebSocketSpec(compression=compression)}
    wire = protocol(options, body="raw", max_frame_bytes=max_frame_bytes).open("ws://game")
    server = ServerProtocol(extensions=[ServerPerMessageDeflateFactory(**agreed)] if accepts else None)
    server.receive_data(wire.take_outgoing())
    server.send_response(server.accept(*server.events_received()))
    feed(wire, b"".join(server.data_to_send()))
    return wire, server


def deflated(data):
    packer = zlib.compressobj(1, wbits=-15)
    return (packer.compress(data) + packer.flush(zlib.Z_SYNC_FLUSH))[:-4]


def test_it_is_not_offered_by_default():
    assert b"deflate" not in protocol(body="raw").open("ws://game").take_outgoing()


def test_a_server_may_decline():
    wire, _ = connected(accepts=False)
    assert wire.encode("m", "hi", 0)[0] == 0x82


@pytest.mark.parametrize(
    "frames",
    [
        "c107f248cdc9c90700 c105f200110000",
        "4103f248cd 8004c9c90700 810548656c6c6f",
        "c10b000500faff48656c6c6f00 c107f248cdc9c90700",
        "c108f348cdc9c9070000 c107f248cdc9c90700",
    ],
    ids=["shared window", "fragments, then plain", "stored block", "final block"],
)
def test_the_standards_examples_are_read(frames):
    wire, _ = connected()
    assert [message.body["data"] for message in feed(wire, bytes.fromhex(frames))] == [b"Hello"] * 2


@pytest.mark.parametrize(
    "agreed",
    [
        {},
        {"server_no_context_takeover": True, "client_no_context_takeover": True},
        {"server_max_window_bits": 9, "client_max_window_bits": 9},
    ],
)
def test_messages_go_both_ways_whatever_the_server_chooses(agreed):
    wire, server = connected(**agreed)
    bodies = [b"", b"hello", b"hello", bytes(range(100)) * 700]
    sent = b"".join(wire.encode("m", body, 0) for body in bodies)
    server.receive_data(sent)
    assert [bytes(frame.data) for frame in server.events_received()] == bodies
    assert len(sent) < 2000
    for body in bodies:
        server.send_binary(body)
    messages = feed_in_pieces(wire, b"".join(server.data_to_send()), [1, 5, 30])
    assert [message.body["data"] for message in messages] == bodies


@pytest.mark.parametrize("is_in_fragments", [False, True])
def test_a_message_may_not_inflate_past_max_frame_bytes(is_in_fragments):
    wire, server = connected()
    if is_in_fragments:
        server.send_binary(bytes(300_000), fin=False)
        server.send_continuation(bytes(300_000), fin=True)
    else:
        server.send_binary(bytes(20_000_000))
    data = b"".join(server.data_to_send())
    tracemalloc.start()
    with pytest.raises(WireError, match="exceeds limit"):
        feed(wire, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    server.receive_data(wire.take_outgoing())
    assert (server.close_rcvd.code, peak < 3_000_000) == (1009, True)


@pytest.mark.parametrize(("payload", "told"), [(deflated(b"\xff"), "not UTF-8"), (b"\x07", "decompression")])
def test_a_bad_compressed_frame_ends_the_connection(payload, told):
    wire, _ = connected()
    with pytest.raises(WireError, match=told):
        feed(wire, bytes([0xC1, len(payload)]) + payload)
