"""Waiting for a push."""

from __future__ import annotations

from collections.abc import Sequence
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.definitions import MAIN
from robots.behaviour.errors import PartnerLate, Retire
from robots.behaviour.inbox import Push, check_since
from robots.client.errors import Dropped, RowError, Timeout, UnreadableBody
from robots.client.requests import Call, Request, Wait
from robots.metrics.counts import add_counts
from robots.metrics.signs import SignKind

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

# Other robots often cause a push, and they leave when the run ends. So a robot then stays only for a push
# that is overdue already: by this time, and this many times the longest that it has taken before.
_LEAST_OVERDUE_S, _OVERDUE_RATIO = 1.0, 4
# A shorter wait that the end cuts off is never suspect.
_LONG_OPEN_S = 5.0


def await_push(
    runtime: Runtime,
    names: Sequence[str],
    where: Any,
    timeout_s: float | None,
    since: str | None,
    waiting: bool,
    measure: str | None,
    allow: frozenset[str],
) -> Push:
    check_since(since)
    is_answer = bool(measure) and not waiting
    since = since or ("call" if is_answer else "path")
    sent_at, serial_at_send = runtime.connections.last_send()
    after = runtime.inbox.path_serial if since == "path" else serial_at_send if since == "call" else 0
    if timeout_s is None:
        timeout_s = runtime.context.playbook.endpoints[MAIN].timeout_s
    call, began_at = Call(measure or " or ".join(names), None, None, allow, waiting), perf_counter()
    if is_answer:
        # The request left with the last send.
        request = Request(call, sent_at, timeout_s, runtime.pacer.late_s, Wait.REQUEST)
    else:
        request = Request(call, began_at, timeout_s, 0.0, Wait.PUSH)
    request.awaited_at = began_at
    push = runtime.inbox.take(names, where, after) or _wait(runtime, request, names, where)
    if isinstance(push.error, UnreadableBody):
        runtime.accounting.account(request, max(push.read_at, began_at), push.error)
        raise push.error
    if push.read_at < request.sent_at:
        # It came before the send, so it has no latency.
        is_refusal = push.error is not None and str(push.error) not in allow
        request.sent_at, request.wait = push.read_at, request.wait if is_refusal else Wait.PUSH
    request.reply, request.code = push.body, push.error
    runtime.accounting.account(request, push.read_at, None)
    if request.error is not None:
        raise request.error
    return push


def _wait(runtime: Runtime, request: Request, names: Sequence[str], where: Any) -> Push:
    connections, lifecycle = runtime.connections, runtime.lifecycle
    was_open = [link for link in connections.by_name.values() if link.is_open]
    is_answer = request.wait is Wait.REQUEST
    may_stay = not (request.call.waiting or runtime.membership)
    connections.set_in_flight(request if is_answer else None)
    runtime.pushes.set_awaited(None if where else (names, request.call.name))
    try:
        while True:
            if request.error is not None:
                raise request.error
            for link in was_open:
                link.raise_if_lost()
            if lifecycle.stopping and may_stay and _is_overdue(runtime, request):
                connections.set_in_flight(request)
            if connections.in_flight is None or lifecycle.interruption:
                lifecycle.check_in()
            deadline = runtime.recorder.pauses.deadline(
                request.awaited_at, request.timeout_s, now := perf_counter()
            )
            if now >= deadline:
                awaited = f"{' or '.join(names)}{' that matches' if where else ''}"
                connections.set_in_flight(None)
                raise time_out(runtime, request, f"no {awaited} within {request.timeout_s:g} s")
            after = runtime.inbox.serial
            runtime.waiter.wait(deadline, None)
            if not request.is_done and (push := runtime.inbox.take(names, where, after)):
                return push
    except (Retire, Dropped):
        if connections.in_flight is not None and not request.is_done:
            runtime.accounting.account(request, perf_counter(), Dropped())
        elif not request.is_done:
            note_open_wait(runtime, request)
        raise
    finally:
        connections.set_in_flight(None)
        runtime.pushes.set_awaited(None)


def _is_overdue(runtime: Runtime, request: Request) -> bool:
    longest_s = runtime.recorder.longest_waits_s.get(request.call.name)
    if longest_s is None or runtime.lifecycle.leaving:
        return False
    waited_s = runtime.recorder.pauses.awake_s(
        max(request.sent_at, request.awaited_at), runtime.context.ended_at
    )
    return waited_s >= max(_LEAST_OVERDUE_S, _OVERDUE_RATIO * longest_s)


def note_open_wait(runtime: Runtime, request: Request) -> None:
    """The run's end cut short a wait that may depend on other robots. Keep what is suspect about it."""
    context, name = runtime.context, request.call.name
    if context.ending and request.call.waiting and runtime.real_time is not None:
        runtime.real_time.rhythms.forgive(request.sent_at, context.ended_at)
    if (
        not context.ending
        or runtime.recorder.pauses.awake_s(request.sent_at, context.ended_at) < _LONG_OPEN_S
    ):
        return
    time = runtime.recorder.players.time
    if name in runtime.recorder.longest_waits_s:
        add_counts(time.overdue, {name: 1} if _is_overdue(runtime, request) else {})
        return
    is_unheard = runtime.recorder.signs.due_at[SignKind.HEARD] < context.ended_at - _LONG_OPEN_S
    add_counts(time.overdue if is_unheard and not request.call.waiting else time.never_came, {name: 1})


def time_out(runtime: Runtime, request: Request, reason: str) -> RowError:
    """End a wait for something that may depend on the robot's party."""
    now, error = perf_counter(), Timeout(reason)
    if runtime.membership and runtime.membership.was_let_down():
        error = PartnerLate(f"{reason}, after a partner failed or left")
    runtime.accounting.account(request, now, error)
    return error
