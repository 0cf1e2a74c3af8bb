"""Notes when each key was sent and seen, for a push that has no stamp. The master joins the two.

A key may hold a secret, so only a salted hash of it is kept.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import blake2b
from math import isfinite
from struct import Struct
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import KeyRule
from robots.behaviour.errors import MissingValue
from robots.behaviour.fields import ABSENT, Field
from robots.behaviour.values import getter, references
from robots.client.clock import SharedClock
from robots.files import quote
from robots.metrics.timings import KeySend, KeySight, PushTimings, Since
from robots.wire.message import plain

if TYPE_CHECKING:
    from robots.behaviour.robot import Robot

# A connection remembers a key for at least this long, or until it has seen this many more.
REMEMBERED_S = 10.0
MAX_REMEMBERED = 10_000
_HASH_BYTES = 8
_F32 = Struct("<f")

# A field's values, and whether they are from a list.
_Column = tuple[list[Any], bool]


class KeyedPush:
    """One push, for all the connections of a process."""

    def __init__(self, name: str, rule: KeyRule, clock: SharedClock) -> None:
        self.name = name
        self.clock = clock
        self.salt = b""
        self.timings = PushTimings()
        self.remembered_s = max(rule.within_s, REMEMBERED_S)
        self._source = rule.source
        self._seen_fields = [Field(seen) for seen, _ in rule.fields]
        self._sent_parts = [getter(sent) if references(sent) else Field(sent) for _, sent in rule.fields]

    def note_sent(self, robot: Robot, body: Any, now: float) -> None:
        try:
            columns = [
                part.read(body) if isinstance(part, Field) else ([part(robot)], False)
                for part in self._sent_parts
            ]
        except MissingValue as error:
            self._note_mistake(f"when {quote(self._source)} was sent, {error}")
            return
        keys = self._keys(columns)
        for key in keys:
            self.timings.sends.append(KeySend(self.clock.time_s(now), key))
        if not keys and (field := _lacking(self._sent_parts, columns)):
            self._note_mistake(f"{quote(self._source)} was sent without {field.describe_lack(body)}")

    def keys_in(self, body: Any) -> tuple[list[bytes], int | None]:
        """The keys in a push; and if they are from a list, its length."""
        columns = [field.read(body) for field in self._seen_fields]
        if keys := self._keys(columns):
            self.timings.has_fields = True
        elif not self.timings.lack and (field := _lacking(self._seen_fields, columns)):
            self.timings.lack = field.describe_lack(body)
        return keys, _length(columns)

    def take(self) -> PushTimings:
        timings, self.timings = self.timings, PushTimings()
        return timings

    def _keys(self, columns: list[_Column]) -> list[bytes]:
        """One for each item of the lists. A field outside them is part of every key."""
        count = _length(columns) or 1
        rows = zip(*[values if is_list else values * count for values, is_list in columns], strict=False)
        return [
            blake2b(
                ascii([*map(_as_compared, row)]).encode(), digest_size=_HASH_BYTES, key=self.salt
            ).digest()
            for row in rows
            if not any(value is ABSENT or value is None for value in row)
        ]

    def _note_mistake(self, fault: str) -> None:
        self.timings.mistake = f"The delay of {quote(self.name)} cannot be measured: {fault}"


class KeyMeter:
    """One push on one connection."""

    __slots__ = (
        "_earlier_from", "_listed", "_listed_count", "_push", "_seen", "_seen_earlier", "_seen_from",
        "_since", "_suspects",
    )  # fmt: skip

    def __init__(self, push: KeyedPush, opened_at: float) -> None:
        self._push = push
        # When each key was last seen, in two stretches of time.
        self._seen: dict[bytes, float] = {}
        self._seen_earlier: dict[bytes, float] = {}
        self._seen_from = self._earlier_from = push.clock.time_s(opened_at)
        self._since = Since.OPENED
        # Of the last push, if its keys are in a list: since when each has been there.
        self._listed: dict[bytes, float] = {}
        self._listed_count = 0
        self._suspects: list[KeySight] = []

    def receive(self, body: Any, read_at: float, is_measured: bool) -> None:
        """The keys of a push that is not measured are only remembered."""
        keys, count = self._push.keys_in(body)
        at, sights = self._push.clock.time_s(read_at), self._push.timings.sights
        if at - self._seen_from >= self._push.remembered_s or len(self._seen) >= MAX_REMEMBERED:
            self._forget(at)
        if count is None:
            fresh = [self._sight(key, at) for key in keys]
            sights += fresh if is_measured else ()
            return
        # An entity that comes into view brings an old key, and keeps it. So the next push tells.
        before, has_grown = self._listed, count > self._listed_count
        listed = self._listed = {key: before.get(key, at) for key in keys}
        sights += [sight for sight in self._suspects if sight.key not in listed]
        self._listed_count, self._suspects = count, []
        fresh = [self._sight(key, at) for key in listed if key not in before] if is_measured else []
        if has_grown:
            self._suspects = fresh
        else:
            if 0 < len(fresh) < len(listed) and (gone := before.keys() - listed.keys()):
                replaced = min(gone, key=before.__getitem__)
                for sight in fresh:
                    sight.replaced = replaced
            sights += fresh
        self._seen.update(dict.fromkeys(listed, at))

    def _sight(self, key: bytes, at: float) -> KeySight:
        seen_at = self._seen.get(key) or self._seen_earlier.get(key)
        self._seen[key] = at
        if seen_at is None:
            return KeySight(at, key, self._earlier_from, self._since)
        return KeySight(at, key, seen_at, Since.LAST_SEEN)

    def _forget(self, at: float) -> None:
        if self._seen_earlier:
            self._earlier_from, self._since = self._seen_from, Since.FORGOTTEN
        self._seen_earlier, self._seen, self._seen_from = self._seen, {}, at


def _length(columns: list[_Column]) -> int | None:
    return max([len(values) for values, is_list in columns if is_list], default=None)


def _lacking(parts: Sequence[object], columns: list[_Column]) -> Field | None:
    for part, (values, _) in zip(parts, columns, strict=True):
        if isinstance(part, Field) and values and all(value is ABSENT for value in values):
            return part
    return None


def _as_compared(value: Any) -> Any:
    """The same for a value as it was sent, and as it comes back in text or in a 32-bit float."""
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        with suppress(OverflowError):
            value = value if value.is_integer() else _F32.unpack(_F32.pack(value))[0]
        return int(value) if value.is_integer() else float(value)
    if isinstance(value, bytes | bytearray):
        value = value.decode(errors="surrogateescape")
    if isinstance(value, str):
        with suppress(ValueError):
            return int(value)
        with suppress(ValueError):
            if isfinite(number := float(value)):
                return _as_compared(number)
        return str(value)
    value = plain(value)
    if isinstance(value, Mapping):
        return sorted((str(key), ascii(_as_compared(item))) for key, item in value.items())
    return [*map(_as_compared, value)] if isinstance(value, list | tuple) else value
