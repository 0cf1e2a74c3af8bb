"""A playbook's shape, for `sparring graph` and for the graph in a run's report."""

from typing import Any

from robots.behaviour import row_id
from robots.behaviour.definitions import Playbook, RobotType, Row
from robots.behaviour.values import as_text
from robots.metrics.outline import Outline, RobotOutline, RowOutline, StateOutline
from robots.scenario.path_tables import Tables


def outline(playbook: Playbook, tables: Tables) -> Outline:
    return Outline(
        robots=tuple(map(_robot, playbook.types.values())),
        rows=tuple(_row(row, tables.written[row.id].spec.param) for row in playbook.rows.values()),
    )


def _robot(kind: RobotType) -> RobotOutline:
    states = tuple(
        StateOutline(state.name, state.weight, state.paths, dict(state.next), guarded=state.when is not None)
        for state in kind.states.values()
    )
    login = kind.login if isinstance(kind.login, str) else None
    return RobotOutline(kind.name, kind.weight, states, login, kind.start, kind.home)


def _row(row: Row, param: Any) -> RowOutline:
    facts = row.facts
    names = facts.requests or facts.states or facts.timers or facts.counters or facts.rates or facts.files
    names = names or [f"to {as_text(walk.to)}" for walk in facts.walks]
    exits = {row.next: ""} if facts.falls_through else {}
    exits |= dict.fromkeys(facts.subpaths, "sub-path")
    labels = _jump_labels(row.op, param)
    exits |= {jump: labels.get(jump, "if true" if row.op == "check" else "") for jump in facts.jumps}
    if row.on_error is not None:
        exits.setdefault(row.on_error, "on error")
    return RowOutline(
        row.id,
        row.op,
        ", ".join(names),
        str(row.where),
        exits,
        subpaths=tuple(facts.subpaths),
        on_error=row.on_error,
    )


def _jump_labels(op: str, param: Any) -> dict[str, str]:
    """A branch's weights, or the names that an expect waits for, by the row that each leads to."""
    first = param[0] if isinstance(param, list) and param else param
    choices = first.get("weights", first.get("name", first)) if isinstance(first, dict) else None
    if not isinstance(choices, dict):
        return {}
    if op == "branch":
        return {row_id(row): f"weight {weight}" for row, weight in choices.items()}
    if op == "expect":
        return {row_id(row): str(name) for name, row in choices.items() if isinstance(row, int | float | str)}
    return {}
