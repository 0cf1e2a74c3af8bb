"""A live game's match log, read into each player's decisive games in order."""

import re
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, Problem, TableRow, quote, read_table
from robots.files.disk import MEGABYTE, reading
from robots.tuning.audit.moments import Moments
from robots.tuning.audit.repeats import MatchIds, find_copies
from robots.tuning.plan import MAX_LEVELS

# About 2 GB of memory when every row has its own id. A sample of players answers the same questions.
MAX_ROWS = 10_000_000
# Enough to show what is wrong with an export.
MAX_MISTAKES = 10
# A smaller file is read whole, which also lets it have any usual encoding.
STREAM_ABOVE_BYTES = 30 * MEGABYTE
# The share of a player's consecutive games that may have one time before their order is in doubt.
MAX_TIED_SHARE = 0.2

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
# How a spreadsheet saves a number of twelve digits or more.
_ROUNDED_ID = re.compile(r"\d(?:[.,]\d{1,9})?E\+[1-9]\d")
_LEVEL = re.compile(r"(?:l|lv|lvl|level)?[ ._]*(\d{1,9}(?:[.,]\d+)?(?:e\+?0?\d)?)[级級]?", re.IGNORECASE)


@dataclass(frozen=True)
class MatchLog:
    """Wins and losses, sorted by player and then by time."""

    names: list[str]
    players: NDArray[np.int64]
    levels: NDArray[np.int64]
    wins: NDArray[np.bool_]
    # How many rows are not here, by reason.
    left_out: Mapping[str, int]
    # Why the games may not be in the order in which they were played.
    doubt: str | None = None

    @property
    def ordinals(self) -> NDArray[np.int64]:
        """How many games each game's player had played before it."""
        return np.arange(len(self.players)) - np.searchsorted(self.players, self.players)


def read_log(
    path: Path, columns: Mapping[str, str], results: Mapping[str, str], day_first: bool | None = None
) -> MatchLog:
    """`columns` gives unusual headings, and `results` the meaning of unusual results. Raises InputError."""
    usual = {column: [column, *words.split()] for column, words in HEADINGS.items()}
    # Columns go by the user's heading where there is one, so that a usual heading beside it is a mere note.
    keys = {column: columns.get(column, column) for column in HEADINGS}
    aliases = {word: column for column in HEADINGS if column not in columns for word in usual[column]}
    required = [keys[column] for column in HEADINGS if column in ("player", "level", "result", *columns)]
    optional = [key for key in keys.values() if key not in required]
    with reading(path):
        stream = path.is_file() and path.stat().st_size > STREAM_ABOVE_BYTES
    # Beside a match's start, a column headed "time" is often its length.
    reader = _LogReader(keys, results, day_first, prefers_start="time" not in columns)
    # One wrong spelling may fill a million rows, and is one mistake.
    mistakes: dict[str, Problem] = {}
    for count, row in enumerate(_with_hint(read_table(path, required, optional, aliases, stream=stream))):
        if count == MAX_ROWS:
            raise InputError.at(Location(path), f"has over {MAX_ROWS:,} rows. Export a sample of players.")
        try:
            reader.add(row)
        except InputError as error:
            mistakes.setdefault(error.problems[0].message, error.problems[0])
            if len(mistakes) == MAX_MISTAKES:
                break
    if mistakes:
        raise InputError(mistakes.values())
    return reader.finish(path)


def _with_hint(rows: Iterator[TableRow]) -> Iterator[TableRow]:
    try:
        yield from rows
    except InputError as error:
        (problem, *_) = error.problems
        if "column" not in problem.message:
            raise
        hint = "To say which heading holds what, use --column, as in --column player=uid."
        raise InputError.at(problem.location, f"{problem.message} {hint}") from None


class _LogReader:
    def __init__(
        self, keys: Mapping[str, str], results: Mapping[str, str], day_first: bool | None, prefers_start: bool
    ) -> None:
        self._keys = keys
        self._prefers_start = prefers_start
        self._own_results = {word.casefold(): result for word, result in results.items()}
        self._moments = Moments(day_first, time_is_named=not prefers_start)
        self._names: dict[str, int] = {}
        self._players, self._levels, self._wins = array("q"), array("q"), array("b")
        self._matches = MatchIds()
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
            match = None
        for column, text in (("player", player), ("match", match)):
            if text and _ROUNDED_ID.fullmatch(text):
                message = f"a spreadsheet has rounded the {column} ids. Export again, with ids as text."
                raise InputError.at(row.locate(self._keys[column]), message)
        outcome = self._outcome(result, row)
        digits = _LEVEL.fullmatch(level)
        if digits is None or not (number := float(digits[1].replace(",", "."))).is_integer():
            message = f"the level {quote(level)} is no whole number from 0 up."
            raise InputError.at(row.locate(self._keys["level"]), message)
        if match and self._matches.is_repeat(
            player, match, int(number), outcome, row.locate(self._keys["match"])
        ):
            self._left_out["repeated"] += 1
            return
        if outcome not in ("win", "loss"):
            self._left_out["drawn" if outcome == "draw" else "void"] += 1
            return
        if start is not None and self._prefers_start:
            self._add_time(row, "start", start, date)
        elif time is not None or date is not None:
            self._add_time(row, "date" if time is None else "time", time, date)
        self._players.append(self._names.setdefault(player, len(self._names)))
        self._levels.append(int(number))
        self._wins.append(outcome == "win")

    def _add_time(self, row: TableRow, column: str, time: str | None, date: str | None) -> None:
        date = "" if date is None or _is_blank(date) else date
        time = "" if time is None or (date and _is_blank(time)) else time
        location = row.locate(self._keys[column])
        self._moments.add(time, date, location, row.locate(self._keys["date"]) if date else location)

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

    def finish(self, path: Path) -> MatchLog:
        if not self._wins:
            raise InputError.at(Location(path), "has no wins or losses.")
        self._matches.refuse_clashes()
        levels, wins = np.array(self._levels), np.array(self._wins, dtype=bool)
        if (count := len(np.unique(levels))) > MAX_LEVELS:
            message = (
                f"has {count:,} different levels, and the limit is {MAX_LEVELS}. Is that the bot's level?"
            )
            raise InputError.at(Location(path), message)
        names = sorted(self._names)
        players = np.argsort([self._names[name] for name in names])[np.array(self._players)]
        rows, ranks = np.arange(len(levels)), self._moments.ranks(players)
        order = np.lexsort((rows, players))
        doubt: str | None = "there is no time column, so rows are taken as oldest first."
        if ranks is not None:
            # In an export with the newest first, so are the games that share a time.
            steps = np.diff(ranks[order])[np.diff(players[order]) == 0]
            order = np.lexsort((-rows if np.sign(steps).sum() < 0 else rows, ranks, players))
            if not self._matches and (copies := find_copies(players, ranks, levels, wins)).any():
                self._left_out["repeated"] = int(copies.sum())
                order = order[~copies[order]]
            doubt = self._doubt(np.diff(ranks[order])[np.diff(players[order]) == 0])
        return MatchLog(names, players[order], levels[order], wins[order], self._left_out, doubt)

    def _doubt(self, steps: NDArray[np.float64]) -> str | None:
        if self._moments.doubt:
            return self._moments.doubt
        if len(steps) and (tied := np.mean(steps == 0)) > MAX_TIED_SHARE:
            return f"{tied:.0%} of games share a time with the one before, so the rows decide their order."
        return None


def _is_blank(cell: str) -> bool:
    """Database shells draw a row of dashes under the headings."""
    return cell.lower().strip("-") in _BLANKS
