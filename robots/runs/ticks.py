"""The reports of all load processes, merged once a second."""

from collections.abc import Iterable
from dataclasses import dataclass

from robots.cluster.base import Reports
from robots.generator.reporting import ProcessReport
from robots.metrics.slice import Slice


@dataclass(frozen=True)
class Tick:
    at_s: float
    reports: Reports
    """Those that have come since the last tick. A slow process may have none, and then two."""
    measured: Slice
    """The sum of those."""
    after_warmup: Slice | None
    """The part of that which thresholds judge. None until the warm-up is over."""
    players: int
    online: int
    reported_s: float
    """Every process has reported up to this time."""


class Ticks:
    def __init__(self, warmup_s: float) -> None:
        self._warmup_s = warmup_s
        self.latest: dict[str, ProcessReport] = {}

    def merge(self, at_s: float, reports: Reports, lost: Iterable[str] = ()) -> Tick:
        judged: list[Slice] = []
        for process, report in reports:
            before = self.latest.get(process)
            began_s = before.until_s if before else 0.0
            if began_s >= self._warmup_s:
                judged.append(report.measured)
            self.latest[process] = report
        for process in lost:
            self.latest.pop(process, None)
        measured, latest = _sum([report.measured for _, report in reports]), self.latest.values()
        return Tick(
            at_s,
            reports,
            measured,
            after_warmup=None if not judged else measured if len(judged) == len(reports) else _sum(judged),
            players=sum(report.alive for report in latest),
            online=sum(report.online for report in latest),
            reported_s=min((report.until_s for report in latest), default=at_s),
        )


def _sum(slices: list[Slice]) -> Slice:
    if len(slices) == 1:
        return slices[0]
    total = Slice()
    for each in slices:
        total.merge(each)
    return total
