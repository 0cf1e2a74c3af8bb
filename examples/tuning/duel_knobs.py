"""The duel with a bot that has several knobs, for `sparring tune --knobs knobs.yaml`."""

from random import Random

AIM = {"weak": 0.60, "middle": 0.70, "strong": 0.80}
POTION_HEALTH = 5


def play(bot: dict[str, float], player: str, seed: int) -> str:
    dice = Random(seed)
    health, bot_health = 100.0, 100.0 + POTION_HEALTH * bot["potions"]
    while health > 0 and bot_health > 0:
        if dice.random() < AIM[player]:
            bot_health -= dice.uniform(2, 18)
        if bot_health > 0 and dice.random() < bot["aim"]:
            health -= dice.uniform(2, 18) * bot["strength"]
    return "win" if health > 0 else "loss"
