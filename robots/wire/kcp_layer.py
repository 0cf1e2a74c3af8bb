"""A robot's side of kcp://."""

import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf

from robots.wire.errors import WireError
from robots.wire.kcp import MAX_BACKLOG_SEGMENTS, Conversation, conversation_of
from robots.wire.kcp_spec import KcpSpec
from robots.wire.layers import Transport

_INDEX_BITS = 20
# So that an id is above 0 and below 2**31, which every server can hold.
_TURNS = 2**11 - 1
# Robots that share a counter still differ by their indexes.
_COUNTERS = 2**16


class ConversationIds:
    """No two robots of a run share an id, and a robot's next connection has another."""

    def __init__(self) -> None:
        # Not from the run's seed: the server may still hold the conversations of the last run.
        self._first_turn = random.SystemRandom().randrange(_TURNS)
        self._turns: dict[int, int] = {}

    def take(self, index: int) -> int:
        turn = self._turns[index % _COUNTERS] = self._turns.get(index % _COUNTERS, self._first_turn) + 1
        return (turn % _TURNS + 1) << _INDEX_BITS | index % (1 << _INDEX_BITS)


class KcpLayer(Transport):
    def __init__(self, spec: KcpSpec, read_conv: Callable[[], int]) -> None:
        self._spec = spec
        self._read_conv = read_conv
        # None while the handshake runs over plain UDP.
        self._conversation: Conversation | None = None
        self._is_overrun = False

    def opened(self, now: float) -> None:
        if not self._spec.after_handshake:
            self.begin(now)

    def begin(self, now: float) -> None:
        if self._conversation is None:
            self._conversation = Conversation(self._read_conv(), self._spec, self._datagrams, now)

    def send(self, frame: bytes, name: str, now: float) -> None:
        conversation = self._conversation
        if conversation is None:
            self.send_datagram(frame)
        elif self._is_overrun or conversation.backlog > MAX_BACKLOG_SEGMENTS:
            self._is_overrun = True
            self.set_timer(now)
        else:
            conversation.send(frame, now)
            if self.timer_at == inf:
                self.set_timer(now + conversation.plan_tick())

    def receive(self, datagram: bytes, now: float) -> Iterable[bytes]:
        if self._conversation is not None:
            return self._conversation.receive(datagram, now)
        with suppress(WireError):
            conversation_of(datagram)
            # The server has begun before us, and will send this again.
            return ()
        return (datagram,)

    def on_timer(self, now: float) -> None:
        assert self._conversation is not None
        if self._is_overrun:
            raise WireError(f"the server left more than {MAX_BACKLOG_SEGMENTS} KCP segments unacknowledged")
        self._conversation.tick(now)
        if self._conversation.backlog:
            self.set_timer(now + self._conversation.plan_tick())
