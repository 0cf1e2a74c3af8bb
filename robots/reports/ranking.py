"""The order in which messages and timers are shown: the likeliest causes of a failure first."""

from collections.abc import Collection, Mapping

from robots.metrics.histogram import Histogram
from robots.metrics.run import Result, ThresholdResult
from robots.metrics.slice import Tally

# One outage fails every message a little, which should not bury the slow ones.
MAX_FAILING_FIRST = 5


def blamed(result: Result) -> set[str]:
    """The names that a missed threshold or a finding is about. A timer's has its prefix."""
    names = {each.target for each in result.judgement.thresholds if each.status == "fail"}
    for finding in result.judgement.findings:
        if finding.kind == "failing_message":
            names.add(finding.evidence.get("name", ""))
        elif finding.kind == "latency_drift":
            names.add(finding.evidence.get("series", "").removeprefix("p50 of "))
    return names


def slowest_first(times: Mapping[str, Histogram], first: Collection[str] = ()) -> list[str]:
    return sorted(times, key=lambda name: (name not in first, -(times[name].percentile(95) or 0), name))


def ranked_messages(requests: Mapping[str, Tally], first: Collection[str]) -> list[str]:
    """Those in `first`, then the few that failed most, then the slowest."""
    by_time = slowest_first({name: tally.latency for name, tally in requests.items()})
    failing = sorted((n for n in by_time if requests[n].failures), key=lambda n: -requests[n].failures)
    ordered = dict.fromkeys([*failing[:MAX_FAILING_FIRST], *by_time])
    return sorted(ordered, key=lambda name: name not in first)


def ranked_thresholds(result: Result) -> list[ThresholdResult]:
    """The missed ones first; among them, those of the whole run and then the messages in their order."""
    ranked = ranked_messages(result.run.judged().totals.requests, blamed(result))
    places = {name: place for place, name in enumerate(ranked)}
    return sorted(
        result.judgement.thresholds,
        key=lambda each: (each.status == "pass", each.status != "fail", places.get(each.target, -1)),
    )


def ranked_reasons(result: Result) -> list[str]:
    """A summary shows only the first few, so missed thresholds change places to put the worst first."""
    places = {each.label: place for place, each in enumerate(ranked_thresholds(result))}
    labels = [reason.partition(" was missed")[0] for reason in result.reasons]
    pairs = list(zip(labels, result.reasons, strict=True))
    misses = iter(sorted((places[label], reason) for label, reason in pairs if label in places))
    return [next(misses)[1] if label in places else reason for label, reason in pairs]
