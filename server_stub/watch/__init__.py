"""`sparring-server watch`: one offline page that plays a battle."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from robots.files import InputError, Location, write_atomic
from robots.files.disk import writing
from server_stub.rules.battle import Body, Refused
from server_stub.simulate import ContentOption, Mode, ModeOption, SeedOption, simulation_of

LATEST = "latest"


def command(
    mode: ModeOption = Mode.ATB,
    seed: SeedOption = 1,
    content: ContentOption = None,
    stage: Annotated[str | None, typer.Option("--stage", "--map", help="A stage, or a lane map.")] = None,
    replay: Annotated[
        str | None, typer.Option(metavar="ID", help=f'Play a stored replay instead, or "{LATEST}".')
    ] = None,
    data: Annotated[Path | None, typer.Option(help="The folder that the server had as --data.")] = None,
    replays: Annotated[str | None, typer.Option(metavar="URL", help="The server's MongoDB.")] = None,
    out: Annotated[Path, typer.Option(dir_okay=False, help="The page to write.")] = Path("battle.html"),
) -> None:
    """Write an HTML page that plays a fresh battle between bots, or a stored replay."""
    if replay or data or replays:
        from server_stub.store.reader import read_replay

        stored = read_replay(None if replay == LATEST else replay, data, replays)
        page = battle_page(stored.mode, f"Replay {replay or LATEST}", stored.pushes)
    else:
        simulation, loaded = simulation_of(mode, content)
        try:
            pushes = simulation.demo_pushes(seed, loaded, *([stage] if stage else []))
        except Refused as refusal:
            raise InputError.at(Location("--stage"), str(refusal)) from None
        page = battle_page(mode.value, f"Seed {seed}", [(push.name, push.body) for push in pushes])
    with writing(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(out, page)
    typer.echo(f"Wrote {out}")


def battle_page(mode: str, title: str, pushes: Sequence[tuple[str, Body]]) -> str:
    """The page needs only what a client was sent, so it outlives any change of content."""
    from robots.render.page import render_page

    return render_page(Path(__file__).with_name("watch.html"), mode=mode, title=title, pushes=pushes)
