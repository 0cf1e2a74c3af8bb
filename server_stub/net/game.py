"""The parts of one running server, as the handlers see them."""

from collections import Counter
from dataclasses import dataclass, field

from server_stub.lobby import Lobby
from server_stub.net.agents import Agents
from server_stub.net.plaza import Plaza
from server_stub.service.battles import Battles
from server_stub.service.ladder import LadderService
from server_stub.service.matchmaking import Matchmaker
from server_stub.store.players import PlayerStore
from server_stub.store.replays import ReplayStore


@dataclass(frozen=True, slots=True)
class Game:
    lobby: Lobby
    players: PlayerStore
    replays: ReplayStore
    agents: Agents
    battles: Battles
    matchmaker: Matchmaker
    ladder: LadderService
    plaza: Plaza = field(default_factory=Plaza)
    requests: Counter[str] = field(default_factory=Counter)
