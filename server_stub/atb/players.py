"""Simulated players, who use the same pushes and commands as a client."""

from collections.abc import Mapping
from random import Random

from server_stub.rules.battle import Battle, Push

# The share of turns on which a player takes a careless action instead of the one its tactic would.
CARELESSNESS = {"weak": 0.9, "middle": 0.4, "strong": 0.0}


def play_out(battle: Battle, carelessness: Mapping[int, float], random: Random) -> list[Push]:
    """Play to the end, skipping over every wait. `carelessness` is given for each human side."""
    pushes: list[Push] = []
    now_s = 0.0
    while battle.wake_s is not None:
        before = pushes[-1].body if pushes else {}
        choice = before.get("choice")
        if choice and random.random() < carelessness[choice["side"]]:
            option = random.choice(choice["options"])
            target = random.choice(option["targets"]) if option["targets"] else None
            action = {
                "round": before["round"],
                "unit": choice["unit"],
                "skill": option["skill"],
                "target": target,
            }
            pushes += battle.command(choice["side"], "atb.act", action, now_s)
        else:
            now_s = battle.wake_s
            pushes += battle.advance(now_s)
    return pushes
