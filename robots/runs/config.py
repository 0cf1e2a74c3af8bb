"""What a run is to do, and what its journal and its load processes are told of that."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil

from robots.generator.reporting import ProcessSettings
from robots.metrics.plan import PushPlan, RunPlan
from robots.metrics.run import Run
from robots.runs.schedule import Schedule
from robots.scenario import Scenario
from robots.system.secrets import redact
from robots.target.server import Server
from robots.verdict.compare import TOLERANCE


@dataclass(frozen=True)
class RunConfig:
    scenario: Scenario
    schedule: Schedule
    seed: int
    folder: Path
    kind: Literal["run", "soak", "capacity"] = "run"
    server_process: psutil.Process | None = None
    baseline: Run | None = None
    tolerance: float = TOLERANCE
    outlasts_robots: bool = False
    """Other Locust users share the test, so it goes on when the robots have finished."""

    @property
    def gauges(self) -> tuple[str, ...]:
        """Those of the server that are sampled."""
        return self.scenario.metrics.gauges if self.scenario.metrics else ()

    def plan(self, server: Server, processes: int) -> RunPlan:
        scenario, schedule = self.scenario, self.schedule
        return RunPlan(
            scenario=scenario.name,
            host=redact(server.url),
            seed=self.seed,
            users=schedule.model.most_users(processes),
            duration_s=schedule.duration_s,
            kind=self.kind,
            processes=processes,
            thresholds=scenario.thresholds,
            pushes={
                name: PushPlan(each.every_s, bool(each.sequence), bool(each.delay))
                for name, each in scenario.playbook.push_measures.items()
            },
            fingerprint=scenario.fingerprint,
            load=schedule.describe(),
            stages=schedule.marks,
            arrivals=schedule.model.arrival_plan(processes),
            warmup_s=schedule.warmup_s,
            outline=scenario.outline,
            soak=scenario.soak.limits(schedule.duration_s, self.gauges) if self.kind == "soak" else None,
            stall_s=scenario.soak.stall,
            ignore=scenario.soak.ignore,
            restarts=scenario.load.restarts,
        )

    def process_settings(self, server: Server, plan: RunPlan) -> ProcessSettings:
        return ProcessSettings(
            url=server.url,
            ports=server.ports,
            seed=self.seed,
            grace_s=self.scenario.load.grace,
            stuck_after_s=plan.soak.stuck_after_s if plan.soak else None,
            judged_names=tuple(threshold.name for threshold in self.scenario.thresholds),
            arrivals=plan.arrivals,
            warmup_s=plan.warmup_s,
        )
