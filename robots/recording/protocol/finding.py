"""From a sample of one server's traffic to a checked protocol."""

from collections import Counter
from contextlib import suppress
from typing import Any, NamedTuple

from robots.files import InputError
from robots.recording.protocol.columns import Side, side_of
from robots.recording.protocol.documents import WORD, Format
from robots.recording.protocol.excerpts import with_excerpts
from robots.recording.protocol.frames import Frame, Framing, find_framing
from robots.recording.protocol.headers import lengths_in
from robots.recording.protocol.numbering import numbers_in
from robots.recording.protocol.opaque import describe_opaque, length_as_yaml, other_protocol
from robots.recording.protocol.protocol_settings import protocol_settings
from robots.recording.protocol.reading import Reader
from robots.recording.protocol.roles import Roles, find_roles
from robots.recording.protocol.samples import Sample, is_heartbeat
from robots.recording.protocol.verifying import verify
from robots.recording.protocol.wording import SIDES, CannotTell, Notes, counted
from robots.recording.protocol.wrapping import doubt_wrapping
from robots.wire import ProtocolSpec, build_protocol

# Fewer bodies than this may fit a wrong layout by chance.
FEWEST_BODIES = 4


class _Found(NamedTuple):
    settings: dict[str, Any]
    reader: Reader
    notes: Notes
    has_refusals: bool


def find_protocol(sample: Sample, notes: Notes) -> tuple[dict[str, Any], Reader]:
    """A scenario's `protocol`, and what reads the traffic with it. Raises CannotTell."""
    framings = _framings(sample)
    sides = [side_of(key, each, _messages(each, framings)) for key, each in framings.items()]
    found = _find(sample, framings, *sides)
    if not found.has_refusals and (frames := with_excerpts(sample, sides, framings, found.reader.protocol)):
        # All is found again, since an error code's bytes may have been given to their neighbours.
        with suppress(CannotTell):
            again = _find(sample, framings, *(side_of(key, framings[key], frames[key]) for key in framings))
            found = again if again.has_refusals else found
    notes.evidence |= found.notes.evidence
    notes.doubts += found.notes.doubts
    return found.settings, found.reader


def _find(sample: Sample, framings: dict[bool, Framing], sent: Side, received: Side) -> _Found:
    notes = Notes()
    form = framings[True].format
    words = sample.words + Counter(
        frame.body for each in framings.values() for frame in each.frames if WORD.fullmatch(frame.body)
    )
    bare = frozenset(word for word, n in words.items() if is_heartbeat(word, n, len(sample.conversations)))
    try:
        if min(len(sent.frames), len(received.frames)) < FEWEST_BODIES:
            raise CannotTell("There are too few messages to tell more. Record a longer session.")
        lengths = lengths_in(sent) or lengths_in(received)
        if not sample.is_stream and any(len(each.distinct) == 1 for each in lengths):
            raise CannotTell("Those bodies all have one size, so the length may as well be a constant.")
        doubt_wrapping(sent, received, form, notes)
        roles = find_roles(sent, received)
        settings = protocol_settings(roles, form, notes)
        reader = _reader(settings, roles, form, bare)
        verify(reader, sample, sent.frames, form, notes)
    except CannotTell as error:
        raise CannotTell(*_what_was_found(sent, received, form), *error.args) from None
    return _Found(settings, reader, notes, bool(roles.errors and roles.errors[0].refused))


def _framings(sample: Sample) -> dict[bool, Framing]:
    if known := other_protocol(sample):
        raise CannotTell(known)
    framings: dict[bool, Framing] = {}
    for is_sent, flows in sample.flows.items():
        if not flows:
            raise CannotTell(
                f"The recording has no message {SIDES[is_sent]}, and both directions are needed."
            )
        framing = find_framing(flows, sample.is_stream)
        if not framing or not framing.fits(len(flows)):
            found = [f"Bodies {SIDES[key]} are {each.format}." for key, each in framings.items()]
            raise CannotTell(*found, *describe_opaque(sample, is_sent, framing))
        framings[is_sent] = framing
    if framings[True].format != framings[False].format:
        found = [f"Bodies {SIDES[key]} are {each.format}." for key, each in framings.items()]
        raise CannotTell(*found, "A format for each direction needs a plug-in.")
    return framings


def _messages(framing: Framing, both: dict[bool, Framing]) -> list[Frame]:
    """Those from the time for which both directions were cut, without heartbeats that have no name."""
    frames = [
        frame
        for frame in framing.frames
        if not WORD.fullmatch(frame.body)
        and all(frame.turn <= each.horizons.get(frame.conversation, frame.turn) for each in both.values())
    ]
    has_only_length = len(framing.layout.slots) == 1 and framing.layout.length_at is not None
    return [frame for frame in frames if frame.body or (any(frame.header) and not has_only_length)]


def _reader(settings: dict[str, Any], roles: Roles, form: Format, bare: frozenset[bytes]) -> Reader:
    try:
        protocol = build_protocol(ProtocolSpec.model_validate(settings))
    except InputError as error:
        raise CannotTell(f"What was found cannot be declared: {error.problems[0].message}") from None
    return Reader(protocol, bare, form.opening, _replies_to_zero(roles), is_named_by_key=not roles.sent.name)


def _replies_to_zero(roles: Roles) -> frozenset[str]:
    """If the client counts from 0, which robots take for no number: the names of the first replies."""
    if not roles.numbering.requests:
        return frozenset()
    firsts = []
    for each in (roles.sent, roles.received):
        column = each.header.roles.get("seq") or each.keys["seq"]
        rows = zip(each.side.frames, each.names, column.values, numbers_in(column), strict=True)
        firsts.append(
            [(frame, name) for frame, name, value, number in rows if value is not None and not number]
        )
    starts = {frame.conversation: frame for frame in reversed(roles.sent.side.frames)}
    asked = {frame.conversation: frame.turn for frame, _ in firsts[0] if starts[frame.conversation] is frame}
    sent_names = Counter(name for _, name in firsts[0])
    counts = Counter(
        name for frame, name in firsts[1] if frame.turn > asked.get(frame.conversation, frame.turn)
    )
    # Pushes and one-way messages have 0 too, but they recur.
    if not asked or any(
        sent_names[name] > len(starts) for frame, name in firsts[0] if frame in starts.values()
    ):
        return frozenset()
    names = [name for name, count in counts.items() if count == len(asked)]
    same = [name for name in names if name in sent_names]
    return frozenset("message" if name is None else str(name) for name in same or names[:1])


def _what_was_found(sent: Side, received: Side, form: Format) -> list[str]:
    sentences = [f"{counted(len(sent.frames) + len(received.frames), 'body')} can be read as {form}."]
    for side in (sent, received):
        if len(side.frames) >= FEWEST_BODIES and (lengths := lengths_in(side)):
            reading = max(lengths, key=lambda each: (each.type.size in (2, 4), each.type.size))
            field = length_as_yaml(reading.type.name, lengths[reading])
            sentences.append(
                f"The header {SIDES[side.is_sent]} has {counted(len(side.cells), 'byte')}, "
                f"and at byte {reading.start} fits {field}."
            )
    return sentences
