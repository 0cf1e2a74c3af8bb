"""The battle as a player sees it, built from pushes alone."""

from collections.abc import Mapping
from math import hypot
from operator import itemgetter
from typing import Any

import msgspec

Body = Mapping[str, Any]

_sighted = itemgetter("unit", "kind", "side", "x", "y", "hp", "max_hp", "manual", "ready")


class Sighting(msgspec.Struct, eq=False, gc=False):
    """A unit on the screen. `x` and `y` are as of the last `Board.look()`.

    It is in no cycle, and a server holds tens of thousands, so the garbage collector skips it.
    """

    since: int
    uid: int
    kind: str
    side: int
    x: float
    y: float
    hp: float
    max_hp: float
    manual: str | None
    ready: int
    hidden: bool = False
    last_move: Body | None = None
    moved_at: int = 0

    def distance_to(self, other: "Sighting") -> float:
        return hypot(other.x - self.x, other.y - self.y)


class Board:
    def __init__(self, start: Body) -> None:
        """From `lane.start`, or from a snapshot."""
        self.side: int = start["side"]
        self.tick: int = start["tick"]
        self.tick_s: float = start["tick_ms"] / 1000
        self.early_hit_ticks: int = start["early_hit_ticks"]
        self.width: int = start["map"]["width"]
        self.length: int = start["map"]["length"]
        self.deploy_depth: int = start["map"]["deploy_depth"]
        self.obstacles: list[list[int]] = start["map"]["obstacles"]
        self.costs: dict[str, int] = {card: face["cost"] for card, face in start["cards"].items()}
        self.spells = {card for card, face in start["cards"].items() if face["kind"] == "spell"}
        self.hand: list[str] = list(start["hand"])
        self.energy: float = start["energy"]
        self.units: dict[int, Sighting] = {}
        # The fallen too, since they may be revived.
        self._known: dict[int, Sighting] = {}
        # This side's shots that it has yet to report.
        self.shots: list[Body] = [shot for shot in start.get("shots", ()) if shot["side"] == self.side]
        for view in start.get("units", ()):
            unit = self._meet(view)
            unit.last_move, unit.moved_at = view, self.tick
            unit.hidden = bool(view["attributes"]["hidden"])

    def depth(self, y: float) -> float:
        """Tiles from this player's own end. It also turns a depth back into a y."""
        return self.length - y if self.side else y

    def affordable(self) -> list[str]:
        return [card for card in self.hand if self.costs[card] <= self.energy]

    def take_hand(self, body: Body) -> None:
        self.hand = list(body["hand"])
        self.energy = body["energy"]

    def take_tick(self, body: Body) -> None:
        tick = self.tick = body["tick"]
        known = self._known
        for event in body["events"]:
            kind = event["e"]
            if kind == "cast":
                continue
            if kind == "spawn":
                self._meet(event)
            elif kind == "shot":
                if event["side"] == self.side:
                    self.shots.append(event)
            elif unit := known.get(event.get("unit")):
                if kind == "move":
                    unit.last_move, unit.moved_at = event, tick
                elif kind == "damage":
                    unit.hp = event["hp"]
                else:
                    self._take_change(unit, kind, event)

    def look(self) -> list[Sighting]:
        """What is on the screen now, each unit moved along its last known course."""
        seen = []
        for unit in self.units.values():
            if move := unit.last_move:
                elapsed_s = (self.tick - unit.moved_at) * self.tick_s
                unit.x = move["x"] + move["vx"] * elapsed_s
                unit.y = move["y"] + move["vy"] * elapsed_s
            if not unit.hidden or unit.side == self.side:
                seen.append(unit)
        return seen

    def _meet(self, event: Body) -> Sighting:
        unit = Sighting(self.tick, *_sighted(event))
        self.units[unit.uid] = self._known[unit.uid] = unit
        return unit

    def _take_change(self, unit: Sighting, kind: str, event: Body) -> None:
        unit.hp = event.get("hp", unit.hp)
        if kind == "death":
            self.units.pop(unit.uid, None)
        elif kind == "revive":
            self.units[unit.uid] = unit
        elif kind == "side":
            unit.side = event["side"]
        elif kind == "recharge":
            unit.ready = event["ready"]
        elif kind == "attributes":
            unit.hidden = bool(event["values"].get("hidden", unit.hidden))
            unit.max_hp = event["values"].get("max_hp", unit.max_hp)
