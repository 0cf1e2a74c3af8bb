"""Put the server together, run it until it is told to stop, and take it apart in the reverse order."""

import asyncio
import gc
import logging
import socket
import sqlite3
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import AsyncExitStack, closing
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from robots.files import InputError, Location
from robots.system.chance import stream
from robots.system.limits import raise_descriptor_limit
from robots.system.signals import on_stop_signal
from server_stub import atb
from server_stub.lobby import Lobby
from server_stub.lobby.content import load_lobby
from server_stub.net.agents import Agents
from server_stub.net.game import Game
from server_stub.net.gate import Gate, Link
from server_stub.net.kcp_gate import KcpGate
from server_stub.net.metrics import metrics_page
from server_stub.net.session import GameSession
from server_stub.service.battles import Battles
from server_stub.service.engines import load_engines
from server_stub.service.faults import Faults
from server_stub.service.ladder import LEVELS_FILE, LadderService, load_ladder
from server_stub.service.matchmaking import Matchmaker
from server_stub.service.settlement import Settlement
from server_stub.store.database import Database
from server_stub.store.players import PlayerStore
from server_stub.store.replays import SqliteReplays, mongo_replays

log = logging.getLogger(__name__)

# The most lobby progress that a crash can lose.
SAVE_EVERY_S = 0.25
# Room for a login rush while the loop is busy.
LISTEN_BACKLOG = 4096
# A port that is free for TCP may be taken for UDP.
PORT_TRIES = 10
# On a busy loop the database thread waits this long after each SQLite call. Python's 5 ms would slow logins.
SWITCH_INTERVAL_S = 0.0005
# A full garbage collection stops every player, for 0.2 s when there are 5,000. Held to this share of the
# time, it stays out of the 99th percentile.
COLLECTION_SHARE = 0.003
MIN_COLLECTION_GAP_S = 2.0


@dataclass(frozen=True, slots=True)
class Settings:
    host: str
    port: int
    data: Path | None
    gm: bool
    seed: int
    workers: int
    time_scale: float
    reconnect_grace_s: float
    idle_timeout_s: float
    match_wait_s: float
    bot_multiplier: float
    replays_url: str | None
    replay_ttl_s: float
    levels: Path | None
    faults: Mapping[str, float]


async def serve(settings: Settings) -> None:
    loop = asyncio.get_running_loop()
    stop = asyncio.Event()
    raise_descriptor_limit()
    sys.setswitchinterval(SWITCH_INTERVAL_S)
    async with AsyncExitStack() as stack:
        stack.enter_context(on_stop_signal(lambda _name: loop.call_soon_threadsafe(stop.set)))
        faults = Faults(settings.faults, stream(settings.seed, "faults"))
        game = await _build_game(settings, faults, stack)
        gate: Gate = Gate(lambda link: GameSession(game, link), lambda: metrics_page(game, gate), faults)
        stack.callback(gate.close)
        port = await _listen(settings, gate, stack)
        print(f"listening on {settings.host}:{port}", flush=True)
        chores = (
            faults.run(),
            _keep_saving(game.players),
            _keep_kicking(gate, settings.idle_timeout_s),
            _keep_collecting(),
        )
        for chore in chores:
            stack.callback(asyncio.create_task(chore).cancel)
        await stop.wait()


async def _listen(settings: Settings, gate: Gate, stack: AsyncExitStack) -> int:
    """Returns the port."""
    loop = asyncio.get_running_loop()
    for tries_left in reversed(range(1 if settings.port else PORT_TRIES)):
        async with AsyncExitStack() as opened:
            try:
                server = await loop.create_server(
                    lambda: Link(gate), settings.host, settings.port, backlog=LISTEN_BACKLOG
                )
            except OSError as error:
                reason = f"cannot listen on {settings.host}:{settings.port}: {error.strerror}."
                raise InputError.at(Location("--port"), reason) from error
            opened.callback(server.close)
            port: int = server.sockets[0].getsockname()[1]
            try:
                for each in server.sockets if find_spec("kcp") else ():
                    bare = opened.enter_context(socket.socket(each.family, socket.SOCK_DGRAM))
                    if each.family == socket.AF_INET6:
                        bare.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
                    bare.bind(each.getsockname())
                    udp, _ = await loop.create_datagram_endpoint(
                        lambda: KcpGate(lambda: Link(gate)), sock=bare
                    )
                    opened.callback(udp.close)
            except OSError as error:
                if tries_left:
                    continue
                log.warning("KCP is off: UDP port %d cannot be used: %s.", port, error.strerror)
            stack.push_async_exit(opened.pop_all())
            break
    return port


async def _build_game(settings: Settings, faults: Faults, stack: AsyncExitStack) -> Game:
    load_engines()
    content = atb.default_content()
    lobby = Lobby(load_lobby(content.rules.growth_attributes), content.heroes, settings.gm)
    levels = load_ladder(settings.levels or LEVELS_FILE)

    folder = settings.data or Path(
        stack.enter_context(tempfile.TemporaryDirectory(prefix="sparring-server-"))
    )
    database = stack.enter_context(closing(Database(folder)))
    url, ttl_s = settings.replays_url, settings.replay_ttl_s
    replays = stack.enter_context(
        closing(mongo_replays(url, ttl_s) if url else SqliteReplays(database, ttl_s))
    )
    players = PlayerStore(database)
    stack.push_async_callback(players.flush)

    ladder = LadderService(levels, players)
    battles = Battles(
        Settlement(lobby, players, replays, ladder),
        faults,
        stream(settings.seed, "battles"),
        time_scale=settings.time_scale,
        grace_s=settings.reconnect_grace_s,
    )
    stack.push_async_callback(battles.close)
    await battles.pool.start(settings.workers)
    matchmaker = Matchmaker(
        battles, faults, wait_s=settings.match_wait_s, bot_multiplier=settings.bot_multiplier
    )
    agents = Agents(battles, matchmaker, faults, settings.reconnect_grace_s)
    return Game(lobby, players, replays, agents, battles, matchmaker, ladder)


async def _keep_saving(players: PlayerStore) -> None:
    while True:
        await asyncio.sleep(SAVE_EVERY_S)
        try:
            # Shielded, since a cancelled flush would withdraw a write that is still queued.
            await asyncio.shield(players.flush())
        except sqlite3.Error as error:
            log.error("players could not be saved, and will be tried again: %s", error)


async def _keep_kicking(gate: Gate, idle_timeout_s: float) -> None:
    while idle_timeout_s:
        await asyncio.sleep(idle_timeout_s / 4)
        gate.kick_silent(idle_timeout_s)


async def _keep_collecting() -> None:
    """Run full collections by their cost: often on a quiet server, which keeps its memory flat."""
    gc.freeze()
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 2**30)
    cost_s = 0.0
    while True:
        await asyncio.sleep(max(cost_s / COLLECTION_SHARE, MIN_COLLECTION_GAP_S))
        began_s = time.thread_time()
        gc.collect()
        cost_s = time.thread_time() - began_s
