"""A live game's match log, read into each player's decisive games in order."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, Problem, Problems, TableRow, quote
from robots.files.captions import plain
from robots.files.tables import Header
from robots.files.unclear import Doubt, doubt_about
from robots.tuning.audit.cells import NAMELIKE_BLANKS, is_blank
from robots.tuning.audit.columns import keys_of, log_rows
from robots.tuning.audit.contexts import ContextColumn, Contexts
from robots.tuning.audit.levels import Levels, identity
from robots.tuning.audit.ordering import Moments, in_order, steps
from robots.tuning.audit.repeats import Games, Repeats
from robots.tuning.audit.results import Results
from robots.tuning.audit.scores import ASK, CrossCheck, Mark, Scores, Scoring, usual_scores
from robots.tuning.audit.times import First
from robots.tuning.plan import MAX_LEVELS

# About 2 GB of memory. A sample of players answers the same questions.
MAX_ROWS = 10_000_000
# Enough to show what is wrong with an export.
MAX_MISTAKES = 10
# The share of a player's consecutive games that may have one time before their order is in doubt.
MAX_TIED_SHARE = 0.2

# The headings that do not say whether they mean a moment or a length.
_MAY_BE_LENGTH = ("time", "时间", "時間")
_INCOMPLETE = "with no player, level or result"


@dataclass(frozen=True)
class MatchLog:
    """Wins and losses, sorted by player and then by time."""

    names: list[str]
    players: NDArray[np.int64]
    levels: NDArray[np.int64]
    wins: NDArray[np.bool_]
    # How many rows are not here, by reason.
    left_out: Mapping[str, int]
    warnings: Sequence[Problem] = ()
    # Those of levels 1, 2, 3 and so on, if the log has names.
    level_names: Sequence[str] = ()
    contexts: Sequence[ContextColumn] = ()
    # None if the results come from a result column.
    scoring: Scoring | None = None
    # How many games were left out for an empty result or score, when the user has not said what those are.
    unfinished: int = 0

    @property
    def ordinals(self) -> NDArray[np.int64]:
        """How many games each game's player had played before it."""
        return np.arange(len(self.players)) - np.searchsorted(self.players, self.players)


@dataclass(frozen=True)
class LogOptions:
    """What the user says of a log, where it does not speak for itself."""

    # Unusual headings, by column. An empty one means that the log has no such column.
    columns: Mapping[str, str] = field(default_factory=dict)
    # The meaning of unusual results.
    results: Mapping[str, str] = field(default_factory=dict)
    first: First | None = None
    level_order: Sequence[str] = ()
    repeats: Repeats | None = None
    encoding: str | None = None
    # The headings of the player's score and the bot's.
    scores: tuple[str, str] | None = None
    lower_wins: bool = False
    decimal: Mark | None = None
    # The headings of the context columns. None stands for the usual ones.
    contexts: Sequence[str] | None = None
    # What a game with an empty result or score counts as.
    unfinished: Literal["loss", "void"] | None = None
    # Levels that are no part of the ladder, such as a tutorial.
    skipped_levels: Sequence[str] = ()


def read_log(path: Path, options: LogOptions) -> MatchLog:
    """Raises InputError."""
    problems = Problems()
    first, rest = _open(path, options, problems)
    if first is None:
        raise InputError(problems.errors[:MAX_MISTAKES] or _no_games(path, {}, problems))
    reader = _LogReader(first.header, options, problems)
    # One wrong spelling may fill a million rows, and is one mistake.
    mistakes: dict[str, Problem] = {}
    for count, row in enumerate(chain([first], rest)):
        if count == MAX_ROWS:
            raise InputError.at(Location(path), f"has over {MAX_ROWS:,} rows. Export a sample of players.")
        try:
            reader.add(row)
        except InputError as error:
            mistakes.setdefault(error.problems[0].message, error.problems[0])
            if len(mistakes) == MAX_MISTAKES:
                break
    reader.ladder.refuse_unordered()
    if mistakes or problems.errors:
        raise InputError([*mistakes.values(), *problems.errors[:MAX_MISTAKES]])
    return reader.finish(path)


def _open(path: Path, options: LogOptions, problems: Problems) -> tuple[TableRow | None, Iterator[TableRow]]:
    """The first row and the rest. Scores give the result if the user says so, or if no column does."""

    def start(columns: Mapping[str, str]) -> tuple[TableRow | None, Iterator[TableRow]]:
        rows = log_rows(path, columns, options.encoding, problems)
        return next(rows, None), rows

    by_scores = {**options.columns, "result": ""}
    if options.scores or options.lower_wins or "result" in options.columns:
        return start(options.columns if options.columns.get("result") else by_scores)
    try:
        return start(options.columns)
    except InputError as error:
        (problem, *warnings) = error.problems
        if not re.search(r'no column (".*" or )?"result"', problem.message):
            raise
        # A pipe cannot be read twice.
        if path.is_file():
            first, rest = start(by_scores)
            if first is None or usual_scores(first.header):
                return first, rest
        raise InputError([replace(problem, message=f"{problem.message} Or {ASK}"), *warnings]) from None


def _no_games(path: Path, left_out: Mapping[str, int], problems: Problems) -> list[Problem]:
    return [
        Problem(Location(path), f"has no wins or losses. {rows_left_out(left_out)}".strip()),
        *problems.warnings,
    ]


def rows_left_out(counts: Mapping[str, int]) -> str:
    """A sentence, or nothing."""
    return f"Rows left out: {', '.join(f'{n:,} {why}' for why, n in counts.items())}." if counts else ""


def _judge(header: Header, options: LogOptions) -> Results | Scores:
    if (key := keys_of(options.columns)["result"]) in header.columns:
        return Results(key, options.results)
    headings = options.scores or usual_scores(header)
    if headings is None:
        raise InputError.at(
            header.locate(header.line, 0), f"the headings do not say whose score is which, so {ASK}"
        )
    return Scores(Scoring(*headings, options.lower_wins), options.decimal)


class _LogReader:
    def __init__(self, header: Header, options: LogOptions, problems: Problems) -> None:
        self._keys = keys_of(options.columns)
        self._options = options
        self._problems = problems
        self._judge = _judge(header, options)
        self._scoring = self._judge.scoring if isinstance(self._judge, Scores) else None
        self._header = header
        # Naming the result column says that it is the player's.
        beside = None if self._scoring or "result" in options.columns else usual_scores(header)
        self._check = CrossCheck(beside, options.decimal) if beside else None
        self._skipped_levels = set(map(identity, options.skipped_levels))
        self._unfinished = 0
        self._contexts = Contexts(options.contexts, header, problems)
        self._moments: Moments | None = None
        self._names: dict[str, int] = {}
        self._players, self._levels, self._wins = array("q"), array("q"), array("b")
        self.ladder = Levels(options.level_order)
        self._games = Games(options.repeats)
        self._left_out: Counter[str] = Counter()

    def add(self, row: TableRow) -> None:
        player, level, _, time, start, date, match = map(row.cells.get, self._keys.values())
        if player and player.lower().strip("-") in NAMELIKE_BLANKS:
            self._left_out[f"with {quote(player)} taken as no player"] += 1
            return
        if level and self._skipped_levels and identity(level) in self._skipped_levels:
            self._left_out["at a skipped level"] += 1
            return
        # A preset may well be called `none`.
        if (
            not (player and level)
            or is_blank(player)
            or (is_blank(level) and not self.ladder.is_stated(level))
        ):
            self._left_out[_INCOMPLETE] += 1
            return
        outcome = self._judge.outcome(row)
        if self._check and outcome in ("win", "loss"):
            self._check.add(row, outcome)
        outcome = outcome or self._options.unfinished
        if outcome is None:
            self._unfinished += 1
            self._left_out["with an empty score" if self._scoring else _INCOMPLETE] += 1
            return
        if match and is_blank(match):
            match = ""
        for column, text in (("player", player), ("level", level), ("match", match)):
            if text and (doubt := doubt_about(text)) and doubt.is_loss:
                raise InputError.at(row.locate(self._keys[column]), f"the {column} {doubt.value}")
        number = self.ladder.number(level, row.locate(self._keys["level"]))
        player, when = unicodedata.normalize("NFC", player), " ".join(filter(None, (time, start, date)))
        if self._games.is_dropped(row, player, match, when, f"{number} {outcome}"):
            self._left_out["repeated"] += 1
            return
        if outcome not in ("win", "loss"):
            self._left_out["drawn" if outcome == "draw" else "void"] += 1
            return
        if start is not None and not self._options.columns.get("time"):
            self._add_time(row, "start", start, date)
        elif time is not None or date is not None:
            self._add_time(row, "date" if time is None else "time", time, date)
        self._contexts.add(row)
        self._players.append(self._names.setdefault(player, len(self._names)))
        self._levels.append(number)
        self._wins.append(outcome == "win")

    def _add_time(self, row: TableRow, column: str, time: str | None, date: str | None) -> None:
        if self._moments is None:
            heading = row.header.headings[row.header.columns[self._keys[column]]]
            may_be_length = not self._options.columns.get("time") and plain(heading) in _MAY_BE_LENGTH
            self._moments = Moments(self._options.first, heading, may_be_length)
        date = "" if date is None or is_blank(date) else date
        time = "" if time is None or (date and is_blank(time)) else time
        location = row.locate(self._keys[column])
        if "E+" in time and doubt_about(time) is Doubt.ROUNDED:
            raise InputError.at(location, f"the time {Doubt.ROUNDED.value}")
        self._moments.add(time, date, location)

    def finish(self, path: Path) -> MatchLog:
        if not self._wins:
            raise InputError(_no_games(path, self._left_out, self._problems))
        if self._check:
            self._check.refuse_contradiction(self._header, self._keys["result"])
        levels, wins = np.array(self._levels), np.array(self._wins, dtype=bool)
        if (count := len(np.unique(levels))) > MAX_LEVELS:
            message = (
                f"has {count:,} different levels, and the limit is {MAX_LEVELS}. Is that the bot's level?"
            )
            raise InputError.at(Location(path), message)
        names = sorted(self._names)
        players = np.argsort([self._names[name] for name in names])[np.array(self._players)]
        if self._moments and len(self._moments) < len(players):
            raise InputError.at(Location(path), "only some sheets have times. Add them, or --column time=.")
        keys = self._moments.keys(players) if self._moments else []
        order = in_order(players, keys)
        warnings = [*self._problems.warnings]
        if doubt := self._doubt([steps(players, key, order) == 0 for key in keys]):
            warnings.append(Problem(Location(path), f"{doubt} Try --column time=HEADING.", True))
        games = players[order], levels[order], wins[order]
        level_names, contexts = self._options.level_order, self._contexts.in_order(order)
        return MatchLog(
            names, *games, self._left_out, warnings, level_names, contexts, self._scoring, self._unfinished
        )

    def _doubt(self, ties: list[NDArray[np.bool_]]) -> str | None:
        if not ties and "time" not in self._options.columns:
            return "there is no time column, so rows are taken as oldest first."
        if ties and len(ties[0]) and (tied := np.logical_and.reduce(ties).mean()) > MAX_TIED_SHARE:
            return f"{tied:.0%} of games share a time with the one before, so the rows decide their order."
        return None
