"""The verdict on a run.

A server that exits or vanishes after first contact is `fail`. Otherwise anything that makes the run prove
nothing is `invalid`, whatever thresholds it missed. A run is `pass` only if nothing speaks against it.
"""

from collections.abc import Iterator

from robots.metrics import figures
from robots.metrics.run import (
    CheckResult,
    Finding,
    Judgement,
    Recovery,
    Result,
    Run,
    ThresholdResult,
    Verdict,
)
from robots.metrics.slice import Slice
from robots.metrics.stalls import LEAST_HANG_TIMEOUTS
from robots.verdict.compare import TOLERANCE, compare, describe_regressions
from robots.verdict.findings import check_soak, describe_shut_out, hang, server_exit, shut_out
from robots.verdict.thresholds import evaluate

SCENARIO_FAULTS = ("script", "step_limit")
MAX_FAULTY_PATH_SHARE = 0.01
# A pause this long shows in the slowest latencies, so a reader should know whose it was.
NOTABLE_LAG_S = 0.25
# A silence at the end is no ordinary wait when it is this long, and this many times the slowest reply.
LEAST_LAST_SILENCE_S, LAST_SILENCE_REPLIES = 2.0, 2


def judge(run: Run, baseline: Run | None = None, tolerance: float = TOLERANCE) -> Judgement:
    thresholds = evaluate(run.plan.thresholds, run.totals, run.duration_s)
    thresholds += [
        _recovery_result(storm, storm.limit_s) for storm in run.recoveries if storm.limit_s is not None
    ]
    checks, findings = check_soak(run, run.plan.soak) if run.plan.soak else ({}, [])
    exited = server_exit(run)
    if not exited and all(finding.kind != "stall" for finding in findings) and (hung := hang(run)):
        findings.append(hung)
        checks["stall"] = CheckResult("found", hung.message)
    if not exited and (outside := shut_out(run)):
        findings.append(outside)
    if exited:
        findings.insert(0, exited)
        checks["server_exit"] = CheckResult("found", exited.message)
    elif run.plan.soak and run.totals.made_contact():
        checks["server_exit"] = CheckResult("ok", "The server stayed up.")
    elif run.plan.soak:
        checks["server_exit"] = CheckResult("skipped", "The server was never reached.")
    warnings = [*run.warnings, *_generator_warnings(run, thresholds), *_warnings(run)]
    comparison = compare(baseline, run, tolerance) if baseline else None
    if comparison:
        warnings += comparison.warnings + [f"Not compared: {doubt}" for doubt in comparison.doubts]
    if comparison and not comparison.doubts:
        findings += [Finding("regression", sentence) for sentence in describe_regressions(comparison)]

    generator_faults = [*_overloads(run), *run.totals.invalid]
    invalid = [
        *_unfinished(run),
        *run.invalid,
        *generator_faults,
        *_missing_evidence(run, thresholds, checks),
    ]
    invalid += _scenario_faults(run.totals)
    failed = [finding.message for finding in findings]
    failed += [
        f"{result.label} was missed: {result.shown}." for result in thresholds if result.status == "fail"
    ]
    if not failed:
        invalid += _last_silence(run)
    verdict: Verdict = "fail" if exited else "invalid" if invalid else "fail" if failed else "pass"
    if not run.totals.made_contact():
        failed = []  # With no server, a 100% error rate is no news.
    return Judgement(
        verdict=verdict,
        reasons=failed + invalid if verdict == "fail" else invalid + failed,
        thresholds=thresholds,
        findings=findings,
        checks=checks,
        warnings=warnings,
        generator_limited=bool(generator_faults),
        comparison=comparison,
    )


def result_of(run: Run) -> Result:
    """A stored run keeps the verdict it was given. One that was killed gets its verdict now."""
    return Result(run, run.judgement or judge(run))


def _recovery_result(storm: Recovery, limit_s: float) -> ThresholdResult:
    target = f"reconnect storm at {figures.clock(storm.at_s)}"
    text = f"recovery <= {figures.clock(limit_s)}"
    if storm.recovered_s is None:
        return ThresholdResult(target, text, "fail", None, "never recovered")
    shown = figures.latency(storm.recovered_s)
    return ThresholdResult(
        target, text, "pass" if storm.recovered_s <= limit_s else "fail", storm.recovered_s, shown
    )


def _unfinished(run: Run) -> Iterator[str]:
    played = figures.clock(run.duration_s)
    if run.interrupted_by:
        yield f"The run was interrupted by {run.interrupted_by} after {played}."
    elif not run.finished:
        yield f"The run is incomplete: its record ends at {played}. It was killed, or is still going."


def _last_silence(run: Run) -> Iterator[str]:
    """No timeout has yet told a hang from a slow reply, so the run can neither pass nor fail."""
    heard_at_s, waiting = run.hang.heard_at_s, run.totals.unanswered
    if heard_at_s is None or waiting < max(run.hang.players / 2, LEAST_HANG_TIMEOUTS):
        return
    slowest_s = run.totals.pooled().latency.max_s
    if run.duration_s - heard_at_s >= max(LEAST_LAST_SILENCE_S, LAST_SILENCE_REPLIES * slowest_s):
        yield (
            f"The server was silent from {figures.clock(heard_at_s)} to the end, with {waiting:,} requests "
            "unanswered. Run for longer, or raise load.grace, to tell a hang from a slow reply."
        )


def _overloads(run: Run) -> Iterator[str]:
    overloaded = [health for health in run.generators.values() if health.overloaded]
    if overloaded:
        worst = max(overloaded, key=lambda health: health.overloaded_s)
        which = f" in {len(overloaded)} of {len(run.generators)} processes" if len(run.generators) > 1 else ""
        yield (
            f"The load generator was overloaded{which} for {worst.describe_overload()}, so the latencies "
            "are not the server's. Use fewer players, longer pauses or more --processes."
        )


def _missing_evidence(
    run: Run, thresholds: list[ThresholdResult], checks: dict[str, CheckResult]
) -> Iterator[str]:
    totals = run.totals
    if not totals.made_contact() and (run.server_exit or any(e.request for e in totals.errors.values())):
        yield f"The target {run.plan.host} was never reached: {_why_unreached(run)}"
    elif not totals.requests:
        yield "No samples: the robots made no request."
    elif run.plan.outline.robots and not totals.states and not totals.pooled().failures:
        yield "No robot played a state: the run ended first, or no guard ever held."
    else:
        for result in thresholds:
            if result.status == "no_samples":
                yield f"{result.label} has no samples, so it proves nothing."
        for name in run.plan.soak.require if run.plan.soak else ():
            if checks[name].status == "skipped":
                yield f"The required check {name} was skipped. {checks[name].note}"


def _why_unreached(run: Run) -> str:
    if run.server_exit:
        return f"the server {run.server_exit.how}."
    return run.totals.commonest_errors()[0].message.rstrip(".") + "."


def _scenario_faults(totals: Slice) -> Iterator[str]:
    faulty = sum(totals.paths.get(kind, 0) for kind in SCENARIO_FAULTS)
    ended = sum(totals.paths.values())
    if faulty > MAX_FAULTY_PATH_SHARE * ended:
        worst = next((group for group in totals.commonest_errors() if group.kind in SCENARIO_FAULTS), None)
        yield (
            f"{faulty:,} of {ended:,} paths ({figures.percent(faulty / ended)}) ended by script or "
            "step_limit, which is the scenario's fault."
            + (f" Most often {worst.where or worst.name}: {worst.message}" if worst else "")
        )


def _generator_warnings(run: Run, thresholds: list[ThresholdResult]) -> Iterator[str]:
    """Trouble too brief to void the run, which a reader of its latencies should still know of."""
    healths = run.generators.values()
    if not healths or any(health.overloaded for health in healths):
        return
    worst = max(healths, key=lambda health: health.overloaded_s)
    lag_s = max(health.lag_max_s for health in healths)
    if worst.overloaded_s and any(result.status == "fail" for result in thresholds):
        yield f"The load generator fell behind for {worst.describe_overload()}, which latencies include."
    elif lag_s >= NOTABLE_LAG_S:
        yield f"The load generator paused for up to {figures.latency(lag_s)}, which latencies may include."


def _warnings(run: Run) -> Iterator[str]:
    for storm in run.recoveries:
        if storm.recovered_s is None and storm.limit_s is None:
            yield f"Not every player came back from the reconnect storm at {figures.clock(storm.at_s)}."
    if run.shut_out and run.totals.states and not shut_out(run):
        yield describe_shut_out(run)
    faults = sum(map(run.totals.failures_of, SCENARIO_FAULTS))
    if faults and not any(_scenario_faults(run.totals)):
        yield f"The scenario itself failed {figures.counted(faults, 'time')}; see the script errors."
    for robot in run.plan.outline.robots if run.totals.states else ():
        if robot.weight and robot.name not in run.totals.states:
            yield f"No robot of type {robot.name} played a state."
    if run.totals.unanswered:
        yield (
            f"{figures.counted(run.totals.unanswered, 'request')} had no reply when the run and its grace "
            "ended, and went uncounted. If the server hung, a longer run will show it."
        )
    if run.totals.unknown:
        unknown = run.totals.unknown
        yield (
            f"The server sent {figures.counted(sum(unknown.values()), 'message')} that no robot could use; "
            f"most often: {max(unknown, key=unknown.__getitem__)}."
        )
