"""All that the ladder keeps about one player."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass

from robots.ladder.checks import number, stored_whole, versioned

FORMAT = 1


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

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: str | bytes) -> Player:
        data = versioned(text, "ladder player", FORMAT)
        return cls(
            position=number("position", data.get("position")),
            variance=number("variance", data.get("variance"), 0),
            trend=number("trend", data.get("trend"), -1, 1),
            games=stored_whole("games", data.get("games"), 0),
            losing_streak=stored_whole("losing_streak", data.get("losing_streak"), 0),
        )
