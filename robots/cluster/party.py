"""One party, as the coordinator sees it.

Members play in turns of one state. A turn starts when every member is ready, or one has waited too long; the
ready member with the lowest index leads it. Barriers and shared values belong to a turn and end with it.
"""

from collections import Counter
from collections.abc import Callable
from typing import Any

from robots.behaviour.coordination import Outcome

Answer = Callable[[int, list[Any]], None]
# A name, and how many times the member has used it in this turn.
Meeting = tuple[str, int]


class Turn:
    def __init__(self, members: list[int], answer: Answer, is_short_handed: bool) -> None:
        self._leader = members[0]
        self._playing = set(members)
        self._answer = answer
        self._broken = False
        # A partner is absent, or failed by something other than a push that did not come.
        self._is_let_down = is_short_handed
        self._missed: set[int] = set()
        self._asking: set[int] = set()
        self._uses: Counter[tuple[int, str, str]] = Counter()
        self._arrived: dict[Meeting, set[int]] = {}
        self._given: dict[Meeting, Any] = {}
        self._at_barrier: dict[int, Meeting] = {}
        self._taking: dict[int, Meeting] = {}

    def arrive(self, member: int, name: str) -> None:
        meeting = self._at_barrier[member] = self._meeting(member, "barrier", name)
        self._arrived.setdefault(meeting, set()).add(member)
        self._release()

    def give(self, member: int, name: str, value: Any) -> None:
        self._given[self._meeting(member, "share", name)] = value
        self._release()

    def take(self, member: int, name: str) -> None:
        self._taking[member] = self._meeting(member, "share", name)
        self._release()

    def miss(self, member: int) -> None:
        """A push did not come for it, and it asks whether that is a partner's doing."""
        self._stop_waiting(member)
        self._missed.add(member)
        self._asking.add(member)
        self._release()

    def leave(self, member: int, failed: bool) -> None:
        self._stop_waiting(member)
        self._playing.discard(member)
        self._broken |= failed
        self._is_let_down |= failed and member not in self._missed
        self._release()

    def _meeting(self, member: int, kind: str, name: str) -> Meeting:
        # A member that timed out at one meeting has moved on to this one.
        self._stop_waiting(member)
        self._uses[member, kind, name] += 1
        return name, self._uses[member, kind, name]

    def _stop_waiting(self, member: int) -> None:
        self._at_barrier.pop(member, None)
        self._taking.pop(member, None)
        self._asking.discard(member)

    def _release(self) -> None:
        is_settled = self._playing <= {*self._asking, *self._at_barrier, *self._taking}
        for member in list(self._asking) if self._is_let_down or is_settled else ():
            self._tell(member, Outcome.BROKEN if self._is_let_down else Outcome.OK)
        for member, meeting in list(self._at_barrier.items()):
            if self._broken:
                self._tell(member, Outcome.BROKEN)
            elif self._playing <= self._arrived[meeting]:
                self._tell(member, Outcome.OK)
        for member, meeting in list(self._taking.items()):
            if meeting in self._given:
                self._tell(member, Outcome.OK, self._given[meeting])
            elif self._leader not in self._playing:
                self._tell(member, Outcome.BROKEN if self._broken else Outcome.NEVER)

    def _tell(self, member: int, outcome: Outcome, *details: Any) -> None:
        self._stop_waiting(member)
        self._answer(member, [outcome.value, *details])


class Party:
    def __init__(self, size: int, answer: Answer) -> None:
        self._size = size
        self._answer = answer
        self.members: set[int] = set()
        # Until its first turn a party also waits for members who have yet to be spawned.
        self._formed = False
        # Members who missed a turn are not waited for until they show up again.
        self._absent: set[int] = set()
        self._proposals: dict[int, str | None] = {}
        self.turns: dict[int, Turn] = {}

    def ready(self, member: int, proposal: str | None) -> None:
        self.done(member, failed=False)
        self._absent.discard(member)
        self._proposals[member] = proposal
        self._start_if_all_are_ready()

    def impatient(self, member: int) -> None:
        if member in self._proposals:
            self._start()

    def done(self, member: int, failed: bool) -> None:
        if member in self.turns:
            self.turns.pop(member).leave(member, failed)

    def leave(self, member: int) -> None:
        self.done(member, failed=True)
        self.members.discard(member)
        self._absent.discard(member)
        self._proposals.pop(member, None)
        self._start_if_all_are_ready()

    def _start_if_all_are_ready(self) -> None:
        gathered = self._formed or len(self.members) == self._size
        if gathered and self._proposals and self.members - self._absent <= self._proposals.keys():
            self._start()

    def _start(self) -> None:
        players = sorted(self._proposals)
        state = self._proposals[players[0]]
        self._formed = True
        self._absent = self.members - self._proposals.keys() - self.turns.keys()
        self._proposals.clear()
        turn = Turn(players, self._answer, is_short_handed=bool(self._absent))
        for member in players:
            self.turns[member] = turn
            self._answer(member, [Outcome.OK.value, state, players])
