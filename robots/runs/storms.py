"""Scheduled reconnect storms, and the time from each until the last robot is back."""

from collections.abc import Iterable
from dataclasses import dataclass

from robots.cluster.base import Cluster
from robots.generator.reporting import ProcessRecovery
from robots.metrics.journal import Journal
from robots.metrics.run import Recovery
from robots.scenario.load_spec import Storm


@dataclass
class _ActiveStorm:
    storm: Storm
    processes: int
    parts: list[ProcessRecovery]


class Storms:
    def __init__(self, storms: Iterable[Storm], cluster: Cluster, journal: Journal) -> None:
        self._coming = list(enumerate(sorted(storms, key=lambda storm: storm.at)))
        self._active: dict[int, _ActiveStorm] = {}
        self._cluster = cluster
        self._journal = journal

    def start_due(self, elapsed_s: float) -> None:
        while self._coming and self._coming[0][1].at <= elapsed_s:
            number, storm = self._coming.pop(0)
            self._active[number] = _ActiveStorm(storm, self._cluster.storm(number, storm.share), [])

    def note(self, part: ProcessRecovery) -> None:
        active = self._active[part.storm]
        active.parts.append(part)
        if len(active.parts) == active.processes:
            self._record(self._active.pop(part.storm))

    def close(self, is_aborted: bool) -> None:
        """A run that was ended for its failure owes no answer about the storms that it cut short."""
        if is_aborted:
            return
        for active in self._active.values():
            self._record(active)
        for _, storm in self._coming:
            missed = f"The run ended before the reconnect storm at {storm.at:g} s"
            if storm.recover_within is None:
                self._journal.warn(f"{missed}.")
            else:
                self._journal.invalid(f"{missed}, so its recover_within was never tested.")

    def _record(self, active: _ActiveStorm) -> None:
        times_s = [part.took_s for part in active.parts if part.took_s is not None]
        self._journal.recovery(
            Recovery(
                active.storm.at,
                dropped=sum(part.dropped for part in active.parts),
                recovered_s=max(times_s) if times_s and len(times_s) == active.processes else None,
                limit_s=active.storm.recover_within,
                paused_s=max((part.paused_s for part in active.parts), default=0.0),
            )
        )
