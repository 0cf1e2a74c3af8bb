"""What a tune is asked for. The plan and the game alone decide its result."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from robots.ai.kinds import parse_chance
from robots.files import InputError, Location, Problem, quote
from robots.ladder.checks import is_number
from robots.ladder.values import Setting, Value
from robots.tuning.knobs import MAX_NUMBER, MAX_VALUES, Choices, Knob, Numbers, spell

# Fewer cannot fill the rounds, and more take days in any real game.
MIN_BATTLES, FULL_BATTLES, MAX_BATTLES = 100, 10_000, 1_000_000
MAX_LEVELS = 200
MAX_PLAYERS = MAX_CONTEXTS = 20

_TARGET_ADVICE = "give a win chance between 0 and 1, such as 0.65 or 65%."


def parse_target(text: str) -> float:
    try:
        target = parse_chance(text)
    except ValueError:
        target = 0
    if not 0 < target < 1:
        raise InputError.at(Location("--target"), _TARGET_ADVICE)
    return target


class Side(NamedTuple):
    """Who meets the bot."""

    player: str
    context: str | None = None

    def __str__(self) -> str:
        return quote(self.player) + (f" with {quote(self.context)}" if self.context else "")


class Battle(NamedTuple):
    value: Value
    player: str
    seed: int
    context: str | None = None

    @property
    def side(self) -> Side:
        return Side(self.player, self.context)

    def __str__(self) -> str:
        context = f", context {quote(self.context)}" if self.context else ""
        return f"seed {self.seed} (value {spell(self.value, 15)}, player {quote(self.player)}{context})"


@dataclass(frozen=True, kw_only=True)
class Plan:
    # From the weakest to the strongest.
    players: tuple[str, ...] = ("weak", "middle", "strong")
    # In all: the pilot, the close games and the check.
    battles: int = FULL_BATTLES
    # The knob is one of these three, each from easiest to hardest. With none, it is a multiplier.
    range: tuple[float, float] | None = None
    values: tuple[Setting, ...] = ()
    knobs: Mapping[str, Any] | None = None
    integer: bool = False
    contexts: tuple[str, ...] = ()
    levels: int = 20
    target: float = 0.65
    spacing: float = 0.25
    seed: int = 0

    def __post_init__(self) -> None:
        rules = [
            (
                "players",
                _are_names(self.players, 1, MAX_PLAYERS),
                f"give 1 to {MAX_PLAYERS} different names, weakest first, such as weak,middle,strong.",
            ),
            (
                "contexts",
                not self.contexts or _are_names(self.contexts, 2, MAX_CONTEXTS),
                f"give 2 to {MAX_CONTEXTS} different names, such as first,second.",
            ),
            (
                "battles",
                MIN_BATTLES <= self.battles <= MAX_BATTLES,
                f"give a number from {MIN_BATTLES} to {MAX_BATTLES:,}.",
            ),
            ("levels", 2 <= self.levels <= MAX_LEVELS, f"give a number from 2 to {MAX_LEVELS}."),
            ("target", 0 < self.target < 1, _TARGET_ADVICE),
            ("spacing", 0.01 <= self.spacing <= 5, "give a step from 0.01 to 5 logits, such as 0.25."),
            *self._knob_rules(),
        ]
        if broken := [Problem(Location(f"--{flag}"), advice) for flag, holds, advice in rules if not holds]:
            raise InputError(broken)
        _ = self.knob

    def _knob_rules(self) -> list[tuple[str, bool, str]]:
        ends = self.range or (0, 1)
        largest = max(map(abs, ends))
        return [
            (
                "values" if self.values else "knobs",
                bool(self.range) + bool(self.values) + (self.knobs is not None) <= 1,
                "give only one of --range, --values and --knobs.",
            ),
            (
                "range",
                1e-9 <= largest <= MAX_NUMBER
                and abs(ends[1] - ends[0]) >= (1 if self.integer else largest / 1001),
                f"give two different numbers within ±{MAX_NUMBER:,.0f}, the easiest first, such as 0.5..2.",
            ),
            (
                "integer",
                not self.integer or (bool(self.range) and not any(end % 1 for end in ends)),
                "this needs a --range of whole numbers, such as 0..20.",
            ),
            (
                "values",
                not self.values
                or (
                    all(_is_setting(value) for value in self.values)
                    and not isinstance(self.values, str)
                    and 2 <= len(set(self.values)) == len(self.values) <= MAX_VALUES
                ),
                f"give 2 to {MAX_VALUES} different presets, easiest first, such as easy,normal,hard.",
            ),
        ]

    def changed(self, **changes: Any) -> "Plan":
        """A knob of another kind takes the place of this one."""
        if "values" in changes or "knobs" in changes:
            changes = {"range": None, "integer": False, "values": (), "knobs": None} | changes
        elif "range" in changes:
            changes = {"values": (), "knobs": None} | changes
        return replace(self, **changes)

    @cached_property
    def knob(self) -> Knob:
        if self.knobs is not None:
            # Only now, since it brings in pydantic and YAML.
            from robots.tuning.knobfile import joined

            return joined(self.knobs)
        return Choices(self.values) if self.values else Numbers(self.range, self.integer)

    @property
    def uses_every_value(self) -> bool:
        """With no more values than levels there is nothing to choose."""
        return self.knob.count is not None and self.knob.count <= self.levels

    @cached_property
    def sides(self) -> tuple[Side, ...]:
        return tuple(Side(*pair) for pair in product(self.players, self.contexts or (None,)))

    def allows(self, battle: Battle) -> bool:
        return battle.side in self.sides and self.knob.position(battle.value) is not None

    @property
    def middle(self) -> int:
        """The player on whom the ladder is centred; of two middle ones, the weaker."""
        return (len(self.players) - 1) // 2

    @property
    def target_logit(self) -> float:
        return math.log(self.target / (1 - self.target))

    @property
    def height(self) -> float:
        """Logits from the lowest level to the highest."""
        return (self.levels - 1) * self.spacing


def _are_names(names: Sequence[str], least: int, most: int) -> bool:
    return not isinstance(names, str) and least <= len(set(names)) == len(names) <= most and all(names)


def _is_setting(value: object) -> bool:
    return is_number(value) or (isinstance(value, str | bool) and value != "")
