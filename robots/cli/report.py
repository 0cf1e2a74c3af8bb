"""`sparring report`."""

from pathlib import Path
from typing import Annotated

import typer

from robots.files import InputError, Location
from robots.files.disk import reading, writing


def command(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run's folder, or a folder of runs.")],
) -> None:
    """Rebuild a run's reports, or show the trend over a folder of runs.

    For one run, this rewrites report.html, summary.json, summary.md and junit.xml from run.json and exits
    with the run's verdict. It works on a run that was killed or is still going, and marks that incomplete.

    For a folder of runs, it writes trend.html and trend.csv there.
    """
    from robots.metrics.folder import RUN_FILE, find_runs, run_folder

    with reading(folder):
        folder = run_folder(folder)
        runs = [] if (folder / RUN_FILE).exists() else find_runs(folder)
    if runs:
        _show_trend(folder, runs)
    else:
        _rebuild(folder)


def _rebuild(folder: Path) -> None:
    from robots.metrics.folder import load_run
    from robots.reports.outputs import write_outputs
    from robots.reports.terminal import print_summary
    from robots.verdict.judge import result_of

    result = result_of(load_run(folder))
    with writing(folder):
        write_outputs(result, folder)
    print_summary(result, folder)
    raise typer.Exit(result.exit_code)


def _show_trend(parent: Path, runs: list[Path]) -> None:
    from robots.metrics.folder import HISTORY_PAGE
    from robots.reports.history import by_scenario, history_table, read_history, write_history
    from robots.reports.terminal import print_line, print_tables

    entries, unreadable = read_history(runs)
    for problem in unreadable:
        print_line(f"Left out {problem}")
    if not entries:
        raise InputError.at(Location(parent), "holds no run that can be read.")
    with writing(parent):
        write_history(entries, unreadable, parent)
    for scenario, its_entries in by_scenario(entries).items():
        print_line(scenario)
        print_tables([history_table(its_entries)])
        print_line("")
    for entry in entries:
        if entry.remark:
            print_line(f"{entry.run}: {entry.remark}")
    print_line(f"Trend: {parent / HISTORY_PAGE}")
