"""Short ways to declare a protocol and to feed a channel."""

from itertools import pairwise

from hypothesis import HealthCheck, settings

from robots.wire import ChannelError, ProtocolSpec, build_protocol
from robots.wire.message import Unreadable

LENGTH = {"field": "length", "type": "u32be"}
FIELDS = {"name": "op", "seq": "seq", "error": "err"}


def seeded(examples=60):
    return settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )


def header(*fields):
    """`header("length u16be rest", "id u16be")`."""
    return [dict(zip(("field", "type", "counts"), field.split(), strict=False)) for field in fields]


def protocol(options=None, **declared):
    return build_protocol(ProtocolSpec.model_validate(declared), **(options or {}))


def channel(options=None, wanted=None, tap=None, **declared):
    wanted = None if wanted is None else frozenset(wanted)
    return protocol(options, **declared).open("tcp://game", wanted=wanted, tap=tap)


def framed(body):
    return len(body).to_bytes(4) + body


def feed(reader, data):
    """The messages that these bytes complete. An error holds those that came before it."""
    messages = []
    try:
        reader.receive(data, messages)
    except ChannelError as error:
        error.messages = messages
        raise
    return messages


def unreadable(reader, data):
    """The one message in these bytes, which must be unreadable."""
    (message,) = feed(reader, data)
    assert type(message) is Unreadable
    return message


def feed_in_pieces(reader, data, cuts):
    edges = [0, *sorted(cut % (len(data) + 1) for cut in cuts), len(data)]
    return [m for start, end in pairwise(edges) for m in feed(reader, data[start:end])]
