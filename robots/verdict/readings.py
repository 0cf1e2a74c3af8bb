"""The figure that a threshold is about, and how far off it can be."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from robots.metrics import figures, push_figures
from robots.metrics.feel import Feel
from robots.metrics.histogram import Histogram
from robots.metrics.plan import Threshold
from robots.metrics.slice import Slice, Tally
from robots.metrics.traffic import RATE_SCALE, Flow
from robots.verdict.thresholds import ALL_TRAFFIC, AS_SHARE, PER_SECOND, PLAYER, split_metric, unit_of


@dataclass(frozen=True)
class Reading:
    value: float
    # The times that it is a statistic of, if it is one.
    times: Histogram | None = None
    # Or the players' rates of bytes.
    rates: Flow | None = None
    # What one event more adds to it, if it counts events.
    step: float = 0.0
    # How far the truth can be from it, and words that follow the figure to say why.
    below: float = 0.0
    above: float = 0.0
    remark: str = ""


def read(threshold: Threshold, totals: Slice, duration_s: float) -> Iterator[tuple[str, Reading | None]]:
    """Each target of the threshold with its figure; None if there is no sample to take it from."""
    name, metric, target = threshold.name, threshold.metric, f"{threshold.scope}:{threshold.name}"
    match threshold.scope:
        case "all" if metric == "availability":
            availability = totals.players.availability
            yield "*", None if availability is None else Reading(availability)
        case "all":
            yield "*", _of_all_requests(metric, totals, duration_s)
        case "each":
            # One-way sends and failed connects have no latency to hold to a limit.
            named = [
                (request, _of_tally(metric, totals.attempts(request), duration_s))
                for request in sorted({*totals.requests, *totals.sends})
                if totals.requests.get(request, Tally()).latency.count or unit_of(metric) != "time"
            ]
            yield from named or [("each", None)]
        case "request":
            yield name, _of_tally(metric, totals.attempts(name), duration_s)
        case "timer":
            times = totals.timers.get(name, Histogram())
            yield target, _of_tally(metric, Tally(times.count, latency=times), duration_s)
        case "counter":
            yield target, _of_count(metric, totals.counters.get(name), duration_s)
        case "rate" if (rate := totals.rates.get(name)) and rate.count:
            yield target, _share(rate.hits, rate.count) if metric == "rate" else Reading(rate.count, step=1)
        case "push":
            yield target, _of_push(metric, totals.pushes.get(name), totals.feel.get(name, Feel()), duration_s)
        case "traffic":
            yield target, _of_traffic(metric, name, totals, duration_s)
        case _:
            yield target, None


def pooled_error_rate(totals: Slice) -> float | None:
    reading = _of_all_requests("error_rate", totals, 0)
    return reading.value if reading else None


def player_rate(flow: Flow, statistic: str) -> float | None:
    """Bytes a second, over each second of each player."""
    scaled = _statistic(flow.player_rates, statistic)
    return None if scaled is None else scaled / RATE_SCALE


def percent_of(statistic: str) -> float:
    """The percentile that a statistic other than the mean is."""
    return {"min": 0, "max": 100}[statistic] if statistic in ("min", "max") else float(statistic[1:])


def _statistic(samples: Histogram, statistic: str) -> float | None:
    return samples.mean_s if statistic == "mean" else samples.percentile(percent_of(statistic))


def _of_times(statistic: str, times: Histogram) -> Reading | None:
    value = _statistic(times, statistic)
    return None if value is None else Reading(value, times)


def _of_count(metric: str, count: float | None, duration_s: float) -> Reading | None:
    if count is None or (metric == "rps" and not duration_s):
        return None
    return _share(count, duration_s if metric == "rps" else 1)


def _share(count: float, whole: float) -> Reading:
    return Reading(count if whole == 1 else count / whole, step=1 / whole)


def _of_tally(metric: str, tally: Tally, duration_s: float) -> Reading | None:
    if not tally.count:
        return None
    if metric in ("count", "rps"):
        return _of_count(metric, tally.count, duration_s)
    if metric in ("error_rate", "failures"):
        return Reading(tally.failures if metric == "failures" else tally.failures / tally.count)
    return _of_times(metric, tally.latency)


def _of_all_requests(metric: str, totals: Slice, duration_s: float) -> Reading | None:
    if totals.requests or not totals.has_heard():
        return _of_tally(metric, totals.pooled(), duration_s)
    # Robots that only listen have no requests, and so no failed ones.
    return None if unit_of(metric) == "time" else Reading(0.0)


def _of_push(metric: str, count: int | None, feel: Feel, duration_s: float) -> Reading | None:
    series, statistic = split_metric(metric)
    if series:
        return _of_times(statistic, feel.gap) if series == "gap" else _of_delay(statistic, feel)
    if metric in ("count", "rps"):
        return _of_count(metric, count or None, duration_s)
    if (loss := push_figures.loss(feel)) is None:
        return None
    if metric in ("loss", "lost"):
        return Reading(loss if metric == "loss" else max(feel.lost, 0))
    cases = feel.reordered if metric.startswith("reordered") else feel.duplicated
    return _share(cases, feel.numbered if metric.endswith(AS_SHARE) else 1)


def _of_delay(statistic: str, feel: Feel) -> Reading | None:
    if (reading := _of_times(statistic, feel.delay)) is None:
        return None
    low, high = (
        _bounds_with_untimed(statistic, feel)
        if push_figures.is_mostly_untimed(feel)
        else (reading.value,) * 2
    )
    error_s, remark = feel.clock_error_s, ""
    if error_s:
        remark += f" ± {figures.latency(error_s)} between the clocks"
    if feel.untimed:
        remark += (
            f", from the {figures.percent_short_of_all(push_figures.timed_share(feel))} that could be timed"
        )
    below, above = reading.value - max(low - error_s, 0), high + error_s - reading.value
    return replace(reading, below=max(below, 0), above=above, remark=remark)


def _bounds_with_untimed(statistic: str, feel: Feel) -> tuple[float, float]:
    """If every push that was not timed came at once, and if each took for ever."""
    times, timed = feel.delay, push_figures.timed_share(feel)
    if statistic == "mean":
        return (times.mean_s or 0) * timed, math.inf
    percent = percent_of(statistic)
    least, most = 100 - (100 - percent) / timed, percent / timed
    return (
        (times.percentile(least) or 0.0) if least > 0 else 0.0,
        (times.percentile(most) or 0.0) if most <= 100 else math.inf,
    )


def _of_traffic(metric: str, name: str, totals: Slice, duration_s: float) -> Reading | None:
    traffic, (series, statistic) = totals.traffic, split_metric(metric)
    is_sent = metric.removeprefix(PLAYER).startswith("sent")
    flow = traffic.sent if is_sent else traffic.received
    size_bytes = flow.total if name == ALL_TRAFFIC else flow.by_name.get(name)
    over_s = totals.players.played_ns / 1e9 if series else duration_s if metric.endswith(PER_SECOND) else 1
    if not size_bytes:
        return None
    rates = flow if series and name == ALL_TRAFFIC else None
    value = player_rate(rates, statistic) if rates else size_bytes / over_s if over_s else None
    if value is None:
        return None
    # What was dropped went uncounted, and may have been sent again.
    share = traffic.own_drops / max(traffic.datagrams, 1)
    remark = f" ± {figures.percent(share)} for the generator's own drops" if share else ""
    return Reading(value, rates=rates, below=value * min(share, 1), above=value * share, remark=remark)
