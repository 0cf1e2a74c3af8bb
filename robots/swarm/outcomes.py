"""How the end of a request is counted, for every end but a plain success."""

from robots.behaviour.errors import Dropped, GameError, RowError
from robots.behaviour.runtime import Runtime
from robots.swarm.pending import Request
from robots.wire import Message


def answered(runtime: Runtime, request: Request, message: Message, read_at: float) -> None:
    call, code, recorder = request.call, message.error, runtime.recorder
    latency_s = read_at - request.sent_at + request.late_s
    request.is_done, request.reply = True, message.body
    if request.is_heartbeat:
        recorder.heartbeat(call.name, latency_s)
        return
    runtime.recent.append(("reply", call.name, message.body))
    if code is not None and str(code) not in call.allow:
        refusal = GameError(code, message.body)
        request.error = runtime.fail(refusal, call.name, None if call.waiting else latency_s, request.row)
        return
    if call.waiting:
        recorder.sent(call.name)
        runtime.waited(call.name, latency_s)
    elif code is None:
        recorder.request(call.name, latency_s)
    else:
        recorder.allowed(call.name, latency_s, code)
    if request.on_reply:
        request.on_reply(message.body)


def failed(runtime: Runtime, request: Request, error: RowError, latency_s: float | None = None) -> RowError:
    """No reply will come, through a fault. In flight at the run's end, it is not held against the server."""
    if runtime.world.was_cut_short(request.sent_at):
        return abandoned(runtime, request)
    request.is_done, request.error = True, runtime.fail(error, request.call.name, latency_s, request.row)
    return request.error


def abandoned(runtime: Runtime, request: Request) -> RowError:
    """No reply will come, and that is no failure."""
    if request.is_heartbeat:
        runtime.recorder.heartbeat(request.call.name, None)
    elif runtime.world.was_cut_short(request.sent_at) and not request.call.waiting:
        runtime.recorder.unanswered()
    request.is_done, request.error = True, Dropped()
    return request.error
