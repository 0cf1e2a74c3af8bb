"""Which rows and states a robot can get to."""

from typing import Any

from robots.behaviour.definitions import IDLE, Playbook, RobotType, Row, rows_from
from robots.files import quote, suggest
from robots.scenario.links import Links


def check_reach(playbook: Playbook, named: frozenset[str], links: Links) -> list[Row]:
    """Report what cannot be reached or chosen, and return the rows that can run."""
    source = links.source
    for key, kind in zip(source.names("robots"), playbook.types.values(), strict=False):
        _check_type(kind, playbook, named, ("robots", key), links)
    if not links.is_all_read or not source.is_sound("robots"):
        return list(playbook.rows.values())
    reached = list(rows_from([*links.entries, *named], playbook.rows))
    for row in playbook.rows.keys() - {row.id for row in reached}:
        message = f"row {quote(row)} is unreachable: no state or row leads to it."
        source.problems.warn(links.tables.written[row].locate("id"), message)
    # Behind a dangling `next`, a row is out of reach only until that is mended.
    return list(playbook.rows.values()) if source.problems.errors else reached


def _check_type(
    kind: RobotType, playbook: Playbook, named: frozenset[str], keys: tuple[Any, ...], links: Links
) -> None:
    source = links.source
    paths = [path for state in kind.states.values() for path in state.paths]
    rows = list(rows_from([kind.login, kind.logout, *paths], playbook.rows))
    for row in rows:
        _check_row_for(kind, row, keys, links)
    steering = ("start", "home", *(["states"] if kind.start else []))
    if not kind.states or not all(source.is_sound(*keys, key) for key in steering):
        return
    if not any(state.weight for state in kind.states.values()) and _needs_a_choice(kind, playbook):
        message = f"all weights of {quote(kind.name)} are 0, so an idle robot has no state to pick."
        source.error((*keys, "states"), message)
    elif links.is_all_read and source.is_sound(*keys):
        wanted = {kind.start, kind.home, *named, *(name for row in rows for name in row.facts.states)}
        wanted |= {name for state in kind.states.values() for name, weight in state.next.items() if weight}
        for state in kind.states.values():
            if not state.weight and state.name not in wanted:
                message = f"state {quote(state.name)} is unreachable: its weight is 0 and nothing names it."
                source.warn((*keys, "states", state.name), message)


def _check_row_for(kind: RobotType, row: Row, keys: tuple[Any, ...], links: Links) -> None:
    location = links.tables.written[row.id].locate("param")
    for name in row.facts.states:
        if name not in kind.states and name != IDLE:
            message = (
                f"row {quote(row.id)} goes to {quote(name)}, which is not a state of {quote(kind.name)}."
            )
            links.source.problems.add(location, message + suggest(name, kind.states))
    if row.facts.needs_party and "party" not in links.source.names(*keys):
        message = (
            f"row {quote(row.id)} needs a party. Give {quote(kind.name)} one, like `party: {{size: 2}}`."
        )
        links.source.problems.add(location, message)


def _needs_a_choice(kind: RobotType, playbook: Playbook) -> bool:
    """Whether a robot is sure to stand idle, with no home to go to."""
    if kind.home:
        return False
    name, seen = kind.start, set()
    while name is not None and name in kind.states and name not in seen:
        seen.add(name)
        state = kind.states[name]
        rows = rows_from(state.paths, playbook.rows)
        may_steer = state.handler or any(row.facts.states or row.facts.open_ended for row in rows)
        if may_steer or len(state.next) > 1 or len(seen) == kind.rounds:
            return False
        name = next(iter(state.next), None)
    return name is None or name == IDLE
