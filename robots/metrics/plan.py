"""What a run set out to do, as it is stored in the run folder."""

from typing import Any, Literal

import msgspec

from robots.metrics.arrivals import ArrivalPlan
from robots.metrics.outline import Outline

Scope = Literal["all", "each", "request", "timer", "counter", "rate", "push", "traffic"]
Check = Literal[
    "memory_leak",
    "descriptor_leak",
    "gauge_growth",
    "latency_drift",
    "gap_drift",
    "loss_drift",
    "delay_drift",
    "traffic_drift",
    "stall",
    "stuck_robots",
    "session_leak",
    "server_exit",
]


class Threshold(msgspec.Struct, frozen=True):
    scope: Scope
    name: str
    metric: str
    operator: str
    limit: float  # In seconds, in bytes, as a share of 1, or as a plain number.
    text: str


class PushPlan(msgspec.Struct, frozen=True):
    """What is measured of a push."""

    every_s: float | None = None
    has_sequence: bool = False
    has_delay: bool = False


class Growth(msgspec.Struct, frozen=True):
    """The least growth over a run that counts: both an amount and a share of the starting level."""

    amount: float = 0.0
    share: float = 0.0

    def least(self, level: float) -> float:
        return max(self.amount, self.share * abs(level))


class SoakLimits(msgspec.Struct, frozen=True):
    """The scenario's `soak` settings, worked out for a run of some length."""

    sample_every_s: float
    stuck_after_s: float
    memory: Growth
    descriptors: Growth
    gauge: Growth
    latency: Growth
    gap: Growth = Growth(0.005, 0.3)
    delay: Growth = Growth(0.005, 0.3)
    loss: Growth = Growth(0.005, 0.3)
    traffic: Growth = Growth(256, 0.3)
    warmup_s: float | None = None  # None: a share of however long the run turns out to be.
    gauges: tuple[str, ...] = ()
    require: tuple[Check, ...] = ()


class Invocation(msgspec.Struct, frozen=True):
    """What the command line gave, for playing a robot of the run again."""

    # As it is typed in the folder where the run began.
    scenario: str
    # Masked, like the settings.
    host: str | None = None
    settings: tuple[str, ...] = ()
    # A few digits of each file's hash, by its path from the scenario's folder.
    files: dict[str, str] = {}


class StageMark(msgspec.Struct, frozen=True):
    at_s: float
    ramp_s: float
    hold_s: float
    goal: str  # Such as "500 players".


class RunPlan(msgspec.Struct, frozen=True, kw_only=True):
    scenario: str
    host: str
    seed: int
    users: int  # With arrivals, the most that may play at once.
    duration_s: float | None = None
    kind: Literal["run", "soak", "capacity"] = "run"
    processes: int = 1
    thresholds: tuple[Threshold, ...] = ()
    pushes: dict[str, PushPlan] = {}
    fingerprint: str = ""
    invocation: Invocation | None = None
    load: dict[str, Any] = {}
    stages: tuple[StageMark, ...] = ()
    arrivals: ArrivalPlan | None = None
    warmup_s: float = 0.0
    outline: Outline = Outline()
    soak: SoakLimits | None = None
    # What the scenario tolerates of the server's state, in any kind of run.
    stall_s: float = 2.0
    ignore: tuple[Check, ...] = ()
    restarts: int = 0
