"""One lane battle: commands in, pushes out, with time passed in.

A bot in a seat gets the pushes that a player there would, and its commands are checked like a player's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from robots.system.chance import stream
from server_stub.bot import Brain
from server_stub.lane import views
from server_stub.lane.clock import PUSH_TICKS, REGULAR_TICKS, TICKS_PER_SECOND
from server_stub.lane.commands import Commands
from server_stub.lane.content import Content
from server_stub.lane.fighter import Fighter
from server_stub.lane.judging import judge
from server_stub.lane.monsters import Pack
from server_stub.lane.world import LaneWorld
from server_stub.rules.battle import Body, Push, Refused, Result
from server_stub.rules.chain import Runaway

# Ticks for one point of energy, in regular time and in overtime.
ENERGY_TICKS = 24
OVERTIME_ENERGY_TICKS = 12
# Absorbs the rounding in `tick / 10 * 10`, so that advancing to `wake_s` always runs a tick.
TIME_TOLERANCE = 1e-6


@dataclass(frozen=True)
class Seat:
    deck: Sequence[str] = ()
    # The bot that plays here, or None for a client.
    profile: str | None = None
    multiplier: float = 1.0


class LaneBattle:
    def __init__(self, content: Content, map_id: str, seats: Sequence[Seat], seed: int) -> None:
        self.result: Result | None = None
        self._content = content
        self._map_id = map_id
        self._ground = ground = content.maps[map_id]
        self.world = world = LaneWorld(content.rules, ground, seed)
        self._started = False
        self._vitals = []
        self._bots: list[tuple[int, Brain]] = []
        for side, seat in enumerate(seats):
            for placement in ground.sides[side]:
                unit = world.deploy(placement.unit, side, placement.at, seat.multiplier)
                if placement.vital:
                    self._vitals.append(unit)
            if seat.deck:
                world.fighters[side] = Fighter(seat.deck, stream(seed, "shuffle", side))
            if seat.deck and seat.profile:
                self._bots.append((side, Brain(seat.profile, stream(seed, "bot", side))))
        self._commands = Commands(world, ground, content.cards, self._vitals)
        self._pack = Pack(world, content.rulebooks) if ground.dungeon else None

    @property
    def wake_s(self) -> float | None:
        if self.result:
            return None
        # Nothing is visible between two pushes, and a command is preceded by an `advance` of its own.
        next_push = (self.world.tick // PUSH_TICKS + 1) * PUSH_TICKS
        return next_push / TICKS_PER_SECOND if self._started else 0.0

    def advance(self, now_s: float) -> list[Push]:
        pushes: list[Push] = []
        if not (self._started or self.result):
            self._started = True
            pushes = [Push("lane.start", self._opening(side), side) for side in (0, 1)]
            self._tell_bots(pushes)
        last_tick = now_s * TICKS_PER_SECOND + TIME_TOLERANCE - 1
        try:
            while self.result is None and self.world.tick <= last_tick:
                self._tick(pushes)
        except Runaway as runaway:
            self.result = Result(None, str(runaway), void=True)
        return pushes

    def command(self, side: int, name: str, body: Mapping[str, Any], now_s: float) -> list[Push]:
        """It acts at the tick last advanced to, and its events go out with the next `lane.tick`."""
        if self.result:
            raise Refused("battle_over", "The battle has ended.")
        try:
            self._commands.obey(side, name, body)
        except Runaway as runaway:
            self.result = Result(None, str(runaway), void=True)
        return self._hands() if name == "lane.play" else []

    def forfeit(self, side: int, reason: str) -> list[Push]:
        self.result = self.result or Result(1 - side, reason)
        return []

    def snapshot(self, side: int) -> Body:
        return self._opening(side) | views.field(self.world)

    def dispose(self) -> None:
        self.world.dispose()

    def _opening(self, side: int) -> Body:
        return views.opening(self._content, self._map_id, self.world, side)

    def _tick(self, pushes: list[Push]) -> None:
        world = self.world
        world.step()
        tick = world.tick
        if self._pack:
            self._pack.think()
        if tick % PUSH_TICKS:
            return
        if tick % (ENERGY_TICKS if tick <= REGULAR_TICKS else OVERTIME_ENERGY_TICKS) == 0:
            for fighter in world.fighters.values():
                fighter.gain(1)
        self.result = judge(world, self._vitals, self._ground.dungeon)
        if tick == REGULAR_TICKS and not self.result:
            world.events.append({"e": "overtime"})
        fresh = self._hands()
        events = world.take_events()
        # These are a client's only clock, so some go out empty: each second, and while it must time a hit.
        if events or world.shots.deadlines or tick % TICKS_PER_SECOND == 0:
            fresh.append(Push("lane.tick", {"tick": tick, "events": events}))
        pushes += fresh
        if not self.result:
            self._tell_bots(fresh)

    def _hands(self) -> list[Push]:
        pushes = []
        for side, fighter in self.world.fighters.items():
            if fighter.changed:
                fighter.changed = False
                pushes.append(Push("lane.hand", views.hand(self.world, side), side))
        return pushes

    def _tell_bots(self, pushes: list[Push]) -> None:
        # Whose command comes first is a toss, as it is between two clients.
        if len(self._bots) > 1 and self.world.random.random() < 0.5:
            self._bots.reverse()
        for side, brain in self._bots:
            for name, body, addressee in pushes:
                if addressee is None or addressee == side:
                    for command, details in brain.hear(name, body):
                        try:
                            self._commands.obey(side, command, details)
                        except Refused:
                            continue  # As for a player, the command is lost and the battle goes on.
