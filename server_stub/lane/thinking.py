"""A unit's think: follow the state table, then run the state's action.

Each action says when the unit next has anything to do, so a tick costs almost nothing for the others.
Whatever changes a unit's attributes or gives it an order wakes it early.
"""

from collections.abc import Callable
from math import hypot
from typing import TYPE_CHECKING

from server_stub.lane import states
from server_stub.lane.casting import release, skill_of
from server_stub.lane.clock import SEARCH_TICKS, STRIDE_TICKS, ticks
from server_stub.lane.sensing import sense
from server_stub.lane.states import NEXT_STATE
from server_stub.lane.unit import LaneUnit

if TYPE_CHECKING:
    from server_stub.lane.world import LaneWorld

RUN_PACE = 1.5
# From entering the attack state to the first blow.
SWING_TICKS = 3


def think(world: "LaneWorld", unit: LaneUnit) -> None:
    state = NEXT_STATE[unit.state][sense(world, unit)]
    entered = state != unit.state
    unit.state = state
    ACTIONS[state](world, unit, entered)


def _stay_fixed(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    if entered:
        world.show(unit)
    # A skill that was interrupted is wound up afresh.
    unit.cast_ends = None
    unit.awake_at = unit.deployed_at if world.tick < unit.deployed_at else world.tick + SEARCH_TICKS


def _wait(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    if entered:
        world.show(unit)
    unit.awake_at = unit.next_search


def _stride(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    tick = world.tick
    x, y = unit.heading_for
    dx, dy = x - unit.x, y - unit.y
    distance = hypot(dx, dy)
    speed = unit.speed * RUN_PACE if unit.state == states.RUN else unit.speed
    share = speed / distance if distance > speed * STRIDE_TICKS else 1 / STRIDE_TICKS
    vx, vy = dx * share, dy * share
    # Being woken early earns no extra step.
    due = tick >= unit.next_step
    if entered or (due and unit.has_drifted(tick)):
        world.show(unit, vx, vy)
    if due:
        unit.next_step = tick + STRIDE_TICKS
        world.walk(unit, unit.x + vx * STRIDE_TICKS, unit.y + vy * STRIDE_TICKS)
    unit.awake_at = unit.next_step


def _attack(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    tick = world.tick
    if entered:
        world.show(unit)
        unit.next_strike = max(unit.next_strike, tick + SWING_TICKS)
    unit.awake_at = unit.next_strike
    if tick < unit.next_strike:
        return
    unit.awake_at = unit.next_strike = tick + (ticks(unit.stats["interval"]) or 1)
    main = unit.skills.main
    if main and unit.target and not unit.stats["disarmed"]:
        release(world, unit, main, None if world.rules.skills[main].target else (unit.target,))


def _wind_up(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    skill_id = unit.casting
    assert skill_id is not None
    if entered:
        world.show(unit)
    if entered or unit.cast_ends is None:
        unit.cast_ends = world.tick + ticks(skill_of(world, skill_id).windup)
    unit.awake_at = unit.cast_ends
    if world.tick < unit.cast_ends:
        return
    unit.casting = unit.cast_ends = None
    release(world, unit, skill_id)
    if skill_id == unit.skills.manual:
        world.events.append({"e": "recharge", "unit": unit.uid, "ready": unit.ready_at.get(skill_id, 0)})


def _fall(world: "LaneWorld", unit: LaneUnit, entered: bool) -> None:
    unit.casting = None
    if entered and unit.skills.dead:
        release(world, unit, unit.skills.dead)


ACTIONS: dict[str, Callable[["LaneWorld", LaneUnit, bool], None]] = {
    states.FIXED: _stay_fixed,
    states.IDLE: _wait,
    **dict.fromkeys(states.MOVING, _stride),
    states.ATTACK: _attack,
    states.SKILL: _wind_up,
    states.DEAD: _fall,
}
