"""The most players that meet the thresholds.

Every step is a whole run in a folder of its own, on a freshly launched server if the scenario launches
one, so that an overloaded step cannot spoil the next and `sparring run` can repeat any of them.
"""

import copy
from dataclasses import dataclass, replace
from itertools import filterfalse
from pathlib import Path
from typing import Literal

from robots.files import InputError, Location
from robots.generator.stderr import drain_stderr, queue_stderr
from robots.metrics import figures, push_figures
from robots.metrics.folder import claim_folder
from robots.metrics.journal import Journal
from robots.metrics.run import Result
from robots.render import terminal
from robots.render.text import printable
from robots.reports.failures import trace_command
from robots.runs.command import RunOptions, open_scenario, start_runs
from robots.runs.conclusion import conclude
from robots.runs.config import RunConfig
from robots.runs.load_models import AT_ONCE_PER_S
from robots.runs.progress import say
from robots.runs.schedule import Schedule, fixed_users
from robots.runs.search import Search
from robots.scenario import Scenario, load_scenario
from robots.system.chance import choose_seed
from robots.verdict.thresholds import grows_with_time

Limit = Literal["server", "generator", "max_users", "unknown"]

# Robots must all be playing for most of a step, or it measures fewer than it claims.
_LONGEST_RAMP_SHARE = 0.25


@dataclass(frozen=True)
class _Step:
    users: int
    folder: Path
    result: Result

    @property
    def limit(self) -> Limit | None:
        """What kept this step from passing."""
        if self.result.verdict == "pass":
            return None
        if self.result.verdict == "fail":
            return "server"
        return (
            "generator" if self.result.judgement.generator_limited and self.result.run.complete else "unknown"
        )


def find_capacity(options: RunOptions, max_users: int | None) -> int:
    """Search, print the outcome and return the exit code."""
    queue_stderr()
    scenario = _without_rounds(open_scenario(options.scenario, options.host, options.settings), options)
    # A floor on throughput fails for too few robots, which the search would take for too many.
    scenario = replace(scenario, thresholds=tuple(filterfalse(grows_with_time, scenario.thresholds)))
    spec = scenario.load.capacity
    if options.users and max_users and options.users > max_users:
        raise InputError.at(Location("--max-users"), "is below -u, where the search starts.")
    search = Search(options.users or scenario.load.users, max_users or spec.max_users, spec.precision)
    seed = choose_seed(options.seed)
    steps: list[_Step] = []
    with start_runs(options) as runs, runs.cluster(options.placement):
        folder = claim_folder(options.out, scenario.name)
        while users := search.next_users():
            schedule = _step_schedule(scenario, options, users)
            say(f"{scenario.name}: trying {figures.counted(users, 'robot')} for {schedule.duration_s:g} s")
            step_folder = claim_folder(folder / f"users-{users}", scenario.name)
            result = runs.run(RunConfig(scenario, schedule, seed, step_folder, "capacity"))
            steps.append(_Step(users, step_folder, result))
            say(" ".join((f"{result.verdict.upper()}.", *result.reasons[:1])))
            if steps[-1].limit == "unknown":
                break
            search.note(users, passed=steps[-1].limit is None)
        return _conclude(steps, folder)


def _without_rounds(scenario: Scenario, options: RunOptions) -> Scenario:
    """Robots that left would make a step pass with players who were never there together."""
    if not (names := [name for name, kind in scenario.playbook.types.items() if kind.rounds]):
        return scenario
    say(f"{scenario.name}: `rounds` is ignored, so that all robots of a step play at once.")
    # As settings, which also reach workers and a replay.
    settings = (*options.settings, *(f"robots.{name}.rounds=null" for name in names))
    return load_scenario(options.scenario, host=options.host, settings=settings)


def _step_schedule(scenario: Scenario, options: RunOptions, users: int) -> Schedule:
    spec = scenario.load.capacity
    hold_s, ramp_s = spec.hold, spec.ramp
    if options.duration_s is not None:
        hold_s = options.duration_s
        ramp_s = min(ramp_s, hold_s * _LONGEST_RAMP_SHARE)
    spawn_rate = options.spawn_rate or (users / ramp_s if ramp_s else AT_ONCE_PER_S)
    warmup_s = scenario.load.warmup
    duration_s = round(max(users / spawn_rate, warmup_s) + hold_s, 3)
    return Schedule(fixed_users(users, spawn_rate), duration_s, warmup_s=warmup_s)


def _conclude(steps: list[_Step], folder: Path) -> int:
    """Put the deciding step's reports at the top of the folder, with the search's outcome added."""
    # Each pass is higher than the one before, and each miss lower.
    best = next((step for step in reversed(steps) if step.limit is None), None)
    missed = next((step for step in reversed(steps) if step.limit is not None), None)
    players = best.users if best else 0
    limit = missed.limit if missed and missed.limit else "max_users"
    headline = _headline(players, limit, missed)
    deciding = (best or steps[-1]).result.run
    journal = Journal(folder, deciding.plan)
    journal.run = copy.deepcopy(deciding)
    if limit in ("generator", "unknown"):
        journal.invalid(headline)
    if signal_name := steps[-1].result.run.interrupted_by:
        journal.interrupted(signal_name)
    journal.run.extras["capacity"] = {"players": players, "limit": limit, "steps": [*map(_described, steps)]}
    result = conclude(journal, deciding.duration_s)

    drain_stderr()
    console = terminal.console()
    console.print(f"{result.verdict.upper()}  {headline}")
    for reason in missed.result.reasons if missed else ():
        console.print(f"  - {printable(reason)}")
    console.print()
    rows = [_row(step) for step in sorted(steps, key=lambda step: step.users)]
    headers = list(dict.fromkeys(header for row in rows for header in row))
    console.print(
        terminal.table(headers, ([row.get(each, figures.NOTHING) for each in headers] for row in rows))
    )
    if missed and missed.result.run.totals.errors:
        console.print(f"\nThe errors at {missed.users:,}: {printable(trace_command(missed.folder))}")
    console.print(f"\nResults: {printable(str(folder))}")
    return result.exit_code


def _headline(players: int, limit: Limit, missed: _Step | None) -> str:
    carried = figures.counted(players, "player")
    if missed is None:
        return f"Capacity: at least {carried}. The search was told to go no higher."
    if limit == "server":
        return f"Capacity: {carried}. The server was the limit, at {missed.users:,}."
    known = f"at least {carried}" if players else "unknown"
    if limit == "generator":
        return f"Capacity: {known}. The generator was the limit, at {missed.users:,}."
    return f"Capacity: {known}. The search ended at {missed.users:,}, with a step that proves nothing."


def _described(step: _Step) -> dict[str, object]:
    result = step.result
    return {
        "users": step.users,
        "verdict": result.verdict,
        "availability": result.run.totals.players.availability,
        "reasons": result.reasons,
        "folder": step.folder.name,
    }


def _row(step: _Step) -> dict[str, str]:
    """Its cells by their headings."""
    run, pooled = step.result.run, step.result.run.totals.pooled()
    own_drops = run.totals.traffic.own_drops
    return {
        "Verdict": step.result.verdict,
        "Players": f"{step.users:,}",
        "Availability": figures.percent_short_of_all(run.totals.players.availability),
        "Requests/s": f"{run.per_second(pooled.count):,.0f}",
        "p95": figures.latency(pooled.latency.percentile(95)),
        "p99": figures.latency(pooled.latency.percentile(99)),
        "Failures": f"{pooled.failures:,}",
        **{figure.capitalize(): shown for figure, shown in push_figures.worst(run.totals).items()},
        **({"Own drops": f"{own_drops:,}"} if own_drops else {}),
    }
