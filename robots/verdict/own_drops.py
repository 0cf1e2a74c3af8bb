"""What the datagrams that the generator's own socket buffers dropped may explain.

The system counts them, but does not say what was in them. So for each figure, every drop is taken to have
been the one that did it most harm: a lost push, a timeout, a lost connection, or a wait for a resend.
"""

import math
from collections.abc import Iterator

from robots.metrics import figures, push_figures
from robots.metrics.feel import PUSH
from robots.metrics.histogram import Histogram
from robots.metrics.run import Finding, Run
from robots.metrics.slice import BLOCKING_KINDS, CONNECTION, Slice
from robots.metrics.timeline import Window

# The longest that one drop holds a robot's messages up, where the transport sends it again.
RESEND_S = 1.0
# Drops are dated by the second in which they were counted, which may be a little after they happened.
_DATING_S = 3.0
_ADVICE = "Use fewer players or more --processes, or let the system give larger socket buffers."


def messages(totals: Slice) -> int:
    """How many messages they may have held, since one datagram can hold several."""
    traffic, received = totals.traffic, sum(totals.pushes.values()) + totals.replies()
    return math.ceil(traffic.own_drops * max(received / max(traffic.datagrams, 1), 1))


def held_up_share(totals: Slice) -> float:
    """Of all playing time."""
    if not totals.traffic.own_drops or not totals.players.played_ns:
        return 0.0
    held_ns = totals.traffic.own_drops * RESEND_S * 1e9 + sum(_explained_ns(totals).values())
    return min(held_ns / totals.players.played_ns, 0.99)


def at_best(totals: Slice) -> Slice:
    """The best that the server can have done, given the generator's pauses and its drops."""
    best = totals.without_pauses()
    if not (drops := totals.traffic.own_drops):
        return best
    dropped, players = messages(totals), best.players
    for cause, explained_ns in _explained_ns(best).items():
        players.blocked_ns[cause] -= explained_ns
    players.drops = max(players.drops - drops, 0)
    players.unserved = {name: max(robots - dropped, 0) for name, robots in players.unserved.items()}
    _forgive_failures(best, dropped)
    for times in (*(each.latency for each in best.requests.values()), *best.timers.values(), best.connects):
        _shorten_slowest(times, dropped, math.inf)
    for feel in best.feel.values():
        found = min(max(feel.lost, 0), dropped)
        feel.lost, feel.numbered = feel.lost - found, feel.numbered + found
        _shorten_slowest(feel.gap, dropped, dropped * (RESEND_S + (feel.gap.percentile(50) or 0.0)))
        per_player_s = feel.delay.count / (players.played_ns / 1e9) if players.played_ns else 0.0
        _shorten_slowest(feel.delay, math.ceil(drops * max(per_player_s * RESEND_S, 1)), drops * RESEND_S)
    return best


def _explained_ns(totals: Slice) -> dict[str, int]:
    """Blocked time, by cause."""
    players, dropped, explained = totals.players, messages(totals), {}
    for cause, blocked_ns in players.blocked_ns.items():
        if (
            cause.startswith(PUSH)
            and (feel := totals.feel.get(cause.removeprefix(PUSH)))
            and cause not in players.blocks
        ):
            each_ns = (RESEND_S + (feel.gap.percentile(50) or 0.0)) * 1e9
        else:
            each_ns = blocked_ns / max(players.blocks.get(cause, 0), players.drops * (cause == CONNECTION), 1)
        explained[cause] = min(math.ceil(dropped * each_ns), blocked_ns)
    return explained


def _forgive_failures(totals: Slice, dropped: int) -> None:
    left = dict.fromkeys(totals.requests, dropped)
    for group in totals.commonest_errors():
        if group.request and group.kind in BLOCKING_KINDS and (tally := totals.requests.get(group.name)):
            forgiven = min(group.count, tally.failures, left[group.name])
            left[group.name] -= forgiven
            group.count -= forgiven
            tally.failures -= forgiven


def _shorten_slowest(times: Histogram, count: int, by_s: float) -> None:
    slowest, shortened = Histogram(), Histogram()
    for bucket, (seconds, held) in zip(
        sorted(times.buckets, reverse=True), reversed(times.values()), strict=True
    ):
        if (taken := min(held, count - slowest.count)) <= 0:
            break
        slowest.merge(Histogram(taken, round(taken * seconds * 1e9), seconds, times.max_s, {bucket: taken}))
        left_s = max(seconds - by_s, 0.0)
        buckets = dict.fromkeys(Histogram.of([left_s]).buckets, taken)
        shortened.merge(Histogram(taken, round(taken * left_s * 1e9), left_s, left_s, buckets))
    if slowest.count:
        times.replace(slowest, shortened)


def between(run: Run, from_s: float, to_s: float) -> int:
    return sum(window.own_drops for window in _windows(run, from_s - _DATING_S, to_s + _DATING_S))


def _windows(run: Run, from_s: float, to_s: float) -> list[Window]:
    return [each for each in run.timeline.windows if each.end_s >= from_s and each.start_s <= to_s]


def may_explain(finding: Finding, run: Run) -> bool:
    """For the findings that are not made from the totals."""
    evidence, drops = finding.evidence, run.totals.traffic.own_drops
    if not drops:
        return False
    match finding.kind:
        case "stall":
            # Each robot that waited through a silence must have lost a datagram of its own.
            return all(
                between(run, each["at_s"], each["at_s"] + each["length_s"]) >= max(each["robots"], 1)
                for each in evidence["longest"]
            )
        case "stuck_robots":
            return drops >= run.stuck_count
        case "session_leak":
            return bool(drops >= evidence["after"] - evidence["before"])
        case "latency_drift" | "gap_drift" | "delay_drift" | "loss_drift" | "traffic_drift":
            return _may_explain_drift(finding, run)
    return False


def _may_explain_drift(finding: Finding, run: Run) -> bool:
    """Whether the drops near its end can account for half of it."""
    evidence = finding.evidence
    late = _windows(run, evidence["to_s"], math.inf)
    drops, rise = sum(each.own_drops for each in late), evidence["last"] - evidence["first"]
    if finding.kind == "loss_drift":
        expected = sum(push_figures.lost_of(each, evidence["push"])[1] for each in late)
        return bool(drops * messages(run.totals) / run.totals.traffic.own_drops >= expected * rise / 2 > 0)
    if finding.kind == "traffic_drift":
        return bool(drops and drops >= sum(each.datagrams for each in late) * rise / evidence["last"] / 2)
    played_s = sum(each.played_s for each in late)
    return bool(drops and drops * RESEND_S >= played_s * (1 - evidence["percentile"] / 100) / 2)


def _told(run: Run) -> str:
    traffic = run.totals.traffic
    share = figures.percent(traffic.own_drops / (traffic.datagrams + traffic.own_drops))
    return f"own socket buffers dropped {figures.counted(traffic.own_drops, 'datagram')} ({share})"


def doubt(run: Run, sentence: str) -> str:
    why = f"That may be only because the load generator's {_told(run)}, so it proves nothing."
    return f"{sentence} {why} {_ADVICE}"


def warnings(run: Run, whose: str = "The load generator's") -> Iterator[str]:
    if run.totals.traffic.own_drops:
        yield f"{whose} {_told(run)}. That is not the server's fault, but the figures include it."
