"""Find when a message's p95 stepped up and stayed there. It is a pointer for the reader, and judges nothing.

It must make no false claim, so it says nothing of a slow climb, a spike, or too few samples.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from robots.metrics.by_name import Samples
from robots.metrics.timeline import Window

LEAST_RATIO, LEAST_RISE_S = 2, 0.005
# Windows are joined into blocks of at least this many samples, below which a p95 is only the maximum.
BLOCK_SAMPLES = 20
# On each side of the step.
LEAST_BLOCKS = 5
# Of the blocks on each side, this share must be at that side's level.
STEADY_SHARE = 0.9
# In standard errors, of the share of slow samples. It is high because every message and moment is tried.
LEAST_SIGNIFICANCE = 6
# The rise has ended once a block has this share of the new level.
ARRIVED_SHARE = 0.75


@dataclass(frozen=True)
class Rise:
    """The step lies between `from_s` and `to_s`. The percentiles are those just before and after it."""

    from_s: float
    to_s: float
    before_s: float
    after_s: float


@dataclass(frozen=True)
class _Block:
    start_s: float
    end_s: float
    samples: Samples


def _blocks(windows: Sequence[Window], series: Sequence[Samples], from_s: float) -> Iterator[_Block]:
    held: list[Samples] = []
    start_s, timed = 0.0, 0
    for window, samples in zip(windows, series, strict=True):
        if window.start_s < from_s or not samples.buckets:
            continue
        start_s = start_s if held else window.start_s
        held.append(samples)
        timed += samples.timed
        if timed >= BLOCK_SAMPLES:
            yield _Block(start_s, window.end_s, Samples.merged(held) if len(held) > 1 else samples)
            held, timed = [], 0


def _joined(blocks: Sequence[_Block]) -> Samples:
    return Samples.merged(block.samples for block in blocks)


def _p95(samples: Samples) -> float:
    return samples.percentiles((95,))[0]


def _is_a_rise(before_s: float, after_s: float) -> bool:
    return after_s >= max(LEAST_RATIO * before_s, before_s + LEAST_RISE_S)


def _is_beyond_chance(before: Samples, after: Samples, slow_s: float) -> bool:
    """Where about 5% of replies are slow all along, p95 jumps between two levels with no change at all."""
    slow_before, slow_after = before.count_over(slow_s), after.count_over(slow_s)
    share = (slow_before + slow_after) / (before.timed + after.timed)
    error = math.sqrt(share * (1 - share) * (1 / before.timed + 1 / after.timed))
    return slow_after / after.timed - slow_before / before.timed >= LEAST_SIGNIFICANCE * error


def find_rise(windows: Sequence[Window], series: Sequence[Samples], from_s: float = 0.0) -> Rise | None:
    blocks = list(_blocks(windows, series, from_s))
    p95s = [_p95(block.samples) for block in blocks]
    # The block in which the step falls belongs to neither side.
    edges = {
        at: (max(p95s[at - LEAST_BLOCKS : at]), min(p95s[at + 1 : at + 1 + LEAST_BLOCKS]))
        for at in range(LEAST_BLOCKS, len(blocks) - LEAST_BLOCKS)
    }
    steps = [at for at, levels in edges.items() if _is_a_rise(*levels)]
    if not steps:
        return None
    at = max(steps, key=lambda at: edges[at][1] / edges[at][0])
    slow_s = math.sqrt(math.prod(edges[at]))
    quick, slow = [p95 < slow_s for p95 in p95s[:at]], [p95 > slow_s for p95 in p95s[at + 1 :]]
    if any(sum(side) < STEADY_SHARE * len(side) for side in (quick, slow)):
        return None
    if not _is_beyond_chance(_joined(blocks[:at]), _joined(blocks[at + 1 :]), slow_s):
        return None
    # Only the blocks near the step give its levels, since the message may go on slowing later.
    near = blocks[at - LEAST_BLOCKS : at], blocks[at + 1 : at + 1 + LEAST_BLOCKS]
    before_s, after_s = (_p95(_joined(side)) for side in near)
    # A block can hide a step in its last few samples, so the time starts with the last quick block.
    last_quick = at if p95s[at] <= edges[at][0] else at - 1
    arrived = next(n for n in range(last_quick + 1, len(blocks)) if p95s[n] >= ARRIVED_SHARE * after_s)
    return Rise(blocks[last_quick].start_s, blocks[arrived].end_s, before_s, after_s)
