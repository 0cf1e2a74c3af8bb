"""Nodes that choose among several children. A node's slot exists only while it is running."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence

from robots.ai.context import FAILURE, RUNNING, SUCCESS, Compiled, Context, Halt, Status, halt_nothing

Children = Sequence[Compiled]


def halt_all(slot: int, children: Children) -> Halt:
    halts = [child.halt for child in children if child.halt is not halt_nothing]

    def halt(context: Context) -> None:
        context.slots.pop(slot, None)
        for halt_child in halts:
            halt_child(context)

    return halt


def resuming(carry_on: Status, slot: int, children: Children) -> Compiled:
    """Go through the children while they return `carry_on`, starting at the one left running."""
    numbered = tuple(enumerate(child.tick for child in children))

    def tick(context: Context) -> Status:
        slots = context.slots
        for index, child in numbered[slots.pop(slot) :] if slot in slots else numbered:
            status: Status = child(context)
            if status is not carry_on:
                if status is RUNNING:
                    slots[slot] = index
                return status
        return carry_on

    return Compiled(tick, halt_all(slot, children))


def reactive(carry_on: Status, slot: int, children: Children) -> Compiled:
    """Start at the first child on every tick, and halt a running child that is no longer reached."""
    numbered = tuple(enumerate(child.tick for child in children))

    def tick(context: Context) -> Status:
        slots = context.slots
        for index, child in numbered:
            status: Status = child(context)
            if status is not carry_on:
                if slot in slots and (was_running := slots.pop(slot)) > index:
                    children[was_running].halt(context)
                if status is RUNNING:
                    slots[slot] = index
                return status
        slots.pop(slot, None)
        return carry_on

    return Compiled(tick, halt_all(slot, children))


def parallel(slot: int, children: Children, need: int) -> Compiled:
    halt = halt_all(slot, children)

    def tick(context: Context) -> Status:
        unfinished, successes = context.slots.pop(slot, None) or (range(len(children)), 0)
        running = []
        for index in unfinished:
            status = children[index].tick(context)
            if status is RUNNING:
                running.append(index)
            elif status is SUCCESS:
                successes += 1
        if successes < need <= successes + len(running):
            context.slots[slot] = (running, successes)
            return RUNNING
        halt(context)
        return SUCCESS if successes >= need else FAILURE

    return Compiled(tick, halt)


def branch(slot: int, children: Children) -> Compiled:
    """The children are the condition, the `then` and perhaps the `else`."""
    condition, then, *otherwise = (child.tick for child in children)

    def tick(context: Context) -> Status:
        taken = context.slots.pop(slot, None)
        if taken is None:
            answer: Status = condition(context)
            if answer is RUNNING or (answer is FAILURE and not otherwise):
                return answer
            taken = answer is SUCCESS
        status: Status = then(context) if taken else otherwise[0](context)
        if status is RUNNING:
            context.slots[slot] = taken
        return status

    return Compiled(tick, halt_all(slot, children))


def weighted_random(slot: int, children: Children, weights: Sequence[float]) -> Compiled:
    def draw(context: Context) -> Iterator[int]:
        left = [index for index, weight in enumerate(weights) if weight > 0]
        while left:
            (chosen,) = context.random.choices(left, [weights[index] for index in left])
            left.remove(chosen)
            yield chosen

    return _first_that_works(slot, children, draw)


def utility(slot: int, children: Children, weights: Sequence[float]) -> Compiled:
    """The children alternate: a score, then the option that it ranks."""
    scores, options = children[::2], children[1::2]

    def rank(context: Context) -> list[int]:
        worth = [weight * score.tick(context) for weight, score in zip(weights, scores, strict=True)]
        wanted = [index for index, value in enumerate(worth) if value > 0]
        return sorted(wanted, key=worth.__getitem__, reverse=True)

    return _first_that_works(slot, options, rank)


def _first_that_works(slot: int, children: Children, order: Callable[[Context], Iterable[int]]) -> Compiled:
    def tick(context: Context) -> Status:
        index, rest = context.slots.pop(slot, (None, None))
        if rest is None:
            rest = iter(order(context))
            index = next(rest, None)
        while index is not None:
            status: Status = children[index].tick(context)
            if status is RUNNING:
                context.slots[slot] = (index, rest)
            if status is not FAILURE:
                return status
            index = next(rest, None)
        return FAILURE

    return Compiled(tick, halt_all(slot, children))
