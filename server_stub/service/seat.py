"""A player's place in a battle. It outlives connections, and the agents that register with it."""

import asyncio
from dataclasses import dataclass, field
from typing import Protocol

import msgspec

from server_stub.rules.battle import Body
from server_stub.service.journal import Journal
from server_stub.store.players import Player


class Client(Protocol):
    """What the battle side needs of a player's agent."""

    @property
    def player(self) -> Player: ...

    def deliver(self, message: bytes) -> None: ...

    def push(self, name: str, body: Body) -> None: ...


@dataclass(frozen=True, slots=True)
class LadderMatch:
    level: int
    # The ladder's name for the deck that the match began with.
    context: str | None


@dataclass(slots=True, eq=False)
class Seat:
    key: str
    mode: str
    side: int
    player: Player
    client: Client | None
    rewarded: bool = True
    ladder: LadderMatch | None = None
    # Commands that the engine accepted, by name.
    commands: dict[str, int] = field(default_factory=dict)
    over: bool = False
    surrendered: bool = False
    # Replies that wait until the player has heard the result and is free.
    held: list[asyncio.Future[Body]] = field(default_factory=list)
    journal: Journal = field(init=False)

    def __post_init__(self) -> None:
        self.journal = Journal(self.key)

    @property
    def replay(self) -> str:
        return f"{self.key}-{self.side}"

    def push(self, name: str, body: Body) -> None:
        self.push_encoded(name, msgspec.json.encode(body))

    def push_encoded(self, name: str, body: bytes) -> None:
        message = self.journal.add(name, body)
        if self.client:
            self.client.deliver(message)

    def close(self) -> None:
        self.over = True
        while self.held:
            if not (reply := self.held.pop()).cancelled():
                reply.set_result({})

    def describe(self) -> Body:
        return {"battle": self.key, "mode": self.mode, "side": self.side, "over": self.over}
