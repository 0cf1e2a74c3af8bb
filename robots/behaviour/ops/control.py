"""Ops that steer or pace a path."""

from __future__ import annotations

import math
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import Step
from robots.behaviour.flow import END_ID, Jump, Move, row_id
from robots.behaviour.values import as_text
from robots.files import parse_span
from robots.system.chance import draw_index

if TYPE_CHECKING:
    from robots.behaviour.compile.binder import Binder
    from robots.behaviour.robot import Robot


def next_(binder: Binder) -> Step:
    return lambda robot: None


def check(binder: Binder, goto: Any, when: Any, args: Any = None) -> Step:
    jump, holds = binder.jump(goto), binder.condition(when, args)
    return lambda robot: jump if holds(robot) else None


def branch(binder: Binder, weights: Any) -> Step:
    if isinstance(weights, list) and len(weights) == 1 and isinstance(weights[0], dict):
        weights = weights[0]
    pairs = list(weights.items()) if isinstance(weights, dict) else weights
    if not isinstance(pairs, list) or not all(
        isinstance(pair, list | tuple) and len(pair) == 2 for pair in pairs
    ):
        raise ValueError("give each row a weight, as in {10: 3, 20: 1}.")
    for row, weight in pairs:
        if type(weight) not in (int, float) or not 0 <= weight < math.inf:
            raise ValueError(f'the weight of row "{row}" must be a number from 0 up, not {weight!r}.')
    if not any(weight for _, weight in pairs):
        raise ValueError("all weights are 0.")
    jumps = [binder.jump(row) for row, _ in pairs]
    cumulative = list(accumulate(weight for _, weight in pairs))
    binder.facts.falls_through = False
    return lambda robot: jumps[draw_index(robot.random, cumulative)]


def path(binder: Binder, id: Any) -> Step:
    jump = Jump(row_id(id), Move.ENTER)
    if jump.row == END_ID:
        raise ValueError("0 is the end of a path, not a path to enter.")
    binder.facts.subpaths.append(jump.row)
    return lambda robot: jump


def state(binder: Binder, name: str) -> Step:
    read_name = binder.name(name, binder.facts.states)
    leave = Jump(END_ID, Move.LEAVE)
    binder.facts.falls_through = False

    def go_to_state(robot: Robot) -> Jump:
        robot.runtime.position.name_next(read_name(robot))
        return leave

    return go_to_state


def think(binder: Binder, time: Any) -> Step:
    span_s = binder.converted(time, parse_span)
    return lambda robot: robot.runtime.lifecycle.rest(robot.random.uniform(*span_s(robot)))


def say(binder: Binder, text: Any, *more: Any) -> Step:
    words = binder.value([text, *more])
    return lambda robot: robot.say(" ".join(map(as_text, words(robot))))
