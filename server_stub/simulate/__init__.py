"""`sparring-server simulate`: battles between bots, with no server and no waiting."""

import json
from collections.abc import Mapping
from enum import StrEnum
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from robots.files import InputError, Location
from robots.system.streams import outlive_readers
from server_stub.rules.battle import Refused

MAX_SEED = 2**63 - 1
EXIT_ABORTED = 1


class Mode(StrEnum):
    ATB = "atb"
    LANE = "lane"


ModeOption = Annotated[Mode, typer.Option(case_sensitive=False, help="Turn-based or real-time.")]
SeedOption = Annotated[int, typer.Option(min=0, max=MAX_SEED, help="The same seed gives the same events.")]
ContentOption = Annotated[
    Path | None,
    typer.Option(exists=True, file_okay=False, help="A folder of content to use instead of the game's own."),
]


def command(
    mode: ModeOption = Mode.ATB,
    battles: Annotated[int, typer.Option(min=1, help="How many battles to play.")] = 100,
    seed: SeedOption = 1,
    content: ContentOption = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Play seeded battles between bots, and print win rates and a digest of every event."""
    outlive_readers()
    simulation, loaded = simulation_of(mode, content)
    try:
        report = simulation.simulate(battles, seed, loaded)
    except Refused as refusal:
        raise InputError.at(Location(content or "--content"), str(refusal)) from None
    if as_json:
        typer.echo(json.dumps(report))
    else:
        _print(report)
    if report.get("aborted"):
        raise typer.Exit(EXIT_ABORTED)


def simulation_of(mode: Mode, folder: Path | None) -> tuple[ModuleType, object]:
    """The mode's `simulation` module and the content in `folder`. Only now is an engine imported."""
    content = import_module(f"server_stub.{mode}.content").load_content(folder) if folder else None
    return import_module(f"server_stub.{mode}.simulation"), content


def _print(report: Mapping[str, Any]) -> None:
    from robots.render.terminal import console, table
    from robots.render.text import printable

    terminal = console()
    for key, value in report.items():
        title = key.replace("_", " ")
        if isinstance(value, dict):
            terminal.print()
            terminal.print(table([title, ""], [(name, _rate(rate)) for name, rate in value.items()]))
        else:
            for item in value if isinstance(value, list) else [value]:
                terminal.print(printable(f"{title}: {round(item, 3) if isinstance(item, float) else item}"))


def _rate(value: object) -> object:
    return f"{value:.1%}" if isinstance(value, float) else value
