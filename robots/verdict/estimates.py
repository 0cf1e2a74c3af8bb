"""A run's figures with their 99% confidence intervals, for holding one run against another."""

import math
from collections.abc import Sequence
from itertools import pairwise
from statistics import linear_regression

from robots.metrics import push_figures
from robots.metrics.histogram import Histogram
from robots.metrics.run import Run
from robots.metrics.slice import Tally
from robots.verdict.intervals import rate_interval

Z = 2.58  # 99% intervals, since a run has many figures to compare.
# Requests close in time meet the same hiccup, so a second holds only so many independent samples.
INDEPENDENT_SAMPLES_PER_S = 5
MIN_SAMPLES = 8
# Loss comes in bursts and bytes in phases, so their noise is read from how these parts of a run differ.
BATCHES = 10
# Student's t for 99%, by the number of batches.
_T = {3: 9.92, 4: 5.84, 5: 4.60, 6: 4.03, 7: 3.71, 8: 3.50, 9: 3.36, 10: 3.25}
_MOST_MEMORY = 0.8
# Batches lie on a line if less than this share of their variance is off it.
_OFF_A_LINE = 0.15

Estimate = tuple[float, float, float]  # The low end, the figure and the high end.


def share(figure: float, samples: float) -> Estimate:
    low, high = rate_interval(figure * samples, samples, Z)
    return low, figure, high


def percentile(times: Histogram, percent: float, run: Run) -> Estimate:
    samples = min(times.count, max(MIN_SAMPLES, INDEPENDENT_SAMPLES_PER_S * run.duration_s))
    low, figure, high = (times.percentile(100 * rank) or 0.0 for rank in share(percent / 100, samples))
    return (low, figure, high) if times.count >= MIN_SAMPLES else (0.0, figure, math.inf)


def push_percentile(run: Run, name: str, series: str, percent: int) -> Estimate:
    """Of gaps or of delays. It is also as unsure as the run's seconds differ, and as the clocks do."""
    feel = run.totals.feel[name]
    low, figure, high = percentile(getattr(feel, series), percent, run)
    seconds = push_figures.percentiles(run.timeline.windows, name, series, percent)
    factor = math.exp(_reach([(math.log(each), 1) for _, each in seconds if each is not None]))
    error_s = feel.clock_error_s if series == "delay" else 0.0
    return max(min(low, figure / factor) - error_s, 0.0), figure, max(high, figure * factor) + error_s


def throughput(tally: Tally, run: Run) -> Estimate:
    reach = Z * math.sqrt(tally.count)
    awake_s = run.awake_s or math.inf
    return (tally.count - reach) / awake_s, tally.count / awake_s, (tally.count + reach) / awake_s


def loss(run: Run, name: str) -> Estimate:
    feel = run.totals.feel[name]
    low, figure, high = share(push_figures.loss(feel) or 0.0, feel.numbered + max(feel.lost, 0))
    reach = _reach([push_figures.lost_of(window, name) for window in run.timeline.windows])
    return max(min(low, figure - reach), 0.0), figure, max(high, figure + reach)


def player_bytes(run: Run, direction: str) -> Estimate:
    """A second of play."""
    traffic, windows = run.totals.traffic, run.timeline.traffic_windows
    figure = getattr(traffic, direction).total / (run.totals.players.played_ns / 1e9)
    reach = _reach([(getattr(window, f"{direction}_bytes"), window.played_s) for window in windows])
    reach += figure * traffic.own_drops / max(traffic.datagrams, 1)
    return max(figure - reach, 0.0), figure, figure + reach


def _reach(parts: Sequence[tuple[float, float]]) -> float:
    """Half the interval of a ratio of two sums, from their parts in order of time: by batch means."""
    parts = [part for part in parts if any(part)]
    count = min(BATCHES, len(parts))
    batches = [parts[n * len(parts) // count : (n + 1) * len(parts) // count] for n in range(count)]
    sums = [(sum(amount for amount, _ in each), sum(base for _, base in each)) for each in batches]
    whole = sum(base for _, base in sums)
    if count not in _T or whole <= 0:
        return math.inf
    ratio = sum(amount for amount, _ in sums) / whole
    noise = [amount - ratio * base for amount, base in sums]
    squares = sum(each**2 for each in noise)
    slope, offset = linear_regression(range(count), noise)
    around_line = [each - slope * index - offset for index, each in enumerate(noise)]
    # A figure that climbs all through the run is not noisy for that.
    if count == BATCHES and (rest := sum(each**2 for each in around_line)) < _OFF_A_LINE * squares:
        noise, squares = around_line, rest
    # In a short run, a mood of the network outlasts a batch, and neighbours tell less than two would.
    memory = min(max(sum(a * b for a, b in pairwise(noise)) / (squares or 1), 0.0), _MOST_MEMORY)
    return _T[count] * math.sqrt(squares * count / (count - 1) * (1 + memory) / (1 - memory)) / whole
