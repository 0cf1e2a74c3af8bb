"""The requests of one connection that await a reply."""

from collections import deque
from collections.abc import Callable

from robots.behaviour.accounting import Request, Wait
from robots.wire import Message, Protocol

# Replies later than this many other timeouts are taken for pushes.
_REMEMBERED_TIMEOUTS = 64


class Pending:
    """`by_number` is in the order of sending. Without sequence numbers on the wire, its keys stay local."""

    __slots__ = ("_given_up", "_protocol", "by_number")

    def __init__(self, protocol: Protocol) -> None:
        self._protocol = protocol
        self.by_number: dict[int, Request] = {}
        self._given_up: deque[int] | None = None

    def take_by_name(self, message: Message) -> Request | None:
        """The oldest request that this message answers though it has no sequence number."""
        protocol = self._protocol
        for number, request in self.by_number.items():
            # Heartbeats are often a kind of frame that has no room for a number.
            if request.wait is Wait.HEARTBEAT or not protocol.max_seq:
                call = request.call
                if message.name == (call.reply or protocol.reply_name(call.name)):
                    return self.by_number.pop(number)
        return None

    def take_expired(self, now: float, deadline: Callable[[Request], float]) -> list[Request]:
        expired = [number for number, request in self.by_number.items() if deadline(request) <= now]
        if expired:
            if self._given_up is None:
                self._given_up = deque(maxlen=_REMEMBERED_TIMEOUTS)
            self._given_up.extend(expired)
        return [self.by_number.pop(number) for number in expired]

    def take_all(self) -> list[Request]:
        requests = list(self.by_number.values())
        self.by_number.clear()
        return requests

    def is_late_reply(self, number: int) -> bool:
        if self._given_up is None or number not in self._given_up:
            return False
        self._given_up.remove(number)
        return True

    def calls(self) -> list[Request]:
        return [request for request in self.by_number.values() if request.wait is Wait.REQUEST]

    def has_calls(self) -> bool:
        return any(request.wait is Wait.REQUEST for request in self.by_number.values())
