"""Who has won."""

from server_stub.lane.clock import LIMIT_TICKS, REGULAR_TICKS
from server_stub.lane.unit import LaneUnit
from server_stub.lane.world import LaneWorld
from server_stub.rules.battle import Result

# At the time limit, sides whose towers differ by less than this share of their health have drawn.
DRAW_MARGIN = 0.01


def judge(world: LaneWorld, vitals: list[LaneUnit], dungeon: bool) -> Result | None:
    """None while the battle goes on."""
    first, second = vitals[0].alive, vitals[1].alive
    if not (first and second):
        return Result(_ahead(first, second), "destroyed")
    if world.tick < REGULAR_TICKS:
        return None
    if dungeon:
        return Result(1, "time") if world.tick >= LIMIT_TICKS else None
    winner = _ahead(len(world.landmarks[0]), len(world.landmarks[1]))
    if winner is not None:
        return Result(winner, "towers")
    if world.tick < LIMIT_TICKS:
        return None
    return Result(_ahead(_health(world.landmarks[0]), _health(world.landmarks[1]), DRAW_MARGIN), "time")


def _ahead(first: float, second: float, margin: float = 0.0) -> int | None:
    return None if abs(first - second) <= margin else int(second > first)


def _health(towers: list[LaneUnit]) -> float:
    """A share, so that a multiplier on health is no head start."""
    return sum(tower.hp for tower in towers) / (sum(tower.stats["max_hp"] for tower in towers) or 1)
