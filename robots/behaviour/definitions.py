"""What a scenario says about robots, checked and frozen. Every robot of a run shares one Playbook."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import TYPE_CHECKING, Any

from robots.behaviour.coordination import TypeShare

if TYPE_CHECKING:
    from robots.behaviour.flow import Jump
    from robots.behaviour.robot import Robot
    from robots.behaviour.values import TimedValue
    from robots.behaviour.walking import Walk, Walking
    from robots.client.requests import Heartbeat, Request
    from robots.client.sources import SourceList, Sources
    from robots.files import Location
    from robots.wire import Protocol

Span = tuple[float, float]
# With a request, the row is over when that is.
Step = Callable[["Robot"], "Jump | Request | None"]
Condition = Callable[["Robot"], bool]
# A path by its first row, or a Python function.
Routine = str | Callable[["Robot"], object]

MAIN = "main"
# In `next`, this name means "choose by weight again", unless the robot type has a state of that name.
IDLE = "idle"
# A path that takes more steps than this is more likely a loop than a plan.
DEFAULT_MAX_STEPS = 100


@dataclass(slots=True)
class Facts:
    """What a row or a guard refers to, so that a scenario can be checked as a whole."""

    jumps: list[str] = field(default_factory=list)
    subpaths: list[str] = field(default_factory=list)
    states: list[str] = field(default_factory=list)
    connections: list[str] = field(default_factory=list)
    # (connection, name, the body as `body_at_load` gives it)
    messages: list[tuple[str, str, Any]] = field(default_factory=list)
    # (connection, a call's name, its `reply` if any, a code in its `allow`)
    allowed: list[tuple[str, str, str | None, str]] = field(default_factory=list)
    # The addresses of its HTTP requests, as they are written.
    urls: list[str] = field(default_factory=list)
    # Names that can appear in the table of requests.
    requests: list[str] = field(default_factory=list)
    # Names of the messages that the row waits for: pushes, and replies named by `reply`.
    awaited: list[str] = field(default_factory=list)
    # Where the body that the row stores comes from, if that is known at load: a call's connection, name and
    # `reply`; or the pushes that it expects, with the keys of its `where`.
    called: tuple[str, str, str | None] | None = None
    expected: list[str] = field(default_factory=list)
    matched: list[str] = field(default_factory=list)
    # Pushes that may be taken long after they came.
    lasting: list[str] = field(default_factory=list)
    # The requests that have a reply, and those that are timed by `expect`.
    calls: list[str] = field(default_factory=list)
    measures: list[str] = field(default_factory=list)
    timers: list[str] = field(default_factory=list)
    counters: list[str] = field(default_factory=list)
    rates: list[str] = field(default_factory=list)
    # Checks that wait for the scenario's `vars`. Each is given `StandIn.known`, and returns its mistakes.
    late_checks: list[Callable[[Callable[[Any, Any], Any]], list[str]]] = field(default_factory=list)
    # Each `$a.b` as ("a", "b"), and each name that is saved or kept.
    reads: list[tuple[str, ...]] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)
    # Those of `writes` that last only until the path ends.
    saves: list[str] = field(default_factory=list)
    # As written, with its `$values`.
    walks: list[Walk] = field(default_factory=list)
    # Files beside the scenario that the row needs.
    files: list[str] = field(default_factory=list)
    # What is probably a slip of the hand, though it could be meant.
    doubts: list[str] = field(default_factory=list)
    needs_party: bool = False
    # Whether it does its own waiting, as the user's Python may.
    blocks: bool = False
    # False when the row never goes on to its `next`.
    falls_through: bool = True
    # The user's Python, or a name made at run time: the lists above may be incomplete.
    open_ended: bool = False


@dataclass(frozen=True, slots=True)
class Row:
    id: str
    op: str
    run: Step
    next: str
    on_error: str | None
    where: Location
    facts: Facts
    may_block: bool
    # Its id and its `next`, under which most of its runs are counted.
    usual_edge: tuple[str, str]


def rows_from(entries: Iterable[object], rows: Mapping[str, Row]) -> Iterator[Row]:
    """The rows that can follow these, or run inside them."""
    reached: set[str] = set()
    waiting = [entry for entry in entries if isinstance(entry, str)]
    while waiting:
        row = rows.get(waiting.pop())
        if row and row.id not in reached:
            reached.add(row.id)
            yield row
            waiting += [row.next] if row.facts.falls_through else []
            waiting += [*row.facts.jumps, *row.facts.subpaths, *([row.on_error] if row.on_error else [])]


@dataclass(frozen=True, slots=True, eq=False)
class Stream:
    send: str
    every_s: float
    body: TimedValue
    connection: str = MAIN
    when: Condition | None = None


@dataclass(frozen=True, slots=True)
class State:
    name: str
    weight: float = 0.0
    # One of these at random, or else the handler.
    paths: tuple[str, ...] = ()
    handler: Callable[[Robot, str], str | None] | None = None
    # Weights for what comes next; a single name has weight 1. Empty: back to idle or home.
    next: Mapping[str, float] = field(default_factory=dict)
    when: Condition | None = None
    max_steps: int = DEFAULT_MAX_STEPS
    streams: tuple[Stream, ...] = ()


@dataclass(frozen=True, slots=True)
class PartyRule:
    size: int
    # How long members wait for each other between states before they go on without the others.
    timeout_s: float = 30.0


@dataclass(frozen=True, slots=True)
class RobotType:
    name: str
    states: Mapping[str, State]
    weight: float = 1.0
    login: Routine | None = None
    logout: Routine | None = None
    interval_s: Span = (1.0, 1.0)
    # States start at this fixed rate, in place of `interval`; latency counts from the intended time.
    cadence_s: float | None = None
    start: str | None = None
    home: str | None = None
    rounds: int | None = None
    # After this long a robot logs out, stays away for `offline_s`, and logs in afresh.
    session_s: Span | None = None
    offline_s: Span = (0.0, 0.0)
    party: PartyRule | None = None
    streams: tuple[Stream, ...] = ()

    @property
    def all_streams(self) -> list[Stream]:
        return [*self.streams, *(stream for state in self.states.values() for stream in state.streams)]


@dataclass(frozen=True, slots=True)
class Reconnect:
    # How many times one robot may connect again after a fault. None: without limit.
    limit: int | None = None
    # The first pause, which doubles after each failed try, and the longest.
    backoff_s: Span = (0.25, 10.0)
    # None: only where replies match by name, since a late reply would answer the next request.
    on_timeout: bool | None = None

    def pause_s(self, failed_tries: int, jitter: Random) -> float:
        """With jitter, or robots that were dropped together would all come back together."""
        first_s, longest_s = self.backoff_s
        return min(first_s * 2.0 ** min(failed_tries, 32), longest_s) * jitter.uniform(0.5, 1.0)


@dataclass(frozen=True, slots=True)
class Gate:
    name: str
    # May hold `$values`. The ports of a launch are written `${port}`.
    url: str
    weight: float = 1.0
    # Where the scenario has that URL.
    keys: tuple[Any, ...] = ()


@dataclass(frozen=True, slots=True)
class Endpoint:
    name: str
    # May hold `$values`, such as those that `locate` keeps. With gates, it is the first one's.
    url: str
    protocol: Protocol
    timeout_s: float = 5.0
    locate: Routine | None = None
    handshake: Routine | None = None
    heartbeat: Heartbeat | None = None
    reconnect: Reconnect = Reconnect()
    # The server closes this connection when it is done with it. That is no fault.
    server_closes: bool = False
    # Only the target has these. Its sources are for all of a robot's sockets.
    gates: tuple[Gate, ...] = ()
    sources: SourceList | None = None


@dataclass(frozen=True, slots=True)
class PushRule:
    """Keeps a push's body (or its field `source`) under `keep`, or merges it into `merge` by `key`."""

    keep: str | None = None
    merge: str | None = None
    source: str | None = None
    key: str | None = None


@dataclass(frozen=True, slots=True)
class KeyRule:
    """Times a push from the sending of `source` with the same key."""

    source: str
    # Each field of the push, with the field or the `$value` that the sender has for it.
    fields: tuple[tuple[str, str], ...]
    # How long a message may be on its way.
    within_s: float


@dataclass(frozen=True, slots=True)
class PushMeasure:
    """What is measured of a push: gaps against `every_s`, loss by `sequence`, and `delay`."""

    every_s: float | None = None
    sequence: str | None = None
    step: float | None = None
    wrap: int | None = None
    delay: KeyRule | str | None = None
    # The states in which it is due, if not all; and the messages after which it is not.
    during: frozenset[str] = frozenset()
    until: frozenset[str] = frozenset()


@dataclass(frozen=True, slots=True)
class Playbook:
    types: Mapping[str, RobotType]
    rows: Mapping[str, Row]
    # The scenario's `target` under MAIN, and its other connections.
    endpoints: Mapping[str, Endpoint]
    push_rules: Mapping[str, PushRule] = field(default_factory=dict)
    push_measures: Mapping[str, PushMeasure] = field(default_factory=dict)
    push_handlers: Mapping[str, Sequence[Callable[[Robot, Any], object]]] = field(default_factory=dict)
    # The robot with index N has account N, so no two live robots share one.
    accounts: Sequence[Mapping[str, Any]] | None = None
    vars: Mapping[str, Any] = field(default_factory=dict)
    name: str = ""
    # The files of the user's own Python.
    plugin_files: frozenset[str] = frozenset()
    # None where robots do not walk, and `position` is a name like any other.
    walking: Walking | None = None

    def protocols_of(self, push: str) -> list[Protocol]:
        """Those that list this push; or else all that it could come on, as a JSON lobby's may be any."""
        possible = [end.protocol for end in self.endpoints.values() if not end.protocol.check_incoming(push)]
        return [each for each in possible if push in each.receiving.table.ids] or possible

    def own_sources(self) -> Sources | None:
        """The source addresses that this machine has, if any are listed. Raises InputError if it has none."""
        listed = self.endpoints[MAIN].sources
        return listed.own if listed else None

    @property
    def type_shares(self) -> list[TypeShare]:
        return [
            TypeShare(kind.name, kind.weight, kind.party.size if kind.party else 1)
            for kind in self.types.values()
        ]

    @property
    def open_ended(self) -> bool:
        """Whether the user's Python can send and await names that no table shows."""
        routines = [routine for kind in self.types.values() for routine in (kind.login, kind.logout)]
        routines += [routine for end in self.endpoints.values() for routine in (end.locate, end.handshake)]
        return (
            any(row.facts.open_ended for row in self.rows.values())
            or any(state.handler for kind in self.types.values() for state in kind.states.values())
            or any(callable(routine) for routine in routines)
        )
