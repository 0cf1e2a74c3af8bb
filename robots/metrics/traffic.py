"""The bytes that robots wrote to their sockets and read from them. IP, TCP and UDP headers are left out."""

import msgspec

from robots.metrics.counts import add_fields
from robots.metrics.histogram import SMALLEST_S, Histogram

# A histogram is made for seconds. At this scale it holds rates from one byte a second up.
RATE_SCALE = SMALLEST_S


class Flow(msgspec.Struct, omit_defaults=True):
    """One direction."""

    total: int = 0
    # Whole frames, by message. The rest of the total is handshakes, acknowledgements and resends.
    by_name: dict[str, int] = {}
    # A sample for each second of each player: its bytes a second, times RATE_SCALE.
    player_rates: Histogram = msgspec.field(default_factory=Histogram)

    def merge(self, other: "Flow") -> None:
        add_fields(self, other)


class Traffic(msgspec.Struct, omit_defaults=True):
    sent: Flow = msgspec.field(default_factory=Flow)
    received: Flow = msgspec.field(default_factory=Flow)
    # Datagrams read, and those that the generator's own socket buffers dropped in either direction.
    datagrams: int = 0
    own_drops: int = 0

    def merge(self, other: "Traffic") -> None:
        add_fields(self, other)
