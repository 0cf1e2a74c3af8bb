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
from server_stub.rules.setup import MAX_MULTIPLIER
from server_stub.service.seat import LadderMatch, Seat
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
    for level, value in enumerate(ladder.values, start=1):
        if not (isinstance(value, int | float) and 0 < value <= MAX_MULTIPLIER):
            raise InputError.at(
                Location("--levels"),
                f"{path}: level {level} is {value!r}, but the lane bot takes a multiplier "
                f"above 0 and at most {MAX_MULTIPLIER:g}. Make the table with `sparring tune lane`.",
            )
    if ladder.content_hash != content_hash():
        log.warning("%s is stale: it was not tuned on this lane content. Run `sparring tune` again.", path)
    return ladder


def deck_context(deck: list[str] | None) -> str | None:
    """A deck that the server drafts is new in each match, so there is nothing to learn about it."""
    return "deck:" + ",".join(sorted(deck)) if deck else None


class LadderService:
    def __init__(self, ladder: Ladder, players: PlayerStore) -> None:
        self._ladder = ladder
        self._players = players

    def describe(self, player: Player, deck: list[str] | None) -> Body:
        """The level with this deck, or else with that of the latest match."""
        return self._describe(player, deck_context(deck or player.ladder_deck))

    def prepare(self, player: Player, deck: list[str] | None) -> tuple[LadderMatch, float]:
        """Allow for time away, then give the next match and its bot's multiplier."""
        ladder, standing, now = self._ladder, self._standing(player), time.time()
        if player.ladder_played_at is not None:
            standing = ladder.after_idle(standing, days=max(now - player.ladder_played_at, 0) / _DAY_S)
        player.ladder, player.ladder_deck, player.ladder_played_at = standing.to_json(), deck, now
        context = deck_context(deck)
        level = ladder.level(standing, context)
        return LadderMatch(level, context), ladder.multiplier(level)

    async def record(self, seat: Seat, match: LadderMatch, result: str, duration_s: float) -> Body:
        """Move the player and commit. `counted` is the result as the ladder took it."""
        really_played = seat.commands.get("lane.play", 0) >= REAL_PLAY_CARDS and duration_s >= REAL_PLAY_S
        counted = cast(Result, "void" if result == "loss" and not really_played else result)
        player, before = seat.player, seat.player.ladder
        player.ladder = self._ladder.record(self._standing(player), counted, match.context).to_json()
        try:
            await self._players.close_match(seat.key, counted, player)
        except sqlite3.Error as error:
            log.error("ladder match %s is void, since its result could not be stored: %s", seat.key, error)
            player.ladder, counted = before, "void"
            self._players.changed(player)
        return self._describe(player, match.context) | {"counted": counted}

    def _describe(self, player: Player, context: str | None) -> Body:
        standing = self._standing(player)
        return {"level": self._ladder.level(standing, context), "games": standing.games}

    def _standing(self, player: Player) -> Standing:
        return Standing.from_json(player.ladder) if player.ladder else self._ladder.new_player()
