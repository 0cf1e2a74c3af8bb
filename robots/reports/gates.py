"""The table of results by gate."""

from robots.metrics import figures
from robots.metrics.run import Run
from robots.reports.tables import Table
from robots.verdict.gates import statuses

_HEADERS = (
    "gate", "status", "players", "connects", "requests", "failed", "p50 ms", "p95 ms", "p99 ms",
    "availability", "drops", "address",
)  # fmt: skip


def table(run: Run) -> Table:
    status = statuses(run)
    rows = [
        (
            name,
            status[name],
            *(f"{count:,}" for count in (gate.robots, gate.connects, gate.request_count, gate.failure_count)),
            *(figures.bare_ms(gate.latency.percentile(percent)) for percent in (50, 95, 99)),
            figures.percent_short_of_all(gate.availability),
            f"{gate.drops.count:,}",
            gate.address,  # Last, so that a phone shows the figures first.
        )
        for name, gate in run.totals.gates.items()
    ]
    return Table("Gates", _HEADERS, rows, text_columns=2, status_column=1)
