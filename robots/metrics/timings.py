"""What a load process tells the master about delays, since some can be settled only with all reports at hand.

None of it is stored. Each time is in seconds on the shared clock.
"""

from enum import IntEnum

import msgspec


class Since(IntEnum):
    """Why a connection knows that it has not seen a key since some moment."""

    OPENED = 0
    LAST_SEEN = 1
    # It remembers no further back.
    FORGOTTEN = 2


class KeySend(msgspec.Struct, array_like=True, gc=False):
    at: float
    key: bytes
    # For how long a pause of the sender may have kept it from leaving.
    held_s: float = 0.0


class KeySight(msgspec.Struct, array_like=True, gc=False):
    at: float
    key: bytes
    unseen_since: float
    since: Since
    # In a list that repeats what has not changed: the oldest key that left as this one came.
    replaced: bytes = b""


class PushTimings(msgspec.Struct, omit_defaults=True):
    # By stamp.
    timed: int = 0
    # Those of them that may hold a pause, each as its stamp and its length.
    doubted: list[tuple[int, float]] = []
    # By how much a push came before its own stamp, which only the error of the clocks can excuse.
    early_s: list[float] = []
    # Values that cannot be stamps, and a sentence about one of them.
    unusable: int = 0
    mistake: str = ""
    # By key.
    sends: list[KeySend] = []
    sights: list[KeySight] = []
    # Whether any push had the fields, and a sentence about one that did not.
    has_fields: bool = False
    lack: str = ""


class Timings(msgspec.Struct):
    until: float
    # The furthest that this process's clock can have been from the master's.
    clock_error_s: float
    # When each began and ended.
    pauses: list[tuple[float, float]]
    # The stamps that a pause may have kept from leaving, and for how long.
    held_s: dict[int, float]
    pushes: dict[str, PushTimings]
