"""One request's work on one player. Every check comes before any change, so a refusal changes nothing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from server_stub.lobby.content import LobbyContent, Upgrade
from server_stub.rules.battle import Body, Refused
from server_stub.store.players import Hero, Player

T = TypeVar("T")

# Keeps a count within the 32 bits that a client may hold it in.
MAX_STACK = 999_999_999


@dataclass(frozen=True, slots=True)
class Lobby:
    content: LobbyContent
    roster: Sequence[str]
    gm_enabled: bool = False


@dataclass(slots=True)
class Visit:
    lobby: Lobby
    player: Player
    now: float
    changed: bool = False
    changed_items: dict[str, int] = field(default_factory=dict)

    @property
    def content(self) -> LobbyContent:
        return self.lobby.content

    def start_afresh(self) -> None:
        """Put the lobby's part of the record as a new player has it."""
        player, content = self.player, self.content
        self.spend(dict(player.bag))
        self.gain(content.starting_bag)
        player.heroes = {hero: Hero() for hero in self.lobby.roster[: content.heroes.starting]}
        player.buildings = dict.fromkeys(content.buildings, 1)
        player.collected_at = dict.fromkeys(content.buildings, self.now)
        player.keepsakes, player.sciences = {}, {}

    def gain(self, items: Mapping[str, int]) -> None:
        for item, count in items.items():
            self._set_count(item, min(self.player.bag.get(item, 0) + count, MAX_STACK))

    def spend(self, items: Mapping[str, int]) -> None:
        bag = self.player.bag
        if short := [item for item, count in items.items() if bag.get(item, 0) < count]:
            raise Refused("not_enough_items", f"not enough {', '.join(short)}")
        for item, count in items.items():
            self._set_count(item, bag.get(item, 0) - count)

    def obstacle(self, upgrade: Upgrade, level: int) -> str | None:
        """What keeps an upgrade at `level`, other than its cost."""
        if level >= upgrade.max_level:
            return "max_level"
        cap = upgrade.capped_by
        if cap and level >= self.player.buildings.get(cap, self.player.sciences.get(cap, 0)):
            return "locked"
        return None

    def pay_for_next(self, upgrade: Upgrade, level: int) -> int:
        if obstacle := self.obstacle(upgrade, level):
            raise Refused(obstacle)
        self.spend(upgrade.cost_of(level + 1))
        self.changed = True
        return level + 1

    def describe(self, name: str, upgrade: Upgrade, level: int) -> Body:
        can_rise = self.obstacle(upgrade, level) is None
        cost = upgrade.cost_of(level + 1) if can_rise else {}
        return {"id": name, "level": level, "can_rise": can_rise, "cost": cost}

    def _set_count(self, item: str, count: int) -> None:
        self.player.bag[item] = self.changed_items[item] = count
        self.changed = True


def look_up(table: Mapping[str, T], name: str, code: str) -> T:
    if name not in table:
        raise Refused(code)
    return table[name]


def stacks(items: Mapping[str, int]) -> list[Body]:
    return [{"id": item, "count": count} for item, count in items.items()]
