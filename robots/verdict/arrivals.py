"""Whose doing it was that arrivals could not start: the server's, the scenario's or the generator's."""

from dataclasses import dataclass, field
from functools import partial

from robots.metrics import figures
from robots.metrics.arrivals import MAX_LATE_S, ArrivalCounts, ArrivalPlan
from robots.metrics.run import Finding, Run
from robots.metrics.slice import CONNECT
from robots.verdict.best_pace import best_paces_s

# The generator may drop this share, as in one hiccup, before the rate is no longer the one asked for.
MAX_LATE_SHARE = 0.01
# A message has slowed if its replies take this many times as long as at its best, and this much longer.
SLOWED_RATIO, SLOWED_S = 2, 0.005
# The slowing is the cause if it explains this much of the arrivals that found no room.
EXPLAINED_SHARE = 0.5
# Those on which players waited longest.
_MESSAGES_WEIGHED = 30
_HEADROOM = 1.5

FINDING = "dropped_arrivals"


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
    dropped, counts = DroppedArrivals(), run.judged().totals.arrivals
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
    late, some = counts.late, partial(_some, counts=counts, has_warmup=bool(run.plan.warmup_s))
    if counts.no_room:
        full = _FullRoom(run, plan)
        if full.is_the_servers():
            dropped.counts["server"] = counts.no_room
            evidence = {"at_s": run.crowding.from_s, "dropped": counts.no_room}
            message = f"{some(counts.no_room)}, {full.blame_server()}"
            dropped.findings.append(Finding(FINDING, message, evidence))
        elif full.is_the_generators():
            late += counts.no_room
        else:
            dropped.counts["limit"] = counts.no_room
            dropped.scenario_faults.append(f"{some(counts.no_room)}, {full.blame_limit()}")
    if late:
        dropped.counts["generator"] = late
        told = dropped.generator_faults if late > MAX_LATE_SHARE * counts.due else dropped.warnings
        told.append(
            f"{some(late)}, because the load generator paused or was over {figures.clock(MAX_LATE_S)} "
            "behind. Give it a core of its own, or use more --processes."
        )
    return dropped


def _some(dropped: int, counts: ArrivalCounts, has_warmup: bool) -> str:
    when = " after the warm-up" * has_warmup
    return f"{dropped:,} of {figures.counted(counts.due, 'arrival')}{when} could not start"


class _FullRoom:
    """Players who spend a share of their time in extra waiting take the room of that share of arrivals."""

    def __init__(self, run: Run, plan: ArrivalPlan) -> None:
        self._plan, self._crowding = plan, run.crowding
        crowding, waits = run.crowding, run.crowding.waits
        self._lost = crowding.arrivals.no_room / max(crowding.arrivals.due, 1)
        self._stayers = sum(plan.staying.values()) * run.totals.arrivals.started
        longest = sorted(waits, key=lambda name: -waits[name].total_s)[:_MESSAGES_WEIGHED]
        self._best_s = best_paces_s(run.timeline, {name: waits[name] for name in longest})
        if CONNECT in self._best_s:  # They are not kept over time.
            self._best_s[CONNECT] = min(self._best_s[CONNECT], run.totals.connects.percentile(10) or 0.0)
        self._extra_s = {
            name: waits[name].total_s - best_s * waits[name].count for name, best_s in self._best_s.items()
        }
        self._slowed = [
            name
            for name, best_s in self._best_s.items()
            if (waits[name].mean_s or 0.0) >= max(SLOWED_RATIO * best_s, best_s + SLOWED_S)
        ]
        self._slowed_s = sum(self._extra_s[name] for name in self._slowed)

    def is_the_servers(self) -> bool:
        plan, crowding = self._plan, self._crowding
        if not (crowding.played_s and crowding.length_s):
            return False
        if self._stayers + plan.least_stay_s * crowding.arrivals.due / crowding.length_s >= plan.room:
            return False
        # Everyone may have been waiting for a reply throughout the generator's pauses.
        extra_s = self._slowed_s + crowding.blocked_s - crowding.paused_s * plan.room
        return extra_s > EXPLAINED_SHARE * self._lost * crowding.played_s

    def is_the_generators(self) -> bool:
        return self._crowding.paused_s > EXPLAINED_SHARE * self._lost * self._crowding.length_s

    def blame_server(self) -> str:
        if self._crowding.blocked_s >= self._slowed_s:
            return f"because the server kept players blocked, so that {self._when_full()}."
        name = max(self._slowed, key=self._extra_s.__getitem__)
        now, best = figures.latency(self._crowding.waits[name].mean_s), figures.latency(self._best_s[name])
        return (
            f"because the server slowed and players stayed longer, so that {self._when_full()}. "
            f"{name} then took {now} on average, against at most {best} at its best."
        )

    def blame_limit(self) -> str:
        plan, arrivals = self._plan, self._crowding.arrivals
        more = "Add accounts" if plan.room < plan.max_users else "Raise load.arrivals.max_users"
        if self._stayers >= plan.room / 2:
            advice = (
                f"Robots of type {' and '.join(plan.staying)} never leave. Give them `rounds` or a "
                f"`session`, or {more.lower()}"
            )
        else:
            advice = f"A slowing of the server does not explain that. {more}"
            if arrivals.started:
                advice += f": try {_HEADROOM * plan.room * arrivals.due / arrivals.started:,.0f} or more"
        return f"since {self._when_full()}. So the load was less than was asked for. {advice}."

    def _when_full(self) -> str:
        plan = self._plan
        full = f"max_users ({plan.room:,}) was reached"
        if plan.room < plan.max_users:
            full = f"every account ({plan.room:,}) was in use"
        return f"{full} from about {figures.clock(self._crowding.from_s)}"
