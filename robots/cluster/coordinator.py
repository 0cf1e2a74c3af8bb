"""The one place in a run that hands out indexes and keeps parties in step, whichever worker a robot is on."""

from collections import OrderedDict, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from robots.behaviour.coordination import Assignment, Outcome, TypeShare, Verb
from robots.behaviour.definitions import Playbook
from robots.cluster.assignment import Indexes, LowestFree, NewFirst
from robots.cluster.party import Party
from robots.metrics.arrivals import ArrivalPlan
from robots.scenario.account_table import AccountTable

Notices = list[tuple[str, list[Any]]]


@dataclass(slots=True)
class _Member:
    """Where a party's answers to one of its robots go."""

    worker: str
    ticket: int
    question: int


class Coordinator:
    def __init__(
        self, types: Sequence[TypeShare], indexes: Indexes, accounts: AccountTable | None = None
    ) -> None:
        """Each robot is sent its row of `accounts`."""
        self._indexes = indexes
        self._playing = self.most_at_once = 0
        self._accounts = accounts
        self._party_sizes = {kind.name: kind.party_size for kind in types}
        self._leaving: set[int] = set()
        # Newcomers, as worker and ticket, that wait for the account of a robot that is logging out.
        self._queue: OrderedDict[tuple[str, int], int] = OrderedDict()
        # By worker and ticket. They are plain tuples, which the garbage collector soon stops visiting.
        self._assignments: defaultdict[str, dict[int, tuple[Any, ...]]] = defaultdict(dict)
        # By index, and only for robots that are in a party.
        self._members: dict[int, _Member] = {}
        self._parties: dict[int, Party] = {}
        self._notices: Notices = []

    @classmethod
    def for_run(cls, playbook: Playbook, arrivals: ArrivalPlan | None = None) -> "Coordinator":
        types, accounts = playbook.type_shares, playbook.accounts
        table = accounts if isinstance(accounts, AccountTable) else None
        if arrivals is not None:
            return cls(types, NewFirst(types, arrivals.max_users, arrivals.accounts), table)
        return cls(types, LowestFree(types, None if accounts is None else len(accounts)), table)

    def handle(self, worker: str, request: Sequence[Any]) -> Notices:
        ticket, question, verb, *details = request
        if verb == Verb.JOIN:
            self._queue[worker, ticket] = question
        elif (worker, ticket) in self._queue:
            del self._queue[worker, ticket]  # All that a robot with no assignment can say is that it leaves.
        # A worker that was given up for lost may still be heard from.
        elif held := self._assignments[worker].get(ticket):
            assignment = Assignment._make(held)
            if verb == Verb.LEAVE:
                del self._assignments[worker][ticket]
                self._dismiss(assignment, *details)
            elif verb == Verb.LEAVING:
                self._leaving.add(assignment.index)
            else:
                self._members[assignment.index] = _Member(worker, ticket, question)
                self._tell_party(assignment, verb, details)
        if self._queue:
            self._admit_newcomers()
        return self._take_notices()

    def worker_lost(self, worker: str) -> Notices:
        for held in self._assignments.pop(worker, {}).values():
            self._dismiss(Assignment._make(held), free_index=True)
        self._queue = OrderedDict(each for each in self._queue.items() if each[0][0] != worker)
        self._admit_newcomers()
        return [notice for notice in self._take_notices() if notice[0] != worker]

    def _admit_newcomers(self) -> None:
        while self._queue:
            if len(self._queue) <= len(self._leaving) and self._indexes.is_worth_waiting():
                return
            who, question = self._queue.popitem(last=False)
            self._admit(*who, question)

    def _admit(self, worker: str, ticket: int, question: int) -> None:
        if (assignment := self._indexes.take()) is None:
            self._notices.append((worker, [ticket, question, [Outcome.FULL.value]]))
            return
        index, self._playing = assignment.index, self._playing + 1
        self.most_at_once = max(self.most_at_once, self._playing)
        self._assignments[worker][ticket] = tuple(assignment)
        if self._party_sizes[assignment.type] > 1:
            self._members[index] = _Member(worker, ticket, question)
            self._party_of(assignment).members.add(index)
        answer: list[Any] = [Outcome.OK.value, *assignment]
        if self._accounts is not None and index < len(self._accounts):
            answer.append(self._accounts.packed(index))
        self._notices.append((worker, [ticket, question, answer]))

    def _dismiss(self, assignment: Assignment, free_index: bool) -> None:
        if party := self._parties.get(assignment.party):
            party.leave(assignment.index)
            if not party.members:
                del self._parties[assignment.party]
        self._playing -= 1
        self._members.pop(assignment.index, None)
        self._leaving.discard(assignment.index)
        self._indexes.give_back(assignment, has_finished=not free_index)

    def _tell_party(self, assignment: Assignment, verb: str, details: list[Any]) -> None:
        member, party = assignment.index, self._party_of(assignment)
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
        member = self._members[index]
        self._notices.append((member.worker, [member.ticket, member.question, answer]))

    def _take_notices(self) -> Notices:
        notices, self._notices = self._notices, []
        return notices
