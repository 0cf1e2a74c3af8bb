"""Ops that talk to the server."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import MAIN, Step
from robots.behaviour.event_types import FixedMessage
from robots.behaviour.flow import Jump
from robots.behaviour.inbox import check_since
from robots.behaviour.matching import COMPARISONS
from robots.behaviour.values import Getter, body_at_load, references
from robots.client.requests import Call, Request, allowed_codes

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def call(
    binder: Binder,
    name: Any,
    body: Any = None,
    save: str | None = None,
    keep: str | None = None,
    timeout: Any = None,
    reply: str | int | None = None,
    allow: Any = None,
    connection: str = MAIN,
    waiting: bool = False,
    wait: bool = True,
) -> Step:
    read_name = _message(binder, connection, name, body)
    read_body, known_body = binder.body(body)
    binder.facts.blocks |= waiting
    read_timeout, store = binder.timeout(timeout), binder.store(save, keep)
    binder.name(name, binder.facts.calls)
    codes = allowed_codes(allow)
    reply_name = None if reply is None else str(reply)
    if reply_name:
        binder.facts.awaited.append(reply_name)
    binder.facts.allowed += [(connection, str(name), reply_name, code) for code in sorted(codes)]
    if not references(name):
        binder.facts.called = connection, str(name), reply_name

    is_fixed = known_body is not None and not references(name)
    fixed = FixedMessage(read_name(_NOBODY), known_body) if is_fixed else None

    def describe(robot: Robot) -> Call:
        return Call(read_name(robot), read_timeout(robot), reply_name, codes, waiting, store, fixed)

    # This is the busiest row of any run, so whatever is known at load is worked out there.
    known_call = None if references([name, timeout]) else describe(_NOBODY)

    def start_call(robot: Robot) -> Request:
        connections = robot.runtime.connections
        link = connections.by_name.get(connection) or connections.get(connection)
        return link.start(known_call or describe(robot), read_body(robot) if read_body else known_body)

    def make_special_call(robot: Robot) -> None:
        link = robot.runtime.connections.get(connection)
        make = link.request if wait else link.start_and_play_on
        make(describe(robot), read_body(robot) if read_body else known_body)

    return start_call if wait and not waiting else make_special_call


def await_replies(binder: Binder, connection: str = MAIN) -> Step:
    binder.connection(connection)
    return lambda robot: robot.runtime.connections.get(connection).settle()


def send(binder: Binder, name: Any, body: Any = None, connection: str = MAIN) -> Step:
    read_name = _message(binder, connection, name, body)
    read_body, known_body = binder.body(body)

    def send_message(robot: Robot) -> None:
        robot.runtime.connections.get(connection).send(
            read_name(robot), read_body(robot) if read_body else known_body
        )

    return send_message


def expect(
    binder: Binder,
    name: Any,
    where: dict[str, Any] | None = None,
    timeout: Any = None,
    since: str | None = None,
    save: str | None = None,
    keep: str | None = None,
    waiting: bool = False,
    measure: str | None = None,
    allow: Any = None,
) -> Step:
    check_since(since)
    if allowed_codes(allow) and not measure:
        raise ValueError("allow goes with measure, since only a measured push can be a refusal.")
    facts = binder.facts
    names = list(name) if isinstance(name, list | dict) else [name]
    if not names:
        raise ValueError("name at least one push.")
    jumps: list[Jump | None] = [None] * len(names)
    if isinstance(name, dict):
        jumps = [None if row is None else binder.jump(row) for row in name.values()]
        facts.falls_through = None in jumps
    notes = [facts.awaited, facts.lasting] if since in ("call", "login") else [facts.awaited]
    read_names = [binder.name(one, *notes) for one in names]
    facts.requests.append(measure or " or ".join(map(str, names)))
    if not references(names):
        facts.expected = list(map(str, names))
        facts.matched = [str(key) for key in where or () if not references(key) and key not in COMPARISONS]
    if measure and not waiting:
        facts.measures.append(measure)
    read_where, read_timeout, store = binder.where(where), binder.timeout(timeout), binder.store(save, keep)

    def expect_push(robot: Robot) -> Jump | None:
        wanted = [read(robot) for read in read_names]
        found, body = robot.expect_any(
            wanted,
            read_where(robot),
            timeout=read_timeout(robot),
            since=since,
            waiting=waiting,
            measure=measure,
            allow=allow,
        )
        if store:
            store(robot, body)
        return jumps[wanted.index(found)]

    return expect_push


# Stands in for the robot where a value is known to hold no `$value`.
_NOBODY: Any = None


def _message(binder: Binder, connection: str, name: Any, body: Any) -> Getter:
    read_name = binder.name(name, binder.facts.requests)
    binder.connection(connection)
    if not references(name):
        binder.facts.messages.append((connection, read_name(_NOBODY), body_at_load(body)))
    return read_name
