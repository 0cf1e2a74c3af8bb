"""All that the ladder keeps about one player."""

from __future__ import annotations

import json
import reprlib
from dataclasses import asdict, dataclass
from typing import Any

from robots.ladder.checks import LadderError, number, stored_whole, versioned
from robots.ladder.contexts import MAX_CONTEXTS, MAX_NAME_BYTES

FORMAT = 2


@dataclass(frozen=True, slots=True)
class PlayerContext:
    """A player with one deck, hero, map or seat. The offset is the distance from the player's position."""

    name: str
    position: float
    # The part of the uncertainty that this context does not share with the player's skill.
    variance: float
    # From 0 to 1: how much of an error in the skill is an error here too.
    coupling: float = 1.0
    trend: float = 0.0
    losing_streak: int = 0

    def at(self, position: float) -> PlayerContext:
        # Twice as fast as `replace`, and every game moves every context.
        return PlayerContext(
            self.name, position, self.variance, self.coupling, self.trend, self.losing_streak
        )


@dataclass(frozen=True, slots=True)
class Player:
    # Where the player stands, in levels. It rounds to the level played.
    position: float
    # How unsure that is, in logits squared. It sets the size of the next step.
    variance: float
    # A running mean of net wins, near 0 while the level fits.
    trend: float = 0.0
    # Wins and losses so far. Draws and void games count nowhere.
    games: int = 0
    losing_streak: int = 0
    format: int = FORMAT
    # The one played longest ago comes first.
    contexts: tuple[PlayerContext, ...] = ()

    def to_json(self) -> str:
        return json.dumps(asdict(self), separators=(",", ":"))

    @classmethod
    def from_json(cls, text: str | bytes) -> Player:
        data = versioned(text, "ladder player", FORMAT)
        games = stored_whole("games", data.get("games"), 0)
        return cls(**_read_standing(data), games=games, contexts=_read_contexts(data.get("contexts", [])))


def _read_standing(data: dict[str, Any]) -> dict[str, Any]:
    """The fields that a player and a context both have."""
    return {
        "position": number("position", data.get("position")),
        "variance": number("variance", data.get("variance"), 0),
        "trend": number("trend", data.get("trend"), -1, 1),
        "losing_streak": stored_whole("losing_streak", data.get("losing_streak"), 0),
    }


def _read_contexts(rows: object) -> tuple[PlayerContext, ...]:
    if not isinstance(rows, list) or len(rows) > MAX_CONTEXTS or not all(isinstance(r, dict) for r in rows):
        raise LadderError(f"contexts should be a list of at most {MAX_CONTEXTS} objects.")
    contexts: dict[str, PlayerContext] = {}
    for row in rows:
        name = row.get("name")
        if not isinstance(name, str) or len(name) > MAX_NAME_BYTES or name in contexts:
            raise LadderError(
                f"each context should have its own name of at most {MAX_NAME_BYTES} bytes, "
                f"not {reprlib.repr(name)}."
            )
        coupling = number("coupling", row.get("coupling"), 0, 1)
        contexts[name] = PlayerContext(name, coupling=coupling, **_read_standing(row))
    return tuple(contexts.values())
