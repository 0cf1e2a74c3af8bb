"""Ops by which the members of a party keep in step."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Step
from robots.behaviour.party import PARTY_FIELDS

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def barrier(binder: Binder, name: str = "barrier", timeout: Any = None) -> Step:
    binder.facts.needs_party = True
    read_timeout = binder.timeout(timeout)
    return lambda robot: robot.barrier(name, timeout=read_timeout(robot))


def share(binder: Binder, name: str, value: Any = None, timeout: Any = None) -> Step:
    if name in PARTY_FIELDS:
        raise ValueError(f"$party.{name} is taken; choose another name.")
    binder.facts.needs_party = True
    read_value, read_timeout = binder.value(value), binder.timeout(timeout)

    def share_value(robot: Robot) -> None:
        # Only the leader knows the value, so only the leader looks it up.
        given = read_value(robot) if robot.party.get("is_leader") else None
        robot.share(name, given, timeout=read_timeout(robot))

    return share_value
