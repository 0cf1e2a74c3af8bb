"""Nodes that wrap one child, and the built-in nodes that have none."""

from __future__ import annotations

from robots.ai.composites import Children, halt_all
from robots.ai.context import (
    FAILURE,
    RUNNING,
    SUCCESS,
    TIME_TOLERANCE,
    Compiled,
    Context,
    Status,
    halt_nothing,
)


def constant(value: Status | float, slot: int, children: Children) -> Compiled:
    return Compiled(lambda context: value, halt_nothing)


def wait(slot: int, children: Children, span: tuple[float, float]) -> Compiled:
    low, high = span

    def tick(context: Context) -> Status:
        slots = context.slots
        if slot not in slots:
            # A fixed wait draws nothing, so it leaves the owner's later choices as they are.
            slots[slot] = context.now + (low if low == high else context.random.uniform(low, high))
        if context.now + TIME_TOLERANCE < slots[slot]:
            return RUNNING
        del slots[slot]
        return SUCCESS

    return Compiled(tick, halt_all(slot, children))


def subtree(slot: int, children: Children) -> Compiled:
    return children[0]


def remap(on_success: Status, on_failure: Status, slot: int, children: Children) -> Compiled:
    child, halt = children[0]

    def tick(context: Context) -> Status:
        status: Status = child(context)
        if status is RUNNING:
            return RUNNING
        return on_success if status is SUCCESS else on_failure

    return Compiled(tick, halt)


def chance(slot: int, children: Children, p: float) -> Compiled:
    child = children[0].tick

    def tick(context: Context) -> Status:
        if not context.slots.pop(slot, False) and context.random.random() >= p:
            return FAILURE
        status: Status = child(context)
        if status is RUNNING:
            context.slots[slot] = True
        return status

    return Compiled(tick, halt_all(slot, children))


def cooldown(slot: int, children: Children, time: float = float("inf")) -> Compiled:
    """The slot is when the child may run again. It outlives a halt, which must not cut the wait short."""
    child, halt = children[0]

    def tick(context: Context) -> Status:
        if context.now + TIME_TOLERANCE < context.slots.get(slot, context.now):
            return FAILURE
        status: Status = child(context)
        if status is SUCCESS:
            context.slots[slot] = context.now + time
        return status

    return Compiled(tick, halt)


def timeout(slot: int, children: Children, time: float) -> Compiled:
    child, halt = children[0].tick, halt_all(slot, children)

    def tick(context: Context) -> Status:
        deadline = context.slots.pop(slot, None)
        if deadline is None:
            deadline = context.now + time
        elif context.now + TIME_TOLERANCE >= deadline:
            halt(context)
            return FAILURE
        status: Status = child(context)
        if status is RUNNING:
            context.slots[slot] = deadline
        return status

    return Compiled(tick, halt)


def loop(carry_on: Status, slot: int, children: Children, times: int | None) -> Compiled:
    """Run the child again while it returns `carry_on`. An endless loop takes one turn a tick."""
    child = children[0].tick

    def endless(context: Context) -> Status:
        status: Status = child(context)
        return RUNNING if status is carry_on else status

    def counted(context: Context) -> Status:
        for left in range(context.slots.pop(slot, times), 0, -1):
            status: Status = child(context)
            if status is RUNNING:
                context.slots[slot] = left
            if status is not carry_on:
                return status
        return carry_on

    return Compiled(endless if times is None else counted, halt_all(slot, children))
