"""The verdict on a run.

A server that exits or vanishes after first contact is `fail`. Otherwise anything that makes the run prove
nothing is `invalid`, whatever thresholds it missed. A run is `pass` only if nothing speaks against it.

Figures are held to their limits twice: as measured, and with the generator's pauses and its own
drops taken out. Only a limit that is missed both times is the server's failure.
"""

from dataclasses import dataclass, replace
from typing import Literal

from msgspec import structs

from robots.metrics import figures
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
from robots.verdict import evidence, generator, own_drops, players
from robots.verdict.arrivals import dropped_arrivals
from robots.verdict.compare import TOLERANCE, compare, describe_regressions
from robots.verdict.evaluation import evaluate
from robots.verdict.findings import check_soak
from robots.verdict.gates import sick_gates
from robots.verdict.server import ServerFindings
from robots.verdict.thresholds import grows_with_time
from robots.verdict.tolerance import Tolerance
from robots.verdict.warnings import warnings_of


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
    warnings += [*warnings_of(run, measured.thresholds, server), *arrivals.warnings]
    comparison = compare(baseline, run, tolerance) if baseline else None
    if comparison:
        warnings += [warning for warning in comparison.warnings if warning not in warnings]
        warnings += [f"Not compared: {doubt}" for doubt in comparison.doubts]
    if comparison and not comparison.doubts:
        failed += describe_regressions(comparison)
        findings += [Finding("regression", sentence) for sentence in describe_regressions(comparison)]

    generator_faults = [*generator.overloads(run), *run.totals.invalid]
    invalid = [*evidence.unfinished(run), *run.invalid, *generator_faults]
    invalid += [
        *evidence.missing_evidence(run, measured.thresholds, checks),
        *evidence.scenario_faults(run.totals),
    ]
    if failed:
        warnings += doubts + arrivals.scenario_faults
    else:
        invalid += doubts + arrivals.scenario_faults
        invalid += [] if invalid else list(evidence.open_questions(run))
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
    # Of the whole run, since players are counted when they are first blocked.
    who = players.describe_blocked(run.totals.players, plan)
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
