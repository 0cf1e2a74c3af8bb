"""Pair players who want the same mode, first come first served. Whoever waits too long gets a bot."""

import asyncio
from dataclasses import dataclass

from server_stub.rules.battle import Body, Refused
from server_stub.service.battles import Battles
from server_stub.service.engines import ENGINES
from server_stub.service.faults import Faults
from server_stub.service.seat import Client


@dataclass(slots=True)
class _Ticket:
    client: Client
    mode: str
    side: Body
    timer: asyncio.TimerHandle


class Matchmaker:
    def __init__(self, battles: Battles, faults: Faults, *, wait_s: float, bot_multiplier: float) -> None:
        self._battles, self._faults = battles, faults
        self._wait_s = wait_s
        self._bot = {"human": False, "multiplier": bot_multiplier}
        self._waiting: dict[str, _Ticket] = {}

    def __len__(self) -> int:
        return len(self._waiting)

    def require_free(self, client: Client) -> None:
        """Refuse a player who is in a battle or waiting for one."""
        self._battles.require_free(client)
        if self._ticket_of(client):
            raise Refused("in_queue")

    def join(self, client: Client, mode: str, side: Body) -> None:
        self.require_free(client)
        # Checked now, so that one player's bad team cannot spoil the other's match.
        ENGINES[mode].check({"seed": 0, "sides": [side, self._bot]})
        if self._faults.strikes("stuck_robots"):
            return
        if first := self._waiting.get(mode):
            self._start(first, [first.client, client], side)
        else:
            timer = asyncio.get_running_loop().call_later(self._wait_s, self._fall_back, mode)
            self._waiting[mode] = _Ticket(client, mode, side, timer)

    def leave(self, client: Client) -> bool:
        ticket = self._ticket_of(client)
        if ticket:
            self._waiting.pop(ticket.mode).timer.cancel()
        return ticket is not None

    def _ticket_of(self, client: Client) -> _Ticket | None:
        return next((ticket for ticket in self._waiting.values() if ticket.client is client), None)

    def _fall_back(self, mode: str) -> None:
        ticket = self._waiting[mode]
        self._start(ticket, [ticket.client], self._bot)

    def _start(self, first: _Ticket, clients: list[Client], other_side: Body) -> None:
        self.leave(first.client)

        def report_failure(error: BaseException | None) -> None:
            # After battle_over, the players have been told by the battle's own end.
            if isinstance(error, Refused) and error.code != "battle_over":
                for client in clients:
                    client.push("match.failed", {"reason": error.code})

        try:
            opening = self._battles.open(first.mode, {"sides": [first.side, other_side]}, clients)
        except Refused as refusal:
            report_failure(refusal)
        else:
            opening.add_done_callback(lambda done: report_failure(done.exception()))
