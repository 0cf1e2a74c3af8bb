"""CPU time for one tick of a 15-node tree, beside the same decision written by hand."""

import time
import timeit
import tracemalloc
from random import Random
from types import SimpleNamespace

from robots.ai import Leaves, build_rules, build_tree
from robots.files import Document, Problems

TICKS, OWNERS = 50_000, 10_000
# The last branch is the one taken, so that a tick looks at every branch.
TREE = {
    "reactive_selector": [
        ["hurt", "act", "act"],
        ["threatened", "act"],
        ["hurt", "threatened", "act"],
        ["rested", "act"],
    ]
}
RULES = [{"trigger": {"every": "5s"}, "action": "act"}, {"trigger": {"event": "hit"}, "action": "act"}]

leaves = Leaves()
hurt = leaves.condition(lambda unit: unit.health < 30, name="hurt")
threatened = leaves.condition(lambda unit: unit.enemies > 0, name="threatened")
rested = leaves.condition(lambda unit: unit.health > 90, name="rested")
act = leaves.action(lambda unit: True, name="act")


def by_hand(unit):
    return (
        (hurt(unit) and act(unit) and act(unit))
        or (threatened(unit) and act(unit))
        or (hurt(unit) and threatened(unit) and act(unit))
        or (rested(unit) and act(unit))
    )


def microseconds(call):
    return min(timeit.repeat(call, timer=time.process_time, number=TICKS, repeat=7)) / TICKS * 1e6


def main():
    unit, random = SimpleNamespace(health=100, enemies=0), Random(1)
    tree = build_tree(Document(__file__, TREE), leaves, Problems())
    mind = tree.start(unit, random)
    agent = build_rules(Document(__file__, RULES), leaves, Problems()).start(unit, random)
    visited = len(mind.explain(0).steps)
    print(f"tree of {tree.root.size} nodes, {visited} visited: {microseconds(lambda: mind.tick(0)):.2f} µs")
    print(f"the same by hand: {microseconds(lambda: by_hand(unit)):.2f} µs")
    print(f"rules with nothing due: {microseconds(lambda: agent.tick(1)):.2f} µs")
    tracemalloc.start()
    minds = [tree.start(unit, random) for _ in range(OWNERS)]
    print(f"state for each owner: {tracemalloc.get_traced_memory()[0] / len(minds):.0f} bytes")


if __name__ == "__main__":
    main()
