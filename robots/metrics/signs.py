"""What robots see of the server, with the time of each sign. The server's state is worked out from these."""

from collections.abc import Callable
from enum import IntEnum, auto
from math import inf

import msgspec

# Signs of one kind that come closer than this are reported as one, which bounds their number.
RESOLUTION_S = 0.05
# A wait of this length is evidence of a silence. Shorter ones happen on any healthy server.
LONG_WAIT_S = 1.0
# In one report of one process. The first to end after a silence are those that waited through it.
_MAX_LONG_WAITS = 64


class SignKind(IntEnum):
    # A request got its reply or its measured push, even a refusal.
    ANSWERED = auto()
    # A row got the push that it waited for.
    PUSH_TAKEN = auto()
    # Any bytes came.
    HEARD = auto()
    # A one-way message went out.
    SENT = auto()
    # A robot is online.
    ADMITTED = auto()
    # A robot did not get online: the server said no; or it took no connection, or closed it.
    REFUSED = auto()
    UNCONNECTED = auto()
    # The server cut a robot that was online; or one that had only just come, which tells of no crash.
    CUT = auto()
    CUT_EARLY = auto()
    # It closed in answer to a log-out, as many servers do, and as one that crashes does.
    LOGOUT_CUT = auto()
    # A long wait ended: for a request; or for a push or a heartbeat's reply.
    WAITED = auto()
    LISTENED = auto()
    # A wait over UDP timed out, and no robot of the process has ever heard from a server.
    UNHEARD = auto()


class Sign(msgspec.Struct, array_like=True, gc=False):
    at_s: float
    kind: SignKind
    count: int = 1
    # The robots online in the process. For an answer or a push, 1 if the robot that got it was.
    online: int = 0
    # What was waited for, or why a robot was refused.
    name: str = ""
    robot: int = 0
    # A wait's length, and how much of that the generator was paused.
    waited_s: float = 0.0
    paused_s: float = 0.0
    # Whether that robot's request before this one had failed too.
    was_failing: bool = False


class SignLog:
    """The signs of one process, on its own clock."""

    def __init__(self) -> None:
        # A sign of a kind before its time here adds nothing, so a hot path may look before it calls.
        self.due_at = [-inf] * (len(SignKind) + 1)
        self._signs: list[Sign] = []
        self._latest: dict[SignKind, Sign] = {}
        self._long_waits: list[Sign] = []

    def note(self, kind: SignKind, now: float, online: int = 0, name: str = "") -> None:
        if now < self.due_at[kind] and kind in self._latest:
            self._latest[kind].count += 1
            return
        self.due_at[kind] = now + RESOLUTION_S
        self._latest[kind] = sign = Sign(now, kind, 1, online, name)
        self._signs.append(sign)

    def note_long_wait(self, wait: Sign) -> None:
        if len(self._long_waits) < _MAX_LONG_WAITS:
            self._long_waits.append(wait)
        elif not wait.was_failing:
            # It takes the place of one that is no evidence, or else only adds to the number.
            last = self._long_waits[-1]
            if last.was_failing:
                self._long_waits[-1] = wait
                self._long_waits.sort(key=lambda each: each.was_failing)
            else:
                last.count += 1

    def take(self, run_began_at: float, shown: Callable[[str], str]) -> list[Sign]:
        """The signs since the last call, on the run's clock."""
        signs, self._signs, self._long_waits = self._signs + self._long_waits, [], []
        self._latest.clear()
        for sign in signs:
            sign.at_s -= run_began_at
            sign.name = sign.name and shown(sign.name)
        return signs
