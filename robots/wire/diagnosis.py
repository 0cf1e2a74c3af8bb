"""Words for bytes that do not fit the declared header, with the setting that would fit them."""

from collections.abc import Iterator

from robots.wire.errors import WireError, show_bytes
from robots.wire.header import Layout
from robots.wire.integers import INTEGER_TYPES
from robots.wire.spec import HeaderField

# A hint is a guess from one read; trying every setting on a large one would stall other robots.
MAX_FRAMES_TRIED = 16

OTHER_TRANSPORTS = {
    b"HTTP/": "That is HTTP: should the URL begin with ws://?",
    b"\x15\x03": "That looks like TLS: should the URL begin with tls://?",
}


def explain(fault: str, layout: Layout, data: bytes) -> str:
    """The fault, the bytes from the start of its frame on, and a likely cure."""
    return f"{fault}; received {show_bytes(data)}.{_hint(layout, data)}"


def describe_unfinished(layout: Layout, data: bytes) -> str:
    values, start, end = layout.read(data, 0)
    if values is None or layout.length_at is None:
        return explain(f"a frame stops after {len(data)} bytes, inside its header", layout, data)
    promise = f"{layout.slots[layout.length_at]} is {values[layout.length_at]}"
    fault = f"a frame is incomplete: {promise}, but only {len(data) - start} of {end - start} body bytes came"
    return explain(fault, layout, data)


def _hint(layout: Layout, data: bytes) -> str:
    for opening, hint in OTHER_TRANSPORTS.items():
        if data.startswith(opening):
            return f" {hint}"
    if layout.length_at is None or _fits(layout, data):
        return ""
    fields = list(layout.fields)
    for length in _other_lengths(fields[layout.length_at]):
        fields[layout.length_at] = length
        if _fits(Layout(fields, layout.max_body_bytes), data):
            return f" These bytes would fit {{field: length, type: {length.type}, counts: {length.counts}}}."
    return ""


def _other_lengths(length: HeaderField) -> Iterator[HeaderField]:
    """Other declarations of the length field, those of the same size first."""
    size = INTEGER_TYPES[length.type].size
    unsigned = [kind for kind in INTEGER_TYPES.values() if not kind.low]
    for kind in sorted(unsigned, key=lambda kind: (kind.size != size, -kind.size)):
        for counts in ("body", "rest", "all"):
            yield length.model_copy(update={"type": kind.name, "counts": counts})


def _fits(layout: Layout, data: bytes) -> bool:
    """Whether the data is a whole number of frames in this layout."""
    at = 0
    for _ in range(MAX_FRAMES_TRIED):
        try:
            _, _, at = layout.read(data, at)
        except WireError:
            return False
        if at >= len(data):
            break
    return at == len(data)
