"""The one place in a run that hands out indexes and keeps parties in step, whichever worker a robot is on."""

import heapq
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any

from robots.behaviour.coordination import Assignment, Outcome, TypeShare, Verb
from robots.cluster.assignment import Assigner
from robots.cluster.party import Party

Notices = list[tuple[str, list[Any]]]


@dataclass(slots=True)
class _Entry:
    worker: str
    ticket: int
    assignment: Assignment
    question: int = 0


class Coordinator:
    def __init__(
        self, types: Sequence[TypeShare], first_index: int = 0, accounts: Sized | None = None, reuse: int = 0
    ) -> None:
        """`first_index` and `reuse` are for a trace, which plays a part of a run."""
        self._first_reuse = reuse
        self._assigner = Assigner(types)
        self._party_sizes = {kind.name: kind.party_size for kind in types}
        self._issued = first_index
        self._assignments = None if accounts is None else len(accounts)
        self._freed: list[int] = []
        self._reuses: dict[int, int] = {}
        self._leaving: set[int] = set()
        # Newcomers, as worker and ticket, that wait for the account of a robot that is logging out.
        self._queue: dict[tuple[str, int], int] = {}
        self._by_ticket: dict[tuple[str, int], _Entry] = {}
        self._by_index: dict[int, _Entry] = {}
        self._parties: dict[int, Party] = {}
        self._notices: Notices = []

    def handle(self, worker: str, request: Sequence[Any]) -> Notices:
        ticket, question, verb, *details = request
        if verb == Verb.JOIN:
            self._queue[worker, ticket] = question
        elif (worker, ticket) in self._queue:
            del self._queue[worker, ticket]  # All that a robot with no assignment can say is that it leaves.
        # A worker that was given up for lost may still be heard from.
        elif entry := self._by_ticket.get((worker, ticket)):
            entry.question = question
            if verb == Verb.LEAVE:
                self._dismiss(entry, *details)
            elif verb == Verb.LEAVING:
                self._leaving.add(entry.assignment.index)
            else:
                self._tell_party(entry, verb, details)
        if self._queue:
            self._admit_newcomers()
        return self._take_notices()

    def worker_lost(self, worker: str) -> Notices:
        for entry in [entry for entry in self._by_index.values() if entry.worker == worker]:
            self._dismiss(entry, free_index=True)
        self._queue = {who: question for who, question in self._queue.items() if who[0] != worker}
        self._admit_newcomers()
        return [notice for notice in self._take_notices() if notice[0] != worker]

    def _admit_newcomers(self) -> None:
        """More newcomers than leavers get indexes with no account, which is how a short pool is found out."""
        while self._queue:
            is_full = not self._freed and self._assignments is not None and self._issued >= self._assignments
            if is_full and len(self._queue) <= len(self._leaving):
                return
            who = next(iter(self._queue))
            self._admit(*who, self._queue.pop(who))

    def _admit(self, worker: str, ticket: int, question: int) -> None:
        if self._freed:
            index = heapq.heappop(self._freed)
            self._reuses[index] = self._reuses.get(index, self._first_reuse) + 1
        else:
            index = self._issued
            self._issued += 1
        assignment = self._assigner.assignment(index)._replace(
            reuse=self._reuses.get(index, self._first_reuse)
        )
        self._by_ticket[worker, ticket] = self._by_index[index] = _Entry(worker, ticket, assignment, question)
        if self._party_sizes[assignment.type] > 1:
            self._party_of(assignment).members.add(index)
        self._answer(index, [Outcome.OK.value, *assignment])

    def _dismiss(self, entry: _Entry, free_index: bool) -> None:
        """A robot that played all its rounds keeps its assignment, or the next robot would repeat it."""
        assignment = entry.assignment
        if party := self._parties.get(assignment.party):
            party.leave(assignment.index)
            if not party.members:
                del self._parties[assignment.party]
        del self._by_ticket[entry.worker, entry.ticket], self._by_index[assignment.index]
        self._leaving.discard(assignment.index)
        if free_index:
            heapq.heappush(self._freed, assignment.index)

    def _tell_party(self, entry: _Entry, verb: str, details: list[Any]) -> None:
        member, party = entry.assignment.index, self._party_of(entry.assignment)
        party.members.add(member)
        turn = party.turns.get(member)
        if verb == Verb.READY:
            party.ready(member, *details)
        elif verb == Verb.IMPATIENT:
            party.impatient(member)
        elif verb == Verb.DONE:
            party.done(member, *details)
        elif turn is None:
            # Outside a state, as in a login path, there is nobody to meet.
            if verb != Verb.GIVE:
                self._answer(member, [Outcome.NEVER.value])
        elif verb == Verb.ARRIVE:
            turn.arrive(member, *details)
        elif verb == Verb.GIVE:
            turn.give(member, *details)
        elif verb == Verb.MISSED:
            turn.miss(member)
        elif verb == Verb.TAKE:
            turn.take(member, *details)

    def _party_of(self, assignment: Assignment) -> Party:
        if assignment.party not in self._parties:
            self._parties[assignment.party] = Party(self._party_sizes[assignment.type], self._answer)
        return self._parties[assignment.party]

    def _answer(self, index: int, answer: list[Any]) -> None:
        entry = self._by_index[index]
        self._notices.append((entry.worker, [entry.ticket, entry.question, answer]))

    def _take_notices(self) -> Notices:
        notices, self._notices = self._notices, []
        return notices
