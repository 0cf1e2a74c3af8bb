"""`sparring tune`: the multiplier for each level of a ladder."""

import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from robots.cli import options
from robots.files import InputError, Location, quote

EXIT_UNFIT, EXIT_UNFINISHED = 1, 3
FULL_BATTLES, QUICK_BATTLES = 10_000, 2_000
# Each worker is a process, and beyond any machine's cores they only use up memory.
MAX_WORKERS = 1024


def command(
    game: Annotated[
        str | None, typer.Argument(help="FILE.py:FUNCTION, MODULE:FUNCTION, lane (the default) or atb.")
    ] = None,
    program: Annotated[
        str | None, typer.Option("--command", metavar="CMD", help="A program that answers JSON lines.")
    ] = None,
    players: Annotated[str, typer.Option(metavar="A,B,C", help="Weakest first.")] = "weak,middle,strong",
    battles: Annotated[int | None, typer.Option(help=f"In all. [default: {FULL_BATTLES}]")] = None,
    quick: Annotated[bool, typer.Option("--quick", help=f"The same as --battles {QUICK_BATTLES}.")] = False,
    limits: Annotated[
        str | None,
        typer.Option("--range", metavar="LO..HI", help="Multipliers to keep within. [default: as needed]"),
    ] = None,
    levels: Annotated[int, typer.Option(help="How many levels.")] = 20,
    target: Annotated[str, typer.Option(metavar="P", help="A player's chance of winning.")] = "0.65",
    spacing: Annotated[float, typer.Option(help="Logits from one level to the next.")] = 0.25,
    workers: Annotated[
        int | None, typer.Option(min=1, max=MAX_WORKERS, help="Game processes. [default: one a core]")
    ] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same table.")] = 0,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="The longest that a battle may take.")] = "30s",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: a folder under runs/]")] = None,
    force_resume: Annotated[
        bool, typer.Option("--force-resume", help="Keep the folder's battles although the game has changed.")
    ] = False,
) -> None:
    """Find the bot's attribute multiplier for each level of a ladder.

    The game is play(multiplier, player, seed), which returns the player's "win", "loss" or "draw".
    Writes levels.json, levels.csv and report.html. Run the same command again to resume.

    Exits with 1 when the multiplier cannot make a sound ladder, and with 3 when the game fails or
    the tune is interrupted.
    """
    from robots.render.text import printable_lines
    from robots.system.signals import on_stop_signal
    from robots.tuning import GameFailure, Plan, tune
    from robots.tuning.calibrate.calibration import folder_for
    from robots.tuning.calibrate.progress import showing_progress
    from robots.tuning.calibrate.terminal import print_tuned
    from robots.tuning.plan import parse_target

    if quick and battles is not None:
        raise InputError.at(Location("--quick"), "give either this or --battles.")
    plan = Plan(
        players=tuple(name.strip() for name in players.split(",")),
        battles=QUICK_BATTLES if quick else FULL_BATTLES if battles is None else battles,
        range=None if limits is None else _parse_range(limits),
        levels=levels,
        target=parse_target(target),
        spacing=spacing,
        seed=seed,
    )
    chosen, timeout_s = _choose_game(game, program), options.period("--timeout", timeout)
    folder = out or folder_for(chosen, plan)
    try:
        with on_stop_signal(_interrupt), showing_progress(plan.battles) as progress:
            tuned = tune(
                chosen,
                plan,
                out=folder,
                workers=workers,
                timeout_s=timeout_s,
                force_resume=force_resume,
                progress=progress,
            )
    except (GameFailure, KeyboardInterrupt) as error:
        typer.echo(printable_lines(str(error) or "Interrupted."), err=True)
        mended = ", with --force-resume if you change the game" if isinstance(error, GameFailure) else ""
        typer.echo(
            f"The battles so far are kept in {folder}. Run the same command to resume{mended}.", err=True
        )
        raise typer.Exit(EXIT_UNFINISHED) from None
    print_tuned(tuned)
    raise typer.Exit(0 if tuned.passed else EXIT_UNFIT)


def _interrupt(signal_name: str) -> None:
    raise KeyboardInterrupt(f"Interrupted by {signal_name}.")


def _choose_game(game: str | None, program: str | None) -> str | list[str]:
    if program is None:
        return game or "lane"
    place = Location("--command")
    if game is not None:
        raise InputError.at(place, f"give this or {quote(game)}, not both. Put the whole command in quotes.")
    try:
        # On Windows a backslash is part of a path.
        words = shlex.split(program.replace("\\", "\\\\") if sys.platform == "win32" else program)
    except ValueError as error:
        raise InputError.at(place, f"{str(error).lower()}.") from None
    if not words:
        raise InputError.at(place, "this is empty.")
    return words


def _parse_range(text: str) -> tuple[float, float]:
    try:
        low, high = map(float, text.split(".."))
    except ValueError:
        raise InputError.at(Location("--range"), f"{quote(text)} should be like 0.5..2.") from None
    return low, high
