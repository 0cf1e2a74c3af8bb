"""Runs that earlier releases stored. Each keeps its own figures and the verdict that it was given."""

from typing import Any

import msgspec

from robots.metrics.incidents import Incident, ServerHistory
from robots.metrics.run import Run
from robots.metrics.slice import Slice


class _Stall(msgspec.Struct):
    at_s: float
    length_s: float


class _Stalls(msgspec.Struct):
    longest: list[_Stall] = []


class _Exit(msgspec.Struct):
    at_s: float
    how: str
    log_tail: str = ""


class _Plan(msgspec.Struct):
    soak: dict[str, Any] | None = None


class _Format1(msgspec.Struct):
    """The parts that have moved since."""

    plan: _Plan
    stalls: _Stalls = msgspec.field(default_factory=_Stalls)
    server_exit: _Exit | None = None
    refused_since_s: float | None = None


def read_format_1(data: bytes) -> Run:
    run, old = msgspec.json.decode(data, type=Run), msgspec.json.decode(data, type=_Format1)
    moved = {key: value for key, value in (old.plan.soak or {}).items() if key in ("stall_s", "ignore")}
    run.plan = msgspec.json.decode(
        msgspec.json.encode(msgspec.structs.asdict(run.plan) | moved), type=type(run.plan)
    )
    incidents = [Incident("silent", each.at_s, each.at_s + each.length_s) for each in old.stalls.longest]
    if gone := old.server_exit:
        incidents.append(Incident("exited", gone.at_s, None, gone.how, gone.log_tail))
    elif old.refused_since_s is not None:
        incidents.append(Incident("refusing", old.refused_since_s, None, "accepted no connections"))
    run.server = ServerHistory(incidents=incidents)
    return run


def counted_as_now(run: Run) -> Slice:
    """The run's totals for holding against another's. Format 1 counted one-way sends among its requests."""
    if run.format > 1:
        return run.totals
    totals = Slice()
    totals.merge(run.totals)
    for name, tally in list(totals.requests.items()):
        # `sent` also held the calls that were marked as waiting, and those are requests.
        if name not in totals.waits and tally.sent:
            totals.sends[name] = tally.sent
            tally.count -= tally.sent
        tally.sent = 0
        if not tally.count:
            del totals.requests[name]
    return totals
