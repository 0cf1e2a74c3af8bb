"""One connection's requests: decode each, find its handler, and reply."""

import asyncio
import logging
from collections.abc import Awaitable

import msgspec

from server_stub.lobby import LOBBY_ROUTES
from server_stub.lobby.visit import stacks
from server_stub.net.framing import BadClient
from server_stub.net.game import Game
from server_stub.net.gate import Link
from server_stub.net.handlers import ROUTES, STREAMED, Caller
from server_stub.rules.battle import Body, Refused
from server_stub.service.engines import ENGINES

log = logging.getLogger(__name__)

BATTLE_COMMANDS = frozenset(name for engine in ENGINES.values() for name in engine.commands)
REQUEST_NAMES = BATTLE_COMMANDS | ROUTES.keys() | LOBBY_ROUTES.keys()

_decode = msgspec.json.Decoder(dict).decode
_encode = msgspec.json.Encoder().encode


class GameSession:
    def __init__(self, game: Game, link: Link) -> None:
        self._caller = Caller(game, link)

    def receive(self, message: bytes) -> asyncio.Future[None] | None:
        try:
            body = _decode(message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise BadClient("malformed") from error
        name, seq = body.pop("op", None), body.pop("seq", None)
        if not isinstance(name, str) or not isinstance(seq, int | str | None):
            raise BadClient("malformed")
        # A client cannot add labels to the metrics.
        self._caller.game.requests[name if name in REQUEST_NAMES else "unknown"] += 1
        envelope: Body = {"op": name} if seq is None else {"op": name, "seq": seq}
        try:
            reply = self._handle(name, body)
            if isinstance(reply, asyncio.Future) and reply.done():
                reply = reply.result()
        except Exception as error:
            reply = _refusal(name, error)
        if isinstance(reply, dict):
            if reply or seq is not None or name not in STREAMED:
                self._caller.link.send(_encode(envelope | reply))
            return None
        return asyncio.create_task(self._reply_later(envelope, reply))

    def lost(self) -> None:
        caller = self._caller
        caller.connected = False
        agent, caller.logged_in_as = caller.logged_in_as, None
        # After a login elsewhere, the agent belongs to the other connection.
        if agent and agent.link is caller.link:
            caller.game.agents.drop(agent)

    def _handle(self, name: str, body: Body) -> Body | Awaitable[Body]:
        caller = self._caller
        reply: Body | Awaitable[Body]
        if name in BATTLE_COMMANDS:
            reply = caller.game.battles.forward(caller.agent, name, body)
        elif name in ROUTES:
            reply = ROUTES[name](caller, body)
        elif name in LOBBY_ROUTES:
            visit = caller.visit()
            reply = LOBBY_ROUTES[name](visit, body)
            if visit.changed:
                caller.game.players.changed(visit.player)
            if visit.changed_items:
                caller.agent.push("bag.changed", {"items": stacks(visit.changed_items)})
        else:
            raise Refused("unknown_op")
        return reply

    async def _reply_later(self, envelope: Body, pending: Awaitable[Body]) -> None:
        try:
            reply = await pending
        except Exception as error:
            reply = _refusal(envelope["op"], error)
        self._caller.link.send(_encode(envelope | reply))


def _refusal(name: str, error: Exception) -> Body:
    if not isinstance(error, Refused):
        log.error("%s failed", name, exc_info=error)
        return {"err": "server_fault"}
    return {"err": error.code, "message": error.message} if error.message else {"err": error.code}
