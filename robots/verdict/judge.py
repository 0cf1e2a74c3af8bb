"""The verdict on a run.

A server that exits or vanishes after first contact is `fail`. Otherwise anything that makes the run prove
nothing is `invalid`, whatever thresholds it missed. A run is `pass` only if nothing speaks against it.

Figures are held to their limits twice: as measured, and with the generator's pauses and its own
drops taken out. Only a limit that is missed both times is the server's failure.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from robots.metrics import figures, push_figures
from robots.metrics.run import (
    Abort,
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
from robots.verdict import generator, own_drops, players
from robots.verdict.arrivals import dropped_arrivals
from robots.verdict.compare import TOLERANCE, compare, describe_regressions
from robots.verdict.evaluation import evaluate
from robots.verdict.findings import check_soak
from robots.verdict.gates import sick_gates
from robots.verdict.server import ServerFindings
from robots.verdict.thresholds import grows_with_time
from robots.verdict.tolerance import DEFAULT_AVAILABILITY, Tolerance

SCENARIO_FAULTS = ("script", "step_limit")
MAX_FAULTY_PATH_SHARE = 0.01
# Blocked time that fails nothing is still worth a warning below this.
NOTABLE_AVAILABILITY = 0.999
_MORE_EVIDENCE = "Add a heartbeat with a `reply`, a `call`, or an `expect` of a push that the server sends."


@dataclass(frozen=True)
class _Figures:
    """A run's figures held to their limits."""

    thresholds: list[ThresholdResult]
    findings: list[Finding]
    # A sentence for each miss, by what was missed.
    misses: dict[object, str]


def judge(run: Run, baseline: Run | None = None, tolerance: float = TOLERANCE) -> Judgement:
    server = ServerFindings(run)
    measured = _hold_to_limits(run, server, "nothing")
    unpaused = _hold_to_limits(run, server, "pauses").misses if measured.misses else {}
    has_drops = unpaused and run.totals.traffic.own_drops
    certain = _hold_to_limits(run, server, "pauses and drops").misses if has_drops else unpaused
    checks, findings = _check(run, server)
    doubted = [finding for finding in findings if own_drops.may_explain(finding, run)]
    findings = [finding for finding in findings if finding not in doubted]
    for kind in {finding.kind for finding in doubted} - {finding.kind for finding in findings}:
        checks[kind] = CheckResult("unclear", own_drops.doubt(run, checks[kind].note))
    arrivals = dropped_arrivals(run)
    findings += arrivals.findings
    gates = sick_gates(run).values()
    findings = [gate.finding for gate in gates if gate.is_failure] + findings
    failed = [finding.message for finding in findings]
    failed += [sentence for miss, sentence in measured.misses.items() if miss in certain]
    findings += [finding for finding in measured.findings if _key(finding) in certain]
    doubts = [own_drops.doubt(run, finding.message) for finding in doubted]
    doubts += [
        own_drops.doubt(run, sentence) if miss in unpaused else generator.paused_miss(run, sentence)
        for miss, sentence in measured.misses.items()
        if miss not in certain
    ]
    doubts += [
        f"{result.label} cannot be judged: {result.shown}."
        for result in measured.thresholds
        if result.status == "unclear"
    ]
    doubts += arrivals.generator_faults
    thresholds = [
        structs.replace(each, status="unclear", shown=f"{each.shown}, with the generator's own drops")
        if each.status == "fail" and each.label in unpaused and each.label not in certain
        else each
        for each in measured.thresholds
    ]

    warnings = [gate.finding.message for gate in gates if not gate.is_failure]
    warnings += [*run.warnings, *server.warnings, *generator.warnings(run, measured.thresholds)]
    warnings += [*own_drops.warnings(run), *_warnings(run, measured, server), *_push_warnings(run)]
    warnings += [*arrivals.warnings, *_warmup_warnings(run)]
    comparison = compare(baseline, run, tolerance) if baseline else None
    if comparison:
        warnings += [warning for warning in comparison.warnings if warning not in warnings]
        warnings += [f"Not compared: {doubt}" for doubt in comparison.doubts]
    if comparison and not comparison.doubts:
        failed += describe_regressions(comparison)
        findings += [Finding("regression", sentence) for sentence in describe_regressions(comparison)]

    generator_faults = [*generator.overloads(run), *run.totals.invalid]
    invalid = [*_unfinished(run), *run.invalid, *generator_faults]
    invalid += [*_missing_evidence(run, measured.thresholds, checks), *_scenario_faults(run.totals)]
    if failed:
        warnings += doubts + arrivals.scenario_faults
    else:
        invalid += doubts + arrivals.scenario_faults
        invalid += [] if invalid else list(_open_questions(run))
    if run.aborted:
        (failed or invalid).append(_describe_abort(run.aborted, is_still_missed=bool(failed)))
    verdict: Verdict = "fail" if server.exit else "invalid" if invalid else "fail" if failed else "pass"
    if not run.reached:
        failed, findings = [], []  # With no server, a 100% error rate is no news.
    return Judgement(
        verdict=verdict,
        reasons=failed + invalid if verdict == "fail" else invalid + failed,
        thresholds=thresholds,
        findings=findings,
        checks=checks,
        warnings=warnings,
        generator_limited=bool(generator_faults or (doubts and not failed)),
        comparison=comparison,
    )


def result_of(run: Run) -> Result:
    """A stored run keeps the verdict it was given. One that was killed gets its verdict now."""
    return Result(run, run.judgement or judge(run))


def _check(run: Run, server: ServerFindings) -> tuple[dict[str, CheckResult], list[Finding]]:
    """A soak reports each of its checks; another run only those that found something."""
    checks, findings = check_soak(run, run.plan.soak, server) if run.plan.soak else ({}, [])
    if server.stall and not run.plan.soak:
        findings.append(server.stall)
        checks["stall"] = CheckResult("found", server.stall.message)
    if server.exit:
        checks["server_exit"] = CheckResult("found", server.exit.message)
    return checks, server.outages + findings


def _hold_to_limits(
    run: Run, server: ServerFindings, without: Literal["nothing", "pauses", "pauses and drops"]
) -> _Figures:
    judged = run.judged()
    plan, totals, allowance = run.plan, judged.totals, None
    limits = [each for each in plan.thresholds if not (run.aborted and grows_with_time(each))]
    if without == "pauses":
        totals, allowance = totals.without_pauses(), generator.allowance(run)
    elif without == "pauses and drops":
        dropped, held_up = own_drops.messages(totals), own_drops.held_up_share(totals)
        allowance = replace(generator.allowance(run), dropped=dropped, held_up=held_up)
        totals = own_drops.at_best(totals)
    thresholds = evaluate(limits, totals, judged.duration_s, plan.restarts, allowance)
    thresholds += [
        _recovery_result(storm, storm.limit_s, storm.paused_s if allowance else 0)
        for storm in run.recoveries
        if storm.limit_s is not None
        # One drop can keep the last player out.
        and not (
            without == "pauses and drops" and own_drops.between(run, storm.at_s, storm.at_s + storm.limit_s)
        )
    ]
    missed = [result for result in thresholds if result.status == "fail"]
    blocked = [result for result in missed if result.is_availability and run.totals.players.blocked_robots]
    tolerance = Tolerance(plan.thresholds, totals, plan.restarts)
    findings = players.failing_messages(totals, tolerance)
    findings += players.dropped_players(totals, tolerance, server.allowed_restarts * run.players)
    if blocked and totals.players.shut_out:
        findings.append(players.shut_out(totals.players))
    if server.outages:
        findings = []  # They would only tell the outage again.
    # Players are counted when they are first blocked, which may be in the warm-up.
    who = players.describe_blocked((run.totals if plan.warmup_s else totals).players)
    misses: dict[object, str] = {
        result.label: f"{who}, so {result.text} was missed: {result.shown}." for result in blocked
    }
    misses |= {_key(finding): finding.message for finding in findings}
    misses |= {
        each.label: f"{each.label} was missed: {each.shown}." for each in missed if each not in blocked
    }
    return _Figures(thresholds, findings, misses)


def _key(finding: Finding) -> object:
    return finding.kind, finding.evidence.get("name")


def _recovery_result(storm: Recovery, limit_s: float, paused_s: float) -> ThresholdResult:
    target = f"reconnect storm at {figures.clock(storm.at_s)}"
    text = f"recovery <= {figures.clock(limit_s)}"
    if storm.recovered_s is None:
        return ThresholdResult(target, text, "fail", None, "never recovered")
    shown = figures.latency(storm.recovered_s)
    is_held = storm.recovered_s - paused_s <= limit_s
    return ThresholdResult(target, text, "pass" if is_held else "fail", storm.recovered_s, shown)


def _describe_abort(abort: Abort, is_still_missed: bool) -> str:
    told = (
        f"The run was ended early at {figures.clock(round(abort.at_s))}: {abort.threshold} had been missed "
        f"since {figures.clock(round(abort.missed_since_s))}."
    )
    return told if is_still_missed else f"{told} With the last replies it is no longer clearly missed."


def _warmup_warnings(run: Run) -> Iterator[str]:
    if run.plan.warmup_s and (
        failures := run.totals.pooled().failures - run.judged().totals.pooled().failures
    ):
        yield f"{figures.counted(failures, 'request')} failed during the warm-up, which is not judged."


def _unfinished(run: Run) -> Iterator[str]:
    played = figures.clock(run.duration_s)
    if run.interrupted_by:
        yield f"The run was interrupted by {run.interrupted_by} after {played}."
    elif not run.finished:
        yield f"The run is incomplete: its record ends at {played}. It was killed, or is still going."


def _open_questions(run: Run) -> Iterator[str]:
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


def _missing_evidence(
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


def _push_warnings(run: Run) -> Iterator[str]:
    for name, plan in run.measured_pushes.items() if run.totals.has_heard() else ():
        if name not in run.totals.pushes and not plan.every_s:
            yield f"The push {name} never came, so nothing was measured of it."
        elif (feel := run.totals.feel.get(name)) and push_figures.is_mostly_untimed(feel):
            timed = figures.percent_short_of_all(push_figures.timed_share(feel))
            yield f"Only {timed} of the pushes {name} could be timed, so their delay may not be typical."


def _warnings(run: Run, measured: _Figures, server: ServerFindings) -> Iterator[str]:
    is_told = any(result.is_availability and result.status == "fail" for result in measured.thresholds)
    if not is_told and (run.totals.players.availability or 1) < NOTABLE_AVAILABILITY:
        yield f"{players.describe_blocked(run.totals.players)}."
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
    if faults and not any(_scenario_faults(run.totals)):
        yield f"The scenario itself failed {figures.counted(faults, 'time')}; see the script errors."
    for robot in run.plan.outline.robots if run.totals.states else ():
        if robot.weight and robot.name not in run.totals.states:
            yield f"No robot of type {robot.name} played a state."
    if run.totals.unanswered:
        yield (f"{figures.counted(run.totals.unanswered, 'request')} had no reply when the run ended.")
    if run.totals.unknown:
        unknown = run.totals.unknown
        yield (
            f"The server sent {figures.counted(sum(unknown.values()), 'message')} that no robot could use; "
            f"most often: {max(unknown, key=unknown.__getitem__)}."
        )
