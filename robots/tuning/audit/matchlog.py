"""A live game's match log, read into each player's decisive games in order."""

import re
import unicodedata
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, Problem, Problems, TableRow, quote, read_table
from robots.files.captions import plain
from robots.files.text import Encoding
from robots.files.unclear import Doubt, doubt_about
from robots.tuning.audit.levels import Levels
from robots.tuning.audit.ordering import Moments, in_order, steps
from robots.tuning.audit.repeats import Games, Repeats
from robots.tuning.audit.times import First
from robots.tuning.plan import MAX_LEVELS

# About 2 GB of memory. A sample of players answers the same questions.
MAX_ROWS = 10_000_000
# Enough to show what is wrong with an export.
MAX_MISTAKES = 10
# The share of a player's consecutive games that may have one time before their order is in doubt.
MAX_TIED_SHARE = 0.2

REQUIRED_COLUMNS = ("player", "level", "result")
HEADINGS = {
    "player": "player_id player_name user user_id uid account account_id 玩家 玩家ID",
    "level": "bot_level ai_level ladder_level difficulty lvl 等级 等級 难度 難度",
    "result": "outcome won win is_win match_result 结果 結果 胜负 勝負",
    "time": "timestamp ts datetime event_time played_at created_at ended_at finished_at end_time 时间 時間",
    "start": "started_at start_time begin_time 开始时间 開始時間",
    "date": "day 日期",
    "match": "match_id battle_id",
}
SPELLINGS = {
    "win": "win wins won w victory true t yes y 1 1.0 胜 勝 胜利 勝利 赢 贏",
    "loss": "loss lose lost l defeat false f no n 0 0.0 -1 -1.0 负 負 败 敗 失败 失敗 输 輸",
    "draw": "draw drawn d tie tied 0.5 0,5 平 平局",
    "void": "void aborted cancelled canceled",
}
_RESULTS = {word: result for result, words in SPELLINGS.items() for word in words.split()}
# Somebody may really be called this, so the report names such players when it leaves them out.
_NAMELIKE_BLANKS = {"none", "nan", "na"}
_BLANKS = {"", "null", "n/a", "\\n", *_NAMELIKE_BLANKS}
_CODE = re.compile(r"-?\d+")
# The headings that do not say whether they mean a moment or a length.
_MAY_BE_LENGTH = ("time", "时间", "時間")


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


def read_log(path: Path, options: LogOptions) -> MatchLog:
    """Raises InputError."""
    columns = options.columns
    # Columns go by the user's heading where there is one, so that a usual heading beside it is a mere note.
    keys = {column: columns.get(column, column) for column in HEADINGS}
    usual = {column: [column, *words.split()] for column, words in HEADINGS.items() if column not in columns}
    aliases = {word: column for column, words in usual.items() for word in words}
    required = [keys[column] for column in HEADINGS if column in REQUIRED_COLUMNS or columns.get(column)]
    optional = [key for key in keys.values() if key and key not in required]
    encoding, problems = Encoding(options.encoding, "--encoding NAME"), Problems()
    rows = read_table(path, required, optional, aliases, stream=True, encoding=encoding, problems=problems)
    reader = _LogReader(keys, options)
    # One wrong spelling may fill a million rows, and is one mistake.
    mistakes: dict[str, Problem] = {}
    for count, row in enumerate(_with_hint(rows, problems)):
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
    return reader.finish(path, problems.warnings)


def _with_hint(rows: Iterator[TableRow], problems: Problems) -> Iterator[TableRow]:
    try:
        yield from rows
    except InputError as error:
        (problem, *_) = error.problems
        hint = " To say which heading holds what, use --column, as in --column player=uid."
        hinted = replace(problem, message=problem.message + hint * ("column" in problem.message))
        raise InputError([hinted, *problems.warnings]) from None


class _LogReader:
    def __init__(self, keys: Mapping[str, str], options: LogOptions) -> None:
        self._keys = keys
        self._options = options
        self._own_results = {word.casefold(): result for word, result in options.results.items()}
        self._moments: Moments | None = None
        self._names: dict[str, int] = {}
        self._players, self._levels, self._wins = array("q"), array("q"), array("b")
        self.ladder = Levels(options.level_order)
        self._games = Games(options.repeats)
        # The number that stands for each outcome, as the user says or as first met.
        self._codes = {result: word for word, result in self._own_results.items() if _CODE.fullmatch(word)}
        self._left_out: Counter[str] = Counter()

    def add(self, row: TableRow) -> None:
        player, level, result, time, start, date, match = map(row.cells.get, self._keys.values())
        if player and player.lower().strip("-") in _NAMELIKE_BLANKS:
            self._left_out[f"with {quote(player)} taken as no player"] += 1
            return
        if not (player and level and result) or any(map(_is_blank, (player, level, result))):
            self._left_out["with no player, level or result"] += 1
            return
        if match and _is_blank(match):
            match = ""
        for column, text in (("player", player), ("level", level), ("match", match)):
            if text and (doubt := doubt_about(text)) and doubt.is_loss:
                raise InputError.at(row.locate(self._keys[column]), f"the {column} {doubt.value}")
        outcome = self._outcome(result, row)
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
        self._players.append(self._names.setdefault(player, len(self._names)))
        self._levels.append(number)
        self._wins.append(outcome == "win")

    def _add_time(self, row: TableRow, column: str, time: str | None, date: str | None) -> None:
        if self._moments is None:
            heading = row.header.headings[row.header.columns[self._keys[column]]]
            may_be_length = not self._options.columns.get("time") and plain(heading) in _MAY_BE_LENGTH
            self._moments = Moments(self._options.first, heading, may_be_length)
        date = "" if date is None or _is_blank(date) else date
        time = "" if time is None or (date and _is_blank(time)) else time
        location = row.locate(self._keys[column])
        if "E+" in time and doubt_about(time) is Doubt.ROUNDED:
            raise InputError.at(location, f"the time {Doubt.ROUNDED.value}")
        self._moments.add(time, date, location)

    def _outcome(self, text: str, row: TableRow) -> str:
        word = text.casefold()
        if word in self._own_results:
            return self._own_results[word]
        if word not in _RESULTS:
            message = f"{quote(text)} is not a result. Say what it means, as in --result 2=loss."
            raise InputError.at(row.locate(self._keys["result"]), message)
        outcome, code = _RESULTS[word], word.removesuffix(".0")
        if (
            _CODE.fullmatch(code)
            and (other := self._codes.setdefault(outcome, code).removesuffix(".0")) != code
        ):
            # Where two numbers seem to mean the same, one is usually the draw.
            doubted = "0" if outcome == "loss" and "0" not in self._own_results and other == "0" else text
            message = (
                f"results of both {other} and {code} leave open which is a {outcome}. "
                f"Add, say, --result {doubted}=draw or --result {doubted}={outcome}."
            )
            raise InputError.at(row.locate(self._keys["result"]), message)
        return outcome

    def finish(self, path: Path, warnings: Sequence[Problem]) -> MatchLog:
        if not self._wins:
            raise InputError([Problem(Location(path), "has no wins or losses."), *warnings])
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
        if doubt := self._doubt([steps(players, key, order) == 0 for key in keys]):
            warnings = [*warnings, Problem(Location(path), f"{doubt} Try --column time=HEADING.", True)]
        games = players[order], levels[order], wins[order]
        return MatchLog(names, *games, self._left_out, warnings, self._options.level_order)

    def _doubt(self, ties: list[NDArray[np.bool_]]) -> str | None:
        if not ties and "time" not in self._options.columns:
            return "there is no time column, so rows are taken as oldest first."
        if ties and len(ties[0]) and (tied := np.logical_and.reduce(ties).mean()) > MAX_TIED_SHARE:
            return f"{tied:.0%} of games share a time with the one before, so the rows decide their order."
        return None


def _is_blank(cell: str) -> bool:
    """Database shells draw a row of dashes under the headings."""
    return cell.lower().strip("-") in _BLANKS
