"""How many robots play and for how long: the scenario's `load`, with the command line's say."""

import math
from dataclasses import dataclass
from typing import Any

from robots.files import InputError, Location
from robots.scenario import Scenario
from robots.scenario.load_spec import MAX_USERS, Stage, Storm

DEFAULT_DURATION_S = 60.0
# With no spawn rate given, everyone starts within this time, or this share of a shorter run.
_DEFAULT_RAMP_S = 5.0
_DEFAULT_RAMP_SHARE = 0.2
_SLOWEST_DEFAULT_SPAWN_RATE = 10.0


@dataclass(frozen=True)
class Schedule:
    stages: tuple[Stage, ...]
    """The last one holds until the run ends."""
    duration_s: float | None
    """None is until every robot has done its rounds."""
    spawn_rate: float | None
    """None when the stages are the scenario's own."""
    storms: tuple[Storm, ...] = ()

    @property
    def users(self) -> int:
        return max(stage.users for stage in self.stages)

    @property
    def last_rise_s(self) -> float:
        """When the last stage that adds robots begins."""
        starts_s, users, rise_s = 0.0, 0, 0.0
        for stage in self.stages:
            if stage.users > users:
                rise_s = starts_s
            starts_s, users = starts_s + stage.ramp + stage.hold, stage.users
        return rise_s

    def users_by(self, elapsed_s: float) -> int:
        """The most robots that have played at once by then, if none has ended."""
        users, most = 0, 0
        for stage in self.stages:
            if elapsed_s <= 0:
                break
            reached = min(elapsed_s / stage.ramp, 1) if stage.ramp else 1
            most = max(most, math.ceil(users + (stage.users - users) * reached))
            users, elapsed_s = stage.users, elapsed_s - stage.ramp - stage.hold
        return most

    def describe(self) -> dict[str, Any]:
        """What must be the same in two runs for their figures to be comparable."""
        shape: dict[str, Any] = {"users": self.users, "spawn_rate": self.spawn_rate}
        if self.spawn_rate is None:
            shape = {"stages": [stage.model_dump() for stage in self.stages]}
        if self.storms:
            shape["storms"] = [storm.model_dump() for storm in self.storms]
        return shape | {"duration_s": self.duration_s}


def steady(
    users: int, spawn_rate: float, duration_s: float | None, storms: tuple[Storm, ...] = ()
) -> Schedule:
    if not 0 < users <= MAX_USERS:
        raise InputError.at(Location("--users"), f"must be from 1 to {MAX_USERS:,}.")
    ramp = Stage.model_construct(users=users, ramp=users / spawn_rate)
    return Schedule((ramp,), duration_s, spawn_rate, storms)


def make_schedule(
    scenario: Scenario,
    users: int | None = None,
    spawn_rate: float | None = None,
    duration_s: float | None = None,
) -> Schedule:
    """The arguments are -u, -r and -t. A number of users replaces the scenario's stages."""
    load = scenario.load
    if load.stages:
        duration_s = duration_s or sum(stage.ramp + stage.hold for stage in load.stages)
        if users is None and spawn_rate is not None:
            raise InputError.at(Location("--spawn-rate"), "the scenario has stages. Add -u to replace them.")
        if users is None:
            return Schedule(load.stages, duration_s, None, load.storms)
    duration_s = duration_s or load.duration
    if duration_s is None and not all(
        kind.rounds for kind in scenario.playbook.types.values() if kind.weight
    ):
        duration_s = DEFAULT_DURATION_S
    users = users or load.users
    ramp_s = min(_DEFAULT_RAMP_S, (duration_s or DEFAULT_DURATION_S) * _DEFAULT_RAMP_SHARE)
    spawn_rate = spawn_rate or load.spawn_rate or max(users / ramp_s, _SLOWEST_DEFAULT_SPAWN_RATE)
    return steady(users, spawn_rate, duration_s, load.storms)
