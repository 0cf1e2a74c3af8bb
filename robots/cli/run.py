"""`sparring run`."""

from typing import Annotated

import typer

from robots.cli import options
from robots.files.problems import InputError, Location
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
    baseline: options.Baseline = None,
    tolerance: options.Tolerance = None,
    master: options.Master = False,
    expect_workers: options.ExpectWorkers = None,
    expect_workers_max_wait: options.ExpectWorkersMaxWait = 0,
    master_bind_host: options.MasterBindHost = LOOPBACK,
    master_bind_port: options.MasterBindPort = options.LOCUST_PORT,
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
    from robots.runs.command import RunOptions, run_once, work

    if worker:
        if master or scenario:
            raise InputError.at(
                Location("--worker"), "takes no scenario and no --master: its master has those."
            )
        raise typer.Exit(work(master_host, master_port, processes))
    placement = options.placement(
        processes, master, expect_workers, expect_workers_max_wait, master_bind_host, master_bind_port
    )
    request = RunOptions(scenario, host, users, spawn_rate, run_time, seed, settings or (), out, placement)
    raise typer.Exit(run_once(request, "run", baseline=baseline, tolerance=options.tolerance(tolerance)))
