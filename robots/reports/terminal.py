"""A result on the terminal: the verdict first, then the table by message."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.text import Text

from robots.metrics import figures
from robots.metrics.folder import REPORT_FILE
from robots.metrics.run import Comparison, Result, Verdict
from robots.render import terminal
from robots.render.text import printable, printable_lines
from robots.reports import failures, tables
from robots.reports.essentials import essentials
from robots.reports.ranking import ranked_reasons
from robots.verdict.compare import describe_gaps, describe_regressions

# The rest is in the report; the verdict should not scroll out of sight.
MAX_ROWS = 20
FEWER_ROWS = {"Errors": 8, "Thresholds": 12}
MAX_LINES = 10
_COLOURS = {"pass": "green", "fail": "red", "invalid": "yellow"}


def print_line(text: str) -> None:
    terminal.console().print(printable(text))


def _print_verdict(verdict: Verdict, headline: str, reasons: Sequence[str], warnings: Sequence[str]) -> None:
    console = terminal.console()
    console.print(Text.assemble((verdict.upper(), f"bold {_COLOURS[verdict]}"), "  ", printable(headline)))
    for prefix, lines in (("  - ", reasons), ("  warning: ", warnings)):
        for line in lines[:MAX_LINES]:
            console.print(prefix + printable(line))
        if len(lines) > MAX_LINES:
            console.print(f"{prefix}and {len(lines) - MAX_LINES:,} more")


def print_tables(shown: Iterable[tables.Table], brief: bool = False) -> None:
    console = terminal.console()
    for table in shown:
        rows, more = table.cut(FEWER_ROWS.get(table.title, MAX_ROWS) if brief else None)
        console.print()
        console.print(terminal.table(table.headers, rows, table.text_columns), soft_wrap=False)
        if more:
            console.print(f"and {more:,} more")
        if table.note:
            print_line(table.note)


def print_comparison(comparison: Comparison) -> None:
    worse = describe_regressions(comparison)
    headline = {
        "pass": f"no regression beyond noise{describe_gaps(comparison)}",
        "fail": f"{figures.counted(len(comparison.regressions), 'figure')} got worse",
        "invalid": "these runs cannot be compared",
    }[comparison.verdict]
    reasons = [doubt[0].upper() + doubt[1:] for doubt in comparison.doubts] + worse
    _print_verdict(comparison.verdict, headline, reasons, comparison.warnings)
    if comparison.changes:
        print_tables([tables.changes(comparison)])


def print_summary(result: Result, folder: Path) -> None:
    _print_verdict(result.verdict, tables.headline(result), ranked_reasons(result), result.judgement.warnings)
    print_tables(essentials(result), brief=True)
    console = terminal.console()
    if lines := failures.in_brief(result.run, folder):
        console.print()
        for line in lines:
            print_line(line)
    if log_tail := result.run.server.log_tail.strip():
        tail = log_tail.splitlines()[-MAX_LINES:]
        console.print("\nThe end of the server's log:")
        console.print(printable_lines("\n".join(f"  {line}" for line in tail)))
    report = f" Report: {printable(folder / REPORT_FILE)}" if (folder / REPORT_FILE).exists() else ""
    console.print(f"\nSeed {result.run.plan.seed}.{report}")
