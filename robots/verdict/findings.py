"""What a soak finds in a run. Each check is `ok`, `found` with its evidence, or `skipped` with the reason."""

from collections import Counter
from collections.abc import Callable

import msgspec

from robots.metrics import figures
from robots.metrics.plan import Check, SoakLimits
from robots.metrics.run import CheckResult, Finding, Run
from robots.metrics.slice import MAX_TEXT_CHARS, clip
from robots.verdict.growth import GrowthChecks, Outcome

# Fewer may be a few bad accounts, and get a warning.
MAX_SHUT_OUT_SHARE = 0.01


def server_exit(run: Run) -> Finding | None:
    """The finding for a server that exited or vanished after first contact. It applies to any run."""
    if not run.totals.made_contact():
        return None
    if run.server_exit:
        at_s, how, log_tail = msgspec.structs.astuple(run.server_exit)
    elif run.refused_since_s is not None:
        at_s, how, log_tail = run.refused_since_s, "vanished: it took no connection and gave no answer", ""
    else:
        return None
    message = f"At {figures.clock(at_s)} the server {how}."
    if log_tail.strip():
        message += f" Its log ends: {clip(log_tail.strip().splitlines()[-1], MAX_TEXT_CHARS)}"
    return Finding("server_exit", message, {"at_s": at_s}, log_tail)


def hang(run: Run) -> Finding | None:
    """The finding for a server that stopped answering and never resumed. It applies to any run."""
    since_s = run.hang.since_s
    if since_s is None:
        return None
    message = (
        f"The server went silent by {figures.clock(since_s)} and never answered again: "
        f"{figures.counted(run.hang.timeouts, 'timeout')} followed."
    )
    return Finding("stall", message, {"at_s": since_s, "timeouts": run.hang.timeouts})


def shut_out(run: Run) -> Finding | None:
    """The finding for robots that could not get in, which the error rate hardly shows. For any run."""
    if run.shut_out <= MAX_SHUT_OUT_SHARE * run.players or not run.totals.states:
        return None
    return Finding("shut_out", describe_shut_out(run), {"robots": run.shut_out})


def describe_shut_out(run: Run) -> str:
    return f"{run.shut_out:,} of {run.players:,} robots were shut out: they could not connect and log in."


def check_soak(run: Run, limits: SoakLimits) -> tuple[dict[str, CheckResult], list[Finding]]:
    growth = GrowthChecks(run, limits)
    makers: dict[Check, Callable[[], Outcome]] = {
        "memory_leak": growth.memory,
        "descriptor_leak": growth.descriptors,
        "gauge_growth": growth.gauges,
        "latency_drift": growth.latency,
        "stall": lambda: _stall(run, limits),
        "stuck_robots": lambda: _stuck_robots(run, limits),
        "session_leak": lambda: _session_leak(run),
    }
    checks: dict[str, CheckResult] = {}
    findings: list[Finding] = []
    for name, make in makers.items():
        outcome = CheckResult("skipped", "The scenario ignores it.") if name in limits.ignore else make()
        if isinstance(outcome, list):
            findings += outcome
            outcome = CheckResult("found", " ".join(finding.message for finding in outcome))
        checks[name] = outcome
    return checks, findings


def _stall(run: Run, limits: SoakLimits) -> Outcome:
    count, longest = run.stalls.found(limits.stall_s)
    if count:
        message = (
            f"Stall: the server answered nobody for {figures.clock(longest[0].length_s)}, "
            f"from about {figures.clock(longest[0].at_s)}"
        ) + (f", the longest of {count:,} stalls." if count > 1 else ".")
        return [Finding("stall", message, {"count": count, "longest": msgspec.to_builtins(longest)})]
    if not run.totals.replies() or run.duration_s < 2 * limits.stall_s:
        return CheckResult("skipped", "There were too few replies to tell.")
    if run.totals.unanswered:
        return CheckResult("skipped", "The run ended while requests were waiting longer than its grace.")
    return CheckResult("ok", f"The server never left everyone waiting for {figures.clock(limits.stall_s)}.")


def _stuck_robots(run: Run, limits: SoakLimits) -> Outcome:
    if run.stuck:
        places = Counter((robot.type, robot.state, robot.row) for robot in run.stuck)
        robot_type, state, row = places.most_common(1)[0][0]
        message = (
            f"Stuck robots: {figures.counted(run.stuck_count, 'robot')} made no progress for up to "
            f"{figures.clock(run.stuck[0].for_s)}, {'most ' * (len(places) > 1)}in state {state} "
            f"of {robot_type}, at {row or 'its handler'}."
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
