"""A* for a corridor of triangles, and a string pulled tight in it. Heights come last.

Each function is a generator that yields every few microseconds, so that a caller can do a search in slices.
"""

from collections.abc import Generator
from heapq import heappop, heappush
from itertools import pairwise
from math import dist, hypot
from typing import Any, TypeVar

from robots.ai.navigation.graph import Graph, Portal
from robots.ai.navigation.places import Place
from robots.ai.navigation.points import Point

T = TypeVar("T")
Steps = Generator[None, None, T]
# A portal, and the trail that led to it.
Trail = tuple[Portal, Any]
# The index of the portal in the corridor at which the string bends, and where.
Corner = tuple[int, Point]

# The way from portal to portal is a little longer than the tight one. Without this weight on the distance
# that is left, A* would look at every way that is about as long.
GREED = 1.15
_STRAIGHTENINGS = 3


def find_route(graph: Graph, start: Place, goal: Place) -> Steps[list[Point]]:
    """Both must be on one island."""
    # Each end is a portal of no width.
    first, last = (start.triangle, start.point, start.point), (goal.triangle, goal.point, goal.point)
    if (corridor := (yield from _straight_corridor(graph, start, goal))) is None:
        corridor = yield from _search(graph, start, goal)
    corridor = [first, *corridor, last]
    corners = yield from _pull_tight(corridor, graph.tolerance)
    for _ in range(_STRAIGHTENINGS):
        shorter = yield from _straighten(graph, corridor, corners)
        if shorter is None:
            break
        corridor = [first, *_without_loops(start.triangle, shorter), last]
        corners = yield from _pull_tight(corridor, graph.tolerance)
    return (yield from _follow_ground(corridor, corners, graph.tolerance))


def _search(graph: Graph, start: Place, goal: Place) -> Steps[list[Portal]]:
    """Each portal is crossed at the point that is best for going on to the goal."""
    portals, (goal_triangle, end) = graph.portals, goal
    goal_u, goal_v, _ = end
    entered: set[int] = set()
    pushed = 0
    frontier: list[tuple[float, int, float, Point, Trail]] = [
        (0.0, 0, 0.0, start.point, ((start.triangle, start.point, start.point), None))
    ]
    while True:
        _, _, cost, point, trail = heappop(frontier)
        triangle = trail[0][0]
        if triangle == goal_triangle:
            return _unwind(trail)[1:]
        if triangle in entered:
            continue
        entered.add(triangle)
        u, v, _ = point
        for portal in portals[triangle]:
            other, (left_u, left_v, left_h), (right_u, right_v, right_h) = portal
            if other in entered:
                continue
            du, dv = right_u - left_u, right_v - left_v
            before = abs((u - left_u) * dv - (v - left_v) * du)
            after = abs((goal_u - left_u) * dv - (goal_v - left_v) * du)
            lean = before / (before + after) if before else 0.0
            along = (u + lean * (goal_u - u) - left_u) * du + (v + lean * (goal_v - v) - left_v) * dv
            share = along / (du * du + dv * dv) if along > 0 else 0.0
            if share > 1:
                share = 1.0
            crossing = left_u + share * du, left_v + share * dv, left_h + share * (right_h - left_h)
            so_far = cost + dist(point, crossing)
            pushed -= 1
            heappush(
                frontier, (so_far + GREED * dist(crossing, end), pushed, so_far, crossing, (portal, trail))
            )
        yield


def _straight_corridor(graph: Graph, start: Place, goal: Place) -> Steps[list[Portal] | None]:
    """The portals that a straight line touches, if it stays on the mesh."""
    (u, v, _), (goal_u, goal_v, _) = start.point, goal.point
    length = hypot(goal_u - u, goal_v - v)
    du, dv = ((goal_u - u) / length, (goal_v - v) / length) if length else (1.0, 0.0)
    slack = graph.tolerance / 1000
    seen = {start.triangle}
    waiting: list[Trail] = [((start.triangle, start.point, start.point), None)]
    for trail in waiting:
        if trail[0][0] == goal.triangle:
            return _unwind(trail)[1:]
        for portal in graph.portals[trail[0][0]]:
            other, left, right = portal
            if other in seen:
                continue
            left_side = du * (left[1] - v) - dv * (left[0] - u)
            right_side = du * (right[1] - v) - dv * (right[0] - u)
            if (left_side > slack and right_side > slack) or (left_side < -slack and right_side < -slack):
                continue
            near = du * (left[0] - u) + dv * (left[1] - v)
            far = du * (right[0] - u) + dv * (right[1] - v)
            if abs(left_side - right_side) > 2 * slack:
                near = far = near + (far - near) * left_side / (left_side - right_side)
            if max(near, far) >= -slack and min(near, far) <= length + slack:
                seen.add(other)
                waiting.append((portal, trail))
        yield
    return None


def _pull_tight(corridor: list[Portal], tolerance: float) -> Steps[list[Corner]]:
    """The funnel algorithm: its sides close in from portal to portal, and where they cross is a corner."""
    corners = [(0, corridor[0][1])]
    while True:
        left_at = right_at = corners[-1][0]
        u, v, _ = corners[-1][1]
        left_u = left_v = right_u = right_v = 0.0
        for index in range(left_at + 1, len(corridor)):
            _, left, right = corridor[index]
            next_left_u, next_left_v, next_right_u, next_right_v = (
                left[0] - u,
                left[1] - v,
                right[0] - u,
                right[1] - v,
            )
            # A portal that the last corner lies on has no side to narrow the funnel from.
            if not (left_u or left_v or right_u or right_v) and _is_on(left, right, u, v, tolerance):
                continue
            if right_u * next_right_v - right_v * next_right_u >= 0:
                if left_u * next_right_v - left_v * next_right_u > 0:
                    corners.append((left_at, corridor[left_at][1]))
                    break
                right_u, right_v, right_at = next_right_u, next_right_v, index
            if left_u * next_left_v - left_v * next_left_u <= 0:
                if right_u * next_left_v - right_v * next_left_u < 0:
                    corners.append((right_at, corridor[right_at][2]))
                    break
                left_u, left_v, left_at = next_left_u, next_left_v, index
            yield
        else:
            return [*corners, (len(corridor) - 1, corridor[-1][1])]


def _is_on(left: Point, right: Point, u: float, v: float, tolerance: float) -> bool:
    du, dv = right[0] - left[0], right[1] - left[1]
    along = (u - left[0]) * du + (v - left[1]) * dv
    share = min(along / (du * du + dv * dv), 1.0) if along > 0 else 0.0
    return hypot(left[0] + share * du - u, left[1] + share * dv - v) <= tolerance


def _straighten(graph: Graph, corridor: list[Portal], corners: list[Corner]) -> Steps[list[Portal] | None]:
    """A corridor also bends round vertices in open ground. This one skips them; None if there are none."""
    places = [Place(corridor[index][0], point) for index, point in corners]
    shorter: list[Portal] = []
    has_skipped, at = False, 0
    while at < len(corners) - 1:
        reached, part = at + 1, corridor[corners[at][0] + 1 : corners[at + 1][0] + 1]
        stride = 1
        while reached + stride < len(corners):
            straight = yield from _straight_corridor(graph, places[at], places[reached + stride])
            if straight is not None:
                reached, part, has_skipped, stride = reached + stride, straight, True, 2 * stride
            elif stride > 1:
                stride = 1
            else:
                break
        shorter += part
        at = reached
    return shorter if has_skipped else None


def _follow_ground(corridor: list[Portal], corners: list[Corner], tolerance: float) -> Steps[list[Point]]:
    """The corners, and between them each point at which the slope changes."""
    points = [corners[0][1]]
    for (begin, start), (end, finish) in pairwise(corners):
        u, v, height = start
        du, dv = finish[0] - u, finish[1] - v
        length = hypot(du, dv)
        # Shares of the leg, each with the height there.
        profile = [(0.0, height)]
        for _, left, right in corridor[begin + 1 : end] if length > tolerance else ():
            left_side = du * (left[1] - v) - dv * (left[0] - u)
            right_side = du * (right[1] - v) - dv * (right[0] - u)
            if abs(left_side - right_side) > tolerance * length / 1000:
                across = min(max(left_side / (left_side - right_side), 0.0), 1.0)
                crossings = [[a + across * (b - a) for a, b in zip(left, right, strict=True)]]
            else:
                crossings = [list(left), list(right)]
            for at_u, at_v, at_height in crossings:
                share = ((at_u - u) * du + (at_v - v) * dv) / (length * length)
                if tolerance < share * length < length - tolerance:
                    profile.append((share, at_height))
            yield
        profile.sort()
        profile.append((1.0, finish[2]))
        kept = profile[0]
        for (share, height), (next_share, next_height) in pairwise(profile[1:]):
            if (next_share - share) * length < tolerance / 1000:
                continue
            level = kept[1] + (next_height - kept[1]) * (share - kept[0]) / (next_share - kept[0])
            if abs(height - level) > tolerance / 1000:
                kept = share, height
                points.append((u + share * du, v + share * dv, height))
            yield
        points.append(finish)
    return points


def _unwind(trail: Trail | None) -> list[Portal]:
    portals = []
    while trail:
        portal, trail = trail
        portals.append(portal)
    return portals[::-1]


def _without_loops(first_triangle: int, corridor: list[Portal]) -> list[Portal]:
    last_entered = {portal[0]: index for index, portal in enumerate(corridor)}
    kept, index = [], last_entered.get(first_triangle, -1) + 1
    while index < len(corridor):
        kept.append(corridor[index])
        index = last_entered[corridor[index][0]] + 1
    return kept
