"""Seeded random streams. The same seed and labels give the same stream in any process."""

import hashlib
import random
import secrets
from bisect import bisect
from collections.abc import Sequence

# Fits a signed 32-bit integer, which any game's language can hold.
SEED_LIMIT = 2**31
_SKIPPED_AT_ONCE = 65_536
# Faster than `super()`.
_random, _getrandbits = random.Random.random, random.Random.getrandbits


def choose_seed(given: int | None) -> int:
    return secrets.randbelow(SEED_LIMIT) if given is None else given


def stream(seed: int, *labels: object) -> random.Random:
    """A stream of its own for each combination of labels."""
    return random.Random(_mix(seed, labels))


class CountedStream(random.Random):
    """It gives the same numbers as `stream`, and knows how far it has come, so that it can go there again."""

    __slots__ = ("_first_seed", "draws")

    def __init__(self, seed: int = 0) -> None:
        super().__init__(seed)
        self._first_seed = seed
        # In the generator's own words of 32 bits.
        self.draws = 0

    @classmethod
    def of(cls, seed: int, *labels: object) -> "CountedStream":
        return cls(_mix(seed, labels))

    def random(self) -> float:
        self.draws += 2
        return _random(self)

    def getrandbits(self, bits: int, /) -> int:
        self.draws += (bits + 31) // 32
        return _getrandbits(self, bits)

    def seek(self, draws: int) -> None:
        if draws < self.draws:
            self.seed(self._first_seed)
            self.draws = 0
        while self.draws < draws:
            self.getrandbits(32 * min(draws - self.draws, _SKIPPED_AT_ONCE))


def derive_seed(seed: int, *labels: object) -> int:
    return _mix(seed, labels) % SEED_LIMIT


def draw_index(source: random.Random, cumulative: Sequence[float]) -> int:
    """One weighted draw, at a fifth of the cost of `choices`."""
    return bisect(cumulative, source.random() * cumulative[-1], 0, len(cumulative) - 1)


def _mix(seed: int, labels: tuple[object, ...]) -> int:
    text = "\x1f".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
