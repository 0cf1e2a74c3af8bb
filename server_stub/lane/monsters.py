"""Dungeon monsters, driven by action-condition-trigger rules on top of their ordinary thinking."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from robots.ai import Agent, Leaves, Rulebook
from server_stub.lane.casting import begin, can_begin
from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.specs import Distance
from server_stub.lane.unit import LaneUnit
from server_stub.lane.world import LaneWorld
from server_stub.rules.buffs import add_buff
from server_stub.rules.names import BuffId, Share, SkillId
from server_stub.rules.skills import cooldown_left

MONSTER_EVENTS = ("damaged", "ally_died")
MONSTER_LEAVES = Leaves()


@dataclass(slots=True)
class Monster:
    world: LaneWorld
    unit: LaneUnit
    home: tuple[float, float]
    last_hp: float


@MONSTER_LEAVES.condition
def hp_below(monster: Monster, share: Share) -> bool:
    """Its health is under this share of the maximum."""
    return monster.unit.hp < share * monster.unit.stats["max_hp"]


@MONSTER_LEAVES.condition
def enemies_near(monster: Monster, within: Distance, at_least: int = 1) -> bool:
    """It can see this many enemies within a distance."""
    unit = monster.unit
    enemies = monster.world.teams[1 - unit.side]
    return sum(enemy.visible and unit.distance_to(enemy.place) <= within for enemy in enemies) >= at_least


@MONSTER_LEAVES.action
def cast(monster: Monster, skill: SkillId) -> Iterator[None]:
    """Wait until it is free and the skill is ready, then cast it. Runs until the skill is released."""
    world, unit = monster.world, monster.unit
    while not can_begin(world, unit, skill):
        yield
    begin(unit, skill)
    while unit.casting == skill:
        yield


@MONSTER_LEAVES.condition
def ready(monster: Monster, skill: SkillId) -> bool:
    """The skill is off cooldown."""
    return not cooldown_left(monster.world, monster.unit, skill)


@MONSTER_LEAVES.action
def gain(monster: Monster, buff: BuffId) -> None:
    """Add a buff to itself."""
    add_buff(monster.world, monster.unit, buff, monster.unit)


@MONSTER_LEAVES.action
def run_home(monster: Monster) -> Iterator[None]:
    """Run back to where it first stood, ignoring enemies. Runs until it is there."""
    monster.unit.errand = monster.home
    monster.unit.awake_at = 0
    try:
        while monster.unit.errand:
            yield
    finally:
        monster.unit.errand = None


@MONSTER_LEAVES.action
def say(monster: Monster, text: str) -> None:
    """Show a line to the players."""
    monster.world.events.append({"e": "say", "unit": monster.unit.uid, "text": text})


class Pack:
    """Every unit in a dungeon that has rules, summoned ones too."""

    def __init__(self, world: LaneWorld, rulebooks: Mapping[str, Rulebook]) -> None:
        self._world = world
        self._rulebooks = rulebooks
        self.members: dict[LaneUnit, tuple[Monster, Agent]] = {}
        self._present: list[LaneUnit] = []

    def think(self) -> None:
        world = self._world
        if self._present != world.living:
            self._take_roll()
        for monster, agent in self.members.values():
            if monster.unit.hp < monster.last_hp:
                agent.notify("damaged")
            monster.last_hp = monster.unit.hp
            agent.tick(world.tick / TICKS_PER_SECOND)
        world.settle()

    def _take_roll(self) -> None:
        world = self._world
        for dead in (unit for unit in self._present if not unit.alive):
            if dead in self.members:
                self.members.pop(dead)[1].halt()
            for unit, (_, agent) in self.members.items():
                if unit.side == dead.side:
                    agent.notify("ally_died")
        self._present = list(world.living)
        for unit in self._present:
            if unit not in self.members and unit.spec.id in self._rulebooks:
                monster = Monster(world, unit, unit.place, unit.hp)
                now_s = world.tick / TICKS_PER_SECOND
                self.members[unit] = (
                    monster,
                    self._rulebooks[unit.spec.id].start(monster, world.random, now_s),
                )
