"""What the bot has in mind during one think, and the one card that it may play."""

from collections.abc import Mapping
from random import Random
from typing import Any

from server_stub.bot.board import Board, Sighting
from server_stub.bot.knowledge import Opinion, Profile

LANDMARKS = ("tower", "boss")
# How far inside the map's edges, and short of an obstacle, a card is put.
MARGIN = 0.5
POSITION_DIGITS = 2


class Thought:
    def __init__(
        self, board: Board, profile: Profile, opinions: Mapping[str, Opinion], random: Random
    ) -> None:
        self.board = board
        self.profile = profile
        self.opinions = opinions
        self.random = random
        self.affordable = board.affordable()
        self.troops = [card for card in self.affordable if card not in board.spells]
        self.choice: dict[str, Any] | None = None
        self.allies: list[Sighting] = []
        self.enemies: list[Sighting] = []
        self.own_towers: list[Sighting] = []
        self.enemy_towers: list[Sighting] = []
        noticed_by = board.tick - profile.reaction / board.tick_s
        for unit in board.look():
            if unit.side == board.side:
                (self.own_towers if unit.kind in LANDMARKS else self.allies).append(unit)
            elif unit.kind in LANDMARKS:
                self.enemy_towers.append(unit)
            elif unit.since <= noticed_by:
                self.enemies.append(unit)

    def play(self, card: str, x: float, depth: float) -> None:
        """Choose the card, at the legal place nearest to where an unsteady hand puts it."""
        board, noise = self.board, self.profile.noise
        is_spell = card in board.spells
        deepest = board.length - MARGIN if is_spell else board.deploy_depth
        x = round(min(max(self.random.gauss(x, noise), MARGIN), board.width - MARGIN), POSITION_DIGITS)
        y = round(board.depth(min(max(self.random.gauss(depth, noise), MARGIN), deepest)), POSITION_DIGITS)
        while not is_spell and self._is_blocked(x, y):
            y = board.depth(board.depth(y) - MARGIN)
        self.choice = {"card": card, "x": x, "y": y}

    def _is_blocked(self, x: float, y: float) -> bool:
        return any(
            left <= x < left + width and low <= y < low + length
            for left, low, width, length in self.board.obstacles
        )
