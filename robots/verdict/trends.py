"""Tell lasting growth from noise, a filling cache and a garbage collector's sawtooth.

| Shape | The series |
|---|---|
| `steady` | Rises through the run, and still does at about the same pace. |
| `late` | Broke out above all that came before, and still climbs at the end. |
| `step` | Moved up for good: all its later values lie above all its earlier ones. |
| `risen` | Ends higher than it began, but is slowing, or cannot be told from noise. |
| `swinging` | Ends higher than it began, but keeps coming back down. |
| `flat` | Ends less than the least growth above where it began. |

Slopes are Theil-Sen's, through block medians. Neighbouring samples are correlated, so an interval from
the raw samples would be far too narrow.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import median_filter
from scipy.stats import rankdata, theilslopes

from robots.metrics.plan import Growth

BLOCKS = 9
MIN_POINTS = 12
MIN_SPAN_S = 10.0
# Troughs and peaks are percentiles of a running median, so that spikes move neither.
SPIKE_FILTER = 5
TROUGH, PEAK = 10, 90
# A cache's pace falls below this share of what it was. A single step has less than the other before it.
LATE_PACE = 0.6
EARLY_PACE = 0.15
EASING_PACE = 0.95
# A series has levelled off if this last share of it moves at less than this share of its pace.
LEVEL_SHARE, LEVEL_PACE = 0.2, 0.3
# The last parts of a series in which late growth is looked for, and the fewest points that show it.
TAIL_SHARES = (1 / 2, 2 / 5, 1 / 3, 1 / 4, 1 / 5, 1 / 6, 1 / 8, 1 / 12)
MIN_TAIL_POINTS = 5
# Late growth is this many times the series' usual change in as long a time.
LATE_RATIO = 8
# The least on each side of a step, as points and as a share of them.
MIN_STEP_POINTS, MIN_STEP_SHARE = 5, 0.1

Shape = Literal["steady", "late", "step", "risen", "swinging", "flat"]
_Values = NDArray[np.float64]


@dataclass(frozen=True)
class Trend:
    """Slopes are per hour; `low` and `high` bound the slope with 95% confidence."""

    slope: float
    low: float
    high: float
    first: float
    last: float
    from_s: float
    to_s: float
    shape: Shape = "flat"


def fit_trend(points: Sequence[tuple[float, float]], least: Growth) -> Trend | None:
    """The trend of (seconds, value) points in time order, or None if they are too few to tell."""
    if len(points) < MIN_POINTS or points[-1][0] - points[0][0] < MIN_SPAN_S:
        return None
    samples = np.array(points, dtype=float)
    calmed = median_filter(samples[:, 1], size=SPIKE_FILTER, mode="nearest")
    whole = fit_line(points)
    least_growth = least.least(whole.first)
    growth = whole.slope * (points[-1][0] - points[0][0]) / 3600
    has_levelled = np.ptp(calmed[-round(LEVEL_SHARE * len(calmed)) :]) < LEVEL_PACE * LEVEL_SHARE * growth
    if _is_easing(samples) and whole.last - whole.first >= least_growth:
        return replace(whole, shape="risen")
    if (
        whole.low > 0
        and growth >= least_growth
        and not has_levelled
        and _keeps_rising(calmed, least_growth / 3)
    ):
        return replace(whole, shape="steady")
    if tail := _late_tail(calmed, least):
        return replace(fit_line(points[-tail:]), shape="late")
    if split := _step(calmed, least):
        first, last = (float(np.median(part)) for part in (calmed[:split], calmed[split:]))
        return replace(whole, first=first, last=last, from_s=points[split - 1][0], shape="step")
    if whole.last - whole.first < least_growth:
        return whole
    peak = int(np.argmax(calmed >= whole.last))
    comes_back = calmed[peak:].min() < whole.first + least_growth
    return replace(whole, shape="swinging" if comes_back else "risen")


def fit_line(points: Sequence[tuple[float, float]]) -> Trend:
    blocks = np.array_split(np.array(points, dtype=float), min(BLOCKS, len(points)))
    times_s, medians = np.array([np.median(block, axis=0) for block in blocks]).T
    slope, _, low, high = (float(figure) * 3600 for figure in theilslopes(medians, times_s, alpha=0.95))
    first, last, from_s, to_s = map(float, (medians[0], medians[-1], times_s[0], times_s[-1]))
    return Trend(slope, low, high, first, last, from_s, to_s)


def strength(points: Sequence[tuple[float, float]], trend: Trend) -> float:
    """How many standard errors its rise or its step is, given that noise lasts from one point to the next."""
    times_s, values = np.array(points, dtype=float).T
    if trend.shape == "step":
        model, values = 1.0 * (times_s > trend.from_s), median_filter(values, SPIKE_FILTER, mode="nearest")
    else:
        # In ranks, any curve that only rises is a line.
        model, values = rankdata(times_s), rankdata(values)
    slope, offset = np.polyfit(model, values, 1)
    noise = values - (slope * model + offset)
    if not (power := float(noise @ noise)):
        return math.inf
    memory = max(float(noise[1:] @ noise[:-1]) / power, 0.0)
    independent = max(len(noise) * (1 - memory) / (1 + memory), 1.0)
    return float(slope * model.std() / noise.std() * math.sqrt(independent))


def _keeps_rising(calmed: _Values, least_per_third: float) -> bool:
    """Troughs and peaks both still rise in the last third, which a sawtooth's peaks do not."""
    thirds = np.array([np.percentile(third, (TROUGH, PEAK)) for third in np.array_split(calmed, 3)])
    (_, early_peaks), (late_troughs, late_peaks) = np.diff(thirds, axis=0)
    return bool(
        min(late_troughs, late_peaks) > LATE_PACE * least_per_third
        and late_peaks >= LATE_PACE * early_peaks
        and early_peaks >= EARLY_PACE * late_peaks
    )


def _is_easing(samples: _Values) -> bool:
    """Its pace falls from each sixth to the next, as on a logarithm."""
    times_s, levels = np.array([np.median(block, axis=0) for block in np.array_split(samples, 6)]).T
    paces = np.diff(levels) / np.diff(times_s)
    return bool((paces[1:] < EASING_PACE * paces[:-1]).all() and 0 < paces[-1] < LATE_PACE * paces[0])


def _late_tail(calmed: _Values, least: Growth) -> int | None:
    """How many of the last points climb as late growth does."""
    for length in (round(share * len(calmed)) for share in TAIL_SHARES):
        before, tail = calmed[:-length], calmed[-length:]
        if length < MIN_TAIL_POINTS:
            break
        levels = [np.median(block) for block in np.array_split(tail, 4)]
        rises, rise = np.diff(levels), levels[-1] - levels[0]
        # A random walk's change goes with the root of the time. A short span is not misled by an early cache.
        span = max(min(length, len(before) // 8), 2)
        usual_change = np.median(np.abs(before[span:] - before[:-span])) * np.sqrt(length / span)
        if (
            levels[-1] - before.max() >= least.least(float(before[-1]))
            and rise >= LATE_RATIO * usual_change
            and rises.min() >= EARLY_PACE * rise
            and rises[-1] >= LATE_PACE * rises[:-1].mean()
        ):
            return length
    return None


def _step(calmed: _Values, least: Growth) -> int | None:
    """Where the series stepped up for good, if it did."""
    side = max(MIN_STEP_POINTS, round(MIN_STEP_SHARE * len(calmed)))
    margins = {
        split: np.percentile(calmed[split:], TROUGH, method="lower")
        - (peak := np.percentile(calmed[:split], PEAK, method="higher"))
        - least.least(float(peak))
        for split in range(side, len(calmed) - side + 1, max(len(calmed) // 60, 1))
    }
    best = max(margins, key=lambda split: (margins[split] >= 0, calmed[split] - calmed[split - 1]))
    has_stayed = np.median(calmed[-side:]) >= np.percentile(calmed[:best], PEAK) + least.least(
        float(calmed[0])
    )
    return best if margins[best] >= 0 and has_stayed else None
