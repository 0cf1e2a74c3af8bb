"""Hold a run's figures to its thresholds."""

import operator
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from robots.metrics import figures
from robots.metrics.plan import Threshold
from robots.metrics.run import ThresholdResult
from robots.metrics.slice import BLOCKING_KINDS, CONNECTION_FAULTS, Slice
from robots.verdict.allowance import Allowance
from robots.verdict.intervals import LEAST_HITS
from robots.verdict.readings import Reading, pooled_error_rate, read
from robots.verdict.thresholds import Unit, unit_of
from robots.verdict.tolerance import DEFAULT_AVAILABILITY, DEFAULT_ERROR_RATE, Tolerance

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_WRITERS: dict[Unit, Callable[[float], str]] = {
    "time": figures.latency,
    "share": figures.percent,
    "bytes": figures.size,
    "byte_rate": figures.byte_rate,
    "number": figures.number,
}
_DEFAULT_ERROR_RATE = Threshold("all", "", "error_rate", "<", DEFAULT_ERROR_RATE, "error_rate < 1%")
_DEFAULT_AVAILABILITY = Threshold(
    "all", "", "availability", ">=", DEFAULT_AVAILABILITY, "availability >= 99%"
)


def evaluate(
    thresholds: Sequence[Threshold],
    totals: Slice,
    duration_s: float,
    restarts: int = 0,
    allowance: Allowance | None = None,
) -> list[ThresholdResult]:
    """Hold `totals` to the thresholds, and to each default that "*" has none in place of."""
    stated = {threshold.metric for threshold in thresholds if threshold.scope == "all"}
    tolerance, results = Tolerance(thresholds, totals, restarts), []
    if "error_rate" not in stated:
        results.append(_default_error_rate(totals, tolerance))
    if "availability" not in stated and totals.players.played_ns:
        results.append(_default_availability(totals, tolerance))
    for threshold in thresholds:
        for target, reading in read(threshold, totals, duration_s):
            allowed = allowance.apply(threshold, reading) if reading and allowance else reading
            results.append(_result(threshold, target, allowed))
    return results


def _default_error_rate(totals: Slice, tolerance: Tolerance) -> ThresholdResult:
    whole = pooled_error_rate(totals)
    if not whole:
        return _default_result(_DEFAULT_ERROR_RATE, whole)
    failures = sum(
        count for name, count in tolerance.uncovered_failures().items() if not _is_hiccup(totals, name, count)
    )
    failures *= (tolerance.pooled_rate() or 0) <= DEFAULT_ERROR_RATE
    return _partly_tolerated(_DEFAULT_ERROR_RATE, failures / totals.pooled().count, whole)


def _is_hiccup(totals: Slice, name: str, failures: int) -> bool:
    """A drop or a missed push has no successes among the requests, so one alone would weigh too much."""
    if totals.is_request(name) or any(
        e.name == name and e.kind not in BLOCKING_KINDS for e in totals.errors.values()
    ):
        return False
    is_rare = failures < DEFAULT_ERROR_RATE * totals.attempts(name).count
    return is_rare or (name in CONNECTION_FAULTS and failures < LEAST_HITS)


def _default_availability(totals: Slice, tolerance: Tolerance) -> ThresholdResult:
    players = totals.players
    blocked_ns = sum(
        ns for cause, ns in players.blocked_ns.items() if not tolerance.covers_blocked_time(cause)
    )
    return _partly_tolerated(
        _DEFAULT_AVAILABILITY, players.availability_with(blocked_ns), players.availability
    )


def _partly_tolerated(default: Threshold, value: float | None, whole: float | None) -> ThresholdResult:
    result = _default_result(default, value)
    if value == whole:
        return result
    return replace(
        result, shown=f"{result.shown} ({_default_result(default, whole).shown} with what is tolerated)"
    )


def _result(threshold: Threshold, target: str, reading: Reading | None) -> ThresholdResult:
    if reading is None:
        return ThresholdResult(target, threshold.text, "no_samples", None, "no samples")
    value, is_availability = reading.value, threshold.metric == "availability"
    write = figures.percent_short_of_all if is_availability else _WRITERS[unit_of(threshold.metric)]
    low, high = value - reading.below, value + reading.above
    cases = (low, high, min(max(threshold.limit, low), high))
    held = [_OPERATORS[threshold.operator](case, threshold.limit) for case in cases]
    shown = write(value) + reading.remark
    if any(held) and not all(held):
        return ThresholdResult(target, threshold.text, "unclear", value, shown)
    return ThresholdResult(target, threshold.text, "pass" if all(held) else "fail", value, shown)


def _default_result(default: Threshold, value: float | None) -> ThresholdResult:
    return _result(default, "*", None if value is None else Reading(value))
