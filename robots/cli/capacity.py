"""`sparring capacity`."""

from typing import Annotated

import typer

from robots.cli import options
from robots.system.ports import LOOPBACK


def command(
    scenario: options.Scenario = None,
    host: options.Host = None,
    users: options.Users = None,
    spawn_rate: options.SpawnRate = None,
    run_time: options.RunTime = None,
    seed: options.Seed = None,
    processes: options.Processes = 1,
    settings: options.Settings = None,
    out: options.Out = None,
    max_users: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Search no higher than this."),
    ] = None,
    master: options.Master = False,
    expect_workers: options.ExpectWorkers = None,
    expect_workers_max_wait: options.ExpectWorkersMaxWait = 0,
    master_bind_host: options.MasterBindHost = LOOPBACK,
    master_bind_port: options.MasterBindPort = options.LOCUST_PORT,
) -> None:
    """Find the most players that still meet the thresholds.

    Each step is a whole run that holds its load for -t. The search starts at -u robots, doubles until a
    step does not pass, and then narrows the gap. The exit code is 3 if the generator gave out first.
    """
    from robots.runs.command import RunOptions  # isort: skip (Locust must patch the process first.)
    from robots.runs.capacity import find_capacity

    placement = options.placement(
        processes, master, expect_workers, expect_workers_max_wait, master_bind_host, master_bind_port
    )
    request = RunOptions(scenario, host, users, spawn_rate, run_time, seed, settings or (), out, placement)
    raise typer.Exit(find_capacity(request, max_users))
