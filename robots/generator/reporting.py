"""What a load process is told about a run, and what it reports."""

import msgspec

from robots.metrics.arrivals import ArrivalPlan
from robots.metrics.health import HealthSample
from robots.metrics.robot_history import RobotHistory
from robots.metrics.run import Stuck
from robots.metrics.signs import Sign
from robots.metrics.slice import Slice


class ProcessSettings(msgspec.Struct, frozen=True):
    """What every load process must know about a run, beyond its scenario."""

    url: str
    ports: dict[str, int]
    seed: int
    grace_s: float
    stuck_after_s: float | None = None
    judged_names: tuple[str, ...] = ()
    arrivals: ArrivalPlan | None = None
    warmup_s: float = 0.0


class ProcessRecovery(msgspec.Struct, frozen=True):
    """One process's part in a reconnect storm. `took_s` is None if its robots never all got back."""

    storm: int
    dropped: int
    took_s: float | None
    paused_s: float


class ProcessReport(msgspec.Struct, frozen=True):
    """What happened in one load process since its last report."""

    until_s: float
    """When it was made, on the run's clock."""
    measured: Slice
    histories: dict[str, RobotHistory]
    signs: list[Sign]
    blocked_by_second: dict[int, float]
    alive: int
    online: int
    dropped_out: int
    health: HealthSample
    recoveries: list[ProcessRecovery]
    stuck: list[Stuck] | None
    fault: str | None
    """An exception in our own code, which is neither the server's fault nor the scenario's."""
    stopped_plugin: str | None
    """Why a plug-in was stopped, which ends the run."""
    secrets: list[str]
    """Those that its robots have met, which a launched server's log must not show."""
