"""`sparring run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from robots.cli import options
from robots.files.problems import InputError, Location
from robots.system.ports import LOOPBACK

if TYPE_CHECKING:
    from robots.runs.command import RunOptions


@options.with_run_options
def command(
    request: "RunOptions",
    baseline: options.Baseline = None,
    tolerance: options.Tolerance = None,
    worker: Annotated[
        bool, typer.Option("--worker", help="Play for a master, which sends the scenario and its code.")
    ] = False,
    master_host: Annotated[str, typer.Option(metavar="HOST", help="With --worker: the master.")] = LOOPBACK,
    master_port: Annotated[
        int, typer.Option(min=1, max=65_535, metavar="PORT", help="With --worker: the master's port.")
    ] = options.LOCUST_PORT,
) -> None:
    """Put robots on a server and give a verdict.

    The exit code is 0 for pass, 1 for fail, 2 for bad input and 3 for a run that proves nothing.
    """
    from robots.runs.command import run_once, work

    if worker:
        if request.placement.remote_workers or request.scenario:
            raise InputError.at(
                Location("--worker"), "takes no scenario and no --master: its master has those."
            )
        if request.prometheus_port or request.prometheus_host:
            raise InputError.at(
                Location("--worker"),
                "serves no metrics. Give --prometheus-port to its master, which has them all.",
            )
        raise typer.Exit(work(master_host, master_port, request.placement.processes))
    raise typer.Exit(run_once(request, "run", baseline=baseline, tolerance=options.tolerance(tolerance)))
