"""What a player may do. Each command is checked in full before it changes anything."""

from collections.abc import Mapping
from typing import Any, TypeVar

import msgspec

from server_stub.lane.casting import begin, can_begin, release
from server_stub.lane.specs import CardSpec, MapSpec
from server_stub.lane.unit import LaneUnit
from server_stub.lane.world import LaneWorld
from server_stub.rules.battle import Refused

T = TypeVar("T")


class PlayCard(msgspec.Struct):
    card: str
    x: float
    y: float


class CastSkill(msgspec.Struct):
    unit: int


class ReportHit(msgspec.Struct):
    shot: int
    target: int


def _read(body: Mapping[str, Any], kind: type[T]) -> T:
    try:
        return msgspec.convert(body, kind)
    except (msgspec.ValidationError, UnicodeError) as error:
        raise Refused("bad_request", str(error)) from None


class Commands:
    def __init__(
        self, world: LaneWorld, ground: MapSpec, cards: Mapping[str, CardSpec], vitals: list[LaneUnit]
    ) -> None:
        self._world = world
        self._ground = ground
        self._cards = cards
        self._vitals = vitals

    def obey(self, side: int, name: str, body: Mapping[str, Any]) -> None:
        world = self._world
        if side not in world.fighters:
            raise Refused("bad_request", "That side has no player.")
        if name == "lane.hit":
            report = _read(body, ReportHit)
            world.shots.report(side, report.shot, report.target, world.tick)
        elif name == "lane.play":
            self._play(side, _read(body, PlayCard))
        elif name == "lane.cast":
            self._cast(side, _read(body, CastSkill))
        else:
            raise Refused("unknown_command", "A lane battle takes lane.play, lane.cast and lane.hit.")
        world.settle()

    def _play(self, side: int, play: PlayCard) -> None:
        world, ground, fighter = self._world, self._ground, self._world.fighters[side]
        if play.card not in fighter.hand:
            raise Refused("not_in_hand", f"Your hand is {', '.join(fighter.hand)}.")
        card = self._cards[play.card]
        depth = ground.length - play.y if side else play.y
        if card.unit:
            allowed = world.terrain.is_free(play.x, play.y) and depth <= ground.deploy_depth
        else:
            allowed = 0 <= play.x <= ground.width and 0 <= play.y <= ground.length
        if not allowed:
            raise Refused("out_of_bounds", "Units go on free ground at your own end, and spells on the map.")
        if card.cost > fighter.energy:
            raise Refused("not_enough_energy", f"It costs {card.cost}, and you have {fighter.energy:g}.")
        fighter.spend(play.card, card.cost)
        world.events.append({"e": "play", "side": side, "card": play.card, "x": play.x, "y": play.y})
        keep = self._vitals[side]
        if card.unit:
            world.deploy_squad(card.unit, card.count, side, (play.x, play.y), keep.attributes.scale)
        elif card.spell:
            release(world, keep, card.spell, point=(play.x, play.y))

    def _cast(self, side: int, order: CastSkill) -> None:
        unit = self._world.units.get(order.unit)
        if unit is None or unit.side != side or not unit.alive:
            raise Refused("not_your_unit", "You have no such unit on the map.")
        skill_id = unit.skills.manual
        if skill_id is None or not can_begin(self._world, unit, skill_id):
            raise Refused("skill_not_ready", "That unit has no skill that it can cast now.")
        begin(unit, skill_id)
