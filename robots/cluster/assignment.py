"""A robot's index decides its type and its party, the same way in every run. Which index does it get?"""

import heapq
from abc import ABC, abstractmethod
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from itertools import islice

from robots.behaviour.coordination import Assignment, TypeShare
from robots.behaviour.type_mix import types_in_turn


def assignments(types: Sequence[TypeShare]) -> Iterator[Assignment]:
    """By index."""
    index = 0
    for party, kind in enumerate(types_in_turn(types)):
        for slot in range(kind.party_size):
            yield Assignment(index + slot, kind.name, party, slot)
        index += kind.party_size


def assignment_of(types: Sequence[TypeShare], index: int) -> Assignment:
    return next(islice(assignments(types), index, None))


class Indexes(ABC):
    @abstractmethod
    def take(self) -> Assignment | None:
        """None if there is no room for another robot."""

    @abstractmethod
    def give_back(self, assignment: Assignment, has_finished: bool) -> None: ...

    def is_worth_waiting(self) -> bool:
        """Whether a newcomer had better wait for a robot that is logging out."""
        return False


class LowestFree(Indexes):
    """For a number of users. Indexes go on beyond the accounts, which is how a short pool is found out."""

    def __init__(
        self, types: Sequence[TypeShare], accounts: int | None = None, first: int = 0, reuse: int = 0
    ) -> None:
        """`first` and `reuse` are for a trace, which plays a part of a run."""
        self._new = islice(assignments(types), first, None)
        self._issued = first
        self._accounts = accounts
        self._reuse = reuse
        self._freed: list[Assignment] = []

    def take(self) -> Assignment:
        if self._freed:
            return heapq.heappop(self._freed)
        self._issued += 1
        return next(self._new)._replace(reuse=self._reuse) if self._reuse else next(self._new)

    def give_back(self, assignment: Assignment, has_finished: bool) -> None:
        """A robot that played all its rounds keeps its assignment, or the next robot would repeat it."""
        if not has_finished:
            heapq.heappush(self._freed, assignment._replace(reuse=assignment.reuse + 1))

    def is_worth_waiting(self) -> bool:
        return not self._freed and self._accounts is not None and self._issued >= self._accounts


class NewFirst(Indexes):
    """For arrivals. Once the accounts have all played, the party that left longest ago comes again."""

    def __init__(self, types: Sequence[TypeShare], max_users: int, accounts: int | None) -> None:
        self._sizes = {kind.name: kind.party_size for kind in types}
        self._new = assignments(types)
        self._next_new = next(self._new)
        self._room = max_users
        self._accounts = accounts
        # By party, how many of its members have left. It comes again only whole.
        self._left: Counter[int] = Counter()
        self._freed: deque[Assignment] = deque()

    def take(self) -> Assignment | None:
        new = self._next_new
        is_new = self._accounts is None or new.index - new.slot + self._sizes[new.type] <= self._accounts
        if not self._room or not (is_new or self._freed):
            return None
        self._room -= 1
        if not is_new:
            return self._freed.popleft()
        self._next_new = next(self._new)
        return new

    def give_back(self, assignment: Assignment, has_finished: bool) -> None:
        self._room += 1
        if self._accounts is None:
            return
        index, kind, party, slot, reuse = assignment[:5]
        self._left[party] += 1
        if self._left[party] == (size := self._sizes[kind]):
            del self._left[party]
            self._freed += (
                Assignment(index - slot + each, kind, party, each, reuse + 1) for each in range(size)
            )
