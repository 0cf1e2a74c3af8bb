"""The output that keeps the page for Prometheus up to date."""

from typing import TYPE_CHECKING

from robots.generator.background import TimeSlices
from robots.metrics.health import HealthSample
from robots.metrics.journal import Journal
from robots.runs.outputs import Output
from robots.runs.outputs.prometheus.series import Series
from robots.system.secrets import redact_name

if TYPE_CHECKING:
    from robots.runs.ticks import Tick

# A load process that has not reported for this long is left out of the gauges.
SILENT_S = 5.0


class PrometheusOutput(Output):
    """Makes the page anew for each tick. So a scrape computes nothing, and never sees half a tick."""

    name = "Prometheus"

    def __init__(self) -> None:
        self._series = Series()
        self.page = b""
        self.version = 0
        self._publish(TimeSlices())

    def open(self, journal: Journal) -> None:
        series, plan = self._series, journal.run.plan
        self._journal = journal
        self._health: dict[str, tuple[float, HealthSample]] = {}
        self._overloaded_s = self._paused_s = 0.0
        folder = journal.folder.name if journal.folder else ""
        series.runs.add(1)
        series.info.set(1, redact_name(plan.scenario), plan.kind, str(plan.seed), redact_name(folder))
        series.active.set(1)
        series.warming_up.set(int(plan.warmup_s > 0))
        series.elapsed.set(0)
        series.availability.set(None)
        self._publish(TimeSlices())

    def write(self, tick: "Tick") -> None:
        series, run, slices = self._series, self._journal.run, TimeSlices()
        series.add(tick.measured, slices.pause)
        series.players.set(tick.players)
        series.online.set(tick.online)
        series.availability.set(run.totals.players.availability)
        series.warming_up.set(int(tick.at_s < run.plan.warmup_s))
        series.elapsed.set(tick.at_s)
        self._add_health(tick)
        self._publish(slices)

    def close(self) -> None:
        self._series.rest()
        self._publish(TimeSlices())

    def _add_health(self, tick: "Tick") -> None:
        """With no label for the process: there may be hundreds, each with a new name in every run."""
        series = self._series
        for process, report in tick.reports:
            self._health[process] = tick.at_s, report.health
            series.cpu.add(report.health.cpu_share * report.health.period_s)
        latest = [health for at_s, health in self._health.values() if tick.at_s - at_s < SILENT_S]
        series.processes.set(len(latest))
        series.cpu_share.set(max((health.cpu_share for health in latest), default=None))
        series.lag.set(max((health.lag_max_s for health in latest), default=None))
        series.memory.set(sum(health.rss_bytes for health in latest) or None)
        generators = self._journal.run.generators.values()
        overloaded_s = max((each.overloaded_s for each in generators), default=0.0)
        paused_s = max((each.paused_s for each in generators), default=0.0)
        series.overloaded.add(overloaded_s - self._overloaded_s)
        series.paused.add(paused_s - self._paused_s)
        self._overloaded_s, self._paused_s = overloaded_s, paused_s

    def _publish(self, slices: TimeSlices) -> None:
        parts = []
        for family in self._series.families():
            slices.pause()
            parts.append(family.text().encode())
        self.page, self.version = b"".join(parts), self.version + 1
