"""Which contexts of a column get an offset of their own, and whether the log can measure any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from robots.files import quote
from robots.tuning.audit.contexts import EMPTY, ContextColumn
from robots.tuning.audit.matchlog import MatchLog

# Each takes two parameters of the fit and a row of the report. The rest are pooled.
MAX_NAMED = 20
# Where some must be pooled, so are those with fewer games, whose intervals would be too wide to show.
MIN_GAMES = 30
# One thing follows another when that leaves less than this share of its variety.
FOLLOWS = 0.02

Indexes = NDArray[np.int64]


@dataclass(frozen=True)
class Groups:
    """A column's commonest contexts, commonest first; then the pooled rest and the empty cells, if any."""

    column: ContextColumn
    names: list[str]
    # How many different contexts are pooled.
    pooled: int
    # Each game's group.
    places: Indexes
    # Why the log cannot measure the offsets. Such a column is not fitted.
    obstacle: str | None = None

    @property
    def count(self) -> int:
        return int(self.places.max()) + 1

    @property
    def distinct(self) -> int:
        return len(self.names) + self.pooled

    @property
    def singles(self) -> dict[int, str | None]:
        """Every group but the pooled one, with its name. Empty cells, often the default, have none."""
        places = [*range(len(self.names)), *range(len(self.names) + (self.pooled > 0), self.count)]
        return dict(zip(places, [*self.names, None], strict=False))


def group_contexts(log: MatchLog) -> list[Groups]:
    found = [_group(column) for column in log.contexts]
    fitted: list[Groups] = []
    # The finest first: where each deck has one hero, the decks' offsets hold the heroes' too.
    for at in sorted(range(len(found)), key=lambda at: -found[at].count):
        found[at] = replace(found[at], obstacle=_obstacle(found[at], log, fitted))
        if found[at].obstacle is None:
            fitted.append(found[at])
    return found


def switchers(groups: Groups, players: Indexes) -> NDArray[np.bool_]:
    """For each game, whether its player has used more than one context.

    An empty cell may hide the player's usual one, so it counts only in a column with one other value.
    """
    codes = groups.column.codes
    counts = (codes != EMPTY) | (groups.distinct == 1)
    codes, owners = codes[counts], players[counts]
    changes = (np.diff(codes) != 0) & (np.diff(owners) == 0)
    return np.isin(players, owners[1:][changes])


def _group(column: ContextColumn) -> Groups:
    games = np.bincount(column.codes, minlength=len(column.names))
    games[EMPTY] = 0
    played = np.flatnonzero(games)
    named = played[np.argsort(-games[played], kind="stable")]
    if len(named) > MAX_NAMED:
        named = named[:MAX_NAMED][games[named[:MAX_NAMED]] >= MIN_GAMES]
    pooled = len(played) - len(named)
    places = np.full(len(games), len(named))
    places[named] = np.arange(len(named))
    places[EMPTY] = len(named) + (pooled > 0)
    return Groups(column, [column.names[code] for code in named], pooled, places[column.codes])


def _obstacle(groups: Groups, log: MatchLog, fitted: Sequence[Groups]) -> str | None:
    if groups.distinct < 2 and groups.count < 2:
        return "it has only one value" if groups.names else "it is empty"
    if not switchers(groups, log.players).any():
        if groups.distinct > 1 and None in groups.singles.values():
            return (
                "no player has more than one, so it cannot be told from skill. "
                "If an empty cell means the default, fill in a name for it"
            )
        return "no player has more than one, so it cannot be told from skill"
    levels = np.unique(log.levels, return_inverse=True)[1]
    if _follows(groups.places, levels) or _follows(levels, groups.places):
        return "it changes with the level, so the steps include it"
    for other in fitted:
        if _follows(groups.places, other.places):
            return f"it changes with {quote(other.column.heading)}, whose offsets include it"
    return None


def _follows(one: Indexes, other: Indexes) -> bool:
    """Whether `one` varies, and `other` all but settles it. Variety is the chance that two games differ."""
    width = int(one.max()) + 1
    table = np.bincount(other * width + one, minlength=(int(other.max()) + 1) * width).reshape(-1, width)

    def variety(rows: Indexes) -> float:
        return float(rows.sum() - ((rows**2).sum(axis=1) / np.maximum(rows.sum(axis=1), 1)).sum())

    return variety(table) < FOLLOWS * variety(table.sum(axis=0, keepdims=True))
