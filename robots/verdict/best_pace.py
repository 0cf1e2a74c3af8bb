"""How quickly the server answered a message at its best, in any stretch of the run.

A stretch can look quick without being so: by chance, or because its slow replies came back after it. So each
is counted by when its requests ended and by when they began, and the worse mean gets a margin for chance.
"""

import math
from bisect import bisect_right
from collections.abc import Mapping
from itertools import accumulate

from robots.metrics.histogram import Histogram
from robots.metrics.timeline import Timeline

# In standard errors. It is wide because the best of many stretches is taken.
_MARGIN = 3.5
# Only a window is known of a reply's end. One that took more than this share of it may have begun earlier.
_QUICK_SHARE = 0.1


def best_paces_s(timeline: Timeline, now: Mapping[str, Histogram]) -> dict[str, float]:
    """The mean latency of each name in `now`, and no more than it is there."""
    windows, starts_s = timeline.windows, [window.start_s for window in timeline.windows]
    subjects = [subject for window in windows for subject in window.by_name.first_met]
    names = {
        number: name for number, (kind, name) in enumerate(subjects) if kind == "message" and name in now
    }
    ended, begun = ({name: _Sums(len(windows)) for name in now} for _ in range(2))
    for place, window in enumerate(windows):
        for number, samples in window.by_name.unpacked().items():
            for seconds, count in samples.values() if number in names else ():
                began_s = window.start_s + _QUICK_SHARE * window.length_s - seconds
                ended[names[number]].add(place, seconds, count)
                begun[names[number]].add(max(bisect_right(starts_s, began_s) - 1, 0), seconds, count)
    return {name: _best_s(ended[name], begun[name], times) for name, times in now.items()}


class _Sums:
    def __init__(self, windows: int) -> None:
        self.counts, self.totals_s = [0] * windows, [0.0] * windows

    def add(self, place: int, seconds: float, count: int) -> None:
        self.counts[place] += count
        self.totals_s[place] += seconds * count

    def stretches(self, length: int) -> list[tuple[int, float]]:
        counts, totals_s = [0, *accumulate(self.counts)], [0.0, *accumulate(self.totals_s)]
        return [
            (counts[end] - counts[end - length], totals_s[end] - totals_s[end - length])
            for end in range(length, len(counts))
        ]


def _best_s(ended: _Sums, begun: _Sums, now: Histogram) -> float:
    best_s = mean_s = now.mean_s or 0.0
    deviation_s = math.sqrt(sum(count * (each - mean_s) ** 2 for each, count in now.values()) / now.count)
    # Lengths about a quarter apart.
    for length in {
        round(1.25**power) for power in range(math.ceil(math.log(len(ended.counts) + 1, 1.25)) + 1)
    }:
        for both in zip(ended.stretches(length), begun.stretches(length), strict=True):
            if least := min(count for count, _ in both):
                worse_s = max(total_s / count for count, total_s in both)
                best_s = min(best_s, worse_s + _MARGIN * deviation_s / math.sqrt(least))
    return best_s
