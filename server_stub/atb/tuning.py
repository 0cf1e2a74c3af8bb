"""The turn-based battle for `sparring tune server_stub.atb.tuning:play`."""

from random import Random

from server_stub.atb.battle import start_battle
from server_stub.atb.content import default_content
from server_stub.atb.players import CARELESSNESS, play_out


def play(multiplier: float, player: str, seed: int) -> str:
    """A weak, middle or strong player's result against a bot. Both teams are drawn from the seed."""
    if player not in CARELESSNESS:
        raise ValueError(f'there is no player "{player}". The players are {", ".join(CARELESSNESS)}.')
    battle = start_battle({"seed": seed, "sides": [{"human": True}, {"multiplier": multiplier}]})
    play_out(battle, {0: CARELESSNESS[player]}, Random(f"player {seed}"))
    assert battle.result is not None
    if battle.result.void:
        raise RuntimeError(battle.result.reason)
    return battle.result.outcome(0)


def content_hash() -> str:
    return default_content().rules.digest
