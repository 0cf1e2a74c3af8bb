"""Codecs, ciphers, checksums and compression."""

import gzip
import re
import tracemalloc
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.wire import Closed, Codec, Frame, Message, Transform, WireError, codec, transform
from tests.wire.helpers import (
    FIELDS,
    LENGTH,
    channel,
    feed,
    feed_in_pieces,
    framed,
    header,
    seeded,
    unreadable,
)


def rolling_xor(data, key, offset):
    return bytes(byte ^ (key + offset + at) & 0xFF for at, byte in enumerate(data))


@transform
class RollingKey(Transform):
    """A stream cipher over header and body, keyed anew by each `key` message."""

    active = False

    def received(self, message):
        if message.name == "key":
            self.active, self.key, self.read, self.written = True, message.body["key"], 0, 0

    def decode_stream(self, data):
        self.read += len(data)
        return rolling_xor(data, self.key, self.read - len(data))

    def encode_stream(self, data):
        self.written += len(data)
        return rolling_xor(data, self.key, self.written - len(data))


@transform
class Crc(Transform):
    def encode(self, frame):
        frame.header["crc"] = zlib.crc32(frame.body)

    def decode(self, frame):
        if frame.header["crc"] != zlib.crc32(frame.body):
            raise WireError("the checksum is wrong")


@codec
class Words(Codec):
    def opened(self):
        self.send("hi")

    def encode(self, name, body, seq):
        return Frame(name.encode(), {"kind": 2})

    def decode(self, frame):
        for word in frame.text.split():
            if word == "ping":
                self.send("pong")
            elif word == "bye":
                raise Closed(4000, "kicked")
            else:
                yield Message(word, {"kind": frame.header["kind"], "share": 1 // (word != "boom")})


OFFERED = {"codecs": {"words": Words}, "transforms": {"rolling_key": RollingKey, "crc": Crc}}


def words():
    return channel(OFFERED, header=header("kind u8", "length u8"), codec="words")


def test_decorators_only_mark():
    assert (Words.sparring_plugin, RollingKey.sparring_plugin) == (
        ("codec", "words"),
        ("transform", "rolling_key"),
    )
    with pytest.raises(TypeError, match=r"subclass of robots\.Codec"):
        codec(Crc)


def test_a_codec_that_lacks_a_method_is_refused_as_it_is_defined():
    with pytest.raises(TypeError, match="needs both"):
        codec(type("Half", (Codec,), {"encode": Words.encode}))


def test_one_frame_gives_none_one_or_many_messages():
    assert [m.name for m in feed(words(), b"\x01\x00" + b"\x01\x01a" + b"\x01\x03b c")] == ["a", "b", "c"]


def test_what_a_codec_sends_itself_leaves_in_order():
    wire = words()
    assert wire.take_outgoing() == b"\x02\x02hi"
    assert feed(wire, b"\x01\x04ping") == []
    assert wire.encode("go", None, 0) == b"\x02\x04pong\x02\x02go"
    assert not wire.outgoing


def test_a_codec_may_close_and_what_came_first_is_kept():
    with pytest.raises(Closed) as caught:
        feed(words(), b"\x01\x05a bye")
    assert (caught.value.code, [m.name for m in caught.value.messages]) == (4000, ["a"])


def test_a_codec_that_raises_loses_the_rest_of_one_frame_and_tells_the_place_and_the_bytes():
    wire = words()
    before, lost, after = feed(wire, b"\x01\x0bping a boom" + b"\x01\x01b")
    assert (before.name, after.name, wire.take_outgoing()) == ("a", "b", b"\x02\x02hi\x02\x04pong")
    assert re.search(r"ZeroDivisionError in Words\.decode, line \d+.*\|\.\.ping a boom", lost.reason)


def test_a_codec_that_cuts_up_a_byte_stream_itself_cannot_go_on_after_a_fault():
    with pytest.raises(WireError, match="KeyError"):
        feed(channel(OFFERED, codec="words"), b"a")


def test_a_transform_that_cannot_take_its_key_ends_the_connection():
    wire = channel(OFFERED, header=[LENGTH], fields=FIELDS, transforms="rolling_key")
    with pytest.raises(WireError, match=r"KeyError in RollingKey\.received"):
        feed(wire, framed(b'{"op":"key"}'))


@seeded()
@given(st.lists(st.integers(0, 200), max_size=8))
def test_a_cipher_switches_on_and_changes_key_between_two_frames_of_one_read(cuts):
    data = (
        framed(b'{"op":"key","key":7}')
        + rolling_xor(framed(b'{"op":"a"}') + framed(b'{"op":"key","key":99}'), 7, 0)
        + rolling_xor(framed(b'{"op":"b"}'), 99, 0)
    )
    wire = channel(OFFERED, wanted=set(), header=[LENGTH], fields=FIELDS, transforms="rolling_key")
    assert wire.encode("c", None, 0) == framed(b'{"op":"c"}')
    assert [m.name for m in feed_in_pieces(wire, data, cuts)] == ["key", "a", "key", "b"]
    assert wire.encode("c", None, 0) == rolling_xor(framed(b'{"op":"c"}'), 99, 0)


def test_transforms_apply_in_order_and_undo_in_reverse():
    wire = channel(
        OFFERED, header=header("length u8", "crc u32be"), fields=FIELDS, transforms=["gzip", "crc"]
    )
    frame = wire.encode("a", None, 1)
    assert gzip.decompress(frame[5:]) == b'{"op":"a","seq":1}'
    assert frame[1:5] == zlib.crc32(frame[5:]).to_bytes(4)
    assert feed(wire, frame) == [Message("a", {}, 1)]
    lost, after = feed(wire, frame[:-1] + b"!" + frame)
    assert ("the checksum is wrong" in lost.reason, after) == (True, Message("a", {}, 1))


def test_an_op_can_switch_a_transform_for_its_own_connection():
    first, second = (channel(header=[LENGTH], fields=FIELDS, transforms="zlib") for _ in range(2))
    first.transforms["zlib"].active = False
    assert first.encode("a", None, 0) == framed(b'{"op":"a"}')
    assert zlib.decompress(second.encode("a", None, 0)[4:]) == b'{"op":"a"}'


def test_a_compression_bomb_is_refused_in_bounded_memory():
    bomb = framed(zlib.compress(bytes(30_000_000), 1))
    wire = channel(header=[LENGTH], body="raw", transforms="zlib", max_frame_bytes=500_000)
    tracemalloc.start()
    assert "decompresses to over max_frame_bytes" in unreadable(wire, bomb).reason
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3_000_000


@pytest.mark.parametrize("body", [b"plain", zlib.compress(b"x" * 99)[:-5]])
def test_a_body_that_does_not_decompress_is_unreadable_and_known_by_its_header(body):
    wire = channel(header=header("length u8", "id u8", "seq u8"), body="raw", transforms="zlib")
    lost = unreadable(wire, bytes([len(body), 7, 9]) + body)
    assert (lost.name, lost.seq, "compressed" in lost.reason) == ("7", 9, True)
