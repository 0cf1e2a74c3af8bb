"""The lane battle for `sparring tune`: a player of a given skill against the ladder's bot."""

import hashlib
import math

from server_stub.lane.content import default_content
from server_stub.lane.setup import start_battle
from server_stub.rules.battle import Refused

# Raise it with any change to the engine or the bot that alters battles, so that level tables show as stale.
ENGINE_VERSION = 1


def play(multiplier: float, player: str, seed: int) -> str:
    """The player's result. Both decks are drafted from the seed."""
    try:
        battle = start_battle({"seed": seed, "sides": [{"profile": player}, {"multiplier": multiplier}]})
    except Refused as refusal:
        raise ValueError(str(refusal)) from None
    battle.advance(math.inf)
    assert battle.result is not None
    if battle.result.void:
        raise RuntimeError(battle.result.reason)
    return battle.result.outcome(0)


def content_hash() -> str:
    """Covers the bot's files too, since they lie in the content folder."""
    return hashlib.sha256(f"{ENGINE_VERSION} {default_content().rules.digest}".encode()).hexdigest()
