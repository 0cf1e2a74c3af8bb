"""Search far past the sample for possible refusals, and give each with the requests before it."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import cast

from robots.recording.protocol.columns import Side, cells_of, leaves_of
from robots.recording.protocol.documents import NOT_A_DOCUMENT, WORD, Format
from robots.recording.protocol.frames import Frame, Framing
from robots.recording.protocol.novelty import Novelty
from robots.recording.protocol.samples import Sample, Search
from robots.recording.traffic import Chunk
from robots.wire import Protocol, WireError
from robots.wire.header import Layout

# A refusal is judged by the request that it answers, which is among the last few.
_MOST_REQUESTS_BEFORE = 8
_MOST_FRAMES_BEFORE = 64

# Its turn, whether the client sent it, its header and its body.
_Cut = tuple[int, bool, bytes, bytes]


def with_excerpts(
    sample: Sample, sides: Sequence[Side], framings: Mapping[bool, Framing], protocol: Protocol
) -> dict[bool, list[Frame]] | None:
    """The frames of the client's and the server's `sides`, and the excerpts. None if there are none."""
    form, novelty, search = framings[True].format, Novelty(sides[1]), Search()
    layouts = {True: protocol.sending.layout, False: protocol.receiving.layout}
    numbers = {each: at for at, each in enumerate(sample.conversations)}
    sampled = {(side.is_sent, each.conversation): each.turn for side in sides for each in side.frames}
    added: dict[bool, list[Frame]] = {True: [], False: []}
    usable = [each for each in sample.among if each.has_start or not sample.is_stream]
    for conversation, chunks in search.through(usable):
        number = numbers.setdefault(conversation, len(numbers))
        recent: deque[_Cut] = deque(maxlen=_MOST_FRAMES_BEFORE)
        for cut in _cut(chunks, layouts, sample.is_stream):
            turn, is_sent, header, body = cut
            search.spend(1)
            if turn <= sampled.get((is_sent, number), -1):
                continue
            if (cells := _cells(framings[is_sent].layout, header)) is None:
                continue
            recent.append(cut)
            if is_sent or (document := _document(form, body)) is NOT_A_DOCUMENT:
                continue
            search.spend(len(leaves := list(leaves_of(document))))
            if novelty.wants(cells, leaves):
                for turn, is_sent, header, body in _last_requests(recent):
                    if (document := _document(form, body)) is not NOT_A_DOCUMENT:
                        added[is_sent].append(Frame(number, turn, header, body, document))
                recent.clear()
    if not added[False]:
        return None
    return {
        side.is_sent: sorted(side.frames + added[side.is_sent], key=lambda each: each[:2]) for side in sides
    }


def _document(form: Format, body: bytes) -> object:
    return NOT_A_DOCUMENT if WORD.fullmatch(body) else form.parse(body) if body else None


def _cells(layout: Layout, header: bytes) -> list[bytes] | None:
    """None if the sample's columns have no place for it, as when a varint has outgrown them."""
    try:
        cells = cells_of(layout, header)
    except (IndexError, OverflowError):
        return None
    return cells if all(cells) and sum(map(len, cells)) == len(header) else None


def _last_requests(recent: deque[_Cut]) -> list[_Cut]:
    starts = [at for at, cut in enumerate(recent) if cut[1]][-_MOST_REQUESTS_BEFORE:]
    return list(recent)[starts[0] if starts else -1 :]


def _cut(chunks: Iterable[Chunk], layouts: Mapping[bool, Layout], is_stream: bool) -> Iterator[_Cut]:
    """Ends where a header does not fit."""
    rests = {True: bytearray(), False: bytearray()}
    for turn, (_, is_sent, data, is_text) in enumerate(chunks):
        if is_text and WORD.fullmatch(data):
            continue
        layout, rest, at = layouts[is_sent], rests[is_sent], 0
        rest += data
        while at < len(rest):
            try:
                values, start, end = layout.read(cast(bytes, rest), at)
            except WireError:
                return
            end = len(rest) if layout.length_at is None else end
            if values is None or end > len(rest):
                break
            if end > start or len(layout.slots) > 1 or layout.length_at is None:
                yield turn, is_sent, bytes(rest[at:start]), bytes(rest[start:end])
            at = end
        del rest[: at if is_stream or layout.length_at is not None else len(rest)]
