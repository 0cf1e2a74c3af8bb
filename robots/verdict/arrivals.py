"""Whose doing it was that arrivals could not start: the server's, the scenario's or the generator's."""

from dataclasses import dataclass, field

from robots.metrics import figures
from robots.metrics.arrivals import MAX_LATE_S, ArrivalCounts, ArrivalPlan, Crowding
from robots.metrics.run import Finding, Run

# The generator may drop this share, as in one hiccup, before the rate is no longer the one asked for.
MAX_LATE_SHARE = 0.01
# The server has slowed if replies take this many times as long as at its best, and this much longer.
SLOWED_RATIO, SLOWED_S = 2, 0.005
# The slowing is the cause if it explains this much of the arrivals that found no room.
EXPLAINED_SHARE = 0.5


@dataclass
class DroppedArrivals:
    """By cause, and what each means for the verdict."""

    counts: dict[str, int] = field(
        default_factory=lambda: dict.fromkeys(("server", "limit", "generator", "warmup"), 0)
    )
    findings: list[Finding] = field(default_factory=list)
    # These keep a run from passing. A failure under less load than was asked for still stands.
    scenario_faults: list[str] = field(default_factory=list)
    generator_faults: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def dropped_arrivals(run: Run) -> DroppedArrivals:
    dropped, counts, crowding = DroppedArrivals(), run.judged().totals.arrivals, run.crowding
    if (plan := run.plan.arrivals) is None:
        return dropped
    if early := run.totals.arrivals.dropped - counts.dropped:
        dropped.counts["warmup"] = early
        dropped.warnings.append(f"{figures.counted(early, 'arrival')} could not start during the warm-up.")
    if returning := run.totals.arrivals.returning:
        dropped.warnings.append(
            f"There are only {plan.accounts:,} accounts, so {figures.counted(returning, 'arrival')} "
            "took that of a player who had left."
        )
    late = counts.late
    if counts.no_room and _is_the_servers(plan, crowding):
        dropped.counts["server"] = counts.no_room
        evidence = {"at_s": crowding.from_s, "dropped": counts.no_room}
        dropped.findings.append(Finding("dropped_arrivals", _blame_server(plan, counts, crowding), evidence))
    elif counts.no_room and crowding.paused_s / crowding.length_s >= EXPLAINED_SHARE * _lost(crowding):
        late += counts.no_room
    elif counts.no_room:
        dropped.counts["limit"] = counts.no_room
        dropped.scenario_faults.append(_blame_limit(plan, counts, crowding))
    if late:
        dropped.counts["generator"] = late
        told = dropped.generator_faults if late > MAX_LATE_SHARE * counts.due else dropped.warnings
        told.append(
            f"{_some(late, counts)}, because the load generator paused or was over "
            f"{figures.clock(MAX_LATE_S)} behind. Give it a core of its own, or use more --processes."
        )
    return dropped


def _lost(crowding: Crowding) -> float:
    return crowding.arrivals.no_room / max(crowding.arrivals.due, 1)


def _is_the_servers(plan: ArrivalPlan, crowding: Crowding) -> bool:
    """Players who spend a share of their time in extra waiting take the room of that share of arrivals."""
    if plan.least_stay_s is None or not (crowding.played_s and crowding.length_s):
        return False
    if plan.least_stay_s * crowding.arrivals.due / crowding.length_s > plan.room:
        return False
    # Everyone may have been waiting for a reply throughout the generator's pauses.
    extra_s = (
        crowding.waited_s - crowding.waited_at_best_s + crowding.blocked_s - crowding.paused_s * plan.room
    )
    has_slowed = extra_s >= max((SLOWED_RATIO - 1) * crowding.waited_at_best_s, SLOWED_S * crowding.replies)
    return has_slowed and extra_s / crowding.played_s >= EXPLAINED_SHARE * _lost(crowding)


def _some(dropped: int, counts: ArrivalCounts) -> str:
    return f"{dropped:,} of {figures.counted(counts.due, 'arrival')} could not start"


def _full(plan: ArrivalPlan) -> str:
    if plan.room < plan.max_users:
        return f"all {plan.room:,} accounts were in use"
    return f"max_users ({plan.room:,}) was reached"


def _blame_server(plan: ArrivalPlan, counts: ArrivalCounts, crowding: Crowding) -> str:
    how = "Players were blocked by requests that failed"
    if crowding.waited_s - crowding.waited_at_best_s > crowding.blocked_s:
        now, best = (
            figures.latency(each / crowding.replies)
            for each in (crowding.waited_s, crowding.waited_at_best_s)
        )
        how = f"Replies took {now} on average, against {best} at the server's best"
    return (
        f"{_some(counts.no_room, counts)}, because the server slowed and players stayed longer. {how}, "
        f"and {_full(plan)} from about {figures.clock(crowding.from_s)}."
    )


def _blame_limit(plan: ArrivalPlan, counts: ArrivalCounts, crowding: Crowding) -> str:
    more = "Add accounts" if plan.room < plan.max_users else "Raise load.arrivals.max_users"
    if plan.least_stay_s is None:
        advice = f"Players never leave without `rounds` or `session`. Give them one, or {more.lower()}"
    else:
        advice = f"A slowing of the server does not explain that. {more}"
        if crowding.arrivals.started:
            advice += (
                f": about {plan.room * crowding.arrivals.due / crowding.arrivals.started:,.0f} are needed"
            )
    return (
        f"{_some(counts.no_room, counts)}, since {_full(plan)} from about {figures.clock(crowding.from_s)}, "
        f"so the load was less than was asked for. {advice}."
    )
