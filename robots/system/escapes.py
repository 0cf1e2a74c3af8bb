"""Text as it was before JSON, Python or a URL escaped it, and where each part of that stands now."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache
from itertools import accumulate

_BACKSLASH = re.compile(
    rb"""(\\(?:u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|u\w{4}|U00\w{6}|x\w\w|[bfnrt"'/\\]))"""
)
_PERCENT = re.compile(rb"(%[0-9a-fA-F]{2})")
_PERCENT_OR_PLUS = re.compile(rb"(%[0-9a-fA-F]{2}|\+)")


class Reading:
    def __init__(
        self, outer: "Reading | bytes", escape: re.Pattern[bytes], meaning: Callable[[bytes], bytes]
    ) -> None:
        self._outer = outer
        # Plain text and escapes, by turns.
        self._written = escape.split(outer if isinstance(outer, bytes) else outer.data)
        self._read = self._written.copy()
        self._read[1::2] = map(meaning, self._written[1::2])
        self.data: bytes = b"".join(self._read)

    def origin(self, offset: int) -> int:
        """The same place in the text as it was given."""
        read, written = self._offsets
        piece = bisect_right(read, offset) - 1
        offset += written[piece] - read[piece]
        return offset if isinstance(self._outer, bytes) else self._outer.origin(offset)

    @cached_property
    def _offsets(self) -> tuple[list[int], list[int]]:
        return [0, *accumulate(map(len, self._read))], [0, *accumulate(map(len, self._written))]


def unescaped(data: bytes) -> Iterator[Reading]:
    """Each way to read it. Twice, for a server that quotes a request's JSON in its own."""
    seen = {data}
    for once in _readings(data, data, seen):
        yield once
        yield from _readings(once, once.data, seen)


def _readings(outer: Reading | bytes, data: bytes, seen: set[bytes]) -> list[Reading]:
    readings = []
    for sign, escape, meaning in _WAYS:
        if sign in data and (reading := Reading(outer, escape, meaning)).data not in seen:
            seen.add(reading.data)
            readings.append(reading)
    return readings


@lru_cache(maxsize=4096)
def _in_text(escape: bytes) -> bytes:
    try:
        text = "/" if escape == b"\\/" else escape.decode("unicode_escape")
        # JSON writes a character beyond 16 bits as a pair.
        paired = text.encode("utf-16", "surrogatepass").decode("utf-16", "surrogatepass")
    except UnicodeError:
        return escape
    return paired.encode(errors="surrogatepass")


@lru_cache(maxsize=4096)
def _in_bytes(escape: bytes) -> bytes:
    """Python writes both a byte and a character as \\xe9."""
    meaning = _in_text(escape)
    return meaning.decode().encode("latin-1") if escape.startswith(b"\\x") else meaning


@lru_cache(maxsize=512)
def _in_url(escape: bytes) -> bytes:
    return b" " if escape == b"+" else bytes([int(escape[1:], 16)])


_WAYS = (
    (b"\\", _BACKSLASH, _in_text),
    (b"\\x", _BACKSLASH, _in_bytes),
    (b"%", _PERCENT, _in_url),
    (b"+", _PERCENT_OR_PLUS, _in_url),
)
