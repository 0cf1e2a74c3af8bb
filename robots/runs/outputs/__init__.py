"""Where a run's measurements go while it lasts. Each output is given every tick."""

from abc import ABC, abstractmethod

from robots.runs.ticks import Tick


class Output(ABC):
    @abstractmethod
    def write(self, tick: Tick) -> None:
        """Robots may share this thread, so it must not wait for anything. The tick is not its to change."""

    def close(self) -> None:  # noqa: B027 (Most have nothing to close.)
        """The run has had its last tick."""
