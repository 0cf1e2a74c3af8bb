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
    matches: Annotated[
        Path, typer.Argument(help="A CSV or .xlsx log: player, level, result or scores, time.")
    ],
    target: Annotated[str, typer.Option(metavar="P", help="A player's intended chance of winning.")] = "0.65",
    levels: Annotated[
        str | None,
        typer.Option(
            metavar="N|NAMES",
            help="The top level, or a list as for --level-order. [default: the log's highest]",
        ),
    ] = None,
    level_order: Annotated[
        str | None,
        typer.Option(
            metavar="NAMES", help="The levels, easiest first: easy,medium,hard or 8,4,0.5 or 20..1."
        ),
    ] = None,
    skip_level: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Levels to leave out, such as a tutorial.")
    ] = None,
    unfinished: Annotated[
        Literal["loss", "void"] | None,
        typer.Option(help="What a game with an empty result or score counts as. Quitting is a loss."),
    ] = None,
    scores: Annotated[
        str | None,
        typer.Option(metavar="PLAYER,BOT", help="The headings of two scores that give the result."),
    ] = None,
    lower_wins: Annotated[
        bool, typer.Option("--lower-wins", help="The lower score wins, as in golf.")
    ] = False,
    decimal: Annotated[
        Literal["point", "comma"] | None, typer.Option(help="The decimal mark of scores such as 1,200.")
    ] = None,
    context: Annotated[
        list[str] | None,
        typer.Option(
            "--context",
            "--contexts",
            metavar="HEADINGS",
            help="Columns to compare, as in deck,seat. [default: those with usual headings]",
        ),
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
    Does the deck, hero, map or seat change a player's chance?
    """
    from robots.tuning.audit.auditing import audit
    from robots.tuning.audit.matchlog import LogOptions, read_log
    from robots.tuning.audit.terminal import print_audit
    from robots.tuning.plan import parse_target

    chance = parse_target(target)
    if year_first and day_first is not None:
        raise InputError.at(Location("--year-first"), "give only one of this, --day-first and --month-first.")
    top, order = _parse_levels(levels, level_order)
    columns = _parse_columns(column or [])
    if "context" in columns:
        context = [*(context or []), columns.pop("context")]
    if (scores or lower_wins) and (columns.get("result") or result):
        flag = "--scores" if scores else "--lower-wins"
        raise InputError.at(
            Location(flag), "scores replace the result, so leave out --result and --column result."
        )
    options = LogOptions(
        columns=columns,
        results=_parse_results(result or []),
        first="year" if year_first else None if day_first is None else "day" if day_first else "month",
        level_order=order,
        repeats=repeats,
        encoding=encoding,
        scores=None if scores is None else _parse_scores(scores),
        lower_wins=lower_wins,
        decimal=decimal,
        contexts=None if context is None else _parse_contexts(context),
        unfinished=unfinished,
        skipped_levels=_headings(",".join(skip_level or [])),
    )
    log = read_log(matches, options)
    top = top or len(order) or None
    if top is not None and log.levels.max() > top:
        raise InputError.at(Location("--levels"), f"the log has games at level {log.levels.max()}.")
    for warning in log.warnings:
        typer.echo(printable(warning), err=True)
    if len(log.wins) > SLOW_ABOVE_GAMES and sys.stderr.isatty():
        typer.echo(f"Fitting {len(log.wins):,} games...", err=True)
    found = audit(log, chance, top)
    if as_json:
        typer.echo(json.dumps({"format": FORMAT, **asdict(found)}, indent=2))
    else:
        print_audit(found)
    raise typer.Exit(int(strict and bool(found.findings)))


def _parse_levels(levels: str | None, level_order: str | None) -> tuple[int | None, list[str]]:
    """The top level and the order. `--levels` takes either."""
    from robots.tuning.audit.levels import parse_order

    order = [] if level_order is None else parse_order(level_order, "--level-order")
    if levels is None:
        return None, order
    if re.fullmatch(r"0*[1-9]\d{0,8}", levels.strip()):
        return int(levels), order
    listed = parse_order(levels, "--levels")
    if order or len(listed) < 2:
        message = "give the top level, as in 20, or the order just once, as in easy,medium,hard."
        raise InputError.at(Location("--levels"), message)
    return None, listed


def _headings(text: str) -> list[str]:
    return [heading.strip() for heading in re.split("[,，]", text) if heading.strip()]


def _parse_scores(text: str) -> tuple[str, str]:
    from robots.tuning.audit.scores import ASK

    headings = _headings(text)
    if len(headings) != 2 or headings[0].casefold() == headings[1].casefold():
        raise InputError.at(Location("--scores"), ASK)
    return headings[0], headings[1]


def _parse_contexts(settings: list[str]) -> list[str]:
    from robots.tuning.audit.contexts import MAX_COLUMNS

    headings = list(dict.fromkeys(_headings(",".join(settings))))
    if len(headings) > MAX_COLUMNS:
        raise InputError.at(Location("--context"), f"give at most {MAX_COLUMNS} headings.")
    return headings


def _parse_columns(settings: list[str]) -> dict[str, str]:
    from robots.tuning.audit.columns import HEADINGS, REQUIRED_COLUMNS

    names = [*HEADINGS, "context"]
    columns: dict[str, str] = {}
    for setting in settings:
        name, equals, heading = (part.strip() for part in setting.partition("="))
        if name not in names or not equals or (name in REQUIRED_COLUMNS and not heading):
            message = f"{quote(setting)} should be NAME=HEADING, where NAME is one of {', '.join(names)}."
            raise InputError.at(
                Location("--column"), message + " For scores, use --scores." * ("score" in name)
            )
        if name == "context" and name in columns:
            heading = f"{columns[name]},{heading}"
        if heading and heading in columns.values():
            raise InputError.at(Location("--column"), f"the heading {quote(heading)} is given twice.")
        columns[name] = heading
    return columns


def _parse_results(settings: list[str]) -> dict[str, str]:
    from robots.tuning.audit.results import SPELLINGS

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
