"""Robot types and their states."""

from collections.abc import Collection
from typing import Any

from robots.behaviour import bind_condition
from robots.behaviour.definitions import IDLE, Condition, PartyRule, RobotType, State
from robots.files import quote, suggest
from robots.scenario.links import Links
from robots.scenario.spec import RobotSpec, StateSpec
from robots.scenario.streams import build_streams


def build_robot_types(links: Links) -> dict[str, RobotType]:
    source = links.source
    types = {str(name): _robot_type(name, links) for name in source.names("robots")}
    if types and not any(kind.weight for kind in types.values()):
        source.error(("robots",), "all weights of the robot types are 0, so no robot can start.")
    return types


def _robot_type(name: Any, links: Links) -> RobotType:
    source, keys = links.source, ("robots", name)
    spec = source.salvage(RobotSpec, *keys)
    written = source.names(*keys, "states")
    names = [str(state) for state in written]
    for key, state in (("start", spec.start), ("home", spec.home)):
        if state is not None and names:
            _check_state(state, names, f"{key} is", (*keys, key), links)
    return RobotType(
        name=str(name),
        states={str(state): _state(names, (*keys, "states", state), links) for state in written},
        weight=spec.weight,
        login=links.routine(spec.login, *keys, "login"),
        logout=links.routine(spec.logout, *keys, "logout"),
        interval_s=spec.interval,
        cadence_s=spec.cadence,
        start=spec.start,
        home=spec.home,
        rounds=spec.rounds,
        session_s=spec.session,
        offline_s=spec.offline,
        party=PartyRule(spec.party.size, spec.party.timeout) if spec.party else None,
        streams=build_streams(spec.streams, (*keys, "streams"), _guard, links),
    )


def _state(names: list[str], keys: tuple[Any, ...], links: Links) -> State:
    source, name = links.source, str(keys[-1])
    is_bare = source.document.get(*keys) is None
    spec = StateSpec() if is_bare else source.salvage(StateSpec, *keys)
    subject = f"state {quote(name)}"
    for following in spec.next:
        _check_state(following, [*names, IDLE], f"{subject} goes to", (*keys, "next", following), links)
    handler = None if spec.path else links.imported.plugins.state_handler(spec.handler or name)
    if not (spec.path or handler) and source.is_sound(*keys) and links.imported.is_complete:
        advice = suggest(spec.handler or name, links.imported.plugins.of("state"))
        lacks = "" if spec.handler else f"{subject} has no path, and "
        source.error(
            (*keys, "handler"), f"{lacks}there is no @state function {quote(spec.handler or name)}.{advice}"
        )
    return State(
        name=name,
        weight=spec.weight,
        paths=tuple(links.path(row, subject, *keys, "path", index) for index, row in enumerate(spec.path)),
        handler=handler,
        next=spec.next,
        when=None if spec.when is None else _guard(spec.when, (*keys, "when"), links),
        max_steps=spec.max_steps,
        streams=build_streams(spec.streams, (*keys, "streams"), _guard, links),
    )


def _check_state(name: str, names: Collection[str], lead: str, keys: tuple[Any, ...], links: Links) -> None:
    if name not in names:
        links.source.error(keys, f"{lead} {quote(name)}, which is not a state.{suggest(name, names)}")


def _guard(when: Any, keys: tuple[Any, ...], links: Links) -> Condition | None:
    try:
        condition, facts = bind_condition(when, links.imported.plugins)
    except ValueError as error:
        if links.imported.is_complete:
            links.source.error(keys, f"when: {error}")
        return None
    links.uses.append((links.source.locate(*keys), facts))
    return condition
