"""Declared headers, against bytes written out by hand."""

import json
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st

from robots.system.secrets import remember
from robots.wire import EncodeError, Message, WireError
from robots.wire.framing import open_framer
from robots.wire.header import Layout, PackedLayout, compile_layout
from robots.wire.integers import INTEGER_TYPES
from robots.wire.spec import HeaderField
from tests.wire.helpers import FIELDS, LENGTH, channel, feed, feed_in_pieces, framed, header, protocol, seeded


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        pytest.param(header("length u16be rest", "id u16be"), "0005 0102", id="leaf"),
        pytest.param(header("id u32be", "length u32be body"), "00000102 00000003", id="zinx"),
        pytest.param(header("length u16le rest", "id u16le"), "0500 0201", id="cellnet"),
        pytest.param(header("length u24le all", "id u16be", "seq i8"), "090000 0102 07", id="mixed"),
        pytest.param(header("seq u64le", "id varint", "length varint all"), "0700000000000000 8202 0e"),
        pytest.param(header("id svarint", "length i16be rest", "seq u8"), "8404 0004 07"),
        pytest.param(
            [{"field": "magic", "type": "u8", "value": 90}, *header("length u8 all", "id u16be")],
            "5a 07 0102",
        ),
    ],
)
def test_a_frame_is_laid_out_as_declared(fields, expected):
    wire = channel(header=fields, body="raw", messages={"hello": 258})
    frame = bytes.fromhex(expected) + b"abc"
    seq = 7 if any(field["field"] == "seq" for field in fields) else 0
    assert wire.encode("hello", "abc", seq) == frame
    assert feed(wire, frame) == [Message("hello", {"data": b"abc"}, seq)]


def test_the_contract_example_on_the_wire():
    body = {"item": 7, "token": "t"}
    frame = channel(header=[LENGTH], fields=FIELDS).encode("shop.buy", body, 2)
    assert frame == framed(b'{"op":"shop.buy","seq":2,"item":7,"token":"t"}')
    assert body == {"item": 7, "token": "t"}


def test_id_zero_and_an_empty_body_are_valid():
    wire = channel(header=header("length u16be", "id u16be"), messages={"ping": 0})
    assert feed(wire, bytes(4)) == [Message("ping", {})]


def test_a_varint_length_that_counts_itself_grows_by_doing_so():
    wire = channel(header=header("length varint all"), body="raw")
    assert wire.encode("m", "x" * 126, 0)[:1] == b"\x7f"
    assert wire.encode("m", "x" * 127, 0)[:2] == b"\x81\x01"


def test_each_direction_has_its_own_layout_and_ids():
    wire = channel(
        header=header("length u8", "id u8"),
        messages={"ask": 1},
        receive={"header": header("id u16le", "error i16le", "length u8"), "messages": {"answer": 1}},
    )
    assert wire.encode("ask", None, 0) == b"\x02\x01{}"
    assert feed(wire, b"\x01\x00\xfe\xff\x00") == [Message("answer", {}, 0, -2)]


@pytest.mark.parametrize(
    ("kind", "highest"), [("u8", 255), ("i8", 127), ("i16be", 32767), ("u64be", 2**31 - 1)]
)
def test_sequence_numbers_wrap_where_their_field_ends(kind, highest):
    assert protocol(header=header("length u8", f"seq {kind}")).max_seq == highest


def test_without_a_sequence_number_both_ways_replies_match_by_name():
    declared = protocol(header=[LENGTH], fields={"name": "op"}, replies={"*Req": "*Rsp", "hi": "hello"})
    assert declared.max_seq == 0
    assert [declared.reply_name(name) for name in ("BuyReq", "hi", "x")] == ["BuyRsp", "hello", "x"]
    assert protocol(header=header("length u8", "seq u8"), receive={"header": [LENGTH]}).max_seq == 0


def test_a_body_too_long_for_its_length_field_is_refused():
    with pytest.raises(EncodeError, match=r'256 does not fit header field "length" \(u8\)'):
        channel(header=header("length u8"), body="raw").encode("m", "x" * 256, 0)


@st.composite
def layouts(draw):
    kinds = st.sampled_from(sorted(INTEGER_TYPES)) | st.sampled_from(["u8", "u16be", "i32be"])
    fields = [
        {"field": "length", "type": draw(kinds), "counts": draw(st.sampled_from(["body", "rest", "all"]))},
        {"field": "id", "type": draw(kinds)},
        {"field": "seq", "type": draw(kinds)},
        {"field": "magic", "type": draw(kinds), "value": 90},
    ]
    return draw(st.permutations(fields[: draw(st.integers(3, 4))]))


@seeded(150)
@given(
    layouts(),
    st.lists(st.tuples(st.integers(0, 127), st.integers(0, 127), st.binary(max_size=90)), max_size=5),
    st.lists(st.integers(0, 999), max_size=12),
)
def test_any_layout_reads_what_it_wrote_however_it_is_cut(fields, sent, cuts):
    wire = channel(header=fields, body="raw")
    data = b"".join(wire.encode(str(number), body, seq) for number, seq, body in sent)
    assert feed_in_pieces(wire, data, cuts) == [Message(str(n), {"data": body}, seq) for n, seq, body in sent]
    assert wire.unfinished() == ""


@seeded(150)
@given(
    st.permutations(["length", "id", "magic"]),
    st.sampled_from(["u8", "i8", "i16le", "u32be"]),
    st.sampled_from(["body", "rest", "all"]),
    st.lists(st.sampled_from([0, 1, 2, 9, 255]), max_size=14).map(bytes),
)
def test_the_struct_path_agrees_with_the_general_one_on_any_bytes(order, kind, counts, data):
    extra = {"length": {"counts": counts}, "id": {}, "magic": {"value": 1}}
    fields = [HeaderField(field=name, type=kind, **extra[name]) for name in order]

    def outcome(layout):
        try:
            values, start, end = layout.read(data, 0)
        except WireError as error:
            return str(error)
        return values and list(values), start, end

    packed = compile_layout(fields, 8)
    assert type(packed) is PackedLayout
    assert outcome(packed) == outcome(Layout(fields, 8))


def test_frames_split_at_every_offset_decode_the_same():
    data = framed(b'{"op":"a","seq":1}') + framed('{"op":"b","text":"龙"}'.encode())
    declared = protocol(header=[LENGTH], fields=FIELDS)
    for cut in range(len(data) + 1):
        messages = feed_in_pieces(declared.open("tcp://game"), data, [cut])
        assert messages == [Message("a", {}, 1), Message("b", {"text": "龙"})]


def test_a_length_of_4_gb_is_refused_before_anything_is_held():
    wire = channel(header=[LENGTH], fields=FIELDS)
    with pytest.raises(WireError, match=r'"length" \(u32be\) is 4294967295.*max_frame_bytes.*ff ff ff ff'):
        feed(wire, b"\xff\xff\xff\xff")


def test_a_large_frame_in_small_pieces_costs_time_and_memory_in_proportion():
    size, piece, tries = 4_000_000, bytes(200), []

    class Counting(PackedLayout):
        def read(self, data, at):
            tries.append(1)
            return super().read(data, at)

    layout = Counting([HeaderField(**LENGTH)], size, ">I")
    wire = open_framer(layout, lambda body, _, messages: messages.append(Message("", body)), None)
    tracemalloc.start()
    feed(wire, size.to_bytes(4))
    assert tracemalloc.get_traced_memory()[0] < 10_000
    lengths = [len(each.body) for _ in range(size // len(piece)) for each in feed(wire, piece)]
    held, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert lengths == [size]
    assert (held < 10_000, peak < 3 * size) == (True, True)
    # Once for the header and once for the whole frame, not at each of the 20,000 pieces.
    assert len(tries) == 2


def test_messages_before_a_bad_frame_are_kept():
    with pytest.raises(WireError) as caught:
        feed(channel(header=[LENGTH], fields=FIELDS), framed(b'{"op":"a"}') + b"\xff\xff\xff\xff")
    assert caught.value.messages == [Message("a", {})]


def test_the_wrong_byte_order_shows_the_bytes_the_field_and_the_cure():
    with pytest.raises(WireError) as caught:
        feed(channel(header=[LENGTH], fields=FIELDS), b'\x0a\x00\x00\x00{"op":"a"}')
    assert str(caught.value) == (
        'header field "length" (u32be) is 167772160, which is over max_frame_bytes (4194304); '
        'received 0a 00 00 00 7b 22 6f 70 22 3a 22 61 22 7d |....{"op":"a"}|. '
        "These bytes would fit {field: length, type: u32le, counts: body}."
    )


def test_a_length_that_counts_the_header_is_recognised_when_the_rest_never_comes():
    wire = channel(header=[LENGTH], fields=FIELDS)
    assert feed(wire, b'\x00\x00\x00\x0e{"op":"a"}') == []
    assert "is 14, but only 10 of 14 body bytes came" in wire.unfinished()
    assert "type: u32be, counts: all" in wire.unfinished()


@pytest.mark.parametrize(
    ("fields", "data", "told"),
    [
        (
            [{"field": "magic", "type": "u8", "value": 90}, LENGTH],
            b"\x07",
            '"magic" (u8) is 7, but should always be 90',
        ),
        (header("length u16be all"), b"\x00\x01", "too small for `counts: all`"),
        (header("length i8"), b"\xff", "is -1, too small"),
        (header("length varint"), b"\x80" * 10, "does not end within 10 bytes"),
        ([LENGTH], b"HTTP/1.1 400 Bad Request\r\n", "should the URL begin with ws://"),
    ],
)
def test_bytes_that_make_no_sense_are_named(fields, data, told):
    with pytest.raises(WireError) as caught:
        feed(channel(header=fields, fields=FIELDS), data)
    assert told in str(caught.value)


def test_a_secret_that_the_server_echoes_is_masked_even_where_the_bytes_shown_end(monkeypatch):
    remember("open-sesame-0123456789-0123456789")
    data = framed(b"no: open-sesame-0123456789-0123456789")
    (message,) = feed(channel(header=[LENGTH], fields=FIELDS), data)
    assert "|...%no: ****************|" in message.reason
    assert b"open".hex(" ") not in message.reason


@pytest.mark.parametrize(
    "code",
    ["x" * 190 + "open-sesame-0123456789", {"message": "wrong password: open-sesame-0123456789"}],
    ids=type,
)
def test_a_secret_in_an_error_code_is_masked_before_the_code_is_cut_short(monkeypatch, code):
    remember("open-sesame-0123456789")
    data = framed(json.dumps({"op": "login", "err": code}).encode())
    (message,) = feed(channel(header=[LENGTH], fields=FIELDS), data)
    assert message.error in ("x" * 190 + "***", "{'message': 'wrong password: ***'}")


def test_the_tap_sees_whole_frames():
    seen = []
    wire = channel(header=[LENGTH], fields=FIELDS, tap=lambda *frame: seen.append(frame))
    frame = wire.encode("a", None, 1)
    feed_in_pieces(wire, frame * 2, [3])
    assert seen == [("sent", frame), ("received", frame), ("received", frame)]
