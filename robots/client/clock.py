"""The clock behind `$run.stamp`."""

import time


class SharedClock:
    """Unix time in microseconds, which never steps."""

    __slots__ = ("offset_s",)

    def __init__(self) -> None:
        self.offset_s = time.time() - time.perf_counter()

    def stamp(self, now: float) -> int:
        """For a reading of `perf_counter`."""
        return int((now + self.offset_s) * 1e6)
