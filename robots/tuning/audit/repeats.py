"""Games that a log holds twice, as overlapping exports do. Copies read as streaks, and inflate steps."""

import sys

import numpy as np
from numpy.typing import NDArray

from robots.files import InputError, Location, quote
from robots.tuning.logistic import Array

# A corrected result reuses its match id now and then. More than this, and the ids do not name games.
MAX_CLASHING_SHARE = 0.01
# Under a coarse clock, about half of the games that share a time are alike by chance, and the rest differ.
MIN_COPIES, MAX_UNLIKE_PER_COPY, MAX_UNLIKE_SHARE = 5, 0.1, 0.01


class MatchIds:
    def __init__(self) -> None:
        self._games: dict[tuple[str, str], str] = {}
        self._clashes = 0
        self._first_clash: tuple[str, Location] | None = None

    def __bool__(self) -> bool:
        return bool(self._games)

    def is_repeat(self, player: str, match: str, level: int, outcome: str, location: Location) -> bool:
        game = sys.intern(f"{level} {outcome}")  # Millions of rows share a few of these.
        earlier = self._games.get((player, match))
        if earlier is None:
            self._games[player, match] = game
        elif earlier != game:
            self._clashes += 1
            self._first_clash = self._first_clash or (match, location)
        return earlier is not None

    def refuse_clashes(self) -> None:
        if self._first_clash and self._clashes > MAX_CLASHING_SHARE * len(self._games):
            match, location = self._first_clash
            message = (
                f"this player's match {quote(match)} came earlier with another level or result, and "
                f"{self._clashes:,} rows are like that. Give each game its own id, or remove the column."
            )
            raise InputError.at(location, message)


def find_copies(
    players: NDArray[np.int64], ranks: Array, levels: NDArray[np.int64], wins: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """In a log with no match ids, the rows that repeat a game. None, if its clock is too coarse to tell."""
    order = np.lexsort((wins, levels, ranks, players))
    tied = (np.diff(players[order]) == 0) & (np.diff(ranks[order]) == 0)
    alike = tied & (np.diff(levels[order]) == 0) & ~np.diff(wins[order])
    count, unlike = alike.sum(), (tied & ~alike).sum()
    copies = np.zeros(len(order), dtype=bool)
    if count >= MIN_COPIES and unlike <= min(
        MAX_UNLIKE_PER_COPY * count, MAX_UNLIKE_SHARE * (len(order) - count)
    ):
        copies[order[1:][alike]] = True
    return copies
