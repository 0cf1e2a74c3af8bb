"""Tells a player's pauses from the time that a client takes between two messages of one action."""

from collections.abc import Sequence
from itertools import accumulate
from math import exp, log
from statistics import fmean

from robots.recording.players.sessions import Step

# A client's own delay is a few frames at most, and nobody decides in less than one.
SLOWEST_CLIENT_S, SHORTEST_PAUSE_S = 0.1, 0.01
# Pauses must be this many times longer than the other gaps, or all are of one kind.
_CLEARLY_LONGER = 6
_CLOCK_S = 0.001


def gap_before(step: Step) -> float:
    return max(step.time - step.before.done, 0) if step.before else 0


def shortest_pause(gaps: Sequence[float]) -> float:
    """Splits the logarithms of the gaps where the two sides differ most (Otsu's method). 0 if they do not."""
    logs = sorted(log(max(gap, _CLOCK_S)) for gap in gaps)
    sums, best = list(accumulate(logs)), (0.0, 0.0)
    for count in range(1, len(logs)):
        short = sums[count - 1] / count
        long = (sums[-1] - sums[count - 1]) / (len(logs) - count)
        is_clear = long - short >= log(_CLEARLY_LONGER) and long >= log(SHORTEST_PAUSE_S)
        if is_clear and logs[count - 1] <= log(SLOWEST_CLIENT_S):
            between = exp((logs[count - 1] + logs[count]) / 2)
            best = max(best, (count * (len(logs) - count) * (long - short) ** 2, between))
    return best[1]


def even_range(times: Sequence[float]) -> tuple[float, float]:
    """Robots draw evenly from a range. This one has the recorded mean, so they make the recorded load."""
    if not times:
        return 0, 0
    ordered = sorted(times)
    # A player who walked away from the game would double the mean.
    longest = ordered[int(0.98 * (len(ordered) - 1) + 0.5)]
    mean = fmean(min(each, longest) for each in ordered)
    reach = min(mean - min(ordered[len(ordered) // 50], mean), longest - mean)
    return mean - reach, mean + reach
