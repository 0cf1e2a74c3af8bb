"""What a tune found."""

from dataclasses import dataclass
from pathlib import Path

from robots.ladder import Ladder
from robots.tuning.plan import Plan


@dataclass(frozen=True)
class Diagnosis:
    kind: str
    message: str
    # A warning leaves the table fit for use.
    is_warning: bool = False


@dataclass(frozen=True)
class TunedLevel:
    level: int
    multiplier: float
    # The multiplier's 95% interval.
    low: float
    high: float
    # The standard error of the level's difficulty, in logits.
    error: float
    # Each player's predicted share of decisive games.
    win_rates: dict[str, float]


@dataclass(frozen=True)
class Check:
    """Fresh battles at one level, beside what the table predicted for them."""

    level: int
    player: str
    wins: int
    games: int
    predicted: float


@dataclass(frozen=True)
class Tuned:
    game: str
    content_hash: str | None
    plan: Plan
    battles: int
    draws: int
    findings: tuple[Diagnosis, ...]
    # Empty when no table could be made; the findings say why.
    levels: tuple[TunedLevel, ...]
    # The level, with its fraction, at which each player wins at the target rate.
    settles_at: dict[str, float]
    checks: tuple[Check, ...]
    folder: Path | None

    @property
    def passed(self) -> bool:
        return all(finding.is_warning for finding in self.findings)

    def ladder(self) -> Ladder:
        return Ladder(
            len(self.levels),
            self.plan.target,
            self.plan.spacing,
            multipliers=tuple(level.multiplier for level in self.levels),
            content_hash=self.content_hash,
        )
