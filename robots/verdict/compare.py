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
from robots.metrics import figures, timeline
from robots.metrics.formats import counted_as_now
from robots.metrics.histogram import Histogram
from robots.metrics.run import Change, Comparison, Run, Status
from robots.metrics.slice import TIMER, Tally
from robots.verdict.intervals import rate_interval
from robots.verdict.vanished import vanished

TOLERANCE = 0.2
Z = 2.58  # 99% intervals, since a run has many figures to compare.
LEAST_LATENCY_CHANGE_S = 0.002
LEAST_ERROR_RATE_CHANGE = 0.001
LEAST_MEMORY_CHANGE_BYTES = 20 * MEGABYTE
# Requests close in time meet the same hiccup, so a second holds only so many independent samples.
INDEPENDENT_SAMPLES_PER_S = 5
MIN_SAMPLES = 8
# Of a run's many figures, some always move a little; an unclear one is worth a warning from this ratio.
SUSPECT_RATIO = 2
PERCENTILES = (50, 95, 99)
# Runs whose lengths differ by less than this had the same mix of ramp and steady play.
SAME_LENGTH_SHARE = 0.1
MAX_NAMES_LISTED = 5
ALL_REQUESTS = "all requests"
THE_SERVER = "the server"

Estimate = tuple[float, float, float]  # The low end, the figure and the high end.


def compare(before: Run, after: Run, tolerance: float = TOLERANCE) -> Comparison:
    before, after = (replace(run, totals=counted_as_now(run)) for run in (before, after))
    same_load = not any(_load_differences(before, after))
    changes = list(_changes(before, after, tolerance, same_load))
    if after.totals.paused:
        at_best = _changes(before, replace(after, totals=after.totals.without_pauses()), tolerance, same_load)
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
        *_suspicions(changes),
    ]
    if not same_load:
        has_memory = final_memory(before) and final_memory(after)
        left_out[:0] = ["throughput", "server memory"] if has_memory else ["throughput"]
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
    if old.users != new.users:
        yield f"{old.users:,} players, then {new.users:,}"
    if not math.isclose(before.duration_s, after.duration_s, rel_tol=SAME_LENGTH_SHARE, abs_tol=1):
        yield f"{figures.clock(before.duration_s)} long, then {figures.clock(after.duration_s)}"
    # Through JSON's eyes, since one side may be stored and the other still hold tuples.
    old_load, new_load = (msgspec.json.decode(msgspec.json.encode(plan.load)) for plan in (old, new))
    others = (old_load.keys() | new_load.keys()) - {"users", "duration_s"}
    if keys := sorted(key for key in others if old_load.get(key) != new_load.get(key)):
        yield f"other settings of {', '.join(keys)}"


def _changes(before: Run, after: Run, tolerance: float, same_load: bool) -> Iterator[Change]:
    def is_beyond(high: float, low: float, least: float) -> bool:
        return high > low * (1 + tolerance) and high - low >= least

    def change(
        subject: str,
        metric: str,
        estimates: tuple[Estimate, Estimate],
        least: float,
        show: Callable[[float], str],
        more_is_worse: bool = True,
    ) -> Change:
        old, new = estimates
        rose = new[1] > old[1]
        lower, higher = estimates if rose else (new, old)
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
            pair = _percentile(first.latency, percent, before), _percentile(second.latency, percent, after)
            yield change(name, f"p{percent}", pair, LEAST_LATENCY_CHANGE_S, figures.latency)
        if not (first.count and second.count):
            continue
        if first.failures or second.failures or name == ALL_REQUESTS:
            pair = (
                _share(first.failures / first.count, first.count),
                _share(second.failures / second.count, second.count),
            )
            yield change(name, "error rate", pair, LEAST_ERROR_RATE_CHANGE, figures.percent)
        if name == ALL_REQUESTS and same_load:
            pair = _throughput(first, before), _throughput(second, after)
            yield change(
                name, "throughput", pair, 0, lambda rate: f"{figures.number(rate)}/s", more_is_worse=False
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


def _reached(samples: int) -> list[int]:
    """A percentile with no sample above it is only the slowest request."""
    return [percent for percent in PERCENTILES if samples * (100 - percent) >= 100]


def _share(share: float, samples: float) -> Estimate:
    low, high = rate_interval(share * samples, samples, Z)
    return low, share, high


def _percentile(latency: Histogram, percent: float, run: Run) -> Estimate:
    samples = min(latency.count, max(MIN_SAMPLES, INDEPENDENT_SAMPLES_PER_S * run.duration_s))
    low, figure, high = (latency.percentile(100 * rank) or 0.0 for rank in _share(percent / 100, samples))
    return (low, figure, high) if latency.count >= MIN_SAMPLES else (0.0, figure, math.inf)


def _throughput(tally: Tally, run: Run) -> Estimate:
    reach = Z * math.sqrt(tally.count)
    awake_s = run.awake_s or math.inf
    return (tally.count - reach) / awake_s, tally.count / awake_s, (tally.count + reach) / awake_s


def final_memory(run: Run) -> Estimate | None:
    """The range of the last third, so that two phases of one sawtooth do not differ."""
    readings = [value for _, value in run.timeline.means(timeline.SERVER_RSS)]
    late = readings[len(readings) * 2 // 3 :]
    return (min(late), median(late), max(late)) if late else None
