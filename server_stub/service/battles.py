"""The flow of a battle: take a key, seat the agents, forward their commands, and release it all at the end.

An account has at most one seat. A seat stays for the reconnect grace after its battle, because a client
that drops just then has yet to hear the result.
"""

import asyncio
import itertools
import logging
import random
import secrets
from collections import Counter
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import dataclass, field
from typing import Any

from robots.system.chance import SEED_LIMIT
from server_stub.rules.battle import Body, Refused
from server_stub.service.faults import Faults
from server_stub.service.messages import (
    Answer,
    Command,
    Ended,
    Forfeit,
    Notice,
    Open,
    Pushed,
    Snapshot,
    Ticked,
)
from server_stub.service.pool import Pool
from server_stub.service.seat import Client, LadderMatch, Seat

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _Question:
    seat: Seat
    order: Open | Command | Snapshot
    reply: asyncio.Future[Body]


@dataclass(slots=True)
class _Table:
    seats: list[Seat]
    opening: Body
    questions: dict[int, _Question] = field(default_factory=dict)


class Battles:
    def __init__(
        self,
        settle: Callable[[Seat, Ended], Coroutine[Any, Any, None]],
        faults: Faults,
        chance: random.Random,
        *,
        time_scale: float,
        grace_s: float,
    ) -> None:
        self.pool = Pool(time_scale, self._hear)
        self.seats: dict[str, Seat] = {}
        self.ticks: Counter[str] = Counter()
        self.ended: Counter[str] = Counter()
        self._settle, self._faults, self._chance = settle, faults, chance
        self._time_scale, self._grace_s = time_scale, grace_s
        self._tables: dict[str, _Table] = {}
        self._tickets = itertools.count()
        self._settling: set[asyncio.Task[None]] = set()

    def __len__(self) -> int:
        return len(self._tables)

    async def close(self) -> None:
        await self.pool.close()
        await asyncio.gather(*self._settling)

    def require_free(self, client: Client) -> None:
        seat = self.seats.get(client.player.account)
        if seat and not seat.over:
            raise Refused("in_battle")

    def open(
        self,
        mode: str,
        setup: Body,
        clients: Sequence[Client],
        *,
        rewarded: bool = True,
        ladder: LadderMatch | None = None,
    ) -> asyncio.Future[Body]:
        """Start a battle with `clients` on sides 0 and 1. The reply describes the first one's seat."""
        key = secrets.token_hex(8)
        self.pool.acquire(key)
        seats = [
            Seat(key, mode, side, client.player, client, rewarded, ladder)
            for side, client in enumerate(clients)
        ]
        self.seats.update((seat.player.account, seat) for seat in seats)
        opening = {
            "mode": mode,
            "opponent": "player" if len(seats) == 2 else "bot",
            "time_scale": self._time_scale,
        }
        self._tables[key] = _Table(seats, opening | ({"level": ladder.level} if ladder else {}))
        seed = self._chance.randrange(SEED_LIMIT)
        return self._ask(seats[0], Open(key, next(self._tickets), mode, setup | {"seed": seed}))

    def forward(self, client: Client, name: str, body: Body) -> asyncio.Future[Body]:
        seat = self._live_seat(client)
        return self._ask(seat, Command(seat.key, next(self._tickets), seat.side, name, body))

    def snapshot(self, client: Client) -> asyncio.Future[Body]:
        seat = self._live_seat(client)
        return self._ask(seat, Snapshot(seat.key, next(self._tickets), seat.side))

    async def surrender(self, client: Client) -> Body:
        seat = self.seats.get(client.player.account)
        if seat is None:
            raise Refused("no_battle")
        in_time = seat.key in self._tables
        if in_time:
            self.pool.send(Forfeit(seat.key, seat.side, "surrender"))
        await self.until_free(client)
        # A worker may end the battle some other way while the order travels.
        if not (in_time and seat.surrendered):
            raise Refused("battle_over")
        return {}

    def until_free(self, client: Client) -> asyncio.Future[Body]:
        """An empty reply, once the player's battle, if there is one, has ended and been settled."""
        reply: asyncio.Future[Body] = asyncio.get_running_loop().create_future()
        seat = self.seats.get(client.player.account)
        if seat and not seat.over:
            seat.held.append(reply)
        else:
            reply.set_result({})
        return reply

    def register(self, client: Client) -> Seat | None:
        """Bind the account's seat, if it has one, to this agent instead of an earlier one."""
        seat = self.seats.get(client.player.account)
        if seat:
            seat.client = client
        return seat

    def unregister(self, client: Client, reason: str) -> None:
        """The player is gone for good, and forfeits a battle that is still on."""
        seat = self.seats.get(client.player.account)
        if seat is None:
            return
        seat.client = None
        if seat.over:
            del self.seats[seat.player.account]
        elif seat.key in self._tables:
            self.pool.send(Forfeit(seat.key, seat.side, reason))

    def _live_seat(self, client: Client) -> Seat:
        seat = self.seats.get(client.player.account)
        if seat is None:
            raise Refused("no_battle")
        if seat.key not in self._tables:
            raise Refused("battle_over")
        return seat

    def _ask(self, seat: Seat, order: Open | Command | Snapshot) -> asyncio.Future[Body]:
        question = _Question(seat, order, asyncio.get_running_loop().create_future())
        self._tables[seat.key].questions[order.ticket] = question
        self.pool.send(order)
        return question.reply

    def _hear(self, notice: Notice) -> None:
        if isinstance(notice, Ticked):
            self.ticks.update(run=notice.ticks, late=notice.late)
            return
        table = self._tables.get(notice.key)
        if table is None:
            return
        match notice:
            case Pushed():
                for name, side, body in notice.pushes:
                    for seat in table.seats:
                        if side is None or side == seat.side:
                            seat.push_encoded(name, bytes(body))
            case Answer():
                self._answer(table, notice)
            case Ended():
                self._end(table, notice)

    def _answer(self, table: _Table, answer: Answer) -> None:
        question = table.questions.pop(answer.ticket)
        seat, order = question.seat, question.order
        if answer.code:
            if isinstance(order, Open):
                self._release(table, answer.key)
                for each in table.seats:
                    del self.seats[each.player.account]
                    each.close()
            question.reply.set_exception(Refused(answer.code, answer.message))
            return
        match order:
            case Open():
                for each in table.seats:
                    each.push("battle.begin", table.opening | {"side": each.side})
                question.reply.set_result(seat.describe() | table.opening)
            case Command():
                seat.commands[order.name] = seat.commands.get(order.name, 0) + 1
                if answer.final:
                    seat.held.append(question.reply)
                else:
                    question.reply.set_result({})
            case Snapshot():
                question.reply.set_result(
                    seat.describe() | table.opening | {"n": seat.journal.count, "state": answer.body}
                )

    def _end(self, table: _Table, ended: Ended) -> None:
        if ended.void:
            log.warning("battle %s is void: %s", ended.key, ended.reason)
        self.ended["void" if ended.void else "played"] += 1
        self._release(table, ended.key)
        for seat in table.seats:
            seat.surrendered = ended.reason == "surrender" and ended.winner != seat.side
            task = asyncio.create_task(self._close_seat(seat, ended))
            self._settling.add(task)
            task.add_done_callback(self._settling.discard)

    def _release(self, table: _Table, key: str) -> None:
        del self._tables[key]
        if not self._faults.strikes("key_leak"):
            self.pool.release(key)
        for question in table.questions.values():
            question.reply.set_exception(Refused("battle_over"))

    async def _close_seat(self, seat: Seat, ended: Ended) -> None:
        try:
            await self._settle(seat, ended)
        finally:
            seat.close()
            # The timer holds names, not the seat, so that a journal goes as soon as it is replaced.
            account = seat.player.account
            if seat.client:
                asyncio.get_running_loop().call_later(self._grace_s, self._clear_seat, account, seat.key)
            else:
                self._clear_seat(account, seat.key)

    def _clear_seat(self, account: str, key: str) -> None:
        seat = self.seats.get(account)
        if seat and seat.key == key:
            del self.seats[account]
