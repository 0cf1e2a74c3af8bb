"""Projectiles in flight. Each lands exactly once: when its side reports the hit, or else at a deadline."""

from dataclasses import dataclass
from typing import Any

from server_stub.lane.clock import EARLY_HIT_TICKS, LATE_HIT_TICKS
from server_stub.rules.battle import Refused
from server_stub.rules.cast import Cast
from server_stub.rules.skills import resolve_cast


@dataclass(slots=True)
class Shot:
    number: int
    side: int
    shooter: int
    target: int
    lands: int
    cast: Cast

    def event(self) -> dict[str, Any]:
        return {
            "e": "shot",
            "shot": self.number,
            "unit": self.shooter,
            "side": self.side,
            "target": self.target,
            "lands": self.lands,
        }


class Shots:
    def __init__(self) -> None:
        # The side and target of every shot, which tell a late report from a forged one.
        self.fired: list[tuple[int, int]] = []
        self.deadlines: dict[int, list[int]] = {}
        self._flying: dict[int, Shot] = {}

    def fire(self, cast: Cast, lands: int, reported: bool) -> Shot:
        """A side with no client to report, such as a dungeon's, has its shots land on time."""
        caster = cast.caster
        shot = Shot(len(self.fired) + 1, caster.side, caster.uid, cast.targets[0].uid, lands, cast)
        self.fired.append((shot.side, shot.target))
        self._flying[shot.number] = shot
        self.deadlines.setdefault(lands + LATE_HIT_TICKS if reported else lands, []).append(shot.number)
        return shot

    def report(self, side: int, number: int, target: int, tick: int) -> None:
        if not 0 < number <= len(self.fired) or self.fired[number - 1] != (side, target):
            raise Refused("forged_hit", "Your side fired no such shot at that unit.")
        if (shot := self._flying.get(number)) is None:
            raise Refused("stale_hit", "That shot has already landed.")
        if tick < shot.lands - EARLY_HIT_TICKS:
            raise Refused("early_hit", f"That shot is in the air until tick {shot.lands}.")
        self._land(number)

    def land_overdue(self, tick: int) -> None:
        for number in self.deadlines.pop(tick):
            self._land(number)

    def in_flight(self) -> list[Shot]:
        return list(self._flying.values())

    def _land(self, number: int) -> None:
        if shot := self._flying.pop(number, None):
            resolve_cast(shot.cast)
