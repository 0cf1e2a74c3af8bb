"""`sparring tune`: the bot's setting for each level of a ladder."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from robots.cli import options
from robots.files import InputError, Location, quote

if TYPE_CHECKING:
    from robots.tuning import Plan, Tuned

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
    ends: Annotated[
        str | None,
        typer.Option("--range", metavar="EASIEST..HARDEST", help="[default: a multiplier, as far as needed]"),
    ] = None,
    integer: Annotated[bool, typer.Option("--integer", help="The range holds only whole numbers.")] = False,
    values: Annotated[str | None, typer.Option(metavar="A,B,C", help="Presets, easiest first.")] = None,
    knobs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Named knobs that move together, in YAML.")
    ] = None,
    players: Annotated[
        str | None, typer.Option(metavar="A,B,C", help="Weakest first. [default: weak,middle,strong]")
    ] = None,
    contexts: Annotated[
        str | None, typer.Option(metavar="A,B", help="Decks, heroes, maps or seats to compare.")
    ] = None,
    battles: Annotated[int | None, typer.Option(help=f"In all. [default: {FULL_BATTLES}]")] = None,
    quick: Annotated[bool, typer.Option("--quick", help=f"The same as --battles {QUICK_BATTLES}.")] = False,
    levels: Annotated[
        int | None, typer.Option(help="How many, if the knob has enough. [default: 20]")
    ] = None,
    target: Annotated[
        str | None, typer.Option(metavar="P", help="A player's chance of winning. [default: 0.65]")
    ] = None,
    spacing: Annotated[
        float | None, typer.Option(help="Logits from one level to the next. [default: 0.25]")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(min=1, max=MAX_WORKERS, help="Game processes. [default: one a core]")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same table. [default: 0]")] = None,
    timeout: Annotated[str, typer.Option(metavar="TIME", help="The longest that a battle may take.")] = "30s",
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="[default: a folder under runs/]")] = None,
    earlier: Annotated[
        Path | None,
        typer.Option(
            "--refit",
            metavar="DIR",
            help="Start from this tune's battles and settings. With no game, play none.",
        ),
    ] = None,
    force_resume: Annotated[
        bool, typer.Option("--force-resume", help="Keep the folder's battles although the game has changed.")
    ] = False,
) -> None:
    """Find the bot's setting for each level of a ladder.

    The game is play(value, player, seed), which returns the player's "win", "loss" or "draw".
    Writes levels.json, levels.csv and report.html. Run the same command again to resume.

    Exits with 1 when the knob cannot make a sound ladder, and with 3 when the game fails or
    the tune is interrupted.
    """
    from robots.tuning import Plan, refit
    from robots.tuning.calibrate.calibration import folder_for
    from robots.tuning.calibrate.journal import BattleLog
    from robots.tuning.calibrate.terminal import print_tuned
    from robots.tuning.plan import parse_target

    if quick and battles is not None:
        raise InputError.at(Location("--quick"), "give either this or --battles.")
    asked: dict[str, Any] = {
        "players": None if players is None else _names(players),
        "contexts": None if contexts is None else _names(contexts),
        "battles": QUICK_BATTLES if quick else battles,
        "levels": levels,
        "target": None if target is None else parse_target(target),
        "spacing": spacing,
        "seed": seed,
    }
    given = {key: value for key, value in asked.items() if value is not None} | _knob(
        ends, integer, values, knobs
    )
    timeout_s = options.period("--timeout", timeout)
    if earlier is not None and game is None and program is None:
        if "battles" in given:
            raise InputError.at(
                Location("--refit"), "name the game too, or its --command, to play more battles."
            )
        tuned = refit(earlier, out=out, **given)
    else:
        chosen = _choose_game(game, program)
        if earlier is None:
            plan = Plan(**given)
            folder = out or folder_for(chosen, plan)
        else:
            journal = BattleLog.of_tune(earlier)
            plan, folder = journal.settings.plan.changed(**given), out or earlier
            if out is not None:
                journal.copy_to(out)
        tuned = _play(chosen, plan, folder, workers=workers, timeout_s=timeout_s, force_resume=force_resume)
    print_tuned(tuned)
    raise typer.Exit(0 if tuned.passed else EXIT_UNFIT)


def _play(game: str | list[str], plan: "Plan", folder: Path, **settings: Any) -> "Tuned":
    from robots.render.text import printable_lines
    from robots.system.signals import on_stop_signal
    from robots.tuning import GameFailure, tune
    from robots.tuning.calibrate.progress import showing_progress

    try:
        with on_stop_signal(_interrupt), showing_progress(plan.battles) as progress:
            return tune(game, plan, out=folder, progress=progress, **settings)
    except (GameFailure, KeyboardInterrupt) as error:
        typer.echo(printable_lines(str(error) or "Interrupted."), err=True)
        mended = ", with --force-resume if you change the game" if isinstance(error, GameFailure) else ""
        typer.echo(
            f"The battles so far are kept in {folder}. Run the same command to resume{mended}.", err=True
        )
        raise typer.Exit(EXIT_UNFINISHED) from None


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


def _names(text: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in text.split(","))


def _knob(ends: str | None, integer: bool, values: str | None, file: Path | None) -> dict[str, Any]:
    from robots.tuning.knobs import parse_range, parse_values

    given: dict[str, Any] = {"integer": True} if integer else {}
    if ends is not None:
        try:
            given["range"] = parse_range(ends)
        except ValueError as error:
            raise InputError.at(Location("--range"), str(error)) from None
    if values is not None:
        given["values"] = parse_values(_names(values))
    if file is not None:
        from robots.tuning import load_knobs

        given["knobs"] = load_knobs(file)
    return given
