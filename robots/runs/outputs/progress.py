"""The progress line."""

import sys
from typing import TYPE_CHECKING

from robots.metrics.journal import Journal
from robots.runs.outputs import Output
from robots.runs.progress import overwrite_line, say

if TYPE_CHECKING:
    from robots.runs.ticks import Tick

# In a log file: a line every few seconds, and about a hundred for a whole night.
_LOG_EVERY_S = 5.0
_LOG_LINES = 100


class ProgressOutput(Output):
    name = "the progress line"

    def open(self, journal: Journal) -> None:
        self._journal = journal
        self._in_place = sys.stderr.isatty()
        self._log_every_s = max(_LOG_EVERY_S, (journal.run.plan.duration_s or 0) / _LOG_LINES)
        self._next_log_s = 0.0

    def write(self, tick: "Tick") -> None:
        if self._in_place:
            overwrite_line(self._journal.progress())
        elif tick.at_s >= self._next_log_s:
            self._next_log_s += self._log_every_s
            say(self._journal.progress())

    def close(self) -> None:
        if self._in_place:
            overwrite_line("")
