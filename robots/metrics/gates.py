"""What the players of one gate got. Like the slices that hold them, these figures add up.

A gate's figures cover all that its robots do, also over HTTP and named connections. Only `connects` and
`unreached` are about the gate's own address alone.
"""

import math

import msgspec

from robots.metrics.counts import add_fields
from robots.metrics.histogram import Histogram

MAX_GATES = 64
MAX_GATE_NAME_CHARS = 60
# In place of a name: all of them together.
ALL = "*"
# Times by name are rounded down by up to a tenth, since there is a histogram for each gate and name.
_BUCKETS_AS_ONE = 10
_STEPS_A_DOUBLING = 8
# Each member has its part of this. Whole numbers add up exactly.
WHOLE_PARTY = 10**6


class ByPlayer(msgspec.Struct, omit_defaults=True):
    """How many players have each value of a figure of their own. It tells a sick gate from bad accounts.

    A party shares its luck, so it counts as one player. Players whose value is 0 are left out. Only a whole
    run's counts are of use, since a player who plays another session takes its earlier value back.
    """

    steps: dict[int, int] = {}

    def merge(self, other: "ByPlayer") -> None:
        for step, parts in other.steps.items():
            self.add(step, parts)

    def add(self, step: int, parts: int) -> None:
        if left := self.steps.pop(step, 0) + parts:
            self.steps[step] = left

    def count_from(self, least: int) -> int:
        return round(sum(parts for step, parts in self.steps.items() if step >= least) / WHOLE_PARTY)


def step_of(value: float) -> int:
    return math.floor(math.log2(value) * _STEPS_A_DOUBLING)


class Faults(msgspec.Struct, omit_defaults=True):
    count: int = 0
    doubted: int = 0  # Those that a pause of the generator may explain.
    message: str = ""  # The first.

    def merge(self, other: "Faults") -> None:
        self.count += other.count
        self.doubted += other.doubted
        self.message = self.message or other.message


class GateFigures(msgspec.Struct, omit_defaults=True):
    address: str = ""
    weight: float = 0.0
    robots: int = 0
    party_parts: int = 0
    played_ns: int = 0
    blocked_ns: dict[str, int] = {}  # By the name of what failed.
    doubted_ns: dict[str, int] = {}
    blocks: int = 0  # The failures that blocked a player.
    connects: int = 0
    # Connects that failed and, over UDP, waits that ended before the gate had sent anything.
    unreached: Faults = msgspec.field(default_factory=Faults)
    drops: Faults = msgspec.field(default_factory=Faults)
    successes: dict[str, int] = {}
    failures: dict[str, Faults] = {}
    latency: Histogram = msgspec.field(default_factory=Histogram)
    # Of successes, by name and without the generator's pauses.
    times: dict[str, Histogram] = {}
    # Each player's own mean latency and share of failed requests, by name and under ALL.
    player_times: dict[str, ByPlayer] = {}
    player_failures: dict[str, ByPlayer] = {}
    # Its blocked time and its drops for each second of play, and its slowest reply.
    player_blocked: ByPlayer = msgspec.field(default_factory=ByPlayer)
    player_drops: ByPlayer = msgspec.field(default_factory=ByPlayer)
    player_slowest: ByPlayer = msgspec.field(default_factory=ByPlayer)

    @property
    def parties(self) -> int:
        """With each robot that plays alone as one."""
        return round(self.party_parts / WHOLE_PARTY)

    @property
    def failure_count(self) -> int:
        return sum(each.count for each in self.failures.values())

    @property
    def request_count(self) -> int:
        return sum(self.successes.values()) + self.failure_count

    @property
    def availability(self) -> float | None:
        return max(1 - sum(self.blocked_ns.values()) / self.played_ns, 0.0) if self.played_ns else None

    def merge(self, other: "GateFigures") -> None:
        add_fields(self, other, but=("address", "weight"))
        self.address, self.weight = other.address, other.weight


def coarse(times: Histogram) -> Histogram:
    buckets: dict[int, int] = {}
    for bucket, count in times.buckets.items():
        first = bucket - bucket % _BUCKETS_AS_ONE
        buckets[first] = buckets.get(first, 0) + count
    return msgspec.structs.replace(times, buckets=buckets)
