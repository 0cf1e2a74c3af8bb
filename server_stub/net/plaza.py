"""The plaza, where players stream their positions up and get snapshots down on a steady tick."""

import asyncio
from dataclasses import dataclass, field

from server_stub.net.agents import Agent
from server_stub.rules.battle import Body, Refused

TICK_S = 0.05
# A snapshot then fits one datagram.
ROOM_SIZE = 8
SIDE = 100.0


@dataclass(slots=True)
class _Walker:
    number: int
    x: float = SIDE / 2
    y: float = SIDE / 2
    # Of the newest input that no snapshot has answered.
    stamp: int | None = None


@dataclass(slots=True, eq=False)
class _Room:
    due_at: float
    tick: int = 0
    walkers: dict[Agent, _Walker] = field(default_factory=dict)


class Plaza:
    def __init__(self) -> None:
        self._room_of: dict[Agent, _Room] = {}
        # A dict for its order: the oldest fills first.
        self._with_space: dict[_Room, None] = {}

    def enter(self, agent: Agent) -> Body:
        room = self._room_of.get(agent)
        if room is None:
            room = self._room_of[agent] = next(iter(self._with_space), None) or self._open_room()
            taken = {walker.number for walker in room.walkers.values()}
            room.walkers[agent] = _Walker(min(set(range(ROOM_SIZE)) - taken))
            if len(room.walkers) == ROOM_SIZE:
                del self._with_space[room]
        return {"id": room.walkers[agent].number}

    def move(self, agent: Agent, x: float, y: float, stamp: int | None) -> None:
        walker = self._room(agent).walkers[agent]
        walker.x, walker.y, walker.stamp = round(x, 2), round(y, 2), stamp

    def leave(self, agent: Agent) -> None:
        room = self._room(agent)
        del self._room_of[agent], room.walkers[agent]
        self._with_space[room] = None

    def _room(self, agent: Agent) -> _Room:
        if agent not in self._room_of:
            raise Refused("not_in_plaza")
        return self._room_of[agent]

    def _open_room(self) -> _Room:
        room = _Room(asyncio.get_running_loop().time())
        self._with_space[room] = None
        self._plan_tick(room)
        return room

    def _plan_tick(self, room: _Room) -> None:
        """On a fixed beat. After a stall it goes on from now, with no burst."""
        loop = asyncio.get_running_loop()
        room.due_at += TICK_S
        if room.due_at <= loop.time():
            room.due_at = loop.time() + TICK_S
        loop.call_at(room.due_at, self._tick, room)

    def _tick(self, room: _Room) -> None:
        for agent in [agent for agent in room.walkers if agent.link is None]:
            self.leave(agent)
        if not room.walkers:
            del self._with_space[room]
            return
        room.tick += 1
        players = [{"id": walker.number, "x": walker.x, "y": walker.y} for walker in room.walkers.values()]
        snapshot = {"tick": room.tick, "players": players}
        for agent, walker in room.walkers.items():
            stamp, walker.stamp = walker.stamp, None
            agent.push("plaza.snapshot", snapshot if stamp is None else snapshot | {"stamp": stamp})
        self._plan_tick(room)
