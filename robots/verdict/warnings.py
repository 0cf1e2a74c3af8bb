"""What fails nothing, but a reader of the verdict should know."""

from collections.abc import Iterator

from robots.metrics import figures, push_figures
from robots.metrics.run import Run, ThresholdResult
from robots.verdict import generator, own_drops, players
from robots.verdict.evidence import SCENARIO_FAULTS, scenario_faults
from robots.verdict.server import ServerFindings
from robots.verdict.tolerance import Tolerance

# Blocked time that fails nothing is still worth a warning below this.
NOTABLE_AVAILABILITY = 0.999


def warnings_of(run: Run, thresholds: list[ThresholdResult], server: ServerFindings) -> list[str]:
    return [
        *run.warnings,
        *server.warnings,
        *generator.warnings(run, thresholds),
        *own_drops.warnings(run),
        *_play_warnings(run, thresholds, server),
        *_push_warnings(run),
        *_warmup_warnings(run),
    ]


def _warmup_warnings(run: Run) -> Iterator[str]:
    if run.plan.warmup_s and (
        failures := run.totals.pooled().failures - run.judged().totals.pooled().failures
    ):
        yield f"{figures.counted(failures, 'request')} failed during the warm-up, which is not judged."


def _push_warnings(run: Run) -> Iterator[str]:
    for name, plan in run.measured_pushes.items() if run.totals.has_heard() else ():
        if name not in run.totals.pushes and not plan.every_s:
            yield f"The push {name} never came, so nothing was measured of it."
        elif (feel := run.totals.feel.get(name)) and push_figures.is_mostly_untimed(feel):
            timed = figures.percent_short_of_all(push_figures.timed_share(feel))
            yield f"Only {timed} of the pushes {name} could be timed, so their delay may not be typical."


def _play_warnings(run: Run, thresholds: list[ThresholdResult], server: ServerFindings) -> Iterator[str]:
    is_told = any(result.is_availability and result.status == "fail" for result in thresholds)
    if not is_told and (run.totals.players.availability or 1) < NOTABLE_AVAILABILITY:
        yield f"{players.describe_blocked(run.totals.players, run.plan)}."
    for storm in run.recoveries:
        if storm.recovered_s is None and storm.limit_s is None:
            yield f"Not every player came back from the reconnect storm at {figures.clock(storm.at_s)}."
    if not is_told and run.totals.players.shut_out and run.totals.states:
        yield players.shut_out(run.totals.players).message
    tolerance = Tolerance(run.plan.thresholds, run.totals)
    for name in filter(tolerance.strands_players, run.totals.players.blocked_ns if is_told else ()):
        yield f"The stated error rate does not cover {name}: the same players kept failing."
    if tolerance.allows_blocking and server.stall:
        yield "The stated availability does not cover a stall; soak.stall does."
    for name, robots in sorted((run.totals.players.never_came | run.totals.players.overdue).items()):
        yield f"At the end, {figures.counted(robots, 'robot')} had long been waiting for {name}."
    for name in players.never_worked(run.totals, tolerance):
        yield f'{name} failed every time, which the error_rate under "*" allows.'
    if let_down := run.totals.failures_of("party"):
        times = figures.counted(let_down, "time")
        yield f"A robot was let down by its party {times}, which is not held against the server."
    faults = sum(map(run.totals.failures_of, SCENARIO_FAULTS))
    if faults and not any(scenario_faults(run.totals)):
        yield f"The scenario itself failed {figures.counted(faults, 'time')}; see the script errors."
    for robot in run.plan.outline.robots if run.totals.states else ():
        if robot.weight and robot.name not in run.totals.states:
            yield f"No robot of type {robot.name} played a state."
    for name, gate in run.totals.gates.items():
        if gate.weight and not gate.robots:
            yield f"No robot played on gate {name}, so it was not tested."
    if run.totals.unanswered:
        yield (f"{figures.counted(run.totals.unanswered, 'request')} had no reply when the run ended.")
    if run.totals.unknown:
        unknown = run.totals.unknown
        yield (
            f"The server sent {figures.counted(sum(unknown.values()), 'message')} that no robot could use; "
            f"most often: {max(unknown, key=unknown.__getitem__)}."
        )
