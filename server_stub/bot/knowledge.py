"""The bot's opinions of the cards, and how well a given player uses them."""

from typing import Literal

from pydantic import Field

from robots.files import Duration, Spec


class Profile(Spec):
    reaction: Duration = 0.0
    """How long an enemy is on the map before this player takes it into account."""
    mistakes: float = Field(default=0.0, ge=0, le=1)
    """The chance that a think throws some card down anywhere."""
    noise: float = Field(default=0.0, ge=0)
    """The standard deviation, in tiles, between where it means to play and where it does."""


class Opinion(Spec):
    attack: float = 0.0
    defence: float = 0.0
    role: Literal["front", "back", "splash", "harm", "help"] = "front"
    """Front units take the blows; back and splash units stay behind them. Spells harm or help."""
    radius: float = Field(default=2.0, gt=0)
    """Of a spell."""
