"""Saving `run.json` while the run lasts, so that a crash loses little and a slow disk delays nobody."""

import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

from robots.files import InputError, Location, write_atomic
from robots.generator.background import BackgroundWriter
from robots.metrics.folder import RUN_FILE, encode_run
from robots.metrics.journal import Journal, cannot_write

# What a crash can lose, besides the disk's own delay: a twentieth of the run so far, and at most this.
MAX_UNSAVED_S = 10.0
UNSAVED_SHARE = 0.05
_POLL_S = 0.001


class RunSaver:
    def __init__(self, journal: Journal, folder: Path) -> None:
        """Saves the empty run at once. Raises InputError if it cannot."""
        self._journal = journal
        self._file = folder / RUN_FILE
        self._saved_at_s = 0.0
        # How each write went. The thread leaves that here, and never touches the journal.
        self._problems: deque[str | None] = deque()
        self._write(encode_run(journal.run))
        if problem := self._problems.pop():
            raise InputError.at(Location(folder), problem)
        self._writer = BackgroundWriter(self._write)

    def save_if_due(self, pause: Callable[[], None] = lambda: None) -> None:
        """If the disk is still busy, this copy replaces any that waits."""
        self._tell_journal()
        journal, at_s = self._journal, self._journal.run.duration_s
        if at_s - self._saved_at_s >= min(at_s * UNSAVED_SHARE, MAX_UNSAVED_S):
            self._saved_at_s = at_s
            journal.mask_invocation()
            self._writer.put(encode_run(journal.run, pause))

    def wait(self) -> None:
        while not self._writer.is_idle:
            time.sleep(_POLL_S)
        self._tell_journal()

    def close(self) -> None:
        """Waits, or an old copy could land on top of the finished run."""
        self._writer.close()
        self.wait()

    def _write(self, data: bytes, _dropped: int = 0) -> None:
        try:
            write_atomic(self._file, data)
        except OSError as error:
            self._problems.append(cannot_write(error))
        else:
            self._problems.append(None)

    def _tell_journal(self) -> None:
        while self._problems:
            self._journal.saved(self._problems.popleft())
