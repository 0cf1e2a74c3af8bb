"""The rule that moves a player between levels.

A win adds 1 - target to the player's net wins and a loss takes away target, so they stand still when
the player wins at the target rate. Whatever the settings:

- a win never lowers the level, and a loss never raises it;
- one game moves it by at most two;
- the position stays within half a level of the ends, so that nothing builds up there.

Each context has a position of its own, and every position moves by the same rule, so all of this holds in
the contexts that were not played too.

Only + - * /, square roots and comparisons are used, so ports with 64-bit floats agree with it.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from copy import copy
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Literal, get_args

from robots.ladder.checks import LadderError, is_number, number, whole
from robots.ladder.contexts import MAX_CONTEXTS, checked_contexts, stored_name
from robots.ladder.player import Player, PlayerContext
from robots.ladder.scale import LevelScale, checked_difficulties
from robots.ladder.table import read_settings
from robots.ladder.uncertainty import OFFSET_VARIANCE, Uncertainty
from robots.ladder.values import Value, checked_values

Result = Literal["win", "loss", "draw", "void"]
Rule = Literal["adaptive", "fixed"]
RESULTS = get_args(Result)

# Just under two levels, so that rounding can never make it three.
MAX_STEP = 1.99
# Levels for each net win under the fixed rule.
FIXED_GAIN = 0.75
# The share of that by which the skill and the other contexts move.
FIXED_SKILL_SHARE = 0.5
# A newcomer's standard deviation, as a share of the ladder, and the least it may be in levels.
NEWCOMER_SPREAD = 0.24
MIN_NEWCOMER_LEVELS = 2.0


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
    # Variance added for each idle day.
    idle_variance: float = 0.005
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
        return Player(float(self.start_level or self._scale.middle - 0.01), self._uncertainty.max_variance)

    def level(self, player: Player, context: str | None = None) -> int:
        """The level of the player's next game in this context."""
        standing = player if context is None and not player.contexts else self._find(player, context)
        return min(max(math.floor(standing.position + 0.5), 1), self.levels)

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
        name = stored_name(context)
        if result in ("draw", "void"):
            return player
        net = 1 - self.target if result == "win" else -self.target
        streak = 0 if result == "win" else player.losing_streak + 1
        if context is None and not player.contexts:
            return self._record_without_contexts(player, net, streak)
        played = self._find(player, context)
        played = replace(played, losing_streak=0 if result == "win" else played.losing_streak + 1)
        contexts = (*(each for each in player.contexts if each.name != name), played)[-MAX_CONTEXTS:]
        player = replace(player, games=player.games + 1, losing_streak=streak, contexts=contexts)
        return self._record_in_last_context(player, net)

    def after_idle(self, player: Player, days: float) -> Player:
        """Every level stays, but moves faster for a while, since the player may have changed."""
        return self._uncertainty.widen(player, player.variance + self.idle_variance * number("days", days, 0))

    def _find(self, player: Player, context: str | None) -> PlayerContext:
        """What the player has in this context, or would start it with."""
        name = stored_name(context)
        for each in player.contexts:
            if each.name == name:
                return each
        offset = 0 if context is None else self.contexts.get(context, 0)
        return PlayerContext(name, self._scale.shift(player.position, offset), OFFSET_VARIANCE)

    def _record_without_contexts(self, player: Player, net: float, streak: int) -> Player:
        trend, variance, gain = player.trend, player.variance, FIXED_GAIN
        if self.rule == "adaptive":
            trend, variance = self._uncertainty.learn(player, net)
            gain = variance / self._scale.unit
        return Player(
            self._move(player.position, net, gain, streak), variance, trend, player.games + 1, streak
        )

    def _record_in_last_context(self, player: Player, net: float) -> Player:
        played, unit = player.contexts[-1], self._scale.unit
        if self.rule == "adaptive":
            gain = self._uncertainty.gains(player, played).played / unit
            skill_net = net * self._share_within_ends(played.position, net, gain)
            player, gains = self._uncertainty.learn_in_context(player, net, skill_net)
            gain, skill_gain = gains.played / unit, gains.skill / unit
        else:
            gain, skill_gain = FIXED_GAIN, FIXED_GAIN * FIXED_SKILL_SHARE
            skill_net = net * self._share_within_ends(played.position, net, gain)
        *others, played = player.contexts
        contexts = [
            each.at(self._move(each.position, skill_net, skill_gain * each.coupling))
            if self._follows_skill(each)
            else each
            for each in others
        ]
        streak = max(player.losing_streak, played.losing_streak)
        contexts.append(played.at(self._move(played.position, net, gain, streak)))
        position = self._move(player.position, skill_net, skill_gain)
        return replace(player, position=position, contexts=tuple(contexts))

    def _follows_skill(self, context: PlayerContext) -> bool:
        # The fixed rule learns no coupling. A context that it pulled off an end would win its way back,
        # and take the others along each time.
        return self.rule == "adaptive" or context.position not in (0.5, self.levels + 0.5)

    def _share_within_ends(self, position: float, net: float, gain: float) -> float:
        """Wins that no level can answer must not push the other contexts up, nor such losses down."""
        start = self._scale.hold(position)
        end = self._walk(start, net, gain)
        held = self._scale.hold(end)
        return 1 if held == end else (held - start) / (end - start)

    def _move(self, position: float, net: float, gain: float, losing_streak: int = 0) -> float:
        start = self._scale.hold(position)
        end = self._walk(start, net, gain)
        if self.mercy_after is not None and losing_streak >= self.mercy_after:
            # The top level includes both of its edges, so a step of one may not leave it.
            end = min(end, start - 1, self.levels - 0.51)
        return self._scale.hold(end)

    def _walk(self, start: float, net: float, gain: float) -> float:
        # The fixed rule does not speed up on a streak, so a wide gap must not slow it down.
        return self._scale.walk(start, net, gain, gain if self.rule == "fixed" else 0, self._max_rate)

    @cached_property
    def _max_rate(self) -> float:
        return MAX_STEP / max(self.target, 1 - self.target)

    @cached_property
    def _scale(self) -> LevelScale:
        return LevelScale(self.levels, self.spacing, self.difficulties)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        # At least the widest gap, or no streak could make the steps large enough to cross it soon.
        spread = (
            max(NEWCOMER_SPREAD * self.levels, MIN_NEWCOMER_LEVELS, self._scale.widest) * self._scale.unit
        )
        return Uncertainty(self.target, spread * spread)
