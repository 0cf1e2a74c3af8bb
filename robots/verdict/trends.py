"""Tell lasting growth from noise, a filling cache and a garbage collector's sawtooth.

A series grows only if all of these hold:

- The Theil-Sen slope of its block medians is surely positive. Neighbouring samples are correlated, so an
  interval from the raw samples would be far too narrow.
- That slope adds up to a stated least growth.
- Both its troughs and its peaks still rise in the last third, and the peaks at no less than 0.6 of their
  earlier pace. A sawtooth's peaks do not rise, and a cache's pace falls away.
- The peaks rose before that too, which a single step does not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter
from scipy.stats import theilslopes

from robots.metrics.plan import Growth

BLOCKS = 9
MIN_POINTS = 12
MIN_SPAN_S = 10.0
# Troughs and peaks are percentiles of a running median, so that spikes move neither.
SPIKE_FILTER = 5
TROUGH, PEAK = 10, 90
LATE_PACE = 0.6
EARLY_PACE = 0.15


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
    grows: bool


def fit_trend(points: Sequence[tuple[float, float]], least: Growth) -> Trend | None:
    """The trend of (seconds, value) points in time order, or None if they are too few to tell."""
    if len(points) < MIN_POINTS or points[-1][0] - points[0][0] < MIN_SPAN_S:
        return None
    samples = np.array(points, dtype=float)
    times_s, medians = np.array([np.median(block, axis=0) for block in np.array_split(samples, BLOCKS)]).T
    slope, _, low, high = (float(figure) * 3600 for figure in theilslopes(medians, times_s, alpha=0.95))
    span_s = points[-1][0] - points[0][0]
    least_growth = least.least(float(medians[0]))
    grows = low > 0 and slope * span_s / 3600 >= least_growth
    grows = grows and _keeps_rising(samples[:, 1].tolist(), least_growth / 3)
    first, last, from_s, to_s = map(float, (medians[0], medians[-1], times_s[0], times_s[-1]))
    return Trend(slope, low, high, first, last, from_s, to_s, grows)


def _keeps_rising(values: list[float], least_per_third: float) -> bool:
    calmed = median_filter(values, size=SPIKE_FILTER, mode="nearest")
    thirds = np.array([np.percentile(third, (TROUGH, PEAK)) for third in np.array_split(calmed, 3)])
    (_, early_peaks), (late_troughs, late_peaks) = np.diff(thirds, axis=0)
    return bool(
        min(late_troughs, late_peaks) > LATE_PACE * least_per_third
        and late_peaks >= LATE_PACE * early_peaks
        and early_peaks >= EARLY_PACE * late_peaks
    )
