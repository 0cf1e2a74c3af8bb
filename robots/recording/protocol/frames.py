"""Cut one direction into headers and bodies, before the header's fields are known.

A document shows where it ends, so one frame suggests a few shapes of header. Each is tried on the whole
sample. Where a shape loses its place, one of its bytes may be the start of a varint, so that is tried too.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate, islice
from typing import Any, Literal, NamedTuple

from robots.recording.protocol.boundaries import first_boundary
from robots.recording.protocol.documents import FORMATS, NOT_A_DOCUMENT, WORD, Format
from robots.recording.protocol.samples import Flow
from robots.wire.errors import WireError
from robots.wire.header import Layout, compile_layout
from robots.wire.integers import INTEGER_TYPES, IntegerType
from robots.wire.spec import DEFAULT_MAX_FRAME_BYTES, HeaderField

MAX_HEADER_BYTES = 32
MOST_FRAMES = 6_000
# A server may send the odd message in another format.
READABLE_SHARE = 0.98
LENGTH_TYPES = [kind for kind in INTEGER_TYPES.values() if not kind.low or not kind.size]
Counts = Literal["body", "rest", "all"]
COUNTS: tuple[Counts, ...] = ("body", "rest", "all")

_FRAMES_TRIED_FIRST = 400
_FEWEST_FRAMES_OF_A_FLOW = 20
_FEW_UNREADABLE = 2
_MOST_ANCHORS = 40
_MOST_FLOWS_TRIED = 4
_MOST_SHAPES = 60
_MOST_CLIMBS = 6
_MOST_VARINT_BYTES = 5
# A line break may follow a document inside its frame.
_MOST_TRAILING_BYTES = 2


class Frame(NamedTuple):
    conversation: int
    turn: int
    header: bytes
    body: bytes
    # None for an empty body or a bare word.
    document: Any


class Span(NamedTuple):
    """Some bytes of one example header, read as a length or skipped as a varint."""

    start: int
    end: int
    type: str = "varint"
    counts: Counts | None = None


class Shape(NamedTuple):
    example: bytes
    spans: tuple[Span, ...]

    def fields(self) -> tuple[HeaderField, ...]:
        spans, at = {span.start: span for span in self.spans}, 0
        fields: list[HeaderField] = []
        while at < len(self.example):
            span = spans.get(at) or Span(at, at + 1, "u8")
            fields.append(_field(span.type, span.counts))
            at = span.end
        return tuple(fields)

    def with_another_varint(self) -> Iterator["Shape"]:
        taken = {at for span in self.spans for at in range(span.start, span.end)}
        for size in range(1, _MOST_VARINT_BYTES):
            for at in range(len(self.example) - size + 1):
                *first, last = self.example[at : at + size]
                if last < 0x80 <= min(first, default=0x80) and taken.isdisjoint(range(at, at + size)):
                    yield Shape(self.example, (*self.spans, Span(at, at + size)))


@dataclass
class Framing:
    format: Format
    shape: Shape
    layout: Layout
    frames: list[Frame] = field(default_factory=list)
    # How many bodies are mappings, and how many arrays.
    kinds: Counter[type] = field(default_factory=Counter)
    unreadable: int = 0
    # Flows that stopped fitting, and those of which nothing fits, such as a port scanner's.
    lost: int = 0
    foreign: int = 0
    # By conversation, the turn at which there was no more room for frames.
    horizons: dict[int, int] = field(default_factory=dict)

    @property
    def documents(self) -> int:
        """Of the commoner kind only, since one stray byte of a header can wrap a body in an array."""
        return max(self.kinds.values(), default=0)

    @property
    def is_perfect(self) -> bool:
        return 0 < self.documents == len(self.frames) and not (self.unreadable or self.lost or self.foreign)

    def fits(self, flows: int) -> bool:
        is_readable = len(self.frames) >= READABLE_SHARE * (len(self.frames) + self.unreadable)
        return bool(self.documents) and is_readable and self.lost * 10 <= flows and self.foreign * 2 <= flows


@cache
def _field(kind: Any, counts: Counts | None) -> HeaderField:
    return HeaderField(field="length" if counts else "other", type=kind, counts=counts)


def read_integer(kind: IntegerType, data: bytes, at: int) -> tuple[int | None, int]:
    try:
        return kind.read(data, at)
    except OverflowError:
        return None, at


def find_framing(flows: list[Flow], is_stream: bool) -> Framing | None:
    """The shape and format that read the most frames, even if they do not fit. None if none reads any."""
    streams = [b"".join(flow.pieces) for flow in flows]
    best = None
    for is_joined in (True,) if is_stream else (False, True):
        for form in FORMATS:
            found = _Search(flows, streams, form, is_joined).best()
            if found and found.fits(len(flows)):
                return found
            if found and found.documents > (best.documents if best else 0):
                best = found
    return best


class _Search:
    def __init__(self, flows: list[Flow], streams: list[bytes], form: Format, is_joined: bool) -> None:
        self._flows, self._streams, self._format, self._is_joined = flows, streams, form, is_joined
        self._most_frames = 0
        self._anchors = cache(lambda number: sorted(set(self._find_anchors(number))))
        # Flows with no start may mislead, so they are tried only when there are no others.
        whole = [at for at, flow in enumerate(flows) if flow.has_start]
        self._tried = whole or list(range(len(flows)))[:_MOST_FLOWS_TRIED]

    def best(self) -> Framing | None:
        """A few frames nearly always decide. A length or a varint may outgrow a byte only later."""
        for most in (_FRAMES_TRIED_FIRST, MOST_FRAMES):
            self._most_frames = max(most // len(self._flows), _FEWEST_FRAMES_OF_A_FLOW)
            if not (found := self._best_shape()):
                break
            is_cut_short, self._most_frames = bool(found.horizons), MOST_FRAMES // len(self._flows)
            found = self._cut(found.shape, list(range(len(self._flows))))
            is_clean = found.fits(len(self._flows)) and not found.lost and found.unreadable <= _FEW_UNREADABLE
            if is_clean or not is_cut_short:
                break
        return found

    def _best_shape(self) -> Framing | None:
        tried: dict[object, Framing] = {}
        for shape in islice(self._shapes(), _MOST_SHAPES * _MOST_ANCHORS):
            if (key := tuple(map(id, shape.fields()))) not in tried:
                framing = tried[key] = self._cut(shape, self._tried)
                if framing.is_perfect or len(tried) >= _MOST_SHAPES:
                    break
        ranked = sorted(tried.values(), key=_merit, reverse=True)[:_MOST_CLIMBS]
        # The shortest header first, since a longer one may only seem to fit by taking the body's outer layer.
        ranked.sort(key=lambda framing: len(framing.shape.example))
        for at, framing in enumerate(ranked):
            ranked[at] = self._climb(framing)
            if ranked[at].is_perfect:
                break
        return max(ranked, key=_merit, default=None)

    def _climb(self, framing: Framing) -> Framing:
        while framing.frames and not framing.is_perfect:
            others = (self._cut(shape, self._tried) for shape in framing.shape.with_another_varint())
            if (better := max((framing, *others), key=_merit)) is framing:
                break
            framing = better
        return framing

    def _shapes(self) -> Iterator[Shape]:
        for number in self._tried[:_MOST_FLOWS_TRIED]:
            if self._is_joined:
                data = self._streams[number]
                for anchor in self._anchors(number):
                    yield from self._shapes_at(data, anchor)
                continue
            for data in self._flows[number].pieces[:_MOST_ANCHORS]:
                for size in range(min(MAX_HEADER_BYTES + 1, len(data))):
                    if 0 <= len(data) - (self._format.end(data, size) or -9) <= _MOST_TRAILING_BYTES:
                        yield Shape(data[:size], ())

    def _find_anchors(self, number: int) -> Iterator[int]:
        """Where a frame may begin: at the start, or after a document."""
        yield 0
        data, at = self._streams[number], 0
        for _ in range(_MOST_ANCHORS * 4):
            if not (opening := self._format.opening.search(data, at)):
                return
            if end := self._format.end(data, opening.start()):
                yield end
            # A false document may cover true ones, unless its brackets or its checksum vouch for it.
            at = end if end and self._format != Format("msgpack") else opening.start() + 1

    def _shapes_at(self, data: bytes, anchor: int) -> Iterator[Shape]:
        for size in range(1, MAX_HEADER_BYTES + 1):
            if not (end := self._format.end(data, anchor + size)):
                continue
            header, body_bytes = data[anchor : anchor + size], end - anchor - size
            trailing = data[end : end + _MOST_TRAILING_BYTES]
            slack = len(trailing) - len(trailing.lstrip()) if self._format == Format("json") else 0
            for kind in LENGTH_TYPES:
                for at in range(size):
                    value, stop = read_integer(kind, header, at)
                    if value is None or not 0 <= value - body_bytes <= size + slack:
                        continue
                    for counts, more in zip(COUNTS, (0, size - stop, size), strict=True):
                        if 0 <= value - more - body_bytes <= slack:
                            yield Shape(header, (Span(at, stop, kind.name, counts),))

    def _cut(self, shape: Shape, numbers: list[int]) -> Framing:
        framing = Framing(self._format, shape, compile_layout(shape.fields(), DEFAULT_MAX_FRAME_BYTES))
        for number in numbers:
            before, bad_before = len(framing.frames), framing.unreadable
            try:
                self._cut_flow(framing, number)
            except WireError:
                if len(framing.frames) > before:
                    framing.lost += 1
                else:
                    framing.foreign, framing.unreadable = framing.foreign + 1, bad_before
        return framing

    def _cut_flow(self, framing: Framing, number: int) -> None:
        """Raises WireError as soon as the shape clearly does not fit."""
        flow = self._flows[number]
        parts = self._in_stream(framing.layout, number) if self._is_joined else _whole(framing, flow)
        bad = 0
        for count, (turn, header, body) in enumerate(parts):
            if count >= self._most_frames:
                framing.horizons[flow.conversation] = turn
                return
            document = self._document(body)
            if document is NOT_A_DOCUMENT:
                bad, framing.unreadable = bad + 1, framing.unreadable + 1
                if bad > 2 + count // 10:
                    raise WireError
            else:
                framing.frames.append(Frame(flow.conversation, turn, header, body, document))
                framing.kinds[type(document)] += _is_evidence(document)

    def _document(self, body: bytes | None) -> Any:
        if body is None:
            return NOT_A_DOCUMENT
        return None if not body or WORD.fullmatch(body) else self._format.parse(body)

    def _in_stream(self, layout: Layout, number: int) -> Iterator[tuple[int, bytes, Any]]:
        flow, data = self._flows[number], self._streams[number]

        def is_frame(_: int, start: int, end: int) -> bool:
            if start < end and not self._format.opening.match(data, start):
                return bool(WORD.fullmatch(data, start, end))
            return self._document(data[start:end]) is not NOT_A_DOCUMENT

        at = 0 if flow.has_start else first_boundary(layout, data, self._anchors(number), is_frame)
        if at is None:
            raise WireError
        ends = list(accumulate(map(len, flow.pieces)))
        while at < len(data):
            values, start, end = layout.read(data, at)
            if values is None or end > len(data):
                # A frame that the recording cut has the start of a document, and not the end of it.
                is_begun = len(data) - start < 3 or self._format.opening.match(data, start)
                if not (is_begun or WORD.fullmatch(data, start)) or self._format.end(data, start):
                    raise WireError
                return
            yield flow.turns[bisect_left(ends, end)], data[at:start], data[start:end]
            at = end


def _whole(framing: Framing, flow: Flow) -> Iterator[tuple[int, bytes, Any]]:
    for turn, data in zip(flow.turns, flow.pieces, strict=True):
        try:
            values, start, _ = framing.layout.read(data, 0)
        except WireError:
            values, start = None, 0
        yield turn, data[:start], None if values is None else data[start:]


def _is_evidence(document: Any) -> bool:
    """A header's bytes can pass for a msgpack mapping with numbers as keys."""
    if type(document) is dict:
        return not document or str in map(type, document)
    return type(document) is list


def _merit(framing: Framing) -> tuple[int, int, int]:
    faults = framing.lost + framing.foreign + framing.unreadable
    return framing.documents, -faults, -len(framing.shape.example)
