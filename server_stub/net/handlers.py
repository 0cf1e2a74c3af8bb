"""The requests that reach beyond the lobby: logging in, battles, the plaza, the ladder and replays."""

import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import Annotated

import msgspec

from server_stub.lane import weakens_bot
from server_stub.lobby import Visit
from server_stub.lobby.heroes import team
from server_stub.lobby.routes import Index, Name, Routes
from server_stub.lobby.visit import stacks
from server_stub.net.agents import Agent
from server_stub.net.game import Game
from server_stub.net.gate import Link
from server_stub.net.plaza import SIDE
from server_stub.rules.battle import Body, Refused
from server_stub.service.engines import ENGINES, Mode
from server_stub.service.settlement import log_failure

ROUTES = Routes()

Multiplier = Annotated[float, msgspec.Meta(ge=0.05, le=20)]
ChoiceTimeout = Annotated[float, msgspec.Meta(ge=0.05, le=600)]
Coordinate = Annotated[float, msgspec.Meta(ge=0, le=SIDE)]
Stamp = Annotated[int, msgspec.Meta(ge=0, le=2**63 - 1)]
# With no `seq`, these get a reply only when they are refused.
STREAMED = frozenset({"plaza.move"})


@dataclass(slots=True)
class Caller:
    """A connection, and the agent it has logged in as."""

    game: Game
    link: Link
    logged_in_as: Agent | None = None
    connected: bool = True

    @property
    def agent(self) -> Agent:
        if self.logged_in_as is None:
            raise Refused("not_logged_in")
        return self.logged_in_as

    def visit(self) -> Visit:
        return Visit(self.game.lobby, self.agent.player, time.time())


class Resume(msgspec.Struct):
    """The battle that the client was in, and the number of the last push it got."""

    battle: str = ""
    seen: Index = 0


@ROUTES.on("ping")
def ping(caller: Caller) -> Body:
    return {}


@ROUTES.on("login")
async def login(caller: Caller, account: Name | Index, resume: Resume | None = None) -> Body:
    game = caller.game
    player = await game.players.load(str(account))
    if not caller.connected:
        return {}
    if caller.logged_in_as and caller.logged_in_as.player is not player:
        logout(caller)
    is_new = not player.heroes
    agent = caller.logged_in_as = game.agents.attach(player, caller.link, resume=resume is not None)
    if is_new:
        caller.visit().start_afresh()
        game.players.changed(player)
    seat = game.battles.register(agent)
    missed = seat.journal.after(resume.seen if resume.battle == seat.key else 0) if seat and resume else []
    for message in missed:
        agent.deliver(message)
    return {
        "account": player.account,
        "new": is_new,
        "items": stacks(player.bag),
        "heroes": list(player.heroes),
        "battle": seat.describe() if seat else None,
        "resent": len(missed),
    }


@ROUTES.on("logout")
def logout(caller: Caller) -> Awaitable[Body]:
    agent, caller.logged_in_as = caller.agent, None
    caller.game.agents.retire(agent, "logout")
    return caller.game.battles.until_free(agent)


@ROUTES.on("battle.start")
def start_battle(
    caller: Caller,
    mode: Mode,
    stage: Name | None = None,
    heroes: list[Name] | None = None,
    deck: list[Name] | None = None,
    multiplier: Multiplier = 1.0,
    profile: Name | None = None,
    choice_timeout_s: ChoiceTimeout | None = None,
) -> Awaitable[Body]:
    game = caller.game
    game.matchmaker.require_free(caller.agent)
    bot: Body = {"human": False, "multiplier": multiplier}
    if mode == "atb":
        setup = _given(stage=stage, choice_timeout_s=choice_timeout_s)
    else:
        setup = _given(map=stage)
        bot |= _given(profile=profile)
    setup["sides"] = [_side(caller, mode, heroes, deck), bot]
    weakened = multiplier < 1 or (mode == "lane" and profile is not None and weakens_bot(profile, stage))
    return game.battles.open(mode, setup, [caller.agent], rewarded=not weakened)


@ROUTES.on("battle.snapshot")
def snapshot(caller: Caller) -> Awaitable[Body]:
    return caller.game.battles.snapshot(caller.agent)


@ROUTES.on("battle.surrender")
def surrender(caller: Caller) -> Awaitable[Body]:
    return caller.game.battles.surrender(caller.agent)


@ROUTES.on("match.join")
def join_match(
    caller: Caller, mode: Mode, heroes: list[Name] | None = None, deck: list[Name] | None = None
) -> Body:
    caller.game.matchmaker.join(caller.agent, mode, _side(caller, mode, heroes, deck))
    return {}


@ROUTES.on("match.leave")
def leave_match(caller: Caller) -> Body:
    if not caller.game.matchmaker.leave(caller.agent):
        raise Refused("not_in_queue")
    return {}


@ROUTES.on("plaza.enter")
def enter_plaza(caller: Caller) -> Body:
    return caller.game.plaza.enter(caller.agent)


@ROUTES.on("plaza.move")
def move_in_plaza(caller: Caller, x: Coordinate, y: Coordinate, stamp: Stamp | None = None) -> Body:
    caller.game.plaza.move(caller.agent, x, y, stamp)
    return {}


@ROUTES.on("plaza.leave")
def leave_plaza(caller: Caller) -> Body:
    caller.game.plaza.leave(caller.agent)
    return {}


@ROUTES.on("ladder.info")
def ladder_info(caller: Caller, deck: list[Name] | None = None) -> Body:
    player = caller.agent.player
    if deck is not None:
        _ladder_side(caller, deck)
    return caller.game.ladder.describe(player, deck)


@ROUTES.on("ladder.start")
def start_ladder_match(caller: Caller, deck: list[Name] | None = None) -> Awaitable[Body]:
    game, agent = caller.game, caller.agent
    game.matchmaker.require_free(agent)
    side = _ladder_side(caller, deck)
    match, multiplier = game.ladder.prepare(agent.player, deck)
    setup = {"sides": [side, {"human": False, "multiplier": multiplier}]}
    opening = game.battles.open("lane", setup, [agent], ladder=match)
    account = agent.player.account
    stored = game.players.open_match(game.battles.seats[account].key, account, match.level)
    stored.add_done_callback(log_failure)
    return opening


@ROUTES.on("replay.list")
def list_replays(caller: Caller) -> Body:
    return {"battles": caller.agent.player.battles}


@ROUTES.on("replay.fetch")
async def fetch_replay(caller: Caller, replay: Name, chunk: Index = 0) -> Body:
    """Any player may fetch a replay whose id they were given."""
    if caller.logged_in_as is None:
        raise Refused("not_logged_in")
    found = await caller.game.replays.fetch(replay, chunk)
    if found is None:
        raise Refused("no_replay")
    messages = [msgspec.Raw(line) for line in found.lines()]
    about = {"format": found.format, "mode": found.mode, "side": found.side}
    return about | {"chunk": found.chunk, "chunks": found.chunks, "messages": messages}


def _side(caller: Caller, mode: str, heroes: list[str] | None, deck: list[str] | None) -> Body:
    return {"human": True} | (
        {"heroes": team(caller.visit(), heroes)} if mode == "atb" else _given(deck=deck)
    )


def _ladder_side(caller: Caller, deck: list[str] | None) -> Body:
    """Refuses a deck that cannot be played."""
    side = _side(caller, "lane", None, deck)
    ENGINES["lane"].check({"seed": 0, "sides": [side, {"human": False}]})
    return side


def _given(**fields: object) -> Body:
    return {name: value for name, value in fields.items() if value is not None}
