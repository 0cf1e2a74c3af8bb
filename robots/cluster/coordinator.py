"""The one place in a run that hands out indexes and keeps parties in step, whichever worker a robot is on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from robots.behaviour.coordination import Assignment, Outcome, TypeShare, Verb
from robots.behaviour.definitions import Playbook
from robots.cluster.assignment import Indexes, LowestFree, NewFirst
from robots.cluster.party import Party
from robots.metrics.arrivals import ArrivalPlan

Notices = list[tuple[str, list[Any]]]


@dataclass(slots=True)
class _Entry:
    worker: str
    ticket: int
    assignment: Assignment
    question: int = 0


class Coordinator:
    def __init__(self, types: Sequence[TypeShare], indexes: Indexes) -> None:
        self._indexes = indexes
        self._party_sizes = {kind.name: kind.party_size for kind in types}
        self._leaving: set[int] = set()
        # Newcomers, as worker and ticket, that wait for the account of a robot that is logging out.
        self._queue: dict[tuple[str, int], int] = {}
        self._by_ticket: dict[tuple[str, int], _Entry] = {}
        self._by_index: dict[int, _Entry] = {}
        self._parties: dict[int, Party] = {}
        self._notices: Notices = []

    @classmethod
    def for_run(cls, playbook: Playbook, arrivals: ArrivalPlan | None = None) -> "Coordinator":
        types = playbook.type_shares
        if arrivals is not None:
            return cls(types, NewFirst(types, arrivals.max_users, arrivals.accounts))
        return cls(types, LowestFree(types, None if playbook.accounts is None else len(playbook.accounts)))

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
        while self._queue:
            if len(self._queue) <= len(self._leaving) and self._indexes.is_worth_waiting():
                return
            who = next(iter(self._queue))
            self._admit(*who, self._queue.pop(who))

    def _admit(self, worker: str, ticket: int, question: int) -> None:
        if (assignment := self._indexes.take()) is None:
            self._notices.append((worker, [ticket, question, [Outcome.FULL.value]]))
            return
        index = assignment.index
        self._by_ticket[worker, ticket] = self._by_index[index] = _Entry(worker, ticket, assignment, question)
        if self._party_sizes[assignment.type] > 1:
            self._party_of(assignment).members.add(index)
        self._answer(index, [Outcome.OK.value, *assignment])

    def _dismiss(self, entry: _Entry, free_index: bool) -> None:
        assignment = entry.assignment
        if party := self._parties.get(assignment.party):
            party.leave(assignment.index)
            if not party.members:
                del self._parties[assignment.party]
        del self._by_ticket[entry.worker, entry.ticket], self._by_index[assignment.index]
        self._leaving.discard(assignment.index)
        self._indexes.give_back(assignment, has_finished=not free_index)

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
