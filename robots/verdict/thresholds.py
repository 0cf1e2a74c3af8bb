"""Reading limits such as `p95 < 50ms`."""

import re
from typing import Literal

from robots.files import parse_duration, quote, suggest
from robots.metrics.plan import Scope, Threshold
from robots.verdict.byte_units import parse_bytes

Unit = Literal["time", "share", "bytes", "byte_rate", "number"]
# The name after `traffic:` that stands for every byte.
ALL_TRAFFIC = "*"
# After a metric that is a count or an amount unless its limit says otherwise.
AS_SHARE, PER_SECOND = "_share", "_per_s"
PLAYER = "player."

_SPELLINGS = {"≤": "<=", "≥": ">=", "=": "==", "＜": "<", "＞": ">"}
_SHAPE = re.compile(r"([a-z][a-z0-9_.() -]*?) ?(<=|>=|==|[<>=≤≥＜＞]) ?(.+)", re.IGNORECASE)
_PERCENTILE = re.compile(r"p\(?(\d+(?:\.\d+)?)\)?")
_NUMBER = re.compile(r"-?(\d{1,15}(\.\d*)?|\.\d+)")
_ALIASES = {"median": "p50", "med": "p50", "avg": "mean", "throughput": "rps", "total": "count"}
_TIMES = ("p50", "p95", "p99", "mean", "min", "max")
_SHARES = ("error_rate", "rate", "availability", "loss")
_COUNTS_OR_SHARES = ("reordered", "duplicated")
_DIRECTIONS = ("sent", "received")
_REQUEST_METRICS = (*_TIMES, "error_rate", "failures", "count", "rps")
_METRICS: dict[Scope, tuple[str, ...]] = {
    "all": (*_REQUEST_METRICS, "availability"),
    "each": _REQUEST_METRICS,
    "request": _REQUEST_METRICS,
    "timer": (*_TIMES, "count", "rps"),
    "counter": ("count", "rps"),
    "rate": ("rate", "count"),
    "push": ("loss", "lost", *_COUNTS_OR_SHARES, "count", "rps"),
    "traffic": _DIRECTIONS,
}
# These take a statistic after a dot, as in `gap.p99`.
_SERIES: dict[Scope, tuple[str, ...]] = {
    "push": ("gap", "delay"),
    "traffic": tuple(PLAYER + direction for direction in _DIRECTIONS),
}
_PREFIXES: dict[str, Scope] = {scope: scope for scope in _METRICS if scope not in ("all", "each", "request")}
# A threshold is three short words; this keeps the pattern's work small.
MAX_THRESHOLD_CHARS = 80


def unit_of(metric: str) -> Unit:
    if metric.startswith(PLAYER) or metric.endswith(PER_SECOND):
        return "byte_rate"
    if metric in _DIRECTIONS:
        return "bytes"
    if metric in _SHARES or metric.endswith(AS_SHARE):
        return "share"
    statistic = split_metric(metric)[1]
    return "time" if statistic in _TIMES or _PERCENTILE.fullmatch(statistic) else "number"


def grows_with_time(threshold: Threshold) -> bool:
    """A floor on a total or on throughput, which a short or small run misses with any server."""
    is_total = threshold.metric in ("rps", "count") or (
        threshold.scope == "traffic" and not threshold.metric.startswith(PLAYER)
    )
    return is_total and threshold.operator in (">", ">=", "==")


def never_recovers(threshold: Threshold) -> bool:
    """Once it is missed, no later sample can make it hold."""
    statistic = split_metric(threshold.metric)[1]
    if threshold.operator in (">", ">="):
        return statistic == "min"
    return statistic in ("max", "count", "failures", *_COUNTS_OR_SHARES, *_DIRECTIONS)


def split_metric(metric: str) -> tuple[str, str]:
    """`gap.p99.9` is the series `gap` and the statistic `p99.9`. Most metrics name no series."""
    for series in (each for named in _SERIES.values() for each in named):
        if metric.startswith(f"{series}."):
            return series, metric.removeprefix(f"{series}.")
    return "", metric


def parse_threshold(target: str, text: str) -> Threshold:
    """Read one entry under the key `target` of `thresholds`. Raises ValueError."""
    scope, name = _parse_target(target)
    text = " ".join(text.split())
    match = _SHAPE.fullmatch(text) if len(text) <= MAX_THRESHOLD_CHARS else None
    if not match:
        raise ValueError(f"{quote(text)} is not a threshold. Write it like p95 < 50ms or error_rate < 1%.")
    metric = _parse_metric(scope, match[1].lower())
    if scope == "traffic":
        metric, limit = _parse_byte_limit(name, metric, match[3])
    else:
        metric += AS_SHARE * (metric in _COUNTS_OR_SHARES and match[3].endswith("%"))
        limit = _parse_limit(metric, match[3].lower())
    comparison = _SPELLINGS.get(match[2], match[2])
    return Threshold(scope, name, metric, comparison, limit, text)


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
    series, statistic = split_metric(word)
    if series in _SERIES.get(scope, ()):
        return f"{series}.{_parse_word(statistic, _TIMES)}"
    if word in _SERIES.get(scope, ()):
        raise ValueError(f"{quote(word)} needs a statistic, as in {word}.p95, {word}.mean or {word}.max.")
    if word == "availability" and scope != "all":
        raise ValueError('availability is about whole players, so it goes under "*".')
    for home, key in (("push", "push:NAME"), ("traffic", "traffic:* or traffic:NAME")):
        is_theirs = (series or word) in (*_SERIES[_PREFIXES[home]], *_METRICS[_PREFIXES[home]])
        if home != scope and is_theirs and word not in _REQUEST_METRICS:
            raise ValueError(f"{quote(word)} goes under {key}.")
    examples = tuple(f"{series}.p95" for series in _SERIES.get(scope, ()))
    return _parse_word("rps" if (scope, word) == ("push", "rate") else word, _METRICS[scope] + examples)


def _parse_word(word: str, allowed: tuple[str, ...]) -> str:
    metric = _ALIASES.get(word, re.sub("[ -]", "_", word))
    percentile = _PERCENTILE.fullmatch(metric)
    if percentile and "p50" in allowed:
        if not 0 < float(percentile[1]) <= 100:
            raise ValueError(f"{quote(word)} is not a percentile. Write it like p95 or p99.9.")
        return f"p{percentile[1]}"
    if metric not in allowed:
        raise ValueError(
            f"{quote(word)} is not measured here; use one of {', '.join(allowed)}.{suggest(word, allowed)}"
        )
    return metric


def _parse_byte_limit(name: str, metric: str, text: str) -> tuple[str, float]:
    series, statistic = split_metric(metric)
    if series and name != ALL_TRAFFIC and statistic != "mean":
        raise ValueError(f"one message has only {series}.mean. {quote(metric)} goes under traffic:*.")
    limit, is_per_second = parse_bytes(text)
    if series and not is_per_second:
        raise ValueError(f"{metric} is bytes a second. Write {text}/s.")
    return metric + PER_SECOND * (is_per_second and not series), limit


def _parse_limit(metric: str, text: str) -> float:
    is_share = unit_of(metric) == "share"
    if unit_of(metric) == "time":
        if _NUMBER.fullmatch(text):
            raise ValueError(f"{quote(text)} needs a unit: {text}ms or {text}s.")
        return parse_duration(text)
    unit = "%" if is_share else "/s" if metric == "rps" else ""
    digits = text.removesuffix(unit).strip()
    if not _NUMBER.fullmatch(digits):
        example = "1%" if is_share else "100"
        raise ValueError(f"{quote(text)} is not a limit for {metric}. Write it like {example} or 0.5.")
    if metric in _COUNTS_OR_SHARES and float(digits) % 1:
        raise ValueError(f"{quote(text)} is not a number of pushes. Write a share like 1%.")
    if not is_share:
        return float(digits)
    # Moving the decimal point in the text keeps 0.7% exactly equal to 7 in 1,000.
    share = float(f"{digits}e-2" if text.endswith("%") else digits)
    if not 0 <= share <= 1:
        raise ValueError(f"{quote(text)} is not between 0% and 100%.")
    if share == 1 and not text.endswith("%"):
        raise ValueError(f"{quote(text)} could mean 1% or 100%. Write which.")
    return share
