"""`sparring check`."""

import gc

import typer

from robots.cli import options


def command(
    scenario: options.Scenario = None, host: options.Host = None, settings: options.Settings = None
) -> None:
    """Find every mistake in a scenario, its tables and its plug-ins, without connecting.

    Exits with 2 if there is a mistake. Warnings alone leave the exit code at 0.
    """
    from robots.render.text import printable
    from robots.scenario import load_scenario
    from robots.scenario.account_table import AccountTable

    checked = load_scenario(scenario, host=host, settings=settings or ())
    # A frozen cycle is never freed. Walking and freeing a large table's rows would only delay the exit.
    cycle: list[object] = [checked]
    cycle.append(cycle)
    gc.freeze()
    for warning in checked.warnings:
        typer.echo(printable(warning), err=True)
    playbook = checked.playbook
    counts = {
        "robot type": len(playbook.types),
        "state": sum(len(kind.states) for kind in playbook.types.values()),
        "row": len(playbook.rows),
        "account": len(playbook.accounts) if isinstance(playbook.accounts, AccountTable) else 0,
        "threshold": len(checked.thresholds),
        "warning": len(checked.warnings),
    }
    listed = ", ".join(f"{count} {noun}{'s' * (count > 1)}" for noun, count in counts.items() if count)
    typer.echo(printable(f"{checked.name}: OK. {listed}."))
