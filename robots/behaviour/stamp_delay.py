"""The delay of a push from the stamps in it.

Servers repeat a stamp until they have a newer one, so only its first sight on a connection is a delay.
A stamp that was made before the robot could see it is no delay at all.
"""

from array import array
from bisect import bisect_left, insort
from math import inf, isfinite
from typing import Any

from robots.behaviour.fields import ABSENT, Field
from robots.client.accounting import Accounting
from robots.client.clock import SharedClock
from robots.client.errors import ScriptError
from robots.files import quote
from robots.metrics.feel import PUSH
from robots.metrics.pauses import BEAT_S
from robots.metrics.recorder import Recorder
from robots.metrics.timings import PushTimings
from robots.wire.message import LazyBody

# A connection remembers a stamp for at least this long, or until it has seen this many more.
REMEMBERED_S = 10.0
MAX_REMEMBERED = 10_000
# In 2001. Unix time in milliseconds is far below it.
_FIRST_STAMP = 10**15
# No error of the clocks is this large.
_FAR_AHEAD_S = 10.0
_NOTHING: frozenset[Any] = frozenset()


class StampedPush:
    """One push, for all the connections of a process."""

    def __init__(
        self, name: str, field: str, has_rhythm: bool, clock: SharedClock, recorder: Recorder
    ) -> None:
        self.name = name
        self.field = Field(field)
        self.has_rhythm = has_rhythm
        self.clock = clock
        self.pauses = recorder.pauses
        self.samples = recorder.feel(name)
        self.timings = PushTimings()
        # A delay from this length may hold the pause of a sender in another process.
        self.doubted_from_s = inf
        self.has_fine_stamps = False
        self.least_s = inf

    def expect_other_senders(self) -> None:
        self.doubted_from_s = 0.0

    def take(self) -> PushTimings:
        timings, self.timings = self.timings, PushTimings()
        timings.has_fields |= self.has_fine_stamps
        if timings.timed and self.doubted_from_s < inf:
            self.doubted_from_s = self.least_s + BEAT_S
        return timings

    def describe(self, fault: str) -> str:
        return f"The delay of {quote(self.name)} cannot be measured: {quote(self.field.name)} {fault}"


class StampMeter:
    """One push on one connection."""

    __slots__ = (
        "_accounting", "_clock", "_field", "_forget_at", "_forgotten", "_has_complained", "_is_new", "_last",
        "_listed", "_listed_count", "_opened", "_pauses", "_push", "_seen", "_seen_earlier", "_suspects",
        "newest",
    )  # fmt: skip

    def __init__(self, push: StampedPush, opened_at: float, accounting: Accounting) -> None:
        self._push = push
        self._clock = push.clock
        self._pauses = push.pauses
        self._field = push.field.name
        self._accounting = accounting
        self._has_complained = False
        # The first push of a rhythm shows the game as it is, like a list that comes into view.
        self._is_new = push.has_rhythm
        self._last: Any = ABSENT
        self._opened = self.newest = int(push.clock.time_s(opened_at) * 1e6) - 1
        # In order. Nearly every stamp is the newest, and sets of them would be most of a robot's memory.
        self._seen, self._seen_earlier = array("q"), array("q")
        self._forget_at = opened_at + REMEMBERED_S
        # The newest of the stamps that it no longer remembers.
        self._forgotten = 0
        # Of the last push, if its stamps are in a list.
        self._listed: set[Any] | None = None
        self._listed_count = 0
        self._suspects: list[tuple[Any, int, float]] | None = None

    def receive(self, body: Any, read_at: float, is_measured: bool) -> None:
        """The stamps of a push that is not measured are only remembered."""
        if type(body) is dict:
            value = body.get(self._field)
        elif isinstance(body, LazyBody) and "." not in self._field:
            value = body.narrowed(self._field).get(self._field)
        else:
            value = None
        if type(value) is not int:
            values, is_list = self._push.field.read(body)
            if not is_list and isinstance(values[0], list | tuple):
                values, is_list = list(values[0]), True
            if not self._push.has_fine_stamps:
                self._note_presence(values, body)
            if is_list:
                self._receive_list(values, read_at, is_measured)
                return
            value = values[0]
        if self._is_new:
            self._receive_list([value], read_at, is_measured)
            self._is_new = bool(self._suspects)
        elif value != self._last:
            self._last = value
            stamp = self._first_sight(value, read_at)
            if stamp and is_measured:
                self._time(stamp, read_at)

    def has_seen(self, stamp: int) -> bool:
        return _holds(self._seen, stamp)

    def _receive_list(self, values: list[Any], read_at: float, is_measured: bool) -> None:
        """An entity that comes into view brings an old stamp, and keeps it. So the next push tells."""
        try:
            listed = set(values)
        except TypeError:
            self._refuse(_not_a_number(next(each for each in values if each.__hash__ is None)))
            return
        for value, stamp, first_read_at in self._suspects or ():
            if value not in listed:
                self._time(stamp, first_read_at)
        before, newest, has_grown = self._listed, self.newest, len(values) > self._listed_count
        self._listed, self._listed_count, self._suspects = listed, len(values), None
        replaced: float | None = None
        for value in listed - (before or _NOTHING):
            stamp = self._first_sight(value, read_at)
            if not stamp or not is_measured:
                continue
            if before is not None and stamp < newest and replaced is None:
                replaced = inf if has_grown else min([_number(each) or 0 for each in before - listed] or [0])
            if before is None or (replaced is not None and stamp < newest and stamp < replaced):
                self._suspects = self._suspects or []
                self._suspects.append((value, stamp, read_at))
            else:
                self._time(stamp, read_at)

    def _first_sight(self, value: Any, read_at: float) -> int:
        """The stamp, or 0 if there is none to time."""
        push = self._push
        stamp = value if type(value) is int else _number(value)
        if stamp is None or stamp < _FIRST_STAMP:
            if stamp is None or stamp > 0:
                self._refuse(_not_a_number(value) if stamp is None else _too_small(stamp))
            elif value is not ABSENT:
                push.timings.has_fields = True
            return 0
        if not push.has_fine_stamps and (stamp % 1_000_000 == 0 or stamp % 2**27 == 0):
            fault = (
                "has lost its last digits. Carry it in 64 bits, not in a 32-bit float or in whole seconds."
            )
            push.timings.mistake = push.describe(fault)
            return 0
        if stamp > self.newest and stamp > (self._clock.time_s(read_at) + _FAR_AHEAD_S) * 1e6:
            self._refuse(_too_large(stamp))
            return 0
        push.has_fine_stamps = True
        is_known, forgotten = False, self._forgotten
        if stamp > self.newest:
            self._seen.append(stamp)
        elif stamp <= self._opened or _holds(self._seen, stamp):
            return 0
        else:
            insort(self._seen, stamp)
            is_known = _holds(self._seen_earlier, stamp)
        if read_at >= self._forget_at or len(self._seen) >= MAX_REMEMBERED:
            self._forget(read_at)
        if stamp > self.newest:
            self.newest = stamp
        elif is_known:
            return 0
        elif stamp <= forgotten:
            push.samples.counts.untimed += 1
            return 0
        return stamp

    def _time(self, stamp: int, read_at: float) -> None:
        push = self._push
        delay_s = self._clock.time_s(read_at) - stamp / 1e6
        if delay_s < 0:
            push.timings.early_s.append(-delay_s)
            return
        push.samples.delays.append(delay_s)
        push.timings.timed += 1
        if delay_s < push.least_s:
            push.least_s = delay_s
        if (
            delay_s >= push.doubted_from_s
            or read_at > self._pauses.calm_until
            or read_at - delay_s < self._pauses.calm_from
        ):
            push.timings.doubted.append((stamp, delay_s))

    def _forget(self, now: float) -> None:
        for stamp in reversed(self._seen_earlier):
            if not _holds(self._seen, stamp):
                self._forgotten = max(self._forgotten, stamp)
                break
        self._seen_earlier, self._seen = self._seen, array("q")
        self._forget_at = now + REMEMBERED_S

    def _note_presence(self, values: list[Any], body: Any) -> None:
        push = self._push
        if values and not push.timings.lack and all(value is ABSENT for value in values):
            push.timings.lack = push.field.describe_lack(body)

    def _refuse(self, fault: str) -> None:
        """One error on a connection says it all, and twenty a second would overload the generator."""
        timings = self._push.timings
        self._push.samples.counts.untimed += 1
        timings.unusable += 1
        timings.mistake = timings.mistake or self._push.describe(fault)
        if not self._has_complained:
            self._has_complained = True
            self._accounting.fail(ScriptError(self._push.describe(fault)), PUSH + self._push.name)


def _holds(stamps: "array[int]", stamp: int) -> bool:
    at = bisect_left(stamps, stamp)
    return at < len(stamps) and stamps[at] == stamp


def _number(value: Any) -> int | None:
    """0 for what stands for no stamp yet, and None for what is no number. A double holds a stamp exactly."""
    if type(value) is int:
        return value
    if value is ABSENT or value is None or value in ("", b""):
        return 0
    try:
        number = float(value)
    except (TypeError, ValueError):
        return None
    if not isfinite(number) or type(value) is bool:
        return None
    return max(round(number), int(number > 0))


# The value itself is never shown: a wrong field may hold a secret.
def _not_a_number(value: Any) -> str:
    kinds = {str: "text", bytes: "bytes", dict: "a mapping", list: "a list", bool: "true or false"}
    return f"holds {kinds.get(type(value), 'something')}, not a number. Name the field that has the stamp."


def _too_small(stamp: int) -> str:
    unit = {10: "seconds", 13: "milliseconds"}.get(len(str(stamp)))
    found = f"looks like Unix time in {unit}" if unit else "is too small to be a stamp"
    return f"{found}. A stamp is Unix time in microseconds, as `$run.stamp` gives it, and needs 64 bits."


def _too_large(stamp: int) -> str:
    if 10**18 <= stamp < 10**19:
        return "looks like Unix time in nanoseconds. A stamp is in microseconds, as `$run.stamp` gives it."
    return "is far in the future. If the server makes the stamps, its clock must agree with the master's."
