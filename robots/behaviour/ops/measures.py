"""Ops that measure: assertions, timers, counters and rates."""

from __future__ import annotations

import math
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Step
from robots.behaviour.errors import MissingValue
from robots.behaviour.values import as_text, getter, references
from robots.client.errors import RowError, ScriptError

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def assert_(binder: Binder, when: Any, args: Any = None, name: str | None = None) -> Step:
    holds = binder.condition(when, args)
    title = name or f"assert {binder.row}"
    binder.facts.requests.append(title)
    statement = as_text(when) if args is None else f"{when} {as_text(args)}"
    # To show a `$random` value would be to draw another.
    shown = ["$" + ".".join(it) for it in references([when, args]) if it[0] != "random"]
    seen = {dotted: getter(dotted) for dotted in shown}

    def assert_that(robot: Robot) -> None:
        try:
            if holds(robot):
                robot.runtime.recorder.passed(title)
                return
            reason = ", ".join(f"{dotted} is {_shown(read(robot))}" for dotted, read in seen.items())
        except MissingValue as missing:
            # The server left out what the row asserts on.
            reason = str(missing)
        raise robot.runtime.accounting.fail(RowError(f"{statement} does not hold. {reason}".strip()), title)

    return assert_that


def timer_start(binder: Binder, name: str) -> Step:
    read_name = binder.name(name)

    def start(robot: Robot) -> None:
        robot.runtime.timers[read_name(robot)] = perf_counter()

    return start


def timer_stop(binder: Binder, name: str) -> Step:
    read_name = binder.name(name, binder.facts.timers)

    def stop(robot: Robot) -> None:
        timer = read_name(robot)
        if timer not in robot.runtime.timers:
            raise ScriptError(f'timer "{timer}" was not started.')
        robot.record_time(timer, perf_counter() - robot.runtime.timers.pop(timer))

    return stop


def count(binder: Binder, name: str, amount: float = 1) -> Step:
    read_name, read_amount = binder.name(name, binder.facts.counters), binder.converted(amount, _number)
    return lambda robot: robot.count(read_name(robot), read_amount(robot))


def rate(binder: Binder, name: str, when: Any, args: Any = None) -> Step:
    read_name = binder.name(name, binder.facts.rates)
    hit = binder.value(when) if isinstance(when, bool) else binder.condition(when, args)
    return lambda robot: robot.rate(read_name(robot), hit(robot))


def _shown(value: Any) -> str:
    """Quoted, or the text "10" would seem to equal 10."""
    return f'"{value}"' if isinstance(value, str) else as_text(value)


def _number(amount: Any) -> Any:
    if type(amount) not in (int, float) or not math.isfinite(amount):
        raise ValueError(f"an amount must be a number, not {amount!r}.")
    return amount
