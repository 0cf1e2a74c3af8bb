"""One side's cards and energy."""

from collections import deque
from collections.abc import Sequence
from random import Random

from server_stub.lane.specs import MAX_ENERGY

DECK_SIZE = 8
HAND_SIZE = 4
STARTING_ENERGY = 5


class Fighter:
    __slots__ = ("changed", "deck", "energy", "hand", "pile")

    def __init__(self, deck: Sequence[str], random: Random) -> None:
        self.deck = tuple(deck)
        shuffled = random.sample(self.deck, len(self.deck))
        self.hand = shuffled[:HAND_SIZE]
        self.pile = deque(shuffled[HAND_SIZE:])
        self.energy = float(STARTING_ENERGY)
        # Its client has yet to be told.
        self.changed = False

    def gain(self, energy: float) -> None:
        energy = max(0.0, min(float(MAX_ENERGY), self.energy + energy))
        if energy != self.energy:
            self.energy = energy
            self.changed = True

    def spend(self, card: str, cost: int) -> None:
        """The card goes under the pile, and the top one takes its place."""
        self.pile.append(card)
        self.hand[self.hand.index(card)] = self.pile.popleft()
        self.gain(-cost)
