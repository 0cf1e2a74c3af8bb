"""Read a server's traffic with the protocol of a scenario that the user named."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, combinations

from robots.files import InputError, Location
from robots.recording.protocol.named_scenario import NamedScenario
from robots.recording.protocol.opaque import is_kcp
from robots.recording.protocol.reading import Reader
from robots.recording.protocol.samples import Sample, is_heartbeat
from robots.recording.protocol.wording import CannotTell, Notes, counted
from robots.recording.traffic import Chunk
from robots.scenario.filling import StandIn
from robots.wire import WireError, kcp
from robots.wire.extras import why_not_installed
from robots.wire.kcp_spec import KcpSpec
from robots.wire.plugins import BUILT_IN_TRANSFORMS
from robots.wire.protocol import scheme_of


def uses_kcp(scenario: NamedScenario, sample: Sample) -> bool:
    return sample.scheme in ("udp", "kcp") and scheme_of(scenario.target.url) == "kcp"


def reader_for(scenario: NamedScenario, sample: Sample, notes: Notes) -> Reader:
    """Raises CannotTell if the protocol does not fit, and InputError if it cannot be tried."""
    protocol, is_kcp_used = scenario.protocol, uses_kcp(scenario, sample)
    if scheme_of(scenario.target.url) == "enet":
        raise InputError.at(Location(scenario.path), "recorded ENet cannot be read.")
    if is_kcp_used and (reason := why_not_installed("kcp")):
        raise InputError.at(Location(scenario.path), reason)
    if mistakes := protocol.check_url(sample.conversations[0].url):
        raise CannotTell(f"{mistakes[0][0].upper()}{mistakes[0][1:]}")
    make = partial(
        Reader,
        protocol,
        _bare_texts(scenario, sample),
        robot=StandIn(scenario.variables),
        unwrap=partial(_without_kcp, scenario.target.kcp) if is_kcp_used else None,
    )
    # `decode` undoes what the server did. With a key for each direction, only `encode` has the client's.
    own = [name for name in protocol.transforms if name not in BUILT_IN_TRANSFORMS]
    faults = []
    for inverses in chain.from_iterable(combinations(own, count) for count in range(len(own) + 1)):
        reader = make(own_inverses=frozenset(inverses))
        if (trial := reader.trial(sample.conversations)).fits:
            read = counted(trial.read, "message")
            notes.found("protocol", f"This is from {scenario.path.name}. It reads {read} of the sample.")
            return reader
        faults.append(trial)
    raise CannotTell(max(faults, key=lambda trial: trial.read).first_fault)


def _bare_texts(scenario: NamedScenario, sample: Sample) -> frozenset[bytes]:
    if scenario.protocol.codec:
        return frozenset()
    words = {word for word, n in sample.words.items() if is_heartbeat(word, n, len(sample.conversations))}
    beat = scenario.target.heartbeat
    names = (
        [beat.send, beat.reply, *beat.answer, *(each.send for each in beat.answer.values())] if beat else []
    )
    return frozenset(words | {name.encode() for name in names if name})


def _without_kcp(spec: KcpSpec, chunks: Iterable[Chunk]) -> Iterator[Chunk]:
    """Each direction's datagrams go to a receiver of their own, which orders them and drops the repeats."""
    receivers: dict[bool, kcp.Conversation] = {}
    unsent: list[bytes] = []
    wide = spec.model_copy(update={"receive_window": 4096})
    for chunk in chunks:
        if not is_kcp(chunk.data):
            yield chunk
            continue
        if chunk.is_sent not in receivers:
            receivers[chunk.is_sent] = kcp.Conversation(kcp.conversation_of(chunk.data), wide, unsent, 0)
        with suppress(WireError):
            yield from [chunk._replace(data=each) for each in receivers[chunk.is_sent].receive(chunk.data, 0)]
        unsent.clear()
