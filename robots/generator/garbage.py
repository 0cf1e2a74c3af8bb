"""Garbage collection that stays out of the measured latency.

Python's own schedule walks every object now and then, which takes about 120 ms for 5,000 robots and
would be charged to the server. Here young objects are collected often, in pauses too short to see,
and the whole heap only once it has grown, or so rarely that it costs a thousandth of the time.
"""

import gc
import sys

# Young objects between automatic collections: a backstop for a plug-in that computes without yielding.
_YOUNG_BACKSTOP = 100_000
_NEVER = 2**31 - 1
# The run's own objects may grow by this share, plus about 500 KB, before a full collection pays.
_GROWTH_ALLOWED = 0.25
_SPARE_BLOCKS = 5_000
# New robots take a while to log in and fill what they keep, and that growth is not garbage.
_SETTLING_CHECKS = 10
# A few dead cycles can hold much that is not counted in blocks, such as a TLS context or an array.
# Walking this many blocks takes about a millisecond, and is allowed for each check.
_BLOCKS_PER_CHECK = 2_500
_FEWEST_CHECKS = 30
# A robot that has left is a dead cycle of about 6 KB, even while others come and hide that growth.
_SPARE_ROBOTS = 2_000


class GarbageCollector:
    """Takes over this process's garbage collection until it is closed."""

    def __init__(self) -> None:
        self._thresholds = gc.get_threshold()
        gc.unfreeze()  # What an earlier run froze may be garbage by now.
        gc.collect()
        gc.freeze()
        gc.set_threshold(_YOUNG_BACKSTOP, _NEVER, _NEVER)
        self._frozen_blocks = sys.getallocatedblocks()
        self._live_blocks = 0
        self._most_robots = 0
        self._settling = 0
        self._checks = 0
        self._left = 0

    def collect_young(self) -> None:
        gc.collect(0)

    def is_full_collection_due(self, robots: int, left: int = 0) -> bool:
        """To be asked about once a second, with how many robots have left since."""
        self._left += left
        if self._left > robots * _GROWTH_ALLOWED + _SPARE_ROBOTS:
            return True
        blocks = self._run_blocks()
        if robots > self._most_robots:
            self._most_robots, self._settling = robots, _SETTLING_CHECKS
        if self._settling:
            self._settling -= 1
            self._live_blocks = max(self._live_blocks, blocks)
        self._checks += 1
        has_grown = blocks > self._live_blocks * (1 + _GROWTH_ALLOWED) + _SPARE_BLOCKS
        return has_grown or self._checks >= max(_FEWEST_CHECKS, blocks / _BLOCKS_PER_CHECK)

    def collect_all(self) -> None:
        gc.collect()
        self._live_blocks, self._checks, self._left = self._run_blocks(), 0, 0

    def close(self) -> None:
        gc.set_threshold(*self._thresholds)

    def _run_blocks(self) -> int:
        """Modules and the scenario are frozen: a collection skips them, so they earn no allowance."""
        return max(sys.getallocatedblocks() - self._frozen_blocks, 0)
