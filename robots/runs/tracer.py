"""Plays one robot, with its party, as a run with the same seed would."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from time import perf_counter
from typing import Any, NamedTuple

import gevent

from robots.behaviour.context import RunContext
from robots.behaviour.definitions import MAIN, Playbook
from robots.behaviour.robot import Robot
from robots.behaviour.state_loop import StateLoop
from robots.cluster.assignment import LowestFree, assignment_of
from robots.cluster.coordinator import Coordinator
from robots.cluster.delay_join import DelayJoin
from robots.generator.pool import RobotPool
from robots.metrics.slice import Slice
from robots.runs.trace_output import PartnerOutput, TracedContext, TraceOutput
from robots.target.server import Server

# Enough to show a reconnect, without repeating one fault until the time is up.
MAX_RECONNECTS = 2
_GRACE_S = 2.0
_POLL_S = 0.05
_FOLLOWED, _PARTNERS = "followed", "partners"


@dataclass(frozen=True)
class Traced:
    index: int
    seed: int
    rounds: int | None = None
    # The rest is for a robot of an earlier run: how many robots that had, and how many had this index before.
    users: int | None = None
    reuse: int = 0
    replay: Callable[[Robot], StateLoop] | None = None


class Totals(NamedTuple):
    followed: Slice
    partners: Slice


def party_of(playbook: Playbook, traced: Traced) -> range:
    """The indexes that play. Members that a run would not have had are left out."""
    assignment = assignment_of(playbook.type_shares, traced.index)
    party, first = playbook.types[assignment.type].party, traced.index - assignment.slot
    end = first + (party.size if party else 1)
    if playbook.accounts is not None:
        end = min(end, len(playbook.accounts))
    return range(first, max(min(end, traced.users or end), traced.index + 1))


def follow(
    playbook: Playbook, traced: Traced, server: Server, output: TraceOutput, is_over: Callable[[], bool]
) -> Totals:
    members, playbook = party_of(playbook, traced), _limited(playbook, traced)
    coordinator = Coordinator(
        playbook.type_shares, LowestFree(playbook.type_shares, first=members[0], reuse=traced.reuse)
    )

    def tell_coordinator(sender: str, request: list[Any]) -> None:
        for recipient, notice in coordinator.handle(sender, request):
            pools[recipient].hear(notice)

    # As two workers, so that partners play untraced.
    contexts = {
        _FOLLOWED: TracedContext(playbook, output, traced.seed, server.url, server.ports),
        _PARTNERS: RunContext(playbook, PartnerOutput(output), traced.seed, server.url, server.ports),
    }
    pools = {
        name: RobotPool(context, partial(tell_coordinator, name), traced.replay or StateLoop)
        for name, context in contexts.items()
    }
    # They start in this order, and so get these indexes.
    playing: list[Any] = [
        gevent.spawn(pools[_FOLLOWED if each == traced.index else _PARTNERS].play) for each in members
    ]
    while not all(each.ready() for each in playing) and not is_over():
        gevent.joinall(playing, _POLL_S)
        output.flush()
        if any(loop.runtime.login.failures_in_a_row > MAX_RECONNECTS for loop in pools[_FOLLOWED].loops()):
            break
    _tell_open_calls(pools[_FOLLOWED], output)
    try:
        stopping: list[Any] = [gevent.spawn(pool.stop, _GRACE_S, lambda: True) for pool in pools.values()]
        gevent.joinall([*stopping, *playing], raise_error=True)
        join = DelayJoin(playbook.push_measures, output)
        for name, context in contexts.items():
            join.add(name, context.delays.take(perf_counter()))
        join.finish()
    finally:
        output.flush()
    return Totals(output.drain(), contexts[_PARTNERS].recorder.drain())


def _limited(playbook: Playbook, traced: Traced) -> Playbook:
    if traced.replay:
        # It may have to reconnect as often as it did in the run.
        return playbook
    target = playbook.endpoints[MAIN]
    limit = MAX_RECONNECTS if target.reconnect.limit is None else min(target.reconnect.limit, MAX_RECONNECTS)
    return replace(
        playbook,
        types={
            name: replace(kind, rounds=traced.rounds or kind.rounds) for name, kind in playbook.types.items()
        },
        endpoints={
            **playbook.endpoints,
            MAIN: replace(target, reconnect=replace(target.reconnect, limit=limit)),
        },
    )


def _tell_open_calls(pool: RobotPool, output: TraceOutput) -> None:
    for loop in pool.loops():
        for connection in loop.runtime.connections.by_name.values():
            if names := ", ".join(request.call.name for request in connection.exchange.calls()):
                waiting = f"{names} has no reply yet. {connection.exchange.channel.unfinished()}"
                output.note(f"the trace ends while {waiting.strip()}")
