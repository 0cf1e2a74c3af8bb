"""The ways in which a run brings players in. Each tells Locust, once a second, how many users it needs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from robots.metrics.arrivals import ArrivalPlan, ArrivalTimes, RateSpan
from robots.scenario.arrivals_spec import ArrivalsSpec, RateStage
from robots.scenario.load_spec import Stage

# The spawn rate of a spike: everyone in one batch, with no gaps between them.
AT_ONCE_PER_S = 1e9
# Locust looks at a shape once a second, and its order then has to reach the workers.
_SPAWN_DELAY_S = 2.0
# The count of players is up to a second old besides.
_SPARE_USERS_S = _SPAWN_DELAY_S + 1.5
# Well within what one process carries, so that a run ends at this limit and not by overloading itself.
DEFAULT_USERS_A_PROCESS = 10_000


class LoadModel(ABC):
    @abstractmethod
    def locust_users(self, elapsed_s: float, playing: Sequence[int]) -> tuple[int, float]:
        """How many users are needed, and the spawn rate. `playing` has each load process's robots."""

    @abstractmethod
    def most_users(self, processes: int) -> int: ...

    @abstractmethod
    def has_begun_all(self, elapsed_s: float) -> bool:
        """Whether no more robots will be asked for, so that the run may end when these have finished."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What must be the same in two runs for their figures to be comparable."""

    @abstractmethod
    def in_words(self) -> str: ...

    def cut_short(self, elapsed_s: float) -> int | None:
        """How many robots had started, if that is fewer than were planned."""
        return None

    def arrival_plan(self, processes: int) -> ArrivalPlan | None:
        """With one, users wait for arrivals. Otherwise each is one robot."""
        return None


@dataclass(frozen=True)
class UserStages(LoadModel):
    stages: tuple[Stage, ...]
    """The last one holds until the run ends."""

    def locust_users(self, elapsed_s: float, playing: Sequence[int]) -> tuple[int, float]:
        users, rate = 0, AT_ONCE_PER_S
        for stage in self.stages:
            if stage.users != users:
                rate = abs(stage.users - users) / stage.ramp if stage.ramp else AT_ONCE_PER_S
            users, elapsed_s = stage.users, elapsed_s - stage.ramp - stage.hold
            if elapsed_s < 0:
                break
        return users, rate

    def most_users(self, processes: int = 1) -> int:
        return max(stage.users for stage in self.stages)

    def has_begun_all(self, elapsed_s: float) -> bool:
        starts_s, users, rise_s = 0.0, 0, 0.0
        for stage in self.stages:
            if stage.users > users:
                rise_s = starts_s
            starts_s, users = starts_s + stage.ramp + stage.hold, stage.users
        return rise_s == 0 or elapsed_s > rise_s + _SPAWN_DELAY_S

    def describe(self) -> dict[str, Any]:
        return {"stages": [stage.model_dump() for stage in self.stages]}

    def in_words(self) -> str:
        return f"{self.most_users():,} robot{'s' * (self.most_users() != 1)}"

    def cut_short(self, elapsed_s: float) -> int | None:
        users, most = 0, 0
        for stage in self.stages:
            if elapsed_s <= 0:
                break
            reached = min(elapsed_s / stage.ramp, 1) if stage.ramp else 1
            most = max(most, math.ceil(users + (stage.users - users) * reached))
            users, elapsed_s = stage.users, elapsed_s - stage.ramp - stage.hold
        return most if most < self.most_users() else None


@dataclass(frozen=True)
class FixedUsers(UserStages):
    """One ramp, which Locust's own -u and -r can express."""

    spawn_rate: float

    @classmethod
    def of(cls, users: int, spawn_rate: float) -> "FixedUsers":
        return cls((Stage.model_construct(users=users, ramp=users / spawn_rate),), spawn_rate)

    def describe(self) -> dict[str, Any]:
        return {"users": self.most_users(), "spawn_rate": self.spawn_rate}


@dataclass(frozen=True)
class Arrivals(LoadModel):
    """There are always idle users for the next seconds' arrivals, even if nobody leaves in that time."""

    spec: ArrivalsSpec
    duration_s: float
    accounts: int | None
    least_stay_s: float
    staying: dict[str, float]
    _times: ArrivalTimes = field(init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "_times", ArrivalTimes(self._spans()))

    def locust_users(self, elapsed_s: float, playing: Sequence[int]) -> tuple[int, float]:
        coming = self._times.due_before(elapsed_s + _SPARE_USERS_S) - self._times.due_before(elapsed_s - 1)
        processes = len(playing)
        spare = math.ceil(coming / processes)
        # Locust gives each worker the same number, so the fullest one decides. Beyond max_users, an arrival
        # holds a user only until the coordinator has turned it away.
        each = min(max(playing) + spare, self.most_users(processes) + spare // 10)
        return processes * (each + 1), AT_ONCE_PER_S

    def most_users(self, processes: int) -> int:
        return self.spec.max_users or DEFAULT_USERS_A_PROCESS * max(processes, 1)

    def has_begun_all(self, elapsed_s: float) -> bool:
        return False

    def describe(self) -> dict[str, Any]:
        return {"arrivals": self.spec.model_dump(exclude={"max_users"})}

    def in_words(self) -> str:
        return f"{self._times.total:,} arrival{'s' * (self._times.total != 1)}"

    def arrival_plan(self, processes: int) -> ArrivalPlan:
        is_short = self.accounts is not None and self.accounts < self._times.total
        return ArrivalPlan(
            self._spans(),
            self.most_users(processes),
            self.accounts if is_short else None,
            self.least_stay_s,
            self.staying,
        )

    def _spans(self) -> tuple[RateSpan, ...]:
        """The run's length cuts the stages short, or extends the last one."""
        stages = self.spec.stages or (RateStage.model_construct(rate=self.spec.rate),)
        spans, rate, left_s = [], 0.0, self.duration_s
        for stage in stages:
            if (ramp_s := min(stage.ramp, left_s)) > 0:
                spans.append(RateSpan(ramp_s, rate, rate + (stage.rate - rate) * ramp_s / stage.ramp))
            rate, left_s = stage.rate, left_s - ramp_s
            if (hold_s := left_s if stage is stages[-1] else min(stage.hold, left_s)) > 0:
                spans.append(RateSpan(hold_s, rate, rate))
            left_s -= hold_s
        return tuple(spans)
