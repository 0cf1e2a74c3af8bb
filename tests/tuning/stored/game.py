"""The game of the stored tunes, which hold this file's hash."""

from random import Random


def play(value, player, seed, context=None):
    strength = value["attack"] if isinstance(value, dict) else value
    odds = {"weak": 0.6, "middle": 1.8, "strong": 5.4}[player] * (2 if context == "first" else 1)
    return "win" if Random(seed).random() < odds / (odds + strength**5) else "loss"
