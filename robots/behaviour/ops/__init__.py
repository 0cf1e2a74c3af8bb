"""The built-in ops. Each takes a Binder and the row's parameters at load, and returns the step to run."""

from collections.abc import Callable

from robots.behaviour.definitions import Step
from robots.behaviour.ops import connections, control, group, http, measures, memory, messages, tree, walking

BUILT_IN: dict[str, Callable[..., Step]] = {
    "next": control.next_,
    "check": control.check,
    "branch": control.branch,
    "path": control.path,
    "state": control.state,
    "think": control.think,
    "walk": walking.walk,
    "await_arrival": walking.await_arrival,
    "stop_walking": walking.stop_walking,
    "say": control.say,
    "tree": tree.tree,
    "set": memory.set_,
    "pick": memory.pick,
    "call": messages.call,
    "await_replies": messages.await_replies,
    "send": messages.send,
    "expect": messages.expect,
    "http": http.http,
    "connect": connections.connect,
    "disconnect": connections.disconnect,
    "reconnect": connections.reconnect,
    "expect_close": connections.expect_close,
    "assert": measures.assert_,
    "timer_start": measures.timer_start,
    "timer_stop": measures.timer_stop,
    "count": measures.count,
    "rate": measures.rate,
    "barrier": group.barrier,
    "share": group.share,
}

# These can run wherever a reply is read, unless their `facts` say that they block.
NEVER_BLOCKING = {
    "next", "check", "branch", "path", "state", "set", "pick", "call", "send", "assert", "timer_start",
    "timer_stop", "count", "rate",
}  # fmt: skip
# Ops whose whole `param` may be the value of their one parameter.
TAKES_MAPPING = {"branch": "weights"}
