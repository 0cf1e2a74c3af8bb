"""Picks a bot level that gives each player a target chance of winning the next game.

See docs/guides/ladder.md.
"""

from robots.ladder.checks import LadderError
from robots.ladder.controller import Ladder, Result
from robots.ladder.player import Player
from robots.ladder.values import Value

__all__ = ["Ladder", "LadderError", "Player", "Result", "Value"]
