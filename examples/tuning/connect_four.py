"""OpenSpiel's connect four for `sparring tune`. It needs `pip install open_spiel`.

The knob is how many games the bot simulates for each move, and the context is the player's seat.
"""

from random import Random

import pyspiel

GAME = pyspiel.load_game("connect_four")
# The simulated players are the same search, with a fixed effort.
SIMULATIONS = {"weak": 10, "middle": 30, "strong": 90}
SEATS = {"first": 0, "second": 1}
EXPLORATION, MAX_MEMORY_MB = 2.0, 100


def searcher(simulations: int, seed: int) -> pyspiel.Bot:
    rollouts = pyspiel.RandomRolloutEvaluator(1, seed)
    return pyspiel.MCTSBot(GAME, rollouts, EXPLORATION, simulations, MAX_MEMORY_MB, False, seed, False)


def play(simulations: int, player: str, seed: int, context: str) -> str:
    dice, seat = Random(seed), SEATS[context]
    bots = {
        seat: searcher(SIMULATIONS[player], dice.getrandbits(31)),
        1 - seat: searcher(simulations, dice.getrandbits(31)),
    }
    state = GAME.new_initial_state()
    while not state.is_terminal():
        state.apply_action(bots[state.current_player()].step(state))
    return {1: "win", 0: "draw", -1: "loss"}[state.returns()[seat]]
