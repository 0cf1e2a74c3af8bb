"""`sparring trace`."""

import time
from typing import Annotated

import typer

from robots.cli import options
from robots.files import InputError, Location
from robots.render.text import printable

# For a robot type that has no `rounds` of its own: enough to see, and few enough to read.
DEFAULT_ROUNDS = 5
DEFAULT_DURATION_S = 60.0
EXIT_FAILED = 1


def command(
    scenario: options.Scenario = None,
    robot: Annotated[int, typer.Option(min=0, metavar="N", help="The robot's index in the run.")] = 0,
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

    With a run's seed it makes the choices that it made in that run. It stops after a minute unless
    --run-time says otherwise. The exit code is 1 if a row failed, and 3 if the server was never reached.
    """
    from robots.runs.command import EXIT_INVALID, open_scenario  # isort: skip (Locust patches first.)
    from robots.runs.tracer import Tracer
    from robots.scenario.load_spec import MAX_USERS
    from robots.system import secrets
    from robots.system.chance import choose_seed
    from robots.system.signals import on_stop_signal
    from robots.target.launch import LaunchError
    from robots.target.server import running_server

    if show_secrets:
        secrets.show()
    loaded = open_scenario(scenario, host, settings or ())
    if robot >= MAX_USERS:
        raise InputError.at(Location("--robot"), f"must be below {MAX_USERS:,}.")
    accounts = loaded.playbook.accounts
    if accounts is not None and robot >= len(accounts):
        raise InputError.at(Location("--robot"), f"the accounts are for robots 0 to {len(accounts) - 1}.")
    if (
        rounds is None
        and run_time is None
        and not all(kind.rounds for kind in loaded.playbook.types.values())
    ):
        rounds = DEFAULT_ROUNDS
    signals: list[str] = []
    try:
        with on_stop_signal(signals.append), running_server(loaded) as server:
            deadline = time.monotonic() + (run_time or DEFAULT_DURATION_S)
            totals = Tracer(_show, with_hex).follow(
                loaded.playbook,
                index=robot,
                seed=choose_seed(seed),
                rounds=rounds,
                url=server.url,
                ports=server.ports,
                is_over=lambda: bool(signals) or time.monotonic() > deadline,
            )
    except LaunchError as error:
        _show(str(error))
        raise typer.Exit(EXIT_INVALID) from None
    states = sum(sum(counts.values()) for counts in totals.states.values())
    failures = sum(group.count for group in totals.errors.values())
    sends = f" Sends: {sum(totals.sends.values())}." if totals.sends else ""
    _show(f"States: {states}. Requests: {totals.pooled().count}.{sends} Failures: {failures}.")
    if signals or not totals.made_contact():
        raise typer.Exit(EXIT_INVALID)
    raise typer.Exit(EXIT_FAILED if failures else 0)


def _show(text: str) -> None:
    print(printable(text), flush=True)
