"""The output from which the verdict and every report are made."""

from typing import TYPE_CHECKING

from robots.generator.background import TimeSlices
from robots.metrics.journal import Journal
from robots.runs.outputs import Output
from robots.runs.outputs.saving import RunSaver

if TYPE_CHECKING:
    from robots.runs.ticks import Tick


class JournalOutput(Output):
    name = "the journal"

    def open(self, journal: Journal) -> None:
        self._journal = journal
        self._saver = None if journal.folder is None else RunSaver(journal, journal.folder)

    def write(self, tick: "Tick") -> None:
        journal, slices = self._journal, TimeSlices()
        journal.add(tick.measured, tick.after_warmup, slices.pause)
        for process, report in tick.reports:
            journal.generator(process, report.health)
            journal.watch.add(report.signs)
            journal.blocked(report.blocked_by_second)
            journal.histories(report.histories)
            if report.stuck is not None:
                journal.stuck(report.stuck)
        slices.pause()
        journal.tick(tick.at_s, players=tick.players, online=tick.online, pause=slices.pause)
        journal.watch.advance(tick.reported_s, players=tick.players, online=tick.online)
        if self._saver:
            self._saver.save_if_due(slices.pause)

    def close(self) -> None:
        if self._saver:
            self._saver.close()
