"""The rule that moves a player between levels.

A win adds 1 - target to the player's net wins and a loss takes away target, so they stand still when
the player wins at the target rate. Whatever the settings:

- a win never lowers the level, and a loss never raises it;
- one game moves it by at most two;
- the position stays within half a level of the ends, so that nothing builds up there.

Only + - * /, square roots and comparisons are used, so ports with 64-bit floats agree with it.
"""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass, field, replace
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from robots.ladder.checks import LadderError, number, whole
from robots.ladder.player import Player
from robots.ladder.table import read_settings

Result = Literal["win", "loss", "draw", "void"]
Rule = Literal["adaptive", "fixed"]
RESULTS = get_args(Result)

# Just under two levels, so that rounding can never make it three.
MAX_STEP = 1.99
# Levels for each net win under the fixed rule.
FIXED_GAIN = 0.75
# The rest were searched for on simulated players; benchmarks/ladder.py judges any change.
# A newcomer's standard deviation, as a share of the ladder, and the least it may be in levels.
NEWCOMER_SPREAD = 0.24
MIN_NEWCOMER_LEVELS = 2.0
# The variance that each game adds, because players change.
DRIFT = 0.0009
# The trend's weight for the latest game.
TREND_RATE = 0.07
# A trend within this many standard deviations of one game is luck. Beyond, it adds variance.
TREND_LUCK = 0.26
TREND_GAIN = 1.0


@dataclass(frozen=True)
class Ladder:
    """Pure and immutable: each method takes a player and returns a new one."""

    levels: int = 20
    target: float = 0.65
    # Logits of win chance between one level and the next.
    spacing: float = 0.25
    _: KW_ONLY
    rule: Rule = "adaptive"
    start_level: int | None = None
    # Variance added for each idle day, and by a change of deck.
    idle_variance: float = 0.005
    deck_variance: float = 0.5
    # From this many losses in a row, each loss drops at least one whole level.
    mercy_after: int | None = None
    multipliers: tuple[float, ...] = field(default=(), repr=False)
    content_hash: str | None = None

    def __post_init__(self) -> None:
        whole("levels", self.levels, 1)
        if not 0 < number("target", self.target) < 1:
            raise LadderError(f"target should be between 0 and 1, such as 0.65, not {self.target}.")
        number("spacing", self.spacing, 1e-6, 100)
        number("idle_variance", self.idle_variance, 0)
        number("deck_variance", self.deck_variance, 0)
        if self.rule not in get_args(Rule):
            raise LadderError(f'rule should be "adaptive" or "fixed", not {self.rule!r}.')
        if self.start_level is not None:
            whole("start_level", self.start_level, 1, self.levels)
        if self.mercy_after is not None:
            whole("mercy_after", self.mercy_after, 1)
        if not isinstance(self.content_hash, str | None):
            raise LadderError("content_hash should be text.")
        self._check_multipliers()

    def _check_multipliers(self) -> None:
        if self.multipliers and len(self.multipliers) != self.levels:
            raise LadderError(f"there are {len(self.multipliers)} multipliers for {self.levels} levels.")
        for level, multiplier in enumerate(self.multipliers, start=1):
            if number(f"the multiplier of level {level}", multiplier) <= 0:
                raise LadderError(f"the multiplier of level {level} should be above 0, not {multiplier}.")
        for level, (easier, harder) in enumerate(pairwise(self.multipliers), start=2):
            if harder < easier:
                raise LadderError(f"level {level} has a lower multiplier than level {level - 1}.")

    @classmethod
    def from_file(cls, path: str | PathLike[str], **settings: Any) -> Ladder:
        """The ladder of a `levels.json`, with any further settings."""
        try:
            ladder = cls(**read_settings(Path(path)))
        except LadderError as error:
            raise LadderError(f"{path}: {error}") from None
        return replace(ladder, **settings)

    def new_player(self) -> Player:
        # The hundredth picks the easier of an even ladder's two middle levels.
        middle = (self.levels + 1) / 2 - 0.01
        return Player(float(self.start_level or middle), self._max_variance())

    def level(self, player: Player) -> int:
        return min(max(math.floor(player.position + 0.5), 1), self.levels)

    def multiplier(self, level: int) -> float:
        """What to scale the bot's attributes by at this level."""
        if not self.multipliers:
            raise LadderError("this ladder has no multipliers. Load them with Ladder.from_file.")
        return self.multipliers[whole("level", level, 1, self.levels) - 1]

    def record(self, player: Player, result: Result) -> Player:
        """The player after a game, whose result is given from the player's side."""
        if result not in RESULTS:
            raise LadderError(f'a result is "win", "loss", "draw" or "void", not {result!r}.')
        if result in ("draw", "void"):
            return player
        target = self.target
        net = 1 - target if result == "win" else -target
        streak = 0 if result == "win" else player.losing_streak + 1
        trend, variance, gain = player.trend, player.variance, FIXED_GAIN
        if self.rule == "adaptive":
            noise = target * (1 - target)
            trend += TREND_RATE * (net - trend)
            surprise = max(abs(trend) - TREND_LUCK * math.sqrt(noise), 0)
            variance = min(variance + DRIFT + TREND_GAIN * surprise, self._max_variance())
            variance /= 1 + noise * variance
            # Limiting the gain, not the step, keeps wins and losses in the ratio that the target needs.
            gain = min(variance / self.spacing, MAX_STEP / max(target, 1 - target))
        start, step = self._clamp(player.position), gain * net
        if self.mercy_after is not None and streak >= self.mercy_after:
            # The top level includes both of its edges, so a step of one may not leave it.
            step = min(step, -1, self.levels - 0.51 - start)
        return Player(self._clamp(start + step), variance, trend, player.games + 1, streak)

    def after_idle(self, player: Player, days: float) -> Player:
        """The level stays, but moves faster for a while, since the player may have changed."""
        return self._unsettle(player, self.idle_variance * number("days", days, 0))

    def after_deck_change(self, player: Player) -> Player:
        """As `after_idle`, for a new deck or anything else that changes a player's strength at once."""
        return self._unsettle(player, self.deck_variance)

    def _unsettle(self, player: Player, variance: float) -> Player:
        return replace(player, variance=min(player.variance + variance, self._max_variance()))

    def _max_variance(self) -> float:
        spread = max(NEWCOMER_SPREAD * self.levels, MIN_NEWCOMER_LEVELS) * self.spacing
        return spread * spread

    def _clamp(self, position: float) -> float:
        return min(max(position, 0.5), self.levels + 0.5)
