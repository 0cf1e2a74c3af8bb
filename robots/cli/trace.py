"""`sparring trace`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from robots.cli import options
from robots.files import InputError, Location
from robots.render.text import printable

if TYPE_CHECKING:
    from robots.runs.replay import StoredError


def command(
    scenario: options.Scenario = None,
    folder: Annotated[
        Path | None,
        typer.Option("--from", metavar="RUN_DIR", help="Show a robot that met an error in this run."),
    ] = None,
    error: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="With --from: the error's number. Default: 1.")
    ] = None,
    robot: Annotated[
        int | None,
        typer.Option(
            min=0, metavar="N", help="The robot's index. Default: 0, or the first to meet the error."
        ),
    ] = None,
    seed: options.Seed = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="States to play. Default: the scenario's, or 5.")
    ] = None,
    run_time: options.RunTime = None,
    with_hex: Annotated[bool, typer.Option("--hex", help="Show the bytes of each frame too.")] = False,
    show_secrets: Annotated[
        bool, typer.Option("--show-secrets", help="Show passwords and tokens, which are masked otherwise.")
    ] = False,
    host: options.Host = None,
    settings: options.Settings = None,
) -> None:
    """Follow one robot, row by row, with its traffic.

    Its party plays with it. It stops after a minute unless --run-time says otherwise. The exit code is 1 if
    a row failed, and 3 if the server was never reached.

    With --from alone, it prints what a robot did before an error of that run, and needs no server. Add the
    scenario or --host, and it plays that robot again up to the round that failed.
    """
    if folder is None and error is not None:
        raise InputError.at(Location("--error"), "goes with --from RUN_DIR.")
    if folder is not None and seed is not None:
        raise InputError.at(Location("--seed"), "does not go with --from, which has the run's seed.")
    if folder is not None and scenario is None and host is None:
        if rounds or run_time or with_hex or show_secrets or settings:
            advice = (
                "alone only prints. For the other flags, add the scenario or --host to play the robot again."
            )
            raise InputError.at(Location("--from"), advice)
        for line in _stored_error(folder, error, robot).offline():
            _show(line)
        return
    from robots.runs.trace_command import TraceOptions, replay, trace  # isort: skip (Locust patches first.)
    from robots.system import secrets

    if show_secrets:
        secrets.show()
    chosen = TraceOptions(scenario, host, settings or (), rounds, run_time, with_hex, _show)
    if folder is None:
        raise typer.Exit(trace(chosen, robot or 0, seed))
    raise typer.Exit(replay(chosen, _stored_error(folder, error, robot)))


def _stored_error(path: Path, number: int | None, robot: int | None) -> "StoredError":
    from robots.metrics.folder import find_runs, load_run, run_folder
    from robots.reports.failures import trace_command
    from robots.runs.replay import StoredError

    run, folder = load_run(path), run_folder(path)
    if run.totals.errors:
        return StoredError.of(folder, run, number or 1, robot)
    # A capacity search keeps the best step that passed at the top, and each step in a folder of its own.
    steps = [step for step in find_runs(folder) if load_run(step).totals.errors]
    _show(
        "The step that this capacity search reports had no errors. These had:"
        if steps
        else "The run had no errors."
    )
    for step in steps:
        _show(f"  {trace_command(step)}")
    raise typer.Exit


def _show(text: str) -> None:
    print(printable(text), flush=True)
