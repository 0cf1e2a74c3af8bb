"""What the robots did against what the scenario lets them do: the state mix, and the graph of rows."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from robots.metrics.outline import END, FAILED, Outline, RobotOutline, RowOutline
from robots.metrics.slice import Slice
from robots.render.graph import Edge, Graph, GraphNode

IDLE = "idle"
# Enough for any chain of states to forget where it started.
MIXING_STEPS = 400


@dataclass(frozen=True)
class StateShare:
    name: str
    count: int
    observed: float
    intended: float
    guarded: bool


def intended_mix(robot: RobotOutline) -> dict[str, float]:
    """Each state's share of a long run, if every guard holds and no row or handler picks a state."""
    from_idle = {robot.home: 1.0} if robot.home else _shares({s.name: s.weight for s in robot.states})
    moves = {IDLE: from_idle} | {state.name: _shares(state.next) or {IDLE: 1.0} for state in robot.states}
    spread = {robot.start or IDLE: 1.0}
    for _ in range(MIXING_STEPS):
        # Half stays put at each step, so that a fixed cycle settles instead of going round.
        moved = {name: share / 2 for name, share in spread.items()}
        for name, share in spread.items():
            for target, chance in moves.get(name, {}).items():
                moved[target] = moved.get(target, 0.0) + share * chance / 2
        spread = moved
    return _shares({state.name: spread.get(state.name, 0.0) for state in robot.states})


def _shares(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()} if total else {}


def state_mix(robot: RobotOutline, totals: Slice) -> list[StateShare]:
    seen = totals.states.get(robot.name, {})
    counts = {state.name: seen.get(state.name, 0) for state in robot.states}
    visits, intended = sum(counts.values()) or 1, intended_mix(robot)
    return [
        StateShare(s.name, counts[s.name], counts[s.name] / visits, intended.get(s.name, 0.0), s.guarded)
        for s in robot.states
    ]


def _times_left(row: RowOutline, totals: Slice) -> int:
    """A row takes two edges in one visit when it enters a sub-path, or fails and goes to `on_error`."""
    taken = totals.edges.get(row.id, {})
    if row.subpaths:
        return sum(taken.get(target, 0) for target in (*row.subpaths, FAILED))
    return sum(taken.values()) - (taken.get(FAILED, 0) if row.on_error is not None else 0)


def row_counts(outline: Outline, totals: Slice) -> Counter[str]:
    """How often each row ran. One that was entered and still running at the end counts too."""
    left = Counter({row.id: _times_left(row, totals) for row in outline.rows})
    entered: Counter[str] = Counter()
    for exits in totals.edges.values():
        entered.update(exits)
    return left | entered


def never_reached(outline: Outline, totals: Slice) -> tuple[list[RowOutline], list[tuple[RowOutline, str]]]:
    """The rows that never ran; and of those that ran, the branches never taken."""
    counts = row_counts(outline, totals)
    branches = [
        (row, target)
        for row in outline.rows
        if row.id in totals.edges and len(row.exits) > 1
        for target in row.exits
        if target not in totals.edges[row.id]
    ]
    return [row for row in outline.rows if not counts[row.id]], branches


def outline_graph(outline: Outline, totals: Slice | None = None, robot_types: bool = True) -> Graph:
    """Robot types, states and rows; with `totals`, counted and with what was never reached marked.

    Without `robot_types`, each state and its rows stand apart, which suits a page better than one wide tree.
    """
    parts = [part for robot in outline.robots for part in _robot_parts(robot, totals, robot_types)]
    counts = row_counts(outline, totals) if totals else Counter()
    for row in outline.rows:
        parts += _row_parts(row, totals, counts[row.id])
    return Graph([p for p in parts if isinstance(p, GraphNode)], [p for p in parts if isinstance(p, Edge)])


def _times(count: int) -> str:
    return f"{count:,}×" if count else "never reached"


def _robot_parts(robot: RobotOutline, totals: Slice | None, robot_types: bool) -> Iterator[GraphNode | Edge]:
    root = f"robot\n{robot.name}"
    if robot_types:
        yield GraphNode(root, robot.name, "robot type", "round")
    elif robot.login:
        yield GraphNode(root, "log in", robot.name, "round")
    if robot.login:
        yield Edge(root, f"row\n{robot.login}", "login" * robot_types)
    weights = _shares({state.name: state.weight for state in robot.states})
    for state in robot.states:
        node = f"{root}\n{state.name}"
        count = totals.states.get(robot.name, {}).get(state.name, 0) if totals else 0
        detail = [] if robot_types else [robot.name]
        detail += [_times(count)] if totals else ["guarded"] * state.guarded
        if state.next and not robot_types:
            detail.append(f"then {', '.join(state.next)}")
        yield GraphNode(
            node, state.name, " · ".join(detail), "round", missed=totals is not None and not count
        )
        yield from (Edge(node, f"row\n{path}") for path in dict.fromkeys(state.paths))
        if not robot_types:
            continue
        ways_in = [way for way, name in (("start", robot.start), ("home", robot.home)) if name == state.name]
        if state.weight and not robot.home:
            ways_in.append(f"{weights[state.name]:.0%}")
        if ways_in:
            yield Edge(root, node, ", ".join(ways_in))
        for target, share in _shares(state.next).items():
            yield Edge(node, f"{root}\n{target}", "then" if share == 1 else f"then {share:.0%}")


def _row_parts(row: RowOutline, totals: Slice | None, count: int) -> Iterator[GraphNode | Edge]:
    node = f"row\n{row.id}"
    taken = totals.edges.get(row.id, {}) if totals else {}
    heading = [row.id, _times(count)] if totals else [row.id]
    if FAILED in taken:
        heading.append(f"{taken[FAILED]:,} failed")
    yield GraphNode(
        node, f"{row.op} {row.label}".strip(), " · ".join(heading), missed=totals is not None and not count
    )
    exits = {target: "" for target in taken if target != FAILED} | row.exits
    branches = len(exits) > 1
    for target, label in exits.items():
        missed = totals is not None and target not in taken
        if totals and branches:
            label = f"{label} · {taken.get(target, 0):,}×".removeprefix(" · ")
        if target != END:
            yield Edge(node, f"row\n{target}", label, missed)
        elif branches:
            yield GraphNode(f"end\n{row.id}", "end", missed=missed)
            yield Edge(node, f"end\n{row.id}", label, missed)
