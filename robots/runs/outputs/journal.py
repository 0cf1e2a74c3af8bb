"""The output from which the verdict and every report are made."""

from robots.metrics.journal import Journal
from robots.runs.outputs import Output
from robots.runs.ticks import Tick


class JournalOutput(Output):
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def write(self, tick: Tick) -> None:
        journal = self._journal
        journal.add(tick.measured, tick.after_warmup)
        for process, report in tick.reports:
            journal.generator(process, report.health)
            journal.watch.add(report.signs)
            journal.blocked(report.blocked_by_second)
            journal.histories(report.histories)
            if report.stuck is not None:
                journal.stuck(report.stuck)
        journal.tick(tick.at_s, players=tick.players, online=tick.online)
        journal.watch.advance(tick.reported_s, players=tick.players, online=tick.online)
