"""What a tune is asked for. The plan and the game alone decide its result."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from robots.ai.kinds import parse_chance
from robots.files import InputError, Location, Problem, quote

# Fewer cannot fill the rounds, and more take days in any real game.
MIN_BATTLES, FULL_BATTLES, MAX_BATTLES = 100, 10_000, 1_000_000
MAX_LEVELS = 200
MAX_PLAYERS = 20
# With no range given, the pilot starts between half and double, and widens as far as this.
FIRST_RANGE = (0.5, 2.0)
WIDEST_RANGE = (1 / 16, 16.0)

_TARGET_ADVICE = "give a win chance between 0 and 1, such as 0.65 or 65%."


def parse_target(text: str) -> float:
    try:
        target = parse_chance(text)
    except ValueError:
        target = 0
    if not 0 < target < 1:
        raise InputError.at(Location("--target"), _TARGET_ADVICE)
    return target


class Battle(NamedTuple):
    multiplier: float
    player: str
    seed: int

    def __str__(self) -> str:
        return f"seed {self.seed} (multiplier {self.multiplier}, player {quote(self.player)})"


@dataclass(frozen=True, kw_only=True)
class Plan:
    # From the weakest to the strongest.
    players: tuple[str, ...] = ("weak", "middle", "strong")
    # In all: the pilot, the close games and the check.
    battles: int = FULL_BATTLES
    range: tuple[float, float] | None = None
    levels: int = 20
    target: float = 0.65
    spacing: float = 0.25
    seed: int = 0

    def __post_init__(self) -> None:
        low, high = self.limits
        count = len(self.players)
        rules = {
            "players": (
                0 < count <= MAX_PLAYERS and len(set(self.players)) == count and all(self.players),
                f"give 1 to {MAX_PLAYERS} different names, weakest first, such as weak,middle,strong.",
            ),
            "battles": (
                MIN_BATTLES <= self.battles <= MAX_BATTLES,
                f"give a number from {MIN_BATTLES} to {MAX_BATTLES:,}.",
            ),
            "range": (
                1e-9 <= low < low * 1.001 <= high <= 1e9,
                "give two multipliers above 0, the lower first, such as 0.5..2.",
            ),
            "levels": (2 <= self.levels <= MAX_LEVELS, f"give a number from 2 to {MAX_LEVELS}."),
            "target": (0 < self.target < 1, _TARGET_ADVICE),
            "spacing": (0.01 <= self.spacing <= 5, "give a step from 0.01 to 5 logits, such as 0.25."),
        }
        broken = {flag: advice for flag, (holds, advice) in rules.items() if not holds}
        if broken:
            raise InputError(Problem(Location(f"--{flag}"), advice) for flag, advice in broken.items())

    @property
    def limits(self) -> tuple[float, float]:
        """No battle is played outside these multipliers."""
        return self.range or WIDEST_RANGE

    @property
    def middle(self) -> int:
        """The player who meets the target halfway up; of two middle ones, the weaker."""
        return (len(self.players) - 1) // 2

    @property
    def target_logit(self) -> float:
        return math.log(self.target / (1 - self.target))

    def difficulty(self, level: float) -> float:
        """Logits above the middle of the ladder."""
        return (level - (self.levels + 1) / 2) * self.spacing

    def level_at(self, difficulty: float) -> float:
        return difficulty / self.spacing + (self.levels + 1) / 2
