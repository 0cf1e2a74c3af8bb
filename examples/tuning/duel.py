"""A tiny game for `sparring tune`: two fighters trade blows until one falls."""

from random import Random

# How often each kind of player lands a blow.
AIM = {"weak": 0.60, "middle": 0.70, "strong": 0.80}
BOT_AIM = 0.70


def play(multiplier: float, player: str, seed: int) -> str:
    dice = Random(seed)
    # Fractions are kept, since rounded attributes make cliffs.
    health, bot_health = 100.0, 100.0 * multiplier
    while health > 0 and bot_health > 0:
        if dice.random() < AIM[player]:
            bot_health -= dice.uniform(2, 18)
        if dice.random() < BOT_AIM:
            health -= dice.uniform(2, 18) * multiplier
    if health <= 0 and bot_health <= 0:
        return "draw"
    return "win" if health > 0 else "loss"
