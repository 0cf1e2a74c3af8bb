"""Ladder matches: lane battles against a bot whose level follows the player's results."""

import logging
import sqlite3
import time
from pathlib import Path
from typing import cast

from robots.files import InputError, Location
from robots.ladder import Ladder, LadderError, Result
from robots.ladder import Player as Standing
from server_stub.lane.tuning import content_hash
from server_stub.rules.battle import Body
from server_stub.service.seat import Seat
from server_stub.store.players import Player, PlayerStore

log = logging.getLogger(__name__)

LEVELS_FILE = Path(__file__).parents[1] / "content" / "levels.json"

# A loss with less play than this moves no level, or throwing games would buy easy bots.
REAL_PLAY_CARDS = 3
REAL_PLAY_S = 20.0
_DAY_S = 86_400


def load_ladder(path: Path) -> Ladder:
    try:
        ladder = Ladder.from_file(path)
    except LadderError as error:
        raise InputError.at(Location("--levels"), str(error)) from error
    if ladder.content_hash != content_hash():
        log.warning("%s is stale: it was not tuned on this lane content. Run `sparring tune` again.", path)
    return ladder


class LadderService:
    def __init__(self, ladder: Ladder, players: PlayerStore) -> None:
        self._ladder = ladder
        self._players = players

    def describe(self, player: Player) -> Body:
        standing = self._standing(player)
        return {"level": self._ladder.level(standing), "games": standing.games}

    def prepare(self, player: Player, deck: list[str] | None) -> tuple[int, float]:
        """Allow for time away and a new deck, then give the next bot's level and multiplier."""
        ladder, standing, now = self._ladder, self._standing(player), time.time()
        if player.ladder_played_at is not None:
            standing = ladder.after_idle(standing, days=max(now - player.ladder_played_at, 0) / _DAY_S)
        if deck and player.ladder_deck and set(deck) != set(player.ladder_deck):
            standing = ladder.after_deck_change(standing)
        player.ladder, player.ladder_deck, player.ladder_played_at = standing.to_json(), deck, now
        level = ladder.level(standing)
        return level, ladder.multiplier(level)

    async def record(self, seat: Seat, result: str, duration_s: float) -> Body:
        """Move the player and commit. `counted` is the result as the ladder took it."""
        really_played = seat.commands.get("lane.play", 0) >= REAL_PLAY_CARDS and duration_s >= REAL_PLAY_S
        counted = cast(Result, "void" if result == "loss" and not really_played else result)
        player, before = seat.player, seat.player.ladder
        player.ladder = self._ladder.record(self._standing(player), counted).to_json()
        try:
            await self._players.close_match(seat.key, counted, player)
        except sqlite3.Error as error:
            log.error("ladder match %s is void, since its result could not be stored: %s", seat.key, error)
            player.ladder, counted = before, "void"
            self._players.changed(player)
        return self.describe(player) | {"counted": counted}

    def _standing(self, player: Player) -> Standing:
        return Standing.from_json(player.ladder) if player.ladder else self._ladder.new_player()
