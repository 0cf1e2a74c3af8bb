"""The benefit of the doubt that a figure gets for the generator's own faults."""

from dataclasses import dataclass, replace

from robots.metrics.pauses import LONGEST_UNSEEN_S
from robots.metrics.plan import Threshold
from robots.verdict.readings import Reading, percent_of, player_rate
from robots.verdict.thresholds import split_metric

# A pause moves bytes from one of a player's seconds to the next. From this length, that second says nothing.
_SPOILING_S = 0.1


@dataclass(frozen=True)
class Allowance:
    """Beyond what is taken out of the times and failures that those faults are known to have touched."""

    # The share of the run in which robots could do nothing.
    paused: float = 0.0
    # The share of all times that may hold a pause too short to see.
    unseen: float = 0.0
    # The messages that the generator's own socket buffers may have dropped.
    dropped: int = 0
    # The share of playing time that those may have held up.
    held_up: float = 0.0

    def apply(self, threshold: Threshold, reading: Reading) -> Reading:
        """The reading, as near to meeting the threshold as those faults allow."""
        is_floor, value = threshold.operator in (">", ">="), reading.value
        series, statistic = split_metric(threshold.metric)
        if reading.rates and statistic != "mean":
            percent, spoiled = percent_of(statistic), min(self.paused / _SPOILING_S + self.held_up, 1)
            percent += spoiled * (100 - percent if is_floor else -percent)
            moved = 1 + _SPOILING_S * bool(self.paused)
            value = (player_rate(reading.rates, f"p{percent}") or 0.0) * (moved if is_floor else 1 / moved)
        elif is_floor and (threshold.metric in ("count", "rps") or threshold.scope == "traffic"):
            value /= (1 - self.paused) * (1 - self.held_up)
        elif is_floor and series == "gap" and reading.times and statistic != "mean":
            # Pushes that were kept waiting are read together, with no gap between them.
            bunched = min(self.paused + self.unseen + self.held_up, 1)
            percent = percent_of(statistic)
            value = reading.times.percentile(percent + (100 - percent) * bunched) or 0.0
        elif self.unseen and reading.times and threshold.operator in ("<", "<=") and statistic != "min":
            if statistic == "mean":
                value = max(value - self.unseen * LONGEST_UNSEEN_S, reading.times.min_s)
            else:
                seen = reading.times.percentile(percent_of(statistic) * (1 - self.unseen))
                value = max(value - LONGEST_UNSEEN_S, seen or 0.0)
        reach = self.dropped * reading.step
        return replace(
            reading, value=value, below=reading.below + min(reach, max(value, 0)), above=reading.above + reach
        )
