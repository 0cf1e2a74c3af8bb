"""What the players got, in words; and the default rules for faults that cost them little time."""

from collections.abc import Iterator

from robots.metrics import figures
from robots.metrics.plan import RunPlan
from robots.metrics.players import UNSERVED_STREAK, PlayerTime
from robots.metrics.run import Finding
from robots.metrics.slice import CONNECTION, Slice
from robots.verdict.intervals import LEAST_HITS, is_clearly_above
from robots.verdict.tolerance import DEFAULT_ERROR_RATE, Tolerance

# Networks drop a connection now and then.
MAX_DROPS_PER_PLAYER_HOUR = 1
MAX_UNSERVED_SHARE = 0.01
MAX_MESSAGES_NAMED = 5
# A cause with less of the blocked time than this is not worth naming.
_LEAST_CAUSE_SHARE = 0.1


def describe_blocked(players: PlayerTime, plan: RunPlan | None = None) -> str:
    """As in "10 of 40 players were blocked for 97% of the run, on shop.list"."""
    span = "their stay" if plan and plan.arrivals else "the run"
    span += " (with the warm-up)" * bool(plan and plan.warmup_s)
    blocked_ns = sum(players.blocked_ns.values())
    causes = sorted(players.blocked_ns, key=lambda cause: (-players.blocked_ns[cause], cause))
    named = [
        cause for cause in causes if players.blocked_ns[cause] >= _LEAST_CAUSE_SHARE * blocked_ns
    ] or causes[:1]
    share = min(blocked_ns / max(players.affected_ns, 1), 1.0)
    return (
        f"{players.blocked_robots:,} of {figures.counted(players.robots, 'player')} "
        f"{'was' if players.blocked_robots == 1 else 'were'} blocked for "
        f"{f'{share:.0%}' if share >= 0.1 else figures.percent(share)} of {span}, "
        f"on {', '.join('a lost connection' if cause == CONNECTION else cause for cause in named)}"
    )


def shut_out(players: PlayerTime) -> Finding:
    message = (
        f"{players.shut_out:,} of {players.robots:,} robots were shut out: they could not connect and log in."
    )
    return Finding("shut_out", message, {"robots": players.shut_out})


def failing_messages(totals: Slice, tolerance: Tolerance) -> list[Finding]:
    failures = tolerance.uncovered_failures()
    found = [
        finding
        for name in sorted(failures, key=lambda name: (-failures[name], name))
        if name != CONNECTION and (finding := _failing_message(totals, tolerance, name, failures[name]))
    ]
    return found[:MAX_MESSAGES_NAMED]


def _failing_message(totals: Slice, tolerance: Tolerance, name: str, failures: int) -> Finding | None:
    if not failures or tolerance.own_rate(name) is not None:
        return None
    tries, loosened = totals.attempts(name).count, tolerance.loosened_rate(name)
    robots, unserved = totals.players.robots, totals.players.unserved.get(name, 0)
    if not loosened and is_clearly_above(failures, tries, DEFAULT_ERROR_RATE):
        what = f"{name} failed {failures:,} of {tries:,} times"
    elif unserved > MAX_UNSERVED_SHARE * robots and (
        not loosened or is_clearly_above(unserved, robots, loosened**UNSERVED_STREAK)
    ):
        what = f"{name} kept failing for {unserved:,} of {figures.counted(robots, 'player')}"
    else:
        return None
    commonest = next((group.message for group in totals.commonest_errors() if group.name == name), "")
    return Finding(
        "failing_message", f"{what}: {commonest.rstrip('.')}.", {"name": name, "failures": failures}
    )


def never_worked(totals: Slice, tolerance: Tolerance) -> list[str]:
    """The messages that always failed, and pass only under a pooled error rate."""
    return [
        name
        for name, failures in sorted(tolerance.uncovered_failures().items())
        if tolerance.own_rate(name) is None
        and tolerance.loosened_rate(name)
        and failures >= max(totals.attempts(name).count, LEAST_HITS)
    ][:MAX_MESSAGES_NAMED]


def dropped_players(totals: Slice, tolerance: Tolerance, excused: int) -> Iterator[Finding]:
    """`excused` drops are those of the restarts that the scenario allows."""
    players = totals.players
    drops, played_s = players.drops - excused, players.played_ns / 1e9
    if tolerance.allows_blocking or tolerance.own_rate(CONNECTION) is not None:
        return
    share = tolerance.loosened_rate(CONNECTION) or DEFAULT_ERROR_RATE
    is_often = is_clearly_above(drops, max(played_s, drops), MAX_DROPS_PER_PLAYER_HOUR / 3600)
    if is_often and is_clearly_above(drops, max(totals.connections(), drops), share):
        message = (
            f"Players keep being dropped: {figures.counted(drops, 'time')} among "
            f"{figures.counted(players.robots, 'player')}, "
            f"or once in {figures.clock(played_s / drops)} of play."
        )
        yield Finding("dropped_players", message, {"drops": drops})
