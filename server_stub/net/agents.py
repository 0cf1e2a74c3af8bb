"""One agent for each player who is logged in, and what becomes of it when the connection drops.

An agent whose player has a seat in a battle waits for the reconnect grace. Within it, a client that resumes
gets the same agent and the pushes it missed; a client that starts anew gets a new agent, bound to the same
seat. After it, the battle is forfeit.
"""

import asyncio
from dataclasses import dataclass

import msgspec

from server_stub.net.gate import Link
from server_stub.rules.battle import Body
from server_stub.service.battles import Battles
from server_stub.service.faults import Faults
from server_stub.service.matchmaking import Matchmaker
from server_stub.store.players import Player


@dataclass(slots=True, eq=False)
class Agent:
    player: Player
    link: Link | None = None
    expiry: asyncio.TimerHandle | None = None

    def deliver(self, message: bytes) -> None:
        if self.link:
            self.link.send(message)

    def push(self, name: str, body: Body) -> None:
        self.deliver(msgspec.json.encode({"op": name, **body}))


class Agents:
    def __init__(self, battles: Battles, matchmaker: Matchmaker, faults: Faults, grace_s: float) -> None:
        self._battles, self._matchmaker, self._faults = battles, matchmaker, faults
        self._grace_s = grace_s
        self._by_account: dict[str, Agent] = {}
        self._leaked: list[Agent] = []

    def __len__(self) -> int:
        return len(self._by_account) + len(self._leaked)

    def attach(self, player: Player, link: Link, *, resume: bool) -> Agent:
        """Give the player to `link`, taking it from any connection that had it."""
        earlier = self._by_account.get(player.account)
        if earlier:
            self._matchmaker.leave(earlier)
            if earlier.expiry:
                earlier.expiry.cancel()
            replaced, earlier.link = earlier.link, None
            if replaced and replaced is not link:
                replaced.kick("logged_in_elsewhere")
        agent = self._by_account[player.account] = earlier if earlier and resume else Agent(player)
        agent.link = link
        return agent

    def drop(self, agent: Agent) -> None:
        """The agent's connection is gone."""
        agent.link = None
        self._matchmaker.leave(agent)
        if agent.player.account in self._battles.seats:
            agent.expiry = asyncio.get_running_loop().call_later(self._grace_s, self.retire, agent, "timeout")
        else:
            self.retire(agent, "timeout")

    def retire(self, agent: Agent, reason: str) -> None:
        agent.link = agent.expiry = None
        del self._by_account[agent.player.account]
        self._matchmaker.leave(agent)
        self._battles.unregister(agent, reason)
        if self._faults.strikes("session_leak"):
            self._leaked.append(agent)
