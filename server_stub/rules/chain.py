"""The queue of reactions, and the limits that stop a chain of them from running for ever."""

from collections import deque
from collections.abc import Callable

# Two buffs that each add the other would answer one another for ever.
MAX_CHAIN_DEPTH = 16
# A chain can also grow sideways, or go round through deaths and revivals, without getting deep.
MAX_REACTIONS_PER_SETTLE = 5000


class Runaway(Exception):
    """Content has fed on itself. The battle cannot go on; others are unaffected."""

    def __init__(self, seed: int, causes: tuple[str, ...]) -> None:
        super().__init__(seed, causes)
        self.seed = seed
        self.causes = causes

    def __str__(self) -> str:
        return f"runaway chain with seed {self.seed}: {' > '.join(self.causes)}"


class Chain:
    """First in, first out. Each reaction remembers the causes that led to it."""

    def __init__(self, seed: int) -> None:
        self._seed = seed
        self._causes: tuple[str, ...] = ()
        self._spent = 0
        self.waiting: deque[tuple[tuple[str, ...], Callable[[], object]]] = deque()

    def add(self, cause: str, reaction: Callable[[], object]) -> None:
        causes = (*self._causes, cause)
        self._spent += 1
        if len(causes) > MAX_CHAIN_DEPTH or self._spent > MAX_REACTIONS_PER_SETTLE:
            raise Runaway(self._seed, causes)
        self.waiting.append((causes, reaction))

    def drain(self) -> None:
        while self.waiting:
            self._causes, reaction = self.waiting.popleft()
            reaction()
        self._causes = ()

    def rest(self) -> None:
        """Everything has settled, so the next chain starts with a full allowance."""
        self._spent = 0
