"""`sparring audit`: what a live ladder really did to its players."""

import json
import re
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from robots.files import InputError, Location, quote
from robots.render.text import printable

FORMAT = 1
SLOW_ABOVE_GAMES = 10_000


def command(
    matches: Annotated[Path, typer.Argument(help="A CSV or .xlsx log: player, level, result, time.")],
    target: Annotated[str, typer.Option(metavar="P", help="A player's intended chance of winning.")] = "0.65",
    levels: Annotated[
        int | None, typer.Option(min=1, help="The top level. [default: the log's highest]")
    ] = None,
    column: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=HEADING", help="A heading, as in player=uid. Repeatable."),
    ] = None,
    result: Annotated[
        list[str] | None, typer.Option(metavar="VALUE=RESULT", help="A result, as in 2=loss. Repeatable.")
    ] = None,
    day_first: Annotated[
        bool | None, typer.Option("--day-first/--month-first", help="How to read a date such as 01/02/2025.")
    ] = None,
    year_first: Annotated[
        bool, typer.Option("--year-first", help="Read a date such as 25/01/02 with the year first.")
    ] = False,
    level_order: Annotated[
        str | None, typer.Option(metavar="NAMES", help="Named levels, easiest first: easy,medium,hard.")
    ] = None,
    repeats: Annotated[
        Literal["drop", "keep"] | None, typer.Option(help="What to do with rows that may be copies.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For a CSV that is not UTF-8, such as gbk.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print every figure as JSON.")] = False,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 1 when there is a finding.")] = False,
) -> None:
    """Check a live game's match log against what its ladder should do.

    Is each level harder than the one before, allowing for who played it? Who is pinned at an end?
    How long are losing streaks? Are newcomers and veterans near the target?
    """
    from robots.tuning.audit.auditing import audit
    from robots.tuning.audit.matchlog import LogOptions, read_log
    from robots.tuning.audit.terminal import print_audit
    from robots.tuning.plan import parse_target

    chance = parse_target(target)
    if year_first and day_first is not None:
        raise InputError.at(Location("--year-first"), "give only one of this, --day-first and --month-first.")
    options = LogOptions(
        columns=_parse_columns(column or []),
        results=_parse_results(result or []),
        first="year" if year_first else None if day_first is None else "day" if day_first else "month",
        level_order=() if level_order is None else [name.strip() for name in re.split("[,，]", level_order)],
        repeats=repeats,
        encoding=encoding,
    )
    log = read_log(matches, options)
    levels = levels or len(log.level_names) or None
    if levels is not None and log.levels.max() > levels:
        raise InputError.at(Location("--levels"), f"the log has games at level {log.levels.max()}.")
    for warning in log.warnings:
        typer.echo(printable(warning), err=True)
    if len(log.wins) > SLOW_ABOVE_GAMES and sys.stderr.isatty():
        typer.echo(f"Fitting {len(log.wins):,} games...", err=True)
    found = audit(log, chance, levels)
    if as_json:
        typer.echo(json.dumps({"format": FORMAT, **asdict(found)}, indent=2))
    else:
        if log.level_names:
            legend = ", ".join(f"{number} is {name}" for number, name in enumerate(log.level_names, 1))
            typer.echo(printable(f"Level {legend}."))
        print_audit(found)
    raise typer.Exit(int(strict and bool(found.findings)))


def _parse_columns(settings: list[str]) -> dict[str, str]:
    from robots.tuning.audit.matchlog import HEADINGS, REQUIRED_COLUMNS

    columns: dict[str, str] = {}
    for setting in settings:
        name, equals, heading = (part.strip() for part in setting.partition("="))
        if name not in HEADINGS or not equals or (name in REQUIRED_COLUMNS and not heading):
            message = f"{quote(setting)} should be NAME=HEADING, where NAME is one of {', '.join(HEADINGS)}."
            raise InputError.at(Location("--column"), message)
        if heading and heading in columns.values():
            raise InputError.at(Location("--column"), f"the heading {quote(heading)} is given twice.")
        columns[name] = heading
    return columns


def _parse_results(settings: list[str]) -> dict[str, str]:
    from robots.tuning.audit.matchlog import SPELLINGS

    results = {}
    for setting in settings:
        value, _, meaning = (part.strip() for part in setting.rpartition("="))
        if meaning not in SPELLINGS or not value:
            message = (
                f"{quote(setting)} should be VALUE=RESULT, where RESULT is one of {', '.join(SPELLINGS)}."
            )
            raise InputError.at(Location("--result"), message)
        results[value] = meaning
    return results
