"""Where a robot's random stream stood at the start of its rounds and logins.

A seed alone does not repeat a robot: the clock ends its sessions, a fault cuts a path short, and a loop that
polls draws as often as the server makes it. A replay is put back on course at each checkpoint.
"""

from __future__ import annotations

from struct import Struct

from robots.behaviour.event_types import EventTypes
from robots.behaviour.ring import Ring, unpack
from robots.metrics.robot_history import Checkpoint

RECENT_ROUNDS = 32
# Logins, and the rounds that came after a login or a failure.
UPSETS = 20
# Round, label and draws.
_UPSET = Struct("<IHI")
# Labels that no event type has.
_SESSION, _RECONNECT = 65_535, 65_534


class Checkpoints:
    __slots__ = ("_is_upset", "_recent", "_upsets", "rounds_begun")

    def __init__(self) -> None:
        self.rounds_begun = 0
        self._recent = Ring(RECENT_ROUNDS)
        self._upsets = b""
        self._is_upset = False

    def note_round(self, state: int, draws: int) -> None:
        """Once the state is chosen. `state` is the number of its event type."""
        self._recent.add(state, draws)
        if self._is_upset:
            self._add_upset(state, draws)
            self._is_upset = False
        self.rounds_begun += 1

    def note_login(self, is_new_session: bool, draws: int) -> None:
        """Before any login but the first."""
        self._add_upset(_SESSION if is_new_session else _RECONNECT, draws)
        self._is_upset = True

    def note_failure(self) -> None:
        self._is_upset = True

    def copy(self) -> tuple[int, bytes, bytes]:
        """For `read_checkpoints`."""
        return self.rounds_begun, self._recent.packed(), self._upsets

    def _add_upset(self, label: int, draws: int) -> None:
        added = _UPSET.pack((self.rounds_begun + 1) & 0xFFFFFFFF, label, draws & 0xFFFFFFFF)
        self._upsets = self._upsets[-(UPSETS - 1) * _UPSET.size :] + added


def read_checkpoints(copy: tuple[int, bytes, bytes], types: EventTypes) -> tuple[tuple[Checkpoint, ...], int]:
    """The checkpoints in order, and the round from which none of the robot's logins is missing."""
    rounds_begun, packed, packed_upsets = copy
    recent, upsets = list(unpack(packed)), list(_UPSET.iter_unpack(packed_upsets))
    numbered = [(number, *record) for number, record in enumerate(recent, rounds_begun - len(recent) + 1)]
    found = []
    for number, label, draws in sorted(dict.fromkeys(upsets + numbered), key=lambda each: each[0]):
        if label in (_SESSION, _RECONNECT):
            found.append(Checkpoint(number, "session" if label == _SESSION else "reconnect", draws))
        else:
            found.append(Checkpoint(number, "state", draws, types.by_number[label].name))
    return tuple(found), upsets[0][0] if len(upsets) == UPSETS else 0
