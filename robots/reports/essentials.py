"""What the terminal and the Markdown summary show of a result."""

from robots.metrics.run import Result
from robots.reports import gates, tables


def essentials(result: Result) -> list[tables.Table]:
    """The tables for a short summary, without the empty ones."""
    run = result.run
    chosen = [
        gates.table(run),
        tables.messages(result),
        tables.sends(run),
        tables.push_times(run),
        tables.push_losses(run),
        tables.traffic(run),
    ]
    chosen += [tables.errors(run), tables.thresholds(result), tables.checks(result)]
    chosen += [tables.changes(result.judgement.comparison), tables.storms(run), tables.tallies(run)]
    if run.totals.timers or run.totals.waits:
        chosen.append(tables.timings(result))
    return [table for table in chosen if table.rows]
