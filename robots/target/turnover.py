"""How much of a sum over processes is due to processes that joined or left, and so is no leak."""

import math
from collections.abc import Mapping

from robots.target.processes import Labels

# Processes that have left are remembered, since one may be missing from a single page.
_MAX_REMEMBERED = 10_000


class Turnover:
    def __init__(self) -> None:
        self._first: dict[Labels, float] = {}
        self._at_start: float | None = None
        self._has_changed = False

    def shift(self, by_process: Mapping[Labels, float]) -> float | None:
        """The sum without it is the first sum, plus what each process of today has gained since it came.

        None for as long as the processes are the same.
        """
        if not by_process:
            return None
        if len(self._first) > _MAX_REMEMBERED:
            self._first = {process: first for process, first in self._first.items() if process in by_process}
        brought = math.fsum(self._first.setdefault(process, value) for process, value in by_process.items())
        if self._at_start is None:
            self._at_start = brought
        self._has_changed |= brought != self._at_start
        return brought - self._at_start if self._has_changed else None
