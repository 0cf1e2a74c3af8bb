"""How players come and for how long: the scenario's `load`, with the command line's say."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from robots.behaviour.definitions import Playbook
from robots.files import InputError, Location
from robots.metrics import figures
from robots.metrics.plan import StageMark
from robots.runs.load_models import Arrivals, FixedUsers, LoadModel, UserStages
from robots.scenario import Scenario
from robots.scenario.arrivals_spec import MAX_USERS, ArrivalsSpec, RateStage
from robots.scenario.load_spec import Stage, Storm

DEFAULT_DURATION_S = 60.0
# With no spawn rate given, everyone starts within this time, or this share of a shorter run.
_DEFAULT_RAMP_S = 5.0
_DEFAULT_RAMP_SHARE = 0.2
_SLOWEST_DEFAULT_SPAWN_RATE = 10.0


@dataclass(frozen=True)
class Schedule:
    model: LoadModel
    duration_s: float | None
    """None is until every robot has done its rounds."""
    storms: tuple[Storm, ...] = ()
    warmup_s: float = 0.0
    marks: tuple[StageMark, ...] = ()

    def describe(self) -> dict[str, Any]:
        """What must be the same in two runs for their figures to be comparable."""
        shape = self.model.describe()
        if self.storms:
            shape["storms"] = [storm.model_dump() for storm in self.storms]
        if self.warmup_s:
            shape["warmup"] = self.warmup_s
        return shape | {"duration_s": self.duration_s}


def fixed_users(users: int, spawn_rate: float) -> FixedUsers:
    if not 0 < users <= MAX_USERS:
        raise InputError.at(Location("--users"), f"must be from 1 to {MAX_USERS:,}.")
    return FixedUsers.of(users, spawn_rate)


def make_schedule(
    scenario: Scenario,
    users: int | None = None,
    spawn_rate: float | None = None,
    duration_s: float | None = None,
) -> Schedule:
    """The arguments are -u, -r and -t. A number of users replaces the scenario's stages or arrivals."""
    load, playbook = scenario.load, scenario.playbook
    kinds = [kind for kind in playbook.types.values() if kind.weight]
    stages = load.arrivals.stages if load.arrivals else load.stages
    duration_s = duration_s or load.length_s
    if duration_s is None and (load.arrivals or not all(kind.rounds for kind in kinds)):
        duration_s = DEFAULT_DURATION_S
    if duration_s is not None and load.warmup >= duration_s:
        raise InputError.at(
            Location("load.warmup"),
            f"is {figures.clock(load.warmup)}, which leaves nothing of a run of {figures.clock(duration_s)} "
            "to judge. Run for longer, or add --set load.warmup=0.",
        )
    model: LoadModel
    if users is not None or not (load.arrivals or load.stages):
        users, stages = users or load.users, ()
        ramp_s = min(_DEFAULT_RAMP_S, (duration_s or DEFAULT_DURATION_S) * _DEFAULT_RAMP_SHARE)
        spawn_rate = spawn_rate or load.spawn_rate or max(users / ramp_s, _SLOWEST_DEFAULT_SPAWN_RATE)
        model = fixed_users(users, spawn_rate)
    elif spawn_rate is not None:
        has = "arrivals" if load.arrivals else "stages"
        raise InputError.at(Location("--spawn-rate"), f"the scenario has {has}. Add -u to replace them.")
    elif load.arrivals:
        model = _arrivals(load.arrivals, duration_s or DEFAULT_DURATION_S, playbook)
    else:
        model = UserStages(load.stages)
    return Schedule(model, duration_s, load.storms, load.warmup, _marks(stages))


def _arrivals(spec: ArrivalsSpec, duration_s: float, playbook: Playbook) -> Arrivals:
    weights = sum(kind.weight for kind in playbook.types.values())
    timed = [kind for kind in playbook.types.values() if kind.weight and not kind.rounds]
    return Arrivals(
        spec,
        duration_s,
        accounts=None if playbook.accounts is None else len(playbook.accounts),
        least_stay_s=sum(fmean(kind.session_s) * kind.weight / weights for kind in timed if kind.session_s),
        staying={kind.name: kind.weight / weights for kind in timed if not kind.session_s},
    )


def _marks(stages: Sequence[Stage | RateStage]) -> tuple[StageMark, ...]:
    marks, at_s = [], 0.0
    for stage in stages:
        goal = (
            figures.counted(stage.users, "player")
            if isinstance(stage, Stage)
            else f"{figures.number(stage.rate)} arrivals a second"
        )
        marks.append(StageMark(at_s, stage.ramp, stage.hold, goal))
        at_s += stage.ramp + stage.hold
    return tuple(marks)
