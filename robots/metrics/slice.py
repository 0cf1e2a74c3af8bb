"""Everything robots measured over some stretch of time.

Slices add up: a run's totals are the merge of every worker's slices, exactly, until a cap is reached.
Past a cap, counts stay exact and only names or texts are pooled, so that memory stays flat.
"""

import re
from collections.abc import Collection, Mapping
from typing import Self, TypeVar

import msgspec

from robots.metrics.histogram import Histogram

# A big game has a few hundred messages; more than this means that ids have leaked into names.
MAX_NAMES = 1000
MAX_NAME_CHARS = 120
# Servers put ids in error texts, and a reader takes in only the most frequent few.
MAX_ERROR_TEXTS = 200
MAX_TEXT_CHARS = 400
MAX_EXAMPLES = 3
MAX_ALLOWED_CODES = 50
MAX_INVALID_REASONS = 10
# A longer number in a game error is an id, not a code.
_MAX_CODE_DIGITS = 6

OTHER = "(other)"
PATH_FINISHED = "finished"
# Failures that belong to no row appear among the requests under these names.
CONNECTION_FAULTS = ("connect", "connection", "heartbeat")

_NUMBER = re.compile(r"\b[0-9a-f-]{8,}\b|\d+")
_Amount = TypeVar("_Amount", int, float)


def clip(text: object, limit: int) -> str:
    """Text that is short enough to keep and can be encoded, whatever a server or script supplied."""
    shown = str(text)
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    return shown.encode(errors="backslashreplace").decode()


def slot(table: Mapping[str, object], name: str, limit: int = MAX_NAMES) -> str:
    """The key that `name` is counted under: itself while the table has room."""
    return name if name in table or len(table) < limit else OTHER


def add_counts(into: dict[str, _Amount], counts: Mapping[str, _Amount], limit: int = MAX_NAMES) -> None:
    for name, count in counts.items():
        key = slot(into, name, limit)
        into[key] = into.get(key, 0) + count


class Tally(msgspec.Struct, omit_defaults=True):
    """One message's requests. `count` includes failures, allowed refusals and one-way sends."""

    count: int = 0
    failures: int = 0
    sent: int = 0
    allowed: dict[str, int] = {}
    latency: Histogram = msgspec.field(default_factory=Histogram)

    def merge(self, other: "Tally") -> None:
        self.count += other.count
        self.failures += other.failures
        self.sent += other.sent
        add_counts(self.allowed, other.allowed, MAX_ALLOWED_CODES)
        self.latency.merge(other.latency)


class Rate(msgspec.Struct):
    hits: int = 0
    count: int = 0

    def merge(self, other: "Rate") -> None:
        self.hits += other.hits
        self.count += other.count


class Example(msgspec.Struct, frozen=True):
    """One occurrence of an error, with what its robot did just before."""

    message: str
    robot: str = ""
    type: str = ""
    state: str = ""
    row: str = ""
    recent: tuple[str, ...] = ()


class ErrorGroup(msgspec.Struct):
    """Failures of one kind, name and place whose texts differ only in ids."""

    kind: str
    name: str
    message: str
    where: str = ""
    request: bool = True
    count: int = 0
    examples: list[Example] = []

    def key(self) -> str:
        # A game's error code is often a bare number, and two codes are two different errors.
        is_code = self.kind == "game_error" and sum(map(str.isdigit, self.message)) <= _MAX_CODE_DIGITS
        return "\n".join(
            (self.kind, self.name, self.where, self.message if is_code else _NUMBER.sub("#", self.message))
        )

    def placed(self, known: Collection[str]) -> "tuple[str, ErrorGroup]":
        """The key to count this under, and the group to start there: vaguer as the table fills."""
        key = self.key()
        if key in known or len(known) < MAX_ERROR_TEXTS:
            return key, self
        vague = msgspec.structs.replace(self, message=OTHER, where="")
        if vague.key() not in known and len(known) >= MAX_ERROR_TEXTS + MAX_NAMES:
            vague.name = OTHER
        return vague.key(), vague


_Mergeable = TypeVar("_Mergeable", Tally, Histogram, Rate)


def _merge_named(into: dict[str, _Mergeable], items: Mapping[str, _Mergeable]) -> None:
    for name, item in items.items():
        key = slot(into, name)
        if key not in into:
            into[key] = type(item)()
        into[key].merge(item)


class Slice(msgspec.Struct, omit_defaults=True):
    requests: dict[str, Tally] = {}
    heartbeats: dict[str, Tally] = {}
    connects: Histogram = msgspec.field(default_factory=Histogram)
    pushes: dict[str, int] = {}
    unknown: dict[str, int] = {}
    passed: dict[str, int] = {}  # Steps that stand among the requests only when they fail.
    errors: dict[str, ErrorGroup] = {}
    timers: dict[str, Histogram] = {}
    waits: dict[str, Histogram] = {}
    counters: dict[str, float] = {}
    rates: dict[str, Rate] = {}
    states: dict[str, dict[str, int]] = {}  # Robot type, then state.
    paths: dict[str, int] = {}  # By how they ended: PATH_FINISHED or an error kind.
    edges: dict[str, dict[str, int]] = {}  # Row, then the row it went to.
    invalid: list[str] = []
    unanswered: int = 0  # In flight at the end of the run, and still so after its grace.

    def pack(self) -> bytes:
        return msgspec.msgpack.encode(self)

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return msgspec.msgpack.decode(data, type=cls)

    def merge(self, other: "Slice") -> None:
        """Add `other` to this slice. Nothing mutable is shared with it afterwards."""
        _merge_named(self.requests, other.requests)
        _merge_named(self.heartbeats, other.heartbeats)
        _merge_named(self.timers, other.timers)
        _merge_named(self.waits, other.waits)
        _merge_named(self.rates, other.rates)
        self.connects.merge(other.connects)
        self.unanswered += other.unanswered
        add_counts(self.pushes, other.pushes)
        add_counts(self.unknown, other.unknown)
        add_counts(self.passed, other.passed)
        add_counts(self.counters, other.counters)
        add_counts(self.paths, other.paths)
        # The scenario bounds robot types and rows, so these outer keys need no cap.
        for robot_type, counts in other.states.items():
            add_counts(self.states.setdefault(robot_type, {}), counts)
        for row, counts in other.edges.items():
            add_counts(self.edges.setdefault(row, {}), counts)
        for group in other.errors.values():
            self._merge_errors(group)
        for reason in other.invalid:
            self.add_invalid(reason)

    def add_invalid(self, reason: str) -> None:
        if reason not in self.invalid and len(self.invalid) < MAX_INVALID_REASONS:
            self.invalid.append(reason)

    def pooled(self) -> Tally:
        """All requests as one."""
        total = Tally()
        for tally in self.requests.values():
            total.merge(tally)
        return total

    def attempts(self, name: str) -> Tally:
        """A name's requests; or, for what is counted among them only when it fails, every try."""
        own = self.requests.get(name, Tally())
        if own.latency.count or own.sent:
            return own
        if name == "connect":
            return Tally(own.count + self.connects.count, own.failures, latency=self.connects)
        if name in CONNECTION_FAULTS:
            return Tally(max(own.count, self.connects.count), own.failures)
        return Tally(own.count + self.passed.get(name, 0), own.failures)

    def commonest_errors(self) -> list[ErrorGroup]:
        return sorted(self.errors.values(), key=lambda group: (-group.count, group.kind, group.name))

    def failures_of(self, kind: str) -> int:
        return sum(group.count for group in self.errors.values() if group.kind == kind)

    def replies(self) -> int:
        """Requests that the server answered, even if with a refusal."""
        succeeded = sum(tally.count - tally.failures - tally.sent for tally in self.requests.values())
        return succeeded + self.failures_of("game_error")

    def made_contact(self) -> bool:
        return bool(self.connects.count or self.pushes or self.replies())

    def _merge_errors(self, group: ErrorGroup) -> None:
        key, first = group.placed(self.errors)
        if key not in self.errors:
            self.errors[key] = msgspec.structs.replace(first, count=0, examples=[])
        mine = self.errors[key]
        mine.count += group.count
        mine.examples += group.examples[: MAX_EXAMPLES - len(mine.examples)]
