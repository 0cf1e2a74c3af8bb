"""Say what traffic looks like when its bodies do not describe themselves."""

import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import accumulate
from typing import NamedTuple

from robots.recording.protocol.documents import FORMATS, NOT_A_DOCUMENT, Format
from robots.recording.protocol.frames import LENGTH_TYPES, Framing, read_integer
from robots.recording.protocol.samples import Flow, Sample, spread
from robots.recording.protocol.wording import SIDES, counted
from robots.wire.errors import WireError
from robots.wire.integers import INTEGER_TYPES, IntegerType
from robots.wire.kcp import conversation_of

_TLS_RECORD = re.compile(rb"[\x14-\x17]\x03[\x00-\x04]")
# A first datagram from no peer yet, with a time, whose command is CONNECT.
_ENET_CONNECT = re.compile(rb"[\x8f\x9f\xaf\xbf]\xff..(?:....)?\x82\xff", re.DOTALL)
_TEXT = re.compile(rb"[^\x00-\x08\x0e-\x1f]*")
_DELIMITERS = {b"\n": "a line break", b"\0": "a zero byte", b"\x1e": "the byte 0x1e"}
_FARTHEST_LENGTH = 8
_LONGEST_HEADER_BYTES = 16
_MOST_FRAMES = 300
_FEWEST_FRAMES = 8
_MOSTLY = 0.9
# Fewer bytes than this say nothing about how random they are.
_FEWEST_BYTES = 200


class _Length(NamedTuple):
    at: int
    type: IntegerType
    # Added to its value, this gives the bytes that follow it.
    more: int


def length_as_yaml(kind: str, counts: str) -> str:
    return f"{{field: length, type: {kind}, counts: {counts}}}"


def other_protocol(sample: Sample) -> str:
    """A sentence, if the game's messages are inside a layer that hides them."""
    firsts = [flow.pieces[0] for flow in sample.flows[True]]
    pieces = [piece for flow in sample.flows[True] for piece in flow.pieces[:_MOST_FRAMES]]
    if sample.is_stream and firsts and _is_mostly(firsts, _TLS_RECORD.match):
        return (
            "The connections begin with TLS records, so they are encrypted. "
            "Record with `sparring record`, which can speak TLS to the server."
        )
    if sample.scheme == "udp" and pieces and sum(map(is_kcp, pieces)) * 2 > len(pieces):
        count = f"{sum(map(is_kcp, pieces)):,} of {counted(len(pieces), 'datagram')}"
        return f"{count} are KCP segments, so the scenario's URL must begin with kcp://."
    if sample.scheme == "udp" and firsts and _is_mostly(firsts, _ENET_CONNECT.match):
        return "The connections begin as ENet's do. Recorded ENet cannot be read, even with a scenario."
    return ""


def is_kcp(datagram: bytes) -> bool:
    with suppress(WireError):
        conversation_of(datagram)
        return True
    return False


def describe_opaque(sample: Sample, is_sent: bool, nearest: Framing | None) -> list[str]:
    flows, side = sample.flows[is_sent], SIDES[is_sent]
    if delimited := sample.is_stream and _delimited(flows):
        return [f"Messages {side} {delimited}. A stream with no lengths needs a `codec` plug-in."]
    sentences = []
    bodies = spread([piece for flow in flows for piece in flow.pieces], _MOST_FRAMES)
    if found := _find_length(flows):
        length, bodies = found
        sentences.append(f"{counted(len(bodies), 'frame')} {side} fit {_spelled(length)}.")
    elif sample.is_stream:
        sentences.append(f"No length field was found in {counted(sum(map(len, bodies)), 'byte')} {side}.")
    if nearest and nearest.documents >= _FEWEST_FRAMES:
        return [
            *sentences,
            f"{counted(nearest.documents, 'body')} {side} can be read as {nearest.format}. "
            "Others cannot: they may be compressed or encrypted, or have another header.",
        ]
    return [*sentences, f"The bodies {side} {_looks(bodies)}."]


def _is_mostly(items: list[bytes], test: Callable[[bytes], object]) -> bool:
    return sum(bool(test(item)) for item in items) >= _MOSTLY * len(items)


def _delimited(flows: list[Flow]) -> str:
    data = b"".join(max(flows, key=lambda flow: len(flow.pieces)).pieces)
    for delimiter, name in _DELIMITERS.items():
        lines = data.split(delimiter, _MOST_FRAMES)[:-1]
        if len(lines) > 1 and _is_mostly(lines, lambda line: line and _TEXT.fullmatch(line)):
            is_json = _is_mostly(lines, lambda line: Format("json").parse(line) is not NOT_A_DOCUMENT)
            return f"are {'JSON' if is_json else 'text'}, each ended by {name} ({len(lines):,} were seen)"
    return ""


def _find_length(flows: list[Flow]) -> tuple[_Length, list[bytes]] | None:
    """With no documents to go by, frames must end where the client's writes do."""
    chosen = [flow for flow in flows if flow.has_start][:4]
    streams = [(b"".join(flow.pieces), set(accumulate(map(len, flow.pieces)))) for flow in chosen]
    best, most = None, (0, 0, 0)
    for kind in LENGTH_TYPES:
        for at in range(_FARTHEST_LENGTH + 1):
            for more in (-at - (kind.size or 1), *range(_LONGEST_HEADER_BYTES)):
                length, bodies, hits, passed = _Length(at, kind, more), [], 0, 0
                for data, ends in streams:
                    spans = list(_walk(length, data))
                    bodies += [(data, *span) for span in spans]
                    hits += sum(end in ends for _, end in spans)
                    # A length that fits only the first few writes fits by chance.
                    passed += min(len(ends), _MOST_FRAMES)
                is_varied = len({end - start for _, start, end in bodies}) > 1
                # Random bytes would give a wide length a large value.
                is_narrow = kind.size > 1 and all(
                    end - start < 1 << 8 * kind.size - 4 for _, start, end in bodies
                )
                is_aligned = hits >= max(_FEWEST_FRAMES, passed / 2) and hits * 4 >= len(bodies)
                merit = (hits, kind.size in (2, 4), kind.size)
                is_found = is_aligned or (
                    is_narrow and hits >= len(streams) and len(bodies) >= _FEWEST_FRAMES
                )
                if is_varied and is_found and merit > most:
                    best, most = (length, [data[start:end] for data, start, end in bodies]), merit
    return best


def _walk(length: _Length, data: bytes) -> Iterator[tuple[int, int]]:
    at = 0
    for _ in range(_MOST_FRAMES):
        value, start = read_integer(length.type, data, at + length.at)
        if value is None or not start <= (at := start + value + length.more) <= len(data):
            return
        yield start, at


def _spelled(length: _Length) -> str:
    counts = "all" if length.more < 0 else "body" if length.more else "rest"
    after = f", with {counted(length.more, 'more byte')} of header" if length.more > 0 else ""
    return f"{length_as_yaml(length.type.name, counts)} at byte {length.at}{after}"


def _looks(bodies: list[bytes]) -> str:
    bodies = [body[: 1 << 16] for body in bodies]
    data = b"".join(bodies)
    if len(bodies) < _FEWEST_FRAMES or len(data) < _FEWEST_BYTES:
        return "are too few to tell what they are"
    if _is_mostly(bodies, _TEXT.fullmatch):
        return "are text, but not JSON"
    for skipped in range(_LONGEST_HEADER_BYTES):
        rests = [body[skipped:] for body in bodies if len(body) > skipped]
        if len(rests) * 2 < len(bodies):
            break
        after = f" after {counted(skipped, 'byte')}" if skipped else ""
        if _is_mostly(rests, _is_protobuf):
            return f"look like protobuf: nearly all of {len(rests):,} are well-formed fields{after}"
        for form in FORMATS:
            if form.transform and _is_mostly(rests, form.opening.match):
                return f"begin as {form.transform} does{after}, and hold neither JSON nor msgpack"
    if len(zlib.compress(data)) > _MOSTLY * len(data):
        return f"look encrypted or compressed: their {len(data):,} bytes are close to random"
    zeros = f"{data.count(0) / len(data):.0%}"
    return (
        f"do not look like JSON, msgpack or protobuf. They may be packed fields: {zeros} of their bytes are 0"
    )


def _is_protobuf(data: bytes) -> bool:
    varint, at = INTEGER_TYPES["varint"], 0
    while at < len(data):
        tag, at = read_integer(varint, data, at)
        if not tag or not 0 < tag >> 3 < 2048 or tag & 7 not in (0, 1, 2, 5):
            return False
        if tag & 7 in (1, 5):
            at += 8 if tag & 7 == 1 else 4
            continue
        value, at = read_integer(varint, data, at)
        if value is None:
            return False
        at += value if tag & 7 == 2 else 0
    return at == len(data)
