"""Ops that move a robot. The scenario checks their points against its mesh, once that is loaded."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Step
from robots.behaviour.walking import Walk

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder


def walk(
    binder: Binder,
    to: Any,
    speed: float | None = None,
    wait: bool = True,
    within: float | None = None,
    nearest: bool = False,
) -> Step:
    binder.facts.walks.append(Walk(to, speed, within, nearest))
    read = binder.value({"to": to, "speed": speed, "wait": wait, "within": within, "nearest": nearest})
    return lambda robot: robot.walk(**read(robot))


def await_arrival(binder: Binder) -> Step:
    return lambda robot: robot.await_arrival()


def stop_walking(binder: Binder) -> Step:
    return lambda robot: robot.stop_walking()
