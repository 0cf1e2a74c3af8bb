"""Where a run's measurements go while it lasts. Each output is given every tick."""

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING

from robots.metrics.journal import Journal

if TYPE_CHECKING:  # It imports Locust.
    from robots.runs.ticks import Tick


class Output(ABC):
    """Serves one run after another: `open`, then `write` once a second, then `close`."""

    name: str
    """For the warning that it has failed."""

    def open(self, journal: Journal) -> None:  # noqa: B027 (Not all need it.)
        """A run is about to begin. Its journal has each tick before any other output."""

    @abstractmethod
    def write(self, tick: "Tick") -> None:
        """Robots may share this thread, so it must not wait for anything. The tick is not its to change."""

    def close(self) -> None:  # noqa: B027 (Most have nothing to close.)
        """The run has had its last tick."""
