"""Seeded random streams. The same seed and labels give the same stream in any process."""

import hashlib
import random
import secrets
from bisect import bisect
from collections.abc import Sequence

# Fits a signed 32-bit integer, which any game's language can hold.
SEED_LIMIT = 2**31


def choose_seed(given: int | None) -> int:
    return secrets.randbelow(SEED_LIMIT) if given is None else given


def stream(seed: int, *labels: object) -> random.Random:
    """A stream of its own for each combination of labels."""
    return random.Random(_mix(seed, labels))


def derive_seed(seed: int, *labels: object) -> int:
    return _mix(seed, labels) % SEED_LIMIT


def draw_index(source: random.Random, cumulative: Sequence[float]) -> int:
    """One weighted draw, at a fifth of the cost of `choices`."""
    return bisect(cumulative, source.random() * cumulative[-1], 0, len(cumulative) - 1)


def _mix(seed: int, labels: tuple[object, ...]) -> int:
    text = "\x1f".join(map(str, (seed, *labels)))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=16).digest())
