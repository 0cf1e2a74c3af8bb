"""What a tune found."""

from dataclasses import dataclass, field
from pathlib import Path

from robots.ladder import Ladder, LadderError
from robots.ladder.checks import is_number
from robots.ladder.values import Value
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
    value: Value
    # Logits above level 1, and the standard error of the level's own place.
    difficulty: float
    error: float
    # The 95% interval of a smooth knob's value. Other knobs have no values in between.
    low: float | None
    high: float | None
    # Each player's predicted share of decisive games: on average over the contexts, and in each.
    win_rates: dict[str, float]
    win_rates_in: dict[str, dict[str, float]]

    @property
    def multiplier(self) -> float | None:
        return self.value if is_number(self.value) else None


@dataclass(frozen=True)
class Offset:
    """The logits that a context adds to a player's chance, with their 95% interval."""

    logits: float
    low: float
    high: float


@dataclass(frozen=True)
class Check:
    """Fresh battles at one value, beside what the fit predicted for them."""

    # The level nearest to the value.
    level: int
    value: Value
    player: str
    context: str | None
    wins: int
    games: int
    predicted: float


@dataclass(frozen=True, kw_only=True)
class Tuned:
    game: str
    content_hash: str | None
    plan: Plan
    battles: int
    draws: int
    folder: Path | None
    findings: tuple[Diagnosis, ...]
    # Empty when no table could be made; the findings say why.
    levels: tuple[TunedLevel, ...] = ()
    # How many levels are measurably harder than the last such. None if a cliff leaves that unknown.
    distinct_levels: int | None = None
    # The level, with its fraction, at which each player wins at the target rate.
    settles_at: dict[str, float] = field(default_factory=dict)
    contexts: dict[str, Offset] = field(default_factory=dict)
    checks: tuple[Check, ...] = ()

    @property
    def passed(self) -> bool:
        return all(finding.is_warning for finding in self.findings)

    @property
    def start_level(self) -> int | None:
        """The middle player's level, where the ladder is not centred on it."""
        level, count = self.settles_at[self.plan.players[self.plan.middle]], len(self.levels)
        return None if abs(level - (count + 1) / 2) < 0.25 else min(max(round(level), 1), count)

    def ladder(self) -> Ladder:
        if not self.levels:
            raise LadderError(f"this tune made no table. {self.findings[0].message}")
        return Ladder(
            len(self.levels),
            self.plan.target,
            self.plan.spacing,
            start_level=self.start_level,
            values=tuple(level.value for level in self.levels),
            difficulties=tuple(level.difficulty for level in self.levels),
            contexts={name: offset.logits for name, offset in self.contexts.items()},
            content_hash=self.content_hash,
        )
