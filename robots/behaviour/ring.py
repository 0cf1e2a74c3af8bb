# cython: boundscheck=False, wraparound=False
"""The newest few hundred of something, at six bytes each."""

from collections.abc import Iterator
from struct import Struct

_RECORD = Struct("<HI")
_RECORD_BYTES = 6
# A robot that logs in and then rests never needs more.
_FIRST_BYTES = 16 * _RECORD_BYTES


class Ring:
    """Each record is a label of 16 bits and the low 32 bits of a number."""

    __slots__ = ("_at", "_data", "_full_bytes", "_has_wrapped")

    def __init__(self, capacity: int) -> None:
        self._data = bytearray(_FIRST_BYTES)
        self._full_bytes = capacity * _RECORD_BYTES
        self._at = 0
        self._has_wrapped = False

    def add(self, label: int, number: int) -> None:
        if self._at == len(self._data):
            self._make_room()
        data, at = self._data, self._at
        # Compiled, these stores take a tenth of the time of `pack_into`.
        data[at] = label & 255
        data[at + 1] = label >> 8
        data[at + 2] = number & 255
        data[at + 3] = number >> 8 & 255
        data[at + 4] = number >> 16 & 255
        data[at + 5] = number >> 24 & 255
        self._at = at + _RECORD_BYTES

    def drop_newest(self) -> None:
        """Only right after an `add`, and right before the one that takes its place."""
        self._at -= _RECORD_BYTES

    def label_before(self, count: int) -> int:
        """That of the newest record but `count`, or -1 if there is none."""
        at = self._at - (count + 1) * _RECORD_BYTES
        if at < 0 and self._has_wrapped and at + self._full_bytes >= self._at:
            at += self._full_bytes
        return -1 if at < 0 else self._data[at] | self._data[at + 1] << 8

    def packed(self) -> bytes:
        """A copy, oldest first, for `unpack`."""
        older = self._data[self._at :] if self._has_wrapped else b""
        return bytes(older + self._data[: self._at])

    def _make_room(self) -> None:
        if self._at < self._full_bytes:
            # Growing in place would reserve an eighth more.
            full = bytearray(self._full_bytes)
            full[: self._at] = self._data
            self._data = full
        else:
            self._at, self._has_wrapped = 0, True


def unpack(packed: bytes) -> Iterator[tuple[int, int]]:
    return _RECORD.iter_unpack(packed)
