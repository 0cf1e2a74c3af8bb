"""The streams of a state or a robot type."""

from collections.abc import Callable, Sequence
from typing import Any

from robots.behaviour.definitions import Condition, Facts, Stream
from robots.behaviour.values import TimedValue, body_at_load, doubts
from robots.scenario.filling import references_at
from robots.scenario.links import Links
from robots.scenario.realtime_spec import StreamSpec

BindGuard = Callable[[Any, tuple[Any, ...], Links], Condition | None]


def build_streams(
    specs: Sequence[StreamSpec], keys: tuple[Any, ...], guard: BindGuard, links: Links
) -> tuple[Stream, ...]:
    streams = []
    for index, spec in enumerate(specs):
        location = links.source.locate(*keys, index)
        when = None if spec.when is None else guard(spec.when, (*keys, index, "when"), links)
        with links.source.problems.collecting():
            facts = Facts(connections=[spec.connection], reads=references_at(location, spec.body))
            facts.messages.append((spec.connection, spec.send, body_at_load(spec.body)))
            facts.doubts += doubts(spec.body)
            links.uses.append((location, facts))
            streams.append(Stream(spec.send, spec.every, TimedValue(spec.body), spec.connection, when))
    return tuple(streams)
