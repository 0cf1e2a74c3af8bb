"""What a side's client is told of the battle as it stands. It never holds the other side's cards."""

from server_stub.lane.clock import EARLY_HIT_TICKS, LIMIT_TICKS, REGULAR_TICKS, TICKS_PER_SECOND
from server_stub.lane.content import Content
from server_stub.lane.world import LaneWorld
from server_stub.rules.battle import Body


def hand(world: LaneWorld, side: int) -> Body:
    fighter = world.fighters.get(side)
    return {
        "tick": world.tick,
        "hand": list(fighter.hand) if fighter else [],
        "energy": fighter.energy if fighter else 0.0,
    }


def opening(content: Content, map_id: str, world: LaneWorld, side: int) -> Body:
    ground = content.maps[map_id]
    deck = world.fighters[side].deck if side in world.fighters else ()
    return {
        "side": side,
        "map": {
            "id": map_id,
            "width": ground.width,
            "length": ground.length,
            "obstacles": [list(obstacle) for obstacle in ground.obstacles],
            "deploy_depth": ground.deploy_depth,
        },
        "tick_ms": 1000 // TICKS_PER_SECOND,
        "regular_ticks": REGULAR_TICKS,
        "limit_ticks": LIMIT_TICKS,
        "early_hit_ticks": EARLY_HIT_TICKS,
        "deck": list(deck),
        "cards": {card: {"cost": content.cards[card].cost, "kind": content.kind_of(card)} for card in deck},
        **hand(world, side),
    }


def field(world: LaneWorld) -> Body:
    units = []
    for unit in world.living:
        view = unit.view()
        details = {"attributes": view["attributes"], "buffs": view["buffs"]}
        units.append(unit.introduction() | unit.motion(world.tick) | details)
    return {
        "units": units,
        "shots": [shot.event() for shot in world.shots.in_flight()],
        "zones": [zone.event(world.tick) for zone in world.zones],
    }
