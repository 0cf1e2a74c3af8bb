"""What keeps a run from proving anything."""

from collections.abc import Iterator

from robots.metrics import figures
from robots.metrics.run import CheckResult, Run, ThresholdResult
from robots.metrics.slice import Slice
from robots.verdict.tolerance import DEFAULT_AVAILABILITY

SCENARIO_FAULTS = ("script", "step_limit")
MAX_FAULTY_PATH_SHARE = 0.01
_MORE_EVIDENCE = "Add a heartbeat with a `reply`, a `call`, or an `expect` of a push that the server sends."


def unfinished(run: Run) -> Iterator[str]:
    played = figures.clock(run.duration_s)
    if run.interrupted_by:
        yield f"The run was interrupted by {run.interrupted_by} after {played}."
    elif not run.finished:
        yield f"The run is incomplete: its record ends at {played}. It was killed, or is still going."


def open_questions(run: Run) -> Iterator[str]:
    """What keeps a run in which nothing failed from passing."""
    if run.server.unheard:
        from_s, to_s = run.server.unheard
        yield (
            f"The robots heard nothing from {figures.clock(from_s)} to {figures.clock(to_s)} and waited for "
            f"nothing, so the server may have been frozen. {_MORE_EVIDENCE}"
        )
    for name, plan in run.plan.pushes.items():
        if plan.every_s and name not in run.totals.pushes:
            yield f"The push {name} should come every {figures.latency(plan.every_s)}, but never came."
    time = run.totals.players
    if sum(time.overdue.values()) > run.players / 2:
        name = max(time.overdue, key=time.overdue.__getitem__)
        yield (
            f"Most robots ended in an unusually long wait for {name}, which had not timed out yet. "
            "Run for longer, or shorten that timeout."
        )
    floors = [each.limit for each in run.plan.thresholds if each.metric == "availability"]
    at_worst = time.availability_with(sum(time.blocked_ns.values()) + time.unanswered_ns)
    if time.unanswered_ns and at_worst is not None and at_worst < max(floors, default=DEFAULT_AVAILABILITY):
        yield (
            f"{figures.counted(run.totals.unanswered, 'request')} had neither a reply nor a timeout when "
            "the run could wait no longer. Shorten the timeout, raise load.grace, or mark a wait for other "
            "players as `waiting`."
        )


def missing_evidence(
    run: Run, thresholds: list[ThresholdResult], checks: dict[str, CheckResult]
) -> Iterator[str]:
    totals = run.totals
    if not run.reached and (run.server.exit or any(e.request for e in totals.errors.values())):
        gone = run.server.exit
        why = f"the server {gone.how}" if gone else totals.commonest_errors()[0].message.rstrip(".")
        if len(totals.gates) > 1:
            yield f"None of the {len(totals.gates)} gates was ever reached: {why}."
        else:
            yield f"The target {run.plan.host} was never reached: {why}."
    elif not totals.requests and not totals.has_heard():
        what = "only sent, and heard nothing" if totals.sends else "made no request, and heard nothing"
        yield f"No samples: the robots {what}. {_MORE_EVIDENCE}"
    elif run.plan.outline.robots and not totals.states and not totals.pooled().failures:
        yield "No robot played a state: the run ended first, or no guard ever held."
    elif run.plan.warmup_s and run.after_warmup is None:
        yield f"The run ended in its warm-up of {figures.clock(run.plan.warmup_s)}, so nothing was judged."
    elif not run.aborted:
        when = " after the warm-up" * bool(run.plan.warmup_s)
        for result in thresholds:
            if result.status == "no_samples":
                yield f"{result.label} has no samples{when}, so it proves nothing."
        for name in run.plan.soak.require if run.plan.soak else ():
            if checks[name].status == "skipped":
                yield f"The required check {name} was skipped. {checks[name].note}"


def scenario_faults(totals: Slice) -> Iterator[str]:
    faulty = sum(totals.paths.get(kind, 0) for kind in SCENARIO_FAULTS)
    ended = sum(totals.paths.values())
    if faulty > MAX_FAULTY_PATH_SHARE * ended:
        worst = next((group for group in totals.commonest_errors() if group.kind in SCENARIO_FAULTS), None)
        yield (
            f"{faulty:,} of {ended:,} paths ({figures.percent(faulty / ended)}) ended by script or "
            "step_limit, which is the scenario's fault."
            + (f" Most often {worst.where or worst.name}: {worst.message}" if worst else "")
        )
