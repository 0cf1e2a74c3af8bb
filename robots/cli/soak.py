"""`sparring soak`."""

from typing import TYPE_CHECKING, Annotated

import typer

from robots.cli import options

if TYPE_CHECKING:
    from robots.runs.command import RunOptions


@options.with_run_options
def command(
    request: "RunOptions",
    pid: Annotated[
        int | None,
        typer.Option("--pid", min=1, metavar="PID", help="Sample this running process and its children."),
    ] = None,
    baseline: options.Baseline = None,
    tolerance: options.Tolerance = None,
) -> None:
    """Run for long, and look for leaks, drift, stalls and stuck robots.

    The server is sampled through the process that the scenario launches, through --pid, or through the
    scenario's Prometheus endpoint. A check that has too little data is skipped, and the verdict says so.
    """
    from robots.runs.command import run_once

    raise typer.Exit(
        run_once(request, "soak", pid=pid, baseline=baseline, tolerance=options.tolerance(tolerance))
    )
