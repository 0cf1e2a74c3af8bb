"""All the outputs of one run."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from robots.generator.background import TimeSlices
from robots.metrics.journal import Journal
from robots.runs.outputs import Output
from robots.runs.outputs.journal import JournalOutput
from robots.runs.progress import say
from robots.system.secrets import redact

if TYPE_CHECKING:
    from robots.runs.ticks import Tick


class OutputGroup:
    """The verdict needs the journal. Any other output that raises is left out for the rest of the run."""

    def __init__(self, journal: Journal, others: Sequence[Output]) -> None:
        """Raises InputError if the journal cannot be saved."""
        self._journal = journal
        self._journal_output = JournalOutput()
        self._journal_output.open(journal)
        self._others = others
        self._failed: list[Output] = []
        for output in others:
            self._try(output, output.open, journal)

    def write(self, tick: "Tick") -> None:
        slices = TimeSlices()
        self._journal_output.write(tick)
        for output in self._others:
            if output not in self._failed:
                slices.pause()
                self._try(output, output.write, tick)

    def close(self) -> None:
        for output in self._others:
            self._try(output, output.close)
        self._journal_output.close()

    def _try(self, output: Output, step: Callable[..., None], *arguments: object) -> None:
        try:
            step(*arguments)
        except Exception as error:
            if output not in self._failed:
                self._failed.append(output)
                at_s = self._journal.run.duration_s
                warning = redact(f"The output to {output.name} stopped after {at_s:.0f} s: {error!r}")
                self._journal.warn(warning)
                say(warning)
