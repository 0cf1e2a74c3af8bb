"""Limits such as `p95 < 50ms`: reading them, and holding a run to them."""

import operator
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from robots.files import parse_duration, quote, suggest
from robots.metrics import figures
from robots.metrics.histogram import Histogram
from robots.metrics.pauses import LONGEST_UNSEEN_S
from robots.metrics.plan import Scope, Threshold
from robots.metrics.players import PlayerTime
from robots.metrics.run import ThresholdResult
from robots.metrics.slice import BLOCKING_KINDS, CONNECTION_FAULTS, Rate, Slice, Tally
from robots.verdict.intervals import LEAST_HITS
from robots.verdict.tolerance import DEFAULT_AVAILABILITY, DEFAULT_ERROR_RATE, Tolerance

_OPERATORS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "==": operator.eq}
_SPELLINGS = {"≤": "<=", "≥": ">=", "=": "==", "＜": "<", "＞": ">"}
_SHAPE = re.compile(r"([a-z][a-z0-9_.() -]*?) ?(<=|>=|==|[<>=≤≥＜＞]) ?(.+)")
_PERCENTILE = re.compile(r"p\(?(\d+(?:\.\d+)?)\)?")
_NUMBER = re.compile(r"-?(\d{1,15}(\.\d*)?|\.\d+)")
_ALIASES = {"median": "p50", "med": "p50", "avg": "mean", "throughput": "rps", "total": "count"}
_TIMES = ("p50", "p95", "p99", "mean", "min", "max")
_SHARES = ("error_rate", "rate", "availability")
_REQUEST_METRICS = (*_TIMES, "error_rate", "failures", "count", "rps")
_METRICS: dict[Scope, tuple[str, ...]] = {
    "all": (*_REQUEST_METRICS, "availability"),
    "each": _REQUEST_METRICS,
    "request": _REQUEST_METRICS,
    "timer": (*_TIMES, "count", "rps"),
    "counter": ("count", "rps"),
    "rate": ("rate", "count"),
}
_PREFIXES: dict[str, Scope] = {"timer": "timer", "counter": "counter", "rate": "rate"}
# A threshold is three short words; this keeps the pattern's work small.
MAX_THRESHOLD_CHARS = 80


_DEFAULT_ERROR_RATE = Threshold("all", "", "error_rate", "<", DEFAULT_ERROR_RATE, "error_rate < 1%")
_DEFAULT_AVAILABILITY = Threshold(
    "all", "", "availability", ">=", DEFAULT_AVAILABILITY, "availability >= 99%"
)


def _is_time(metric: str) -> bool:
    return metric in _TIMES or metric.startswith("p")


def parse_threshold(target: str, text: str) -> Threshold:
    """Read one entry under the key `target` of `thresholds`. Raises ValueError."""
    scope, name = _parse_target(target)
    text = " ".join(text.split())
    match = _SHAPE.fullmatch(text.lower()) if len(text) <= MAX_THRESHOLD_CHARS else None
    if not match:
        raise ValueError(f"{quote(text)} is not a threshold. Write it like p95 < 50ms or error_rate < 1%.")
    metric = _parse_metric(scope, match[1])
    comparison = _SPELLINGS.get(match[2], match[2])
    return Threshold(scope, name, metric, comparison, _parse_limit(metric, match[3]), text)


def _parse_target(target: str) -> tuple[Scope, str]:
    if target in ("*", "each"):
        return "all" if target == "*" else "each", ""
    prefix, colon, name = target.partition(":")
    if not colon or prefix.lower() not in _PREFIXES:
        return "request", target
    if not name.strip():
        raise ValueError(f"{quote(target)} needs a name after the colon.")
    return _PREFIXES[prefix.lower()], name.strip()


def _parse_metric(scope: Scope, word: str) -> str:
    metric = _ALIASES.get(word, re.sub("[ -]", "_", word))
    allowed = _METRICS[scope]
    percentile = _PERCENTILE.fullmatch(metric)
    if percentile and "p50" in allowed:
        if not 0 < float(percentile[1]) <= 100:
            raise ValueError(f"{quote(word)} is not a percentile. Write it like p95 or p99.9.")
        return f"p{percentile[1]}"
    if metric == "availability" and scope != "all":
        raise ValueError('availability is about whole players, so it goes under "*".')
    if metric not in allowed:
        raise ValueError(
            f"{quote(word)} is not measured here; use one of {', '.join(allowed)}.{suggest(word, allowed)}"
        )
    return metric


def _parse_limit(metric: str, text: str) -> float:
    if _is_time(metric):
        if _NUMBER.fullmatch(text):
            raise ValueError(f"{quote(text)} needs a unit: {text}ms or {text}s.")
        return parse_duration(text)
    unit = "%" if metric in _SHARES else "/s" if metric == "rps" else ""
    digits = text.removesuffix(unit).strip()
    if not _NUMBER.fullmatch(digits):
        example = "1%" if metric in _SHARES else "100"
        raise ValueError(f"{quote(text)} is not a limit for {metric}. Write it like {example} or 0.5.")
    if metric not in _SHARES:
        return float(digits)
    # Moving the decimal point in the text keeps 0.7% exactly equal to 7 in 1,000.
    share = float(f"{digits}e-2" if text.endswith("%") else digits)
    if not 0 <= share <= 1:
        raise ValueError(f"{quote(text)} is not between 0% and 100%.")
    if share == 1 and not text.endswith("%"):
        raise ValueError(f"{quote(text)} could mean 1% or 100%. Write which.")
    return share


class Allowance(NamedTuple):
    """For the generator's pauses, beyond those in the times that they are known to have touched."""

    # The share of the run in which robots could do nothing.
    paused: float = 0.0
    # The share of all times that may hold a pause too short to see.
    unseen: float = 0.0

    def apply(self, threshold: Threshold, subject: "_Subject", value: float) -> float:
        if threshold.metric in ("count", "rps") and threshold.operator in (">", ">="):
            return value / (1 - self.paused)
        times = subject.latency if isinstance(subject, Tally) else subject
        if not (self.unseen and isinstance(times, Histogram) and threshold.operator in ("<", "<=")):
            return value
        if threshold.metric == "mean":
            return max(value - self.unseen * LONGEST_UNSEEN_S, times.min_s)
        if threshold.metric == "max" or threshold.metric.startswith("p"):
            percent = 100 if threshold.metric == "max" else float(threshold.metric[1:])
            return max(value - LONGEST_UNSEEN_S, times.percentile(percent * (1 - self.unseen)) or 0.0)
        return value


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
        for target, subject in _subjects(threshold, totals):
            value = _measure(threshold.metric, subject, duration_s)
            if value and allowance:
                value = allowance.apply(threshold, subject, value)
            results.append(_result(threshold, target, value))
    return results


def _default_error_rate(totals: Slice, tolerance: Tolerance) -> ThresholdResult:
    whole = _measure("error_rate", _pooled(totals), 0)
    if not whole:
        return _result(_DEFAULT_ERROR_RATE, "*", whole)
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
    result = _result(default, "*", value)
    if value == whole:
        return result
    return replace(
        result, shown=f"{result.shown} ({_result(default, '*', whole).shown} with what is tolerated)"
    )


def _pooled(totals: Slice) -> "_Subject":
    """Robots that only listen have no requests, and so no failed ones."""
    return totals.pooled() if totals.requests or not totals.has_heard() else 0.0


_Subject = Tally | Histogram | Rate | PlayerTime | float | None


def _subjects(threshold: Threshold, totals: Slice) -> Iterator[tuple[str, _Subject]]:
    name = threshold.name
    match threshold.scope:
        case "all":
            yield "*", totals.players if threshold.metric == "availability" else _pooled(totals)
        case "each":
            # One-way sends and failed connects have no latency to hold to a limit.
            named: list[tuple[str, _Subject]] = [
                (request, totals.attempts(request))
                for request in sorted({*totals.requests, *totals.sends})
                if totals.requests.get(request, Tally()).latency.count or not _is_time(threshold.metric)
            ]
            yield from named or [("each", None)]
        case "request":
            yield name, totals.attempts(name)
        case "timer":
            yield f"timer:{name}", totals.timers.get(name)
        case "counter":
            yield f"counter:{name}", totals.counters.get(name)
        case "rate":
            yield f"rate:{name}", totals.rates.get(name)


def _measure(metric: str, subject: _Subject, duration_s: float) -> float | None:
    """The figure, or None if there is no sample to take it from."""
    if isinstance(subject, PlayerTime):
        return subject.availability
    if subject is None or (not isinstance(subject, int | float) and not subject.count):
        return None
    count = subject if isinstance(subject, int | float) else subject.count
    match metric, subject:
        case "count", _:
            return count
        case "rps", _:
            return count / duration_s if duration_s else None
        case "rate", Rate(hits=hits):
            return hits / count
        case "error_rate", Tally(failures=failures):
            return failures / count
        case "failures", Tally(failures=failures):
            return failures
        case _, Tally(latency=latency):
            return _measure(metric, latency, duration_s)
        case _, Histogram() as times if metric.startswith("p"):
            return times.percentile(float(metric[1:]))
        case _, Histogram() as times:
            return {"mean": times.mean_s, "min": times.min_s, "max": times.max_s}[metric]
    # A pool with no requests.
    return None if _is_time(metric) else 0.0


def _result(threshold: Threshold, target: str, value: float | None) -> ThresholdResult:
    if value is None:
        return ThresholdResult(target, threshold.text, "no_samples", None, "no samples")
    if _is_time(threshold.metric):
        shown = figures.latency(value)
    elif threshold.metric == "availability":
        shown = figures.percent_short_of_all(value)
    else:
        shown = figures.percent(value) if threshold.metric in _SHARES else figures.number(value)
    held = _OPERATORS[threshold.operator](value, threshold.limit)
    return ThresholdResult(target, threshold.text, "pass" if held else "fail", value, shown)
