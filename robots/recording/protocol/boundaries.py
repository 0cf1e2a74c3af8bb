"""The first frame boundary of a stream whose start is missing."""

from collections.abc import Callable, Iterable

from robots.wire.errors import WireError
from robots.wire.header import Layout

# One frame may fit by chance inside another's body. This many in a row do not.
_FRAMES_IN_A_ROW = 3
# Each try copies and parses a frame.
_MOST_TRIES = 20_000


def first_boundary(
    layout: Layout, data: bytes, places: Iterable[int], is_frame: Callable[[int, int, int], bool]
) -> int | None:
    """One of `places`. `is_frame` takes where a frame begins, where its body does, and where both end."""
    best, most, tries = None, 0, 0
    for first in places:
        at, count = first, 0
        while count < _FRAMES_IN_A_ROW:
            try:
                values, start, end = layout.read(data, at)
            except WireError:
                count = 0
                break
            if values is None or end > len(data):
                break
            tries += 1
            # Zeros inside a header or a body would pass for an empty frame.
            if (start == end and at == first > 0) or not is_frame(at, start, end):
                count = 0
                break
            at, count = end, count + (start < end)
        if count > most:
            best, most = first, count
        if most == _FRAMES_IN_A_ROW or tries > _MOST_TRIES:
            break
    return best
