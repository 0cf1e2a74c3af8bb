"""One run against another: which figures got worse by more than noise?

A change counts only if the two runs' confidence intervals are apart, and by a margin: two runs of one server
differ by more than sampling error, because the machine is never in the same state twice.
"""

import math
from collections.abc import Callable, Iterator
from statistics import median

import msgspec
from msgspec.structs import replace

from robots.files.disk import MEGABYTE
from robots.metrics import figures, push_figures, timeline
from robots.metrics.feel import PUSH, Feel
from robots.metrics.formats import counted_as_now
from robots.metrics.run import Change, Comparison, Run, Status
from robots.metrics.slice import TIMER, Tally
from robots.verdict import estimates, own_drops
from robots.verdict.estimates import MIN_SAMPLES, Estimate
from robots.verdict.vanished import vanished

TOLERANCE = 0.2
LEAST_LATENCY_CHANGE_S = 0.002
LEAST_ERROR_RATE_CHANGE = 0.001
LEAST_LOSS_CHANGE = 0.001
LEAST_TRAFFIC_CHANGE_BYTES_PER_S = 256
LEAST_MEMORY_CHANGE_BYTES = 20 * MEGABYTE
# Of a run's many figures, some always move a little; an unclear one is worth a warning from this ratio.
SUSPECT_RATIO = 2
PERCENTILES = (50, 95, 99)
# Runs whose lengths differ by less than this had the same mix of ramp and steady play.
SAME_LENGTH_SHARE = 0.1
MAX_NAMES_LISTED = 5
ALL_REQUESTS = "all requests"
THE_SERVER = "the server"
EACH_PLAYER = "each player"


def compare(before: Run, after: Run, tolerance: float = TOLERANCE) -> Comparison:
    before, after = (replace(run, totals=counted_as_now(run)).judged() for run in (before, after))
    same_load = not any(_load_differences(before, after))
    changes = list(_changes(before, after, tolerance, same_load))
    if after.totals.paused or after.totals.traffic.own_drops:
        pace = 1 / (1 - own_drops.held_up_share(after.totals))
        best = replace(after, totals=own_drops.at_best(after.totals))
        at_best = _changes(before, best, tolerance, same_load, pace)
        certain = {(change.subject, change.metric) for change in at_best if change.status == "worse"}
        changes = [
            replace(change, status="unclear")
            if change.status == "worse" and (change.subject, change.metric) not in certain
            else change
            for change in changes
        ]
    gone, left_out = vanished(before, after)
    changes += [Change(name, "count", f"{count:,}", "0", 0.0, "worse") for name, count in gone.items()]
    warnings = [
        *describe_differences(before, after),
        *_own_failure("The baseline", before),
        *_own_failure("The new run", after),
        *own_drops.warnings(before, "In the baseline, the load generator's"),
        *own_drops.warnings(after),
        *_suspicions(changes),
    ]
    if not same_load:
        has_memory = final_memory(before) and final_memory(after)
        left_out[:0] = ["throughput", "server memory"] if has_memory else ["throughput"]
        left_out += ["bytes"] * (before.has_traffic and after.has_traffic)
    left_out += _unmeasured(before, after)
    doubts = [*_doubts("the baseline", before), *_doubts("the new run", after)]
    if not doubts and min(map(_messages, (before, after))) < MIN_SAMPLES:
        doubts.append("one of the runs has too few requests.")
    return Comparison(f"{before.plan.scenario} of {before.started_at}", changes, warnings, doubts, left_out)


def describe_differences(before: Run, after: Run) -> list[str]:
    """How the two runs' play differed, which may explain any change in their figures."""
    old, new, sentences = before.plan, after.plan, []
    if old.scenario != new.scenario:
        sentences.append(f"The scenario differed from the baseline's: {old.scenario}, then {new.scenario}.")
    elif old.fingerprint != new.fingerprint:
        sentences.append("The scenario differed from the baseline's: its files or settings have changed.")
    if load := "; ".join(_load_differences(before, after)):
        sentences.append(f"The load differed from the baseline's: {load}.")
    return sentences


def describe_gaps(comparison: Comparison) -> str:
    """A clause for the verdict's line, so that a pass is not read as covering more than it does."""
    if comparison.doubts:
        return "; not compared with the baseline"
    return f"; not compared: {_first_few(comparison.left_out)}" if comparison.left_out else ""


def describe_regressions(comparison: Comparison) -> list[str]:
    """A sentence for each of the first few subjects that got worse. The table of changes has the rest."""
    by_subject: dict[str, list[str]] = {}
    for change in comparison.regressions:
        by_subject.setdefault(change.subject, []).append(_movement(change))
    sentences = [f"Regression in {subject}: {'; '.join(told)}." for subject, told in by_subject.items()]
    if len(sentences) > MAX_NAMES_LISTED + 1:
        sentences[MAX_NAMES_LISTED:] = [f"{len(sentences) - MAX_NAMES_LISTED} more got worse too."]
    return sentences


def _messages(run: Run) -> int:
    return run.totals.pooled().count + sum(run.totals.pushes.values())


def _movement(change: Change) -> str:
    if change.metric == "count":
        return f"it has vanished, and the baseline had {change.before}"
    return f"{change.metric} went from {change.before} to {change.after}"


def _first_few(items: list[str], separator: str = ", ") -> str:
    more = len(items) - MAX_NAMES_LISTED
    return separator.join(items[:MAX_NAMES_LISTED]) + (f" and {more} more" if more > 0 else "")


def _suspicions(changes: list[Change]) -> Iterator[str]:
    def rise(change: Change) -> float:
        return math.inf if change.ratio is None else change.ratio

    settled = {change.subject for change in changes if change.status == "worse"}
    unclear = [change for change in changes if change.status == "unclear" and change.subject not in settled]
    told = [
        f"{change.subject}: {_movement(change)}"
        for change in sorted(unclear, key=rise, reverse=True)
        if rise(change) >= SUSPECT_RATIO
    ]
    if told:
        yield f"May be worse, which longer runs would settle. In {_first_few(told, '; in ')}."


def _own_failure(which: str, run: Run) -> Iterator[str]:
    if run.judgement and run.judgement.verdict == "fail":
        yield f"{which} itself failed. {' '.join(run.judgement.reasons[:1])}"


def _doubts(which: str, run: Run) -> Iterator[str]:
    if not run.complete:
        yield f"{which} is incomplete."
    elif run.judgement and run.judgement.verdict == "invalid":
        yield f"{which} is invalid. {' '.join(run.judgement.reasons[:1])}"


def _load_differences(before: Run, after: Run) -> Iterator[str]:
    old, new = before.plan, after.plan
    if old.users != new.users and not (old.arrivals or new.arrivals):
        yield f"{old.users:,} players, then {new.users:,}"
    if not math.isclose(before.duration_s, after.duration_s, rel_tol=SAME_LENGTH_SHARE, abs_tol=1):
        yield f"{figures.clock(before.duration_s)} long, then {figures.clock(after.duration_s)}"
    # Through JSON's eyes, since one side may be stored and the other still hold tuples.
    old_load, new_load = (msgspec.json.decode(msgspec.json.encode(plan.load)) for plan in (old, new))
    others = (old_load.keys() | new_load.keys()) - {"users", "duration_s"}
    if keys := sorted(key for key in others if old_load.get(key) != new_load.get(key)):
        yield f"other settings of {', '.join(keys)}"


def _changes(before: Run, after: Run, tolerance: float, same_load: bool, pace: float = 1) -> Iterator[Change]:
    """`pace` is how many times as fast the later run's robots could have played."""

    def is_beyond(high: float, low: float, least: float) -> bool:
        return high > low * (1 + tolerance) and high - low >= least

    def change(
        subject: str,
        metric: str,
        pair: tuple[Estimate, Estimate],
        least: float,
        show: Callable[[float], str],
        more_is_worse: bool = True,
    ) -> Change:
        old, new = pair
        rose = new[1] > old[1]
        lower, higher = pair if rose else (new, old)
        status: Status = "same"
        if is_beyond(higher[0], lower[2], least):
            status = "worse" if rose == more_is_worse else "better"
        elif is_beyond(higher[1], lower[1], least):
            status = "unclear"
        return Change(
            subject, metric, show(old[1]), show(new[1]), new[1] / old[1] if old[1] else None, status
        )

    old, new = before.totals, after.totals
    tallies = [(ALL_REQUESTS, old.pooled(), new.pooled())]
    tallies += [
        (name, old.requests[name], new.requests[name]) for name in sorted(old.requests.keys() & new.requests)
    ]
    tallies += [
        (TIMER + name, Tally(latency=old.timers[name]), Tally(latency=new.timers[name]))
        for name in sorted(old.timers.keys() & new.timers)
    ]
    for name, first, second in tallies:
        for percent in _reached(min(first.latency.count, second.latency.count)):
            pair = (
                estimates.percentile(first.latency, percent, before),
                estimates.percentile(second.latency, percent, after),
            )
            yield change(name, f"p{percent}", pair, LEAST_LATENCY_CHANGE_S, figures.latency)
        if not (first.count and second.count):
            continue
        if first.failures or second.failures or name == ALL_REQUESTS:
            pair = (
                estimates.share(first.failures / first.count, first.count),
                estimates.share(second.failures / second.count, second.count),
            )
            yield change(name, "error rate", pair, LEAST_ERROR_RATE_CHANGE, figures.percent)
        if name == ALL_REQUESTS and same_load:
            low, figure, high = (rate * pace for rate in estimates.throughput(second, after))
            pair = estimates.throughput(first, before), (low, figure, high)
            yield change(
                name, "throughput", pair, 0, lambda rate: f"{figures.number(rate)}/s", more_is_worse=False
            )
    for name in sorted(old.feel.keys() & new.feel):
        for metric, pair in _push_times(name, before, after):
            yield change(PUSH + name, metric, pair, LEAST_LATENCY_CHANGE_S, figures.latency)
        if old.feel[name].numbered and new.feel[name].numbered:
            pair = estimates.loss(before, name), estimates.loss(after, name)
            yield change(PUSH + name, "loss", pair, LEAST_LOSS_CHANGE, figures.percent)
    # A snapshot grows with the number of players in it.
    if same_load and all(run.has_traffic and run.totals.players.played_ns for run in (before, after)):
        # Robots that play faster, as on a better server, rightly move more bytes.
        busier = max(_activity(after) / _activity(before), 1) if _activity(before) else 1
        for direction in ("received", "sent"):
            low, figure, high = estimates.player_bytes(after, direction)
            pair = estimates.player_bytes(before, direction), (low / busier, figure, high)
            yield change(
                EACH_PLAYER, f"bytes {direction}", pair, LEAST_TRAFFIC_CHANGE_BYTES_PER_S, figures.byte_rate
            )
    old_memory, new_memory = final_memory(before), final_memory(after)
    if same_load and old_memory and new_memory:
        yield change(
            THE_SERVER, "memory", (old_memory, new_memory), LEAST_MEMORY_CHANGE_BYTES, figures.megabytes
        )
    if before.judgement and after.judgement:
        for name, check in after.judgement.checks.items():
            earlier = before.judgement.checks.get(name)
            was = earlier.status if earlier else "ok" if name == "server_exit" else "skipped"
            if (was == "found") != (check.status == "found") and "skipped" not in (was, check.status):
                yield Change(
                    THE_SERVER, name, was, check.status, None, "better" if was == "found" else "worse"
                )


def _push_times(name: str, before: Run, after: Run) -> Iterator[tuple[str, tuple[Estimate, Estimate]]]:
    old, new = before.totals.feel[name], after.totals.feel[name]
    samples = {
        "gap": min(old.gap.count, new.gap.count),
        "delay": min(old.delay.count, new.delay.count) if _is_timed(old) and _is_timed(new) else 0,
    }
    for series, count in samples.items():
        for percent in _reached(count):
            first, second = (estimates.push_percentile(run, name, series, percent) for run in (before, after))
            yield f"{series}.p{percent}", (first, second)


def _is_timed(feel: Feel) -> bool:
    return bool(feel.delay.count) and not push_figures.is_mostly_untimed(feel)


def _unmeasured(before: Run, after: Run) -> Iterator[str]:
    """The figures of pushes that one of the runs has and the other lacks."""
    for name in sorted({*before.totals.feel, *after.totals.feel}):
        old, new = (run.totals.feel.get(name, Feel()) for run in (before, after))
        lacking = {
            "gap": bool(old.gap.count) != bool(new.gap.count),
            "loss": bool(old.numbered) != bool(new.numbered),
            "delay": bool(old.delay.count or new.delay.count) and not (_is_timed(old) and _is_timed(new)),
        }
        yield from (f"{figure} of {PUSH}{name}" for figure, lacks in lacking.items() if lacks)


def _activity(run: Run) -> float:
    """The messages that a player sent each second."""
    totals = run.totals
    return (totals.pooled().count + sum(totals.sends.values())) / (totals.players.played_ns / 1e9)


def _reached(samples: int) -> list[int]:
    """A percentile with no sample above it is only the slowest request."""
    return [percent for percent in PERCENTILES if samples * (100 - percent) >= 100]


def final_memory(run: Run) -> Estimate | None:
    """The range of the last third, so that two phases of one sawtooth do not differ."""
    readings = [value for _, value in run.timeline.means(timeline.SERVER_RSS)]
    late = readings[len(readings) * 2 // 3 :]
    return (min(late), median(late), max(late)) if late else None
