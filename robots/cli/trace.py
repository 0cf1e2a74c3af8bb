"""`sparring trace`."""

from typing import Annotated

import typer

from robots.cli import options


def command(
    scenario: options.Scenario = None,
    robot: Annotated[int, typer.Option(min=0, metavar="N", help="The robot's index in the run.")] = 0,
    seed: options.Seed = None,
    rounds: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="States to play. Default: the scenario's, or 5.")
    ] = None,
    run_time: options.RunTime = None,
    with_hex: Annotated[bool, typer.Option("--hex", help="Show the bytes of each frame too.")] = False,
    host: options.Host = None,
    settings: options.Settings = None,
) -> None:
    """Follow one robot, row by row, with its traffic.

    With a run's seed it makes the choices that it made in that run. It stops after a minute unless
    --run-time says otherwise. The exit code is 1 if a row failed, and 3 if the server was never reached.
    """
    from robots.runs.trace import trace

    code = trace(
        scenario,
        host=host,
        settings=settings or (),
        index=robot,
        seed=seed,
        rounds=rounds,
        duration_s=run_time,
        with_hex=with_hex,
    )
    raise typer.Exit(code)
