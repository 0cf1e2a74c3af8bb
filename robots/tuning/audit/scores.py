"""How a game ended, from the player's score and the bot's."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from itertools import product
from typing import Literal

from robots.files import InputError, TableRow, quote
from robots.files.captions import plain
from robots.files.tables import Header
from robots.files.unclear import doubt_about
from robots.render.text import command_line
from robots.tuning.audit.cells import folded, is_blank
from robots.tuning.audit.columns import place_of

Mark = Literal["point", "comma"]

# A usual heading is a side and a noun, in either order. Not `home` or `p1`, which may be either side.
PLAYER_SIDES = ("player", "user", "human", "my", "own", "玩家", "我方", "己方")
BOT_SIDES = (
    "bot",
    "ai",
    "cpu",
    "computer",
    "opponent",
    "opp",
    "enemy",
    "机器人",
    "電腦",
    "电脑",
    "对手",
    "對手",
    "敌方",
)
NOUNS = ("score", "points", "goals", "得分", "分数", "分數")
ASK = "name the two scores, the player's first, as in --scores mine,theirs."
# Enough to show whose result a column holds, without reading every score of a large log.
GAMES_CHECKED = 10_000
# Standard deviations of a coin's tosses.
CLEAR_Z = 3.0

# The decimal mark, and the one between thousands.
_MARKS: dict[Mark, tuple[str, str]] = {"point": (".", ","), "comma": (",", ".")}
_NUMBERS = {
    mark: re.compile(
        rf"(?P<whole>[-+]?(?:[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|\d+|(?=[{decimal}]\d)))"
        rf"(?:[{decimal}](?P<part>\d*))?(?P<power>e[-+]?\d{{1,3}})?"
    )
    for mark, (decimal, thousands) in _MARKS.items()
}


@dataclass(frozen=True)
class Scoring:
    """The headings of the two scores, and who wins."""

    player: str
    bot: str
    lower_wins: bool


def usual_scores(header: Header) -> tuple[str, str] | None:
    """The player's heading and the bot's, if just one pair says whose they are."""
    free = [heading for at, heading in enumerate(header.headings) if at not in header.columns.values()]

    def headed(sides: Sequence[str], noun: str) -> list[str]:
        usual = {spelling for side in sides for spelling in (side + noun, noun + side)}
        return [heading for heading in free if plain(heading) in usual]

    # A row is about its player, so a bare `score` beside `bot_score` is the player's.
    pairs = [
        pair
        for noun in NOUNS
        for pair in product(headed(PLAYER_SIDES, noun) or headed([""], noun), headed(BOT_SIDES, noun))
    ]
    return pairs[0] if len(pairs) == 1 else None


class Scores:
    def __init__(self, scoring: Scoring, mark: Mark | None) -> None:
        self.scoring = scoring
        self._stated = mark
        # The decimal marks that earlier scores, such as 12.5, have shown.
        self._shown: set[Mark] = set()
        self._header: Header | None = None
        self._places: list[int] = []

    def outcome(self, row: TableRow) -> str | None:
        """None for an unfinished game. Raises InputError."""
        if row.header is not self._header:
            headings = self.scoring.player, self.scoring.bot
            self._places = [place_of(heading, row.header, "--scores") for heading in headings]
            self._header = row.header
        texts = [row.whole[place] for place in self._places]
        if any(map(is_blank, texts)):
            return None
        own, other = (self._values(row, place) for place in self._places)
        marks = own.keys() & other.keys()
        if len(marks) == 2 and len(self._shown) == 1:
            marks = self._shown
        # With no mark in common, as with 2.5 and 3,5, each score has just one reading.
        pairs = [(own[mark], other[mark]) for mark in marks] or product(own.values(), other.values())
        leads = {mine.compare(theirs) for mine, theirs in pairs}
        if len(leads) > 1:
            message = (
                f"who won {quote(texts[0])} to {quote(texts[1])} depends on the decimal mark. "
                "Add --decimal point if 1,200 is twelve hundred, or --decimal comma if 1.200 is."
            )
            raise InputError.at(row.header.locate(row.line, self._places[0]), message)
        lead = leads.pop()
        return "draw" if lead == 0 else "win" if (lead < 0) == self.scoring.lower_wins else "loss"

    def _values(self, row: TableRow, place: int) -> dict[Mark, Decimal]:
        text = row.whole[place]
        if (doubt := doubt_about(text)) and doubt.is_loss:
            raise InputError.at(row.header.locate(row.line, place), f"the score {doubt.value}")
        values = _readings(text, self._stated)
        if not values:
            kind = f"a number with a decimal {self._stated}" if self._stated else "a number"
            message = f"the score {quote(text)} is not {kind}. Leave it empty for an unfinished game."
            raise InputError.at(row.header.locate(row.line, place), message)
        if len(values) == 1:
            self._shown |= values.keys()
        return values


class CrossCheck:
    """Whether a result column agrees with the scores beside it. If not, it may be the bot's result."""

    def __init__(self, headings: tuple[str, str], mark: Mark | None) -> None:
        self._scores = Scores(Scoring(*headings, lower_wins=False), mark)
        self._seen = self._compared = self._against = 0

    def add(self, row: TableRow, outcome: str) -> None:
        self._seen += 1
        if self._seen > GAMES_CHECKED:
            return
        # The scores do not decide, so one that cannot be read is no mistake.
        with suppress(InputError):
            if (by_scores := self._scores.outcome(row)) in ("win", "loss"):
                self._compared += 1
                self._against += by_scores != outcome

    def refuse_contradiction(self, header: Header, key: str) -> None:
        """A leader may resign, so only a clear majority counts."""
        if 2 * self._against - self._compared <= CLEAR_Z * math.sqrt(self._compared):
            return
        scoring, place = self._scores.scoring, header.columns[key]
        heading = header.headings[place]
        message = (
            f"{quote(heading)} gives the game to the lower of {quote(scoring.player)} and "
            f"{quote(scoring.bot)} in {self._against:,} of {self._compared:,} games compared, so it may "
            "be the bot's result. "
            f"If so, add --scores {command_line([f'{scoring.player},{scoring.bot}'])}. "
            "If it is the player's, as when the lower score wins, "
            f"add --column {command_line([f'result={heading}'])}."
        )
        raise InputError.at(header.locate(header.line, place), message)


@lru_cache(maxsize=4096)
def _readings(text: str, stated: Mark | None) -> dict[Mark, Decimal]:
    """The number under each decimal mark that fits. Decimals keep the long scores of idle games apart."""
    return {
        mark: Decimal(re.sub("[., '’]", "", found["whole"]) + f".{found['part'] or 0}{found['power'] or ''}")
        for mark, pattern in _NUMBERS.items()
        if stated in (None, mark) and (found := pattern.fullmatch(folded(text)))
    }
