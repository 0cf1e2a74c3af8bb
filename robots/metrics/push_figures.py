"""The figures that are worked out from what was measured of a push, in all and over time."""

import math
from collections.abc import Iterable

from robots.metrics import figures
from robots.metrics.feel import Feel
from robots.metrics.histogram import SMALLEST_S
from robots.metrics.slice import Slice
from robots.metrics.timeline import Window

# What the timeline has of gaps and delays, beside their maximum.
PERCENTILES = (50, 95, 99)
# The mean gap with each weighted by its own length.
WEIGHTED_GAP = "gap.weighted"
CLOCK_ERROR = "clock_error"


def loss(feel: Feel) -> float | None:
    """The share of the numbered pushes that never came."""
    lost = max(feel.lost, 0)
    return lost / (feel.numbered + lost) if feel.numbered else None


def timed_share(feel: Feel) -> float:
    """Of the pushes that should have a delay."""
    return feel.delay.count / (feel.delay.count + feel.untimed) if feel.untimed else 1.0


def is_mostly_untimed(feel: Feel) -> bool:
    """Then the delays that are known cannot stand for the others."""
    return feel.untimed > feel.delay.count


def highest(totals: Slice) -> tuple[float | None, float | None, float | None]:
    """The highest gap.p99, loss and delay.p95 of any push."""
    rows = [(each.gap.percentile(99), loss(each), each.delay.percentile(95)) for each in totals.feel.values()]
    gap_s, share, delay_s = (
        max((figure for row in rows if (figure := row[column]) is not None), default=None)
        for column in range(3)
    )
    return gap_s, share, delay_s


def worst(totals: Slice) -> dict[str, str]:
    """Those of them that were measured, in words."""
    gap_s, share, delay_s = highest(totals)
    shown = {
        "gap p99": figures.latency(gap_s),
        "loss": figures.percent(share),
        "delay p95": figures.latency(delay_s),
    }
    return {figure: text for figure, text in shown.items() if text != figures.NOTHING}


def level(figure: str, name: str) -> str:
    """Where the timeline has a figure of a push."""
    return f"{figure}:{name}"


def follow(window: Window, name: str, feel: Feel) -> None:
    """Put one second of a push into the timeline. Histograms there would take megabytes for each push."""
    for series, times in (("gap", feel.gap), ("delay", feel.delay)):
        if times.count:
            for percent in PERCENTILES:
                seconds = max(times.percentile(percent) or 0.0, SMALLEST_S)
                window.read(level(f"{series}.p{percent}", name), math.log(seconds))
            window.read(level(f"{series}.max", name), times.max_s)
    window.read(level(WEIGHTED_GAP, name), feel.gap.weighted_mean_s)
    window.read(level(CLOCK_ERROR, name), feel.clock_error_s or None)
    if feel.numbered or feel.lost:
        window.read(level("lost", name), feel.lost)
        window.read(level("numbered", name), feel.numbered)


def percentiles(
    windows: Iterable[Window], name: str, series: str, percent: int
) -> list[tuple[float, float | None]]:
    """For each window, that of a typical second: the geometric mean, in which one outlier weighs little."""
    key = level(f"{series}.p{percent}", name)
    return [(w.middle_s, math.exp(w.levels[key].mean) if key in w.levels else None) for w in windows]


def lost_of(window: Window, name: str) -> tuple[float, float]:
    """How many were lost, and of how many. Both are sums, in which a late push makes up for its loss."""
    if (lost := window.levels.get(level("lost", name))) is None:
        return 0, 0
    return lost.total, lost.total + window.levels[level("numbered", name)].total
