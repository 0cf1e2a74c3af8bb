"""Locust's own tables, charts and CSV files."""

from robots.generator.background import TimeSlices
from robots.locust_adapter.command import LocustCommand
from robots.runs.outputs import Output
from robots.runs.ticks import Tick


class LocustTablesOutput(Output):
    name = "Locust's tables"

    def __init__(self, locust: LocustCommand) -> None:
        self._locust = locust

    def write(self, tick: Tick) -> None:
        self._locust.show(tick.measured, TimeSlices().pause)
