"""A few bytes before a msgpack mapping may be a header, or the first items of an array that holds it."""

import msgpack

from robots.recording.protocol.columns import Side
from robots.recording.protocol.documents import Format
from robots.recording.protocol.frames import MAX_HEADER_BYTES
from robots.recording.protocol.wording import SIDES, CannotTell, Notes


def doubt_wrapping(sent: Side, received: Side, form: Format, notes: Notes) -> None:
    """Raises CannotTell unless the array is what any library would write, in both directions."""
    if form != Format("msgpack"):
        return
    for side, other in ((sent, received), (received, sent)):
        if not (size := _size_before_mapping(side)):
            continue
        sentence = (
            f"Bodies {SIDES[side.is_sent]} read as arrays that end with a mapping. "
            "What comes before the mapping never changes its size, so it may be a header instead."
        )
        has_mappings = any(type(each.document) is dict for each in other.frames)
        if (has_mappings and len(other.cells) > len(side.cells)) or not _is_shortest(side, size):
            raise CannotTell(sentence)
        notes.doubt(f"{sentence} Both send the same bytes for the recorded numbers.")


def _size_before_mapping(side: Side) -> int:
    """0 unless it is the same in all bodies, and holds no name."""
    sizes = set()
    for frame in side.frames:
        items = frame.document
        if not frame.body:
            continue
        if type(items) is not list or not 0 < len(items) <= MAX_HEADER_BYTES or type(items[-1]) is not dict:
            return 0
        if any(type(each) is str and each.isprintable() and len(each) > 1 for each in items):
            return 0
        reader = msgpack.Unpacker()
        reader.feed(frame.body)
        for _ in range(reader.read_array_header() - 1):
            reader.skip()
        sizes.add(int(reader.tell()))
    return min(sizes) if len(sizes) == 1 and min(sizes) <= MAX_HEADER_BYTES else 0


def _is_shortest(side: Side, size: int) -> bool:
    """Robots write each item in its shortest form, which a server that expects a header could not read."""
    try:
        return all(
            msgpack.packb([*each.document[:-1], {}])[:-1] == each.body[:size]
            for each in side.frames
            if each.body
        )
    except (TypeError, ValueError):
        return False
