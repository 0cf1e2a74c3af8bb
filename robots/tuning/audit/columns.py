"""Which of a match log's headings holds what."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from robots.files import InputError, Problems, TableRow, quote, read_table, suggest
from robots.files.captions import plain
from robots.files.tables import Header
from robots.files.text import Encoding

REQUIRED_COLUMNS = ("player", "level")
HEADINGS = {
    "player": "player_id player_name user user_id uid account account_id 玩家 玩家ID",
    "level": "bot_level ai_level ladder_level difficulty lvl 等级 等級 难度 難度",
    "result": "outcome won win is_win match_result 结果 結果 胜负 勝負",
    "time": "timestamp ts datetime event_time played_at created_at ended_at finished_at end_time 时间 時間",
    "start": "started_at start_time begin_time 开始时间 開始時間",
    "date": "day 日期",
    "match": "match_id battle_id",
}


def keys_of(columns: Mapping[str, str]) -> dict[str, str]:
    """A column goes by the user's heading if it has one, so that a usual heading beside it is a mere note."""
    return {column: columns.get(column, column) for column in HEADINGS}


def log_rows(
    path: Path, columns: Mapping[str, str], encoding: str | None, problems: Problems
) -> Iterator[TableRow]:
    """The result is required, unless `columns` gives it no heading. Raises InputError."""
    keys = keys_of(columns)
    usual = {column: [column, *words.split()] for column, words in HEADINGS.items() if column not in columns}
    aliases = {word: column for column, words in usual.items() for word in words}
    needed = (*REQUIRED_COLUMNS, "result", *columns)
    required = [key for column, key in keys.items() if key and column in needed]
    optional = [key for key in keys.values() if key and key not in required]
    named = Encoding(encoding, "--encoding NAME")
    try:
        yield from read_table(
            path, required, optional, aliases, stream=True, encoding=named, problems=problems
        )
    except InputError as error:
        (problem, *_) = error.problems
        hint = " To say which heading holds what, use --column, as in --column player=uid."
        hinted = replace(problem, message=problem.message + hint * ("column" in problem.message))
        raise InputError([hinted, *problems.warnings]) from None


def places_of(heading: str, headings: Sequence[str]) -> list[int]:
    """An exact spelling comes first, since `score+` and `score-` differ in punctuation alone."""
    exact = [at for at, each in enumerate(headings) if each == heading]
    return exact or [at for at, each in enumerate(headings) if plain(each) == plain(heading)]


def place_of(heading: str, header: Header, flag: str) -> int:
    """Raises InputError."""
    places = places_of(heading, header.headings)
    if len(places) == 1:
        return places[0]
    if places:
        message = f"two columns are headed {quote(heading)}, which {flag} needs. Rename one."
    else:
        message = f"the header has no column {quote(heading)} for {flag}.{suggest(heading, header.headings)}"
    raise InputError.at(header.locate(header.line, places[-1] if places else 0), message)
