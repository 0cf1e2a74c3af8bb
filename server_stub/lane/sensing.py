"""What a unit knows when it thinks: the facts that the state table reads."""

from math import hypot, inf
from typing import TYPE_CHECKING

from server_stub.lane.casting import begin, can_begin
from server_stub.lane.clock import IDLE_SEARCH_TICKS, SEARCH_TICKS
from server_stub.lane.geometry import Point
from server_stub.lane.states import (
    ATTACK,
    CALLED_AWAY,
    CASTING,
    DETOUR,
    FALLEN,
    HAS_GOAL,
    HAS_TARGET,
    HELD,
    IDLE,
    IN_REACH,
    MOBILE,
    RUN,
)
from server_stub.lane.unit import LaneUnit
from server_stub.rules.cast import Cast

if TYPE_CHECKING:
    from server_stub.lane.world import LaneWorld

# A fight in progress survives a nudge of this many tiles.
REACH_SLACK = 0.3
ARRIVED = 0.5


def sense(world: "LaneWorld", unit: LaneUnit) -> int:
    """Also leaves in `unit.heading_for` where any step should go."""
    if not unit.alive:
        return FALLEN
    facts = unit.facts
    if facts & HELD or world.tick < unit.deployed_at:
        return HELD
    target = unit.target
    lost = target is not None and (target.hp <= 0 or not target.visible or target.side == unit.side)
    if lost or world.tick >= unit.next_search:
        target = _look_around(world, unit, None if lost else target)
    if unit.casting and not unit.stats["silenced"]:
        return CASTING
    if (unit.errand or unit.leader) and facts & MOBILE and (call := _call(unit)):
        facts |= CALLED_AWAY
        x, y = call
    elif target is not None:
        x, y = target.x, target.y
        gap = hypot(x - unit.x, y - unit.y) - target.radius - unit.reach
        if gap <= 0 or (gap <= REACH_SLACK and unit.state == ATTACK):
            return facts | HAS_TARGET | IN_REACH
        facts |= HAS_TARGET
    elif unit.goal is not None:
        facts |= HAS_GOAL
        x, y = unit.goal.x, unit.goal.y
    else:
        return facts
    terrain = world.terrain
    if terrain.blocked and facts & MOBILE:
        corners = terrain.route((int(unit.x), int(unit.y)), (int(x), int(y)))
        if corners:
            unit.heading_for = corners[0]
            return facts | DETOUR
    unit.heading_for = (x, y)
    return facts


def _call(unit: LaneUnit) -> Point | None:
    """The place of an errand, or of a leader who has got too far away."""
    if unit.errand and unit.distance_to(unit.errand) <= ARRIVED:
        unit.errand = None
    leader = unit.leader
    if unit.errand or leader is None or not leader.alive:
        return unit.errand
    # Once running it closes half the leash, or it would stop and start at every step.
    leash = unit.leash / 2 if unit.state == RUN else unit.leash
    return leader.place if unit.distance_to(leader.place) > leash else None


def _look_around(world: "LaneWorld", unit: LaneUnit, target: LaneUnit | None) -> LaneUnit | None:
    unit.next_search = world.tick + (IDLE_SEARCH_TICKS if unit.state == IDLE else SEARCH_TICKS)
    enemy = 1 - unit.side
    taunter = world.taunter(unit) if unit.taunted_by else None
    if taunter and not taunter.stats["gone"]:
        target = world.units[taunter.uid]
    elif target is None or unit.state != ATTACK:
        spec = unit.spec
        prey = world.landmarks[enemy] if spec.siege else world.teams[enemy]
        target = _nearest(unit, prey, unit.stats["sight"]) if unit.skills.main else None
        if target is None and unit.speed and not spec.guards:
            unit.goal = _nearest(unit, world.landmarks[enemy], inf)
    unit.target = target
    for skill_id in unit.skills.auto:
        if can_begin(world, unit, skill_id):
            skill = world.rules.skills[skill_id]
            if skill.target.select(Cast(world, unit, ())) if skill.target else target:
                begin(unit, skill_id)
    return target


def _nearest(unit: LaneUnit, others: list[LaneUnit], within: float) -> LaneUnit | None:
    x, y = unit.x, unit.y
    nearest = None
    for other in others:
        dy = other.y - y
        # The map is long and narrow, so this alone rules out most units.
        if dy < within and -dy < within:
            distance = hypot(other.x - x, dy)
            if distance < within and other.visible and other.hp > 0:
                nearest, within = other, distance
    return nearest
