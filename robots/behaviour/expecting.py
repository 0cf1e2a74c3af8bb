"""Waiting for a push."""

from __future__ import annotations

from collections.abc import Container, Sequence
from time import perf_counter
from typing import Any

from robots.behaviour.definitions import MAIN
from robots.behaviour.errors import Dropped, GameError, Retire, Timeout
from robots.behaviour.inbox import Push, check_since
from robots.behaviour.runtime import Runtime


def await_push(
    runtime: Runtime,
    names: Sequence[str],
    where: Any,
    timeout_s: float | None,
    since: str | None,
    waiting: bool,
    measure: str | None,
    allow: Container[str],
) -> Push:
    check_since(since)
    # A measured push is the answer to a request, and gets the same grace at the end of the run.
    is_answer = bool(measure) and not waiting
    since = since or ("call" if is_answer else "path")
    after = runtime.path_mark if since == "path" else runtime.call_mark if since == "call" else 0
    if timeout_s is None:
        timeout_s = runtime.world.playbook.endpoints[MAIN].timeout_s
    # Taken now, since a push handler may send while this row waits.
    sent_at = runtime.sent_at
    began_at = perf_counter()
    title = measure or " or ".join(names)
    was_open = [link for link in runtime.connections.values() if link.is_open]
    in_time = True
    try:
        while (push := runtime.inbox.take(names, where, after)) is None:
            after = runtime.inbox.serial
            for link in was_open:
                link.raise_if_lost()
            if not in_time:
                if runtime.world.was_cut_short(sent_at if is_answer else began_at):
                    raise Retire
                reason = f"no {' or '.join(names)}{' that matches' if where else ''} within {timeout_s:g} s"
                raise runtime.fail(Timeout(reason), title, timeout_s if is_answer else None)
            if is_answer and not runtime.interruption:
                in_time = runtime.host.wait(began_at + timeout_s)
            else:
                in_time = runtime.wait(began_at + timeout_s)
    except (Retire, Dropped):
        if is_answer and runtime.world.was_cut_short(sent_at):
            runtime.recorder.unanswered()
        raise
    if waiting:
        runtime.waited(title, max(push.read_at - began_at, 0.0))
    if not is_answer:
        runtime.recorder.passed(title)
        return push
    # A push that came before the send cannot be its answer, so it has no latency.
    latency_s = push.read_at - sent_at + runtime.late_s if push.read_at >= sent_at else None
    if push.error is not None and str(push.error) not in allow:
        raise runtime.fail(GameError(push.error, push.body), title, latency_s)
    if latency_s is not None and push.error is not None:
        runtime.recorder.allowed(title, latency_s, push.error)
    elif latency_s is not None:
        runtime.recorder.request(title, latency_s)
    return push
