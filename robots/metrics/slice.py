"""Everything robots measured over some stretch of time.

Slices add up: a run's totals are the merge of every worker's slices, exactly, until a cap is reached.
Past a cap, counts stay exact and only names or texts are pooled, so that memory stays flat.
"""

import re
from collections.abc import Callable, Collection
from typing import Literal

import msgspec

from robots.metrics.arrivals import ArrivalCounts
from robots.metrics.counts import MAX_NAMES, OTHER, add_counts, add_fields
from robots.metrics.feel import DELAY, GAP, PUSH, Feel
from robots.metrics.gates import GateFigures
from robots.metrics.histogram import Histogram
from robots.metrics.players import PlayerTime
from robots.metrics.traffic import Traffic

MAX_NAME_CHARS = 120
# Servers put ids in error texts, and a reader takes in only the most frequent few.
MAX_ERROR_TEXTS = 200
MAX_TEXT_CHARS = 400
MAX_EXAMPLES = 3
MAX_ALLOWED_CODES = 50
MAX_INVALID_REASONS = 10
# A longer number in a game error is an id, not a code.
_MAX_CODE_DIGITS = 6

PATH_FINISHED = "finished"
# Failures that belong to no row appear among the requests under these names.
CONNECT, CONNECTION, HEARTBEAT = CONNECTION_FAULTS = ("connect", "connection", "heartbeat")
# And so does a message that cannot be read, unless it is known to answer a request.
UNREADABLE = "unreadable"
# Before the name of a timer, and before that of a push whose handler failed.
TIMER, PUSH_HANDLER = "timer:", "push "
# The kinds of failure that leave a player with no answer at all.
BLOCKING_KINDS = ("timeout", "connect", "disconnect", "decode")

_NUMBER = re.compile(r"\b[0-9a-f-]{8,}\b|\d+")


def clip(text: object, limit: int) -> str:
    """Text that is short enough to keep and can be encoded, whatever a server or script supplied."""
    shown = str(text)
    if len(shown) > limit:
        shown = shown[: limit - 1] + "…"
    return shown.encode(errors="backslashreplace").decode()


class Tally(msgspec.Struct, omit_defaults=True):
    """One message's requests. `count` includes failures and allowed refusals."""

    count: int = 0
    failures: int = 0
    sent: int = 0  # Heartbeats that got no reply; in format 1, also requests that have no latency.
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
    # Runs from before histories were kept have none of the rest.
    at_s: float | None = None
    # How many states the robot had begun; and whether it was in the last of them, after it, or logging out.
    round: int | None = None
    moment: Literal["state", "between", "logout"] = "state"
    # How many robots of the run had its index before.
    reuse: int = 0
    # Its key in the run's `histories`, if there was room.
    history: str = ""


class ErrorGroup(msgspec.Struct):
    """Failures of one kind, name and place whose texts differ only in ids."""

    kind: str
    name: str
    message: str
    where: str = ""
    request: bool = True
    count: int = 0
    examples: list[Example] = []
    doubted: int = 0  # Those that a pause of the generator may explain.

    def key(self) -> str:
        # A game's error code is often a bare number, and two codes are two different errors.
        is_code = self.kind == "game_error" and sum(map(str.isdigit, self.message)) <= _MAX_CODE_DIGITS
        # Garbage differs each time. Its bytes are in the examples.
        text = self.message.partition("; received ")[0] if self.kind == "decode" else self.message
        return "\n".join((self.kind, self.name, self.where, text if is_code else _NUMBER.sub("#", text)))

    def placed(self, known: Collection[str]) -> "tuple[str, ErrorGroup]":
        """The key to count this under, and the group to start there: vaguer as the table fills."""
        key = self.key()
        if key in known or len(known) < MAX_ERROR_TEXTS:
            return key, self
        vague = msgspec.structs.replace(self, message=OTHER, where="")
        if vague.key() not in known and len(known) >= MAX_ERROR_TEXTS + MAX_NAMES:
            vague.name = OTHER
        return vague.key(), vague


class Slice(msgspec.Struct, omit_defaults=True):
    requests: dict[str, Tally] = {}
    sends: dict[str, int] = {}  # One-way messages.
    heartbeats: dict[str, Tally] = {}
    connects: Histogram = msgspec.field(default_factory=Histogram)
    untimed_connects: int = 0  # Over UDP, which has no handshake to time.
    pushes: dict[str, int] = {}
    feel: dict[str, Feel] = {}
    traffic: Traffic = msgspec.field(default_factory=Traffic)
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
    unanswered: int = 0  # Still in flight when the run would wait no longer.
    players: PlayerTime = msgspec.field(default_factory=PlayerTime)
    arrivals: ArrivalCounts = msgspec.field(default_factory=ArrivalCounts)
    # The slow waits on the server for each name, which tell a freeze from its usual pace.
    slow: dict[str, Histogram] = {}
    # The times that a pause of the generator is in: as measured, and the least that they can have been.
    paused: dict[str, Histogram] = {}
    unpaused: dict[str, Histogram] = {}
    gates: dict[str, GateFigures] = {}

    def merge(self, other: "Slice") -> None:
        """Add `other` to this slice. Nothing mutable is shared with it afterwards."""
        add_fields(self, other, but=("states", "edges", "errors", "invalid"))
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
        if self.is_request(name):
            return own
        if name == CONNECT:
            return Tally(own.count + self.connections(), own.failures, latency=self.connects)
        tries = own.count + self.passed.get(name, 0) + self.sends.get(name, 0)
        if name in CONNECTION_FAULTS:
            tries = max(tries, self.connections())
        if name == HEARTBEAT:
            tries = max(tries, sum(tally.count for tally in self.heartbeats.values()))
        if name == UNREADABLE:
            tries += sum(self.pushes.values()) + self.replies()
        if name.startswith(PUSH_HANDLER):
            tries = max(tries, self.pushes.get(name.removeprefix(PUSH_HANDLER), 0))
        if name.startswith(PUSH):
            tries = max(tries, self.pushes.get(name.removeprefix(PUSH), 0))
        return Tally(tries, own.failures)

    def is_request(self, name: str) -> bool:
        own = self.requests.get(name)
        return own is not None and bool(own.latency.count or own.count > own.failures)

    def without_pauses(self) -> "Slice":
        """The best that the server can have done, given the generator's pauses."""
        best = Slice()
        best.merge(self)
        times = {name: tally.latency for name, tally in best.requests.items()}
        times |= {TIMER + name: each for name, each in best.timers.items()} | {CONNECT: best.connects}
        for name, feel in best.feel.items():
            times |= {GAP + name: feel.gap, DELAY + name: feel.delay}
        for name in self.paused.keys() & times.keys():
            times[name].replace(self.paused[name], self.unpaused[name])
        for group in best.errors.values():
            group.count -= group.doubted
            if group.request and (tally := best.requests.get(group.name)):
                tally.failures -= min(group.doubted, tally.failures)
        players = best.players
        players.drops -= players.doubted_drops
        for cause in players.blocked_ns.keys() & players.doubted_ns.keys():
            players.blocked_ns[cause] -= players.doubted_ns[cause]
        return best

    def commonest_errors(self) -> list[ErrorGroup]:
        """Every report, and `trace --error`, numbers them in this order from 1."""
        return sorted(self.errors.values(), key=lambda group: (-group.count, group.kind, group.name))

    def failures_of(self, kind: str) -> int:
        return sum(group.count for group in self.errors.values() if group.kind == kind)

    def replies(self) -> int:
        """Requests that the server answered, even if with a refusal."""
        succeeded = sum(tally.count - tally.failures - tally.sent for tally in self.requests.values())
        return succeeded + self.failures_of("game_error")

    def has_heard(self) -> bool:
        """Whether the server sent anything that shows it at work."""
        return bool(
            self.pushes or self.replies() or any(each.latency.count for each in self.heartbeats.values())
        )

    def connections(self) -> int:
        return self.connects.count + self.untimed_connects

    def made_contact(self) -> bool:
        return bool(self.connections()) or self.has_heard()

    def mask_errors(self, mask: Callable[[str], str]) -> None:
        """Their keys hold their texts too."""
        for gate in self.gates.values():
            gate.address = mask(gate.address)
            for faults in (gate.unreached, *gate.failures.values()):
                faults.message = mask(faults.message)
        for gate in self.gates.values():
            for faults in (gate.unreached, gate.drops, *gate.failures.values()):
                faults.message = mask(faults.message)
        groups, self.errors = self.errors.values(), {}
        for group in groups:
            examples = [
                msgspec.structs.replace(
                    each, message=mask(each.message), recent=tuple(map(mask, each.recent))
                )
                for each in group.examples
            ]
            self._merge_errors(msgspec.structs.replace(group, message=mask(group.message), examples=examples))

    def _merge_errors(self, group: ErrorGroup) -> None:
        key, first = group.placed(self.errors)
        if key not in self.errors:
            self.errors[key] = msgspec.structs.replace(first, count=0, doubted=0, examples=[])
        mine = self.errors[key]
        mine.count += group.count
        mine.doubted += group.doubted
        mine.examples += group.examples[: MAX_EXAMPLES - len(mine.examples)]
