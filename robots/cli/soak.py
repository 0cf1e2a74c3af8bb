"""`sparring soak`."""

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
    pid: Annotated[
        int | None,
        typer.Option("--pid", min=1, metavar="PID", help="Sample this running process and its children."),
    ] = None,
    baseline: options.Baseline = None,
    tolerance: options.Tolerance = None,
    master: options.Master = False,
    expect_workers: options.ExpectWorkers = None,
    expect_workers_max_wait: options.ExpectWorkersMaxWait = 0,
    master_bind_host: options.MasterBindHost = LOOPBACK,
    master_bind_port: options.MasterBindPort = options.LOCUST_PORT,
) -> None:
    """Run for long, and look for leaks, drift, stalls and stuck robots.

    The server is sampled through the process that the scenario launches, through --pid, or through the
    scenario's Prometheus endpoint. A check that has too little data is skipped, and the verdict says so.
    """
    from robots.runs.command import RunOptions, run_once

    placement = options.placement(
        processes, master, expect_workers, expect_workers_max_wait, master_bind_host, master_bind_port
    )
    request = RunOptions(scenario, host, users, spawn_rate, run_time, seed, settings or (), out, placement)
    raise typer.Exit(
        run_once(request, "soak", pid=pid, baseline=baseline, tolerance=options.tolerance(tolerance))
    )
