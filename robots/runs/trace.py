"""What `sparring trace` does."""

from robots.runs.command import EXIT_INVALID, open_scenario  # isort: skip (Locust patches first.)

import time
from collections.abc import Sequence

from robots.files import InputError, Location
from robots.render.text import printable
from robots.runs.tracer import Tracer
from robots.scenario.load_spec import MAX_USERS
from robots.system.chance import choose_seed
from robots.system.signals import on_stop_signal
from robots.target.launch import LaunchError
from robots.target.server import running_server

# For a robot type that has no `rounds` of its own: enough to see, and few enough to read.
DEFAULT_ROUNDS = 5
DEFAULT_DURATION_S = 60.0
EXIT_FAILED = 1


def trace(
    path: str | None,
    *,
    host: str | None,
    settings: Sequence[str],
    index: int,
    seed: int | None,
    rounds: int | None,
    duration_s: float | None,
    with_hex: bool,
) -> int:
    """Follow one robot and return the exit code."""
    scenario = open_scenario(path, host, settings)
    if index >= MAX_USERS:
        raise InputError.at(Location("--robot"), f"must be below {MAX_USERS:,}.")
    accounts = scenario.playbook.accounts
    if accounts is not None and index >= len(accounts):
        raise InputError.at(Location("--robot"), f"the accounts are for robots 0 to {len(accounts) - 1}.")
    if (
        rounds is None
        and duration_s is None
        and not all(kind.rounds for kind in scenario.playbook.types.values())
    ):
        rounds = DEFAULT_ROUNDS
    signals: list[str] = []
    try:
        with on_stop_signal(signals.append), running_server(scenario) as server:
            deadline = time.monotonic() + (duration_s or DEFAULT_DURATION_S)
            totals = Tracer(_show, with_hex).follow(
                scenario.playbook,
                index=index,
                seed=choose_seed(seed),
                rounds=rounds,
                url=server.url,
                ports=server.ports,
                is_over=lambda: bool(signals) or time.monotonic() > deadline,
            )
    except LaunchError as error:
        _show(str(error))
        return EXIT_INVALID
    states = sum(sum(counts.values()) for counts in totals.states.values())
    failures = sum(group.count for group in totals.errors.values())
    sends = f" Sends: {sum(totals.sends.values())}." if totals.sends else ""
    _show(f"States: {states}. Requests: {totals.pooled().count}.{sends} Failures: {failures}.")
    if signals or not totals.made_contact():
        return EXIT_INVALID
    return EXIT_FAILED if failures else 0


def _show(text: str) -> None:
    print(printable(text), flush=True)
