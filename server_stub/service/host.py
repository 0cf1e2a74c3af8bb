"""A battle service: it owns running battles and their timers, and knows nothing of players."""

import asyncio
import logging
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from server_stub.rules.battle import Battle, Push, Refused, Result
from server_stub.service.engines import ENGINES
from server_stub.service.messages import (
    Answer,
    Command,
    Ended,
    Forfeit,
    Notice,
    Open,
    Order,
    Pushed,
    Snapshot,
    Ticked,
)

log = logging.getLogger(__name__)

# A lane tick. A timer that runs later than this, in wall time, has missed one.
LATE_S = 0.1
TICK_REPORT_S = 0.5


@dataclass(slots=True)
class _Running:
    battle: Battle
    began_at: float
    now_s: float = 0.0
    timer: asyncio.TimerHandle | None = None
    timer_for_s: float | None = None


class BattleHost:
    def __init__(self, time_scale: float, tell: Callable[[Notice], None]) -> None:
        self._time_scale = time_scale
        self._tell = tell
        self._loop = asyncio.get_running_loop()
        self._running: dict[str, _Running] = {}
        self._ticks = self._late_ticks = 0

    def send(self, order: Order) -> None:
        try:
            self._obey(order)
        except Refused as refusal:
            if not isinstance(order, Forfeit):
                self._tell(Answer(order.key, order.ticket, code=refusal.code, message=refusal.message))
        except Exception:
            self._abort(order.key)

    async def close(self) -> None:
        for running in self._running.values():
            if running.timer:
                running.timer.cancel()

    def _obey(self, order: Order) -> None:
        if isinstance(order, Open):
            opened = _Running(ENGINES[order.mode].start(order.setup), self._loop.time())
            self._running[order.key] = opened
            self._tell(Answer(order.key, order.ticket))
            self._publish(order.key, opened, [])
            return
        running = self._running.get(order.key)
        if running is None:
            raise Refused("battle_over")
        battle = running.battle
        match order:
            case Snapshot():
                self._tell(Answer(order.key, order.ticket, battle.snapshot(order.side)))
            case Forfeit():
                self._read_clock(running)
                self._publish(order.key, running, battle.forfeit(order.side, order.reason))
            case Command():
                # What was due comes first, and is pushed even if the command is then refused.
                self._advance(order.key, running)
                if battle.result:
                    raise Refused("battle_over")
                self._push(order.key, battle.command(order.side, order.name, order.body, running.now_s))
                self._tell(Answer(order.key, order.ticket, final=battle.result is not None))
                self._publish(order.key, running, [])

    def _read_clock(self, running: _Running) -> None:
        running.now_s = max(running.now_s, (self._loop.time() - running.began_at) * self._time_scale)

    def _advance(self, key: str, running: _Running) -> None:
        self._read_clock(running)
        self._publish(key, running, running.battle.advance(running.now_s))

    def _wake(self, key: str, running: _Running, wake_s: float, due_at: float) -> None:
        if not self._ticks:
            self._loop.call_later(TICK_REPORT_S, self._report_ticks)
        self._ticks += 1
        self._late_ticks += self._loop.time() - due_at > LATE_S
        running.timer = running.timer_for_s = None
        # The loop's clock, scaled, may round to just before the time that was asked for.
        running.now_s = max(running.now_s, wake_s)
        try:
            self._advance(key, running)
        except Exception:
            self._abort(key)

    def _report_ticks(self) -> None:
        self._tell(Ticked(self._ticks, self._late_ticks))
        self._ticks = self._late_ticks = 0

    def _push(self, key: str, pushes: list[Push]) -> None:
        if pushes:
            encode = msgspec.json.encode
            self._tell(Pushed(key, [(p.name, p.side, msgspec.Raw(encode(p.body))) for p in pushes]))

    def _publish(self, key: str, running: _Running, pushes: list[Push]) -> None:
        """Send the pushes, then end the battle or set its timer."""
        self._push(key, pushes)
        if result := running.battle.result:
            self._end(key, result)
            return
        wake_s = running.battle.wake_s
        if wake_s is not None and wake_s != running.timer_for_s:
            if running.timer:
                running.timer.cancel()
            due_at = running.began_at + wake_s / self._time_scale
            running.timer = self._loop.call_at(due_at, self._wake, key, running, wake_s, due_at)
            running.timer_for_s = wake_s

    def _abort(self, key: str) -> None:
        log.exception("battle %s is void after a fault in its engine", key)
        self._end(key, Result(None, "server_fault", void=True))

    def _end(self, key: str, result: Result) -> None:
        running = self._running.pop(key, None)
        if running:
            if running.timer:
                running.timer.cancel()
            running.battle.dispose()
        self._tell(Ended(key, result.winner, result.reason, result.void, running.now_s if running else 0.0))
