"""What a soak finds in a run. Each check is `ok`, `found` with its evidence, `unclear`, or `skipped`."""

from collections import Counter
from collections.abc import Callable

import msgspec

from robots.metrics import figures
from robots.metrics.plan import Check, SoakLimits
from robots.metrics.run import CheckResult, Finding, Run
from robots.verdict.drift import DriftChecks
from robots.verdict.growth import GrowthChecks, Outcome
from robots.verdict.server import ServerFindings


def check_soak(
    run: Run, limits: SoakLimits, server: ServerFindings
) -> tuple[dict[str, CheckResult], list[Finding]]:
    growth = GrowthChecks(run, limits)
    makers: dict[Check, Callable[[], Outcome]] = {
        "memory_leak": growth.memory,
        "descriptor_leak": growth.descriptors,
        "gauge_growth": growth.gauges,
        "latency_drift": growth.latency,
        **DriftChecks(run, limits, growth).makers(),
        "stall": lambda: _stall(run, server),
        "stuck_robots": lambda: _stuck_robots(run, limits),
        "session_leak": lambda: _session_leak(run),
        "server_exit": lambda: _server_exit(run, server),
    }
    checks: dict[str, CheckResult] = {}
    findings: list[Finding] = []
    for name, make in makers.items():
        outcome = CheckResult("skipped", "The scenario ignores it.") if name in run.plan.ignore else make()
        if isinstance(outcome, list):
            findings += outcome
            outcome = CheckResult("found", " ".join(finding.message for finding in outcome))
        checks[name] = outcome
    return checks, findings


def _stall(run: Run, server: ServerFindings) -> Outcome:
    if server.stall:
        return [server.stall]
    if not run.totals.has_heard() or run.server.unheard or run.duration_s < 2 * run.plan.stall_s:
        return CheckResult("skipped", "There were too few replies to tell.")
    return CheckResult("ok", f"The server never left everyone waiting for {figures.clock(run.plan.stall_s)}.")


def _server_exit(run: Run, server: ServerFindings) -> CheckResult:
    if not run.reached:
        return CheckResult("skipped", "The server was never reached.")
    return CheckResult(
        "ok", "The server restarted only as planned." if server.allowed_restarts else "The server stayed up."
    )


def _stuck_robots(run: Run, limits: SoakLimits) -> Outcome:
    if run.stuck:
        places = Counter((robot.type, robot.state, robot.row) for robot in run.stuck)
        robot_type, state, row = places.most_common(1)[0][0]
        usual_s = run.stuck[0].usual_s
        what = "made no progress" if usual_s is None else "stayed in one path"
        message = (
            f"Stuck robots: {figures.counted(run.stuck_count, 'robot')} {what} for up to "
            f"{figures.clock(run.stuck[0].for_s)}, {'most ' * (len(places) > 1)}in state {state} "
            f"of {robot_type}, at {row or 'its handler'}."
        )
        if usual_s is not None:
            message += (
                f" They still get answers, but that path used to end within {figures.latency(usual_s)}."
            )
        detail = "\n".join(
            f"robot {robot.robot} ({robot.type}): state {robot.state}, {robot.row}, "
            + figures.clock(robot.for_s)
            for robot in run.stuck
        )
        evidence = {"count": run.stuck_count, "robots": msgspec.to_builtins(run.stuck)}
        return [Finding("stuck_robots", message, evidence, detail)]
    after = figures.clock(limits.stuck_after_s)
    if run.stuck is None or run.duration_s <= limits.stuck_after_s:
        return CheckResult("skipped", f"Robots were not watched for the {after} it takes to count as stuck.")
    return CheckResult("ok", f"No robot stayed on one row for {after}.")


def _session_leak(run: Run) -> Outcome:
    if run.sessions is None:
        return CheckResult("skipped", "No sessions gauge was read both before and after play.")
    before, after = figures.number(run.sessions.before), figures.number(run.sessions.after)
    counts = f"the server held {after} after every robot had left, and {before} before they came."
    if run.sessions.after > run.sessions.before:
        return [Finding("session_leak", f"Sessions left behind: {counts}", msgspec.to_builtins(run.sessions))]
    return CheckResult("ok", f"No sessions left behind: {counts}")
