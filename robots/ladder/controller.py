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
from collections.abc import Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from robots.ladder.checks import LadderError, is_number, number, whole
from robots.ladder.contexts import checked_contexts
from robots.ladder.player import Player
from robots.ladder.scale import checked_difficulties
from robots.ladder.table import read_settings
from robots.ladder.values import Value, checked_values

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
    # For each level: what the game sets, and its logits above level 1. Without these, steps are `spacing`.
    values: tuple[Value, ...] = field(default=(), repr=False, hash=False)
    difficulties: tuple[float, ...] = field(default=(), repr=False)
    # The logits that a context adds to a player's chance, until their own games say more.
    contexts: Mapping[str, float] = field(default_factory=dict, hash=False)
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
        # Copies, so that the caller's lists and dictionaries can change without changing the ladder.
        object.__setattr__(self, "values", checked_values(self.values, self.levels))
        object.__setattr__(self, "difficulties", checked_difficulties(self.difficulties, self.levels))
        object.__setattr__(self, "contexts", checked_contexts(self.contexts))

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

    def level(self, player: Player, context: str | None = None) -> int:
        return min(max(math.floor(player.position + 0.5), 1), self.levels)

    def value(self, level: int) -> Value:
        """What to set in the game to get this level's bot."""
        if not self.values:
            raise LadderError("this ladder has no values. Load them with Ladder.from_file.")
        return copy(self.values[whole("level", level, 1, self.levels) - 1])

    def multiplier(self, level: int) -> float:
        """As `value`, where that is a number."""
        value = self.value(level)
        if not is_number(value):
            raise LadderError(f"level {level} is {value!r}, which is no multiplier. Use ladder.value(level).")
        return value

    def record(self, player: Player, result: Result, context: str | None = None) -> Player:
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
