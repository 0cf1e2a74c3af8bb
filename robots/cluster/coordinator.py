"""The one place in a run that hands out seats and keeps parties in step, whichever worker a robot is on."""

import heapq
from collections.abc import Sequence, Sized
from dataclasses import dataclass
from typing import Any

from robots.behaviour.coordination import Outcome, Verb
from robots.cluster.assignment import Casting, Role, Seat
from robots.cluster.party import Party

Notices = list[tuple[str, list[Any]]]


@dataclass(slots=True)
class _Guest:
    worker: str
    ticket: int
    seat: Seat
    question: int = 0


class Desk:
    def __init__(self, roles: Sequence[Role], first_index: int = 0, accounts: Sized | None = None) -> None:
        self._casting = Casting(roles)
        self._party_sizes = {role.name: role.party_size for role in roles}
        self._issued = first_index
        self._seats = None if accounts is None else len(accounts)
        self._freed: list[int] = []
        self._leaving: set[int] = set()
        # Newcomers, as worker and ticket, that wait for the account of a robot that is logging out.
        self._queue: dict[tuple[str, int], int] = {}
        self._by_ticket: dict[tuple[str, int], _Guest] = {}
        self._by_index: dict[int, _Guest] = {}
        self._parties: dict[int, Party] = {}
        self._notices: Notices = []

    def handle(self, worker: str, request: Sequence[Any]) -> Notices:
        ticket, question, verb, *details = request
        if verb == Verb.SEAT:
            self._queue[worker, ticket] = question
        elif (worker, ticket) in self._queue:
            del self._queue[worker, ticket]  # All that a robot with no seat can say is that it leaves.
        # A worker that was given up for lost may still be heard from.
        elif guest := self._by_ticket.get((worker, ticket)):
            guest.question = question
            if verb == Verb.LEAVE:
                self._dismiss(guest, *details)
            elif verb == Verb.LEAVING:
                self._leaving.add(guest.seat.index)
            else:
                self._tell_party(guest, verb, details)
        if self._queue:
            self._seat_newcomers()
        return self._take_notices()

    def worker_lost(self, worker: str) -> Notices:
        for guest in [guest for guest in self._by_index.values() if guest.worker == worker]:
            self._dismiss(guest, free_seat=True)
        self._queue = {who: question for who, question in self._queue.items() if who[0] != worker}
        self._seat_newcomers()
        return [notice for notice in self._take_notices() if notice[0] != worker]

    def _seat_newcomers(self) -> None:
        """More newcomers than leavers get seats with no account, which is how a short pool is found out."""
        while self._queue:
            is_full = not self._freed and self._seats is not None and self._issued >= self._seats
            if is_full and len(self._queue) <= len(self._leaving):
                return
            who = next(iter(self._queue))
            self._admit(*who, self._queue.pop(who))

    def _admit(self, worker: str, ticket: int, question: int) -> None:
        if self._freed:
            index = heapq.heappop(self._freed)
        else:
            index = self._issued
            self._issued += 1
        seat = self._casting.seat(index)
        self._by_ticket[worker, ticket] = self._by_index[index] = _Guest(worker, ticket, seat, question)
        if self._party_sizes[seat.role] > 1:
            self._party_of(seat).members.add(index)
        self._answer(index, [Outcome.OK.value, *seat])

    def _dismiss(self, guest: _Guest, free_seat: bool) -> None:
        """A robot that played all its rounds keeps its seat, or the next robot would repeat it."""
        seat = guest.seat
        if party := self._parties.get(seat.party):
            party.leave(seat.index)
            if not party.members:
                del self._parties[seat.party]
        del self._by_ticket[guest.worker, guest.ticket], self._by_index[seat.index]
        self._leaving.discard(seat.index)
        if free_seat:
            heapq.heappush(self._freed, seat.index)

    def _tell_party(self, guest: _Guest, verb: str, details: list[Any]) -> None:
        member, party = guest.seat.index, self._party_of(guest.seat)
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

    def _party_of(self, seat: Seat) -> Party:
        if seat.party not in self._parties:
            self._parties[seat.party] = Party(self._party_sizes[seat.role], self._answer)
        return self._parties[seat.party]

    def _answer(self, index: int, answer: list[Any]) -> None:
        guest = self._by_index[index]
        self._notices.append((guest.worker, [guest.ticket, guest.question, answer]))

    def _take_notices(self) -> Notices:
        notices, self._notices = self._notices, []
        return notices
