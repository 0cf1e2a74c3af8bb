"""The keys that robots have sent lately, from which a sight of one gets its delay.

Sends and sights must come in the order of their times.
"""

from collections import deque
from enum import Enum, auto
from math import inf

from robots.metrics.timings import KeySend, KeySight, Since

# For each push. About 70 MB.
MAX_SENDS = 300_000
_LEAST_KEPT_S = 60.0


class Untimed(Enum):
    # It shows again what the connection has seen, or what was sent before it opened. So it is no delay.
    OLD = auto()
    NEVER_SENT = auto()
    AMBIGUOUS = auto()


class SentKeys:
    def __init__(self, within_s: float) -> None:
        """`within_s` is how long a message may be on its way."""
        self._within_s = within_s
        self._kept_s = max(2 * within_s, _LEAST_KEPT_S)
        self._sends: deque[KeySend] = deque()
        self._latest: dict[bytes, KeySend] = {}
        self._ambiguous: set[bytes] = set()
        self._forgotten_at = -inf

    def add(self, send: KeySend) -> None:
        earlier = self._latest.get(send.key)
        # One that is forgotten may have had the same key.
        if send.at - (earlier.at if earlier else self._forgotten_at) < self._within_s:
            self._ambiguous.add(send.key)
        else:
            self._ambiguous.discard(send.key)
        self._latest[send.key] = send
        sends = self._sends
        sends.append(send)
        while len(sends) > MAX_SENDS or send.at - sends[0].at > self._kept_s:
            oldest = sends.popleft()
            self._forgotten_at = oldest.at
            if self._latest[oldest.key] is oldest:
                del self._latest[oldest.key]
                self._ambiguous.discard(oldest.key)

    def find(self, sight: KeySight, clock_error_s: float) -> KeySend | Untimed:
        send, was_seen = self._latest.get(sight.key), sight.since is Since.LAST_SEEN
        if send is None:
            return Untimed.OLD if was_seen else Untimed.NEVER_SENT
        if send.at <= sight.unseen_since + clock_error_s * was_seen:
            return Untimed.AMBIGUOUS if sight.since is Since.FORGOTTEN else Untimed.OLD
        replaced = None if sight.replaced in self._ambiguous else self._latest.get(sight.replaced)
        if replaced is not None and send.at < replaced.at:
            return Untimed.OLD  # Not an entity's next key, but that of another which came into view.
        # The server may still be repeating what it was sent before.
        is_repeated = was_seen and sight.at - sight.unseen_since < self._within_s
        if is_repeated or sight.key in self._ambiguous or send.at > sight.at + clock_error_s:
            return Untimed.AMBIGUOUS
        return send
