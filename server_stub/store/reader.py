"""Read a whole replay from outside the server, which may be running."""

import asyncio
import sqlite3
from contextlib import ExitStack, closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from robots.files import InputError, Location
from server_stub.rules.battle import Body, Refused
from server_stub.store.database import FILE_NAME, Database
from server_stub.store.replays import ReplayStore, SqliteReplays, mongo_replays


class Replay(NamedTuple):
    mode: str
    side: int
    pushes: list[tuple[str, Body]]


def read_replay(replay: str | None, data: Path | None = None, url: str | None = None) -> Replay:
    """Read from the MongoDB at `url`, or else the server's `data` folder. With no id, the latest replay."""
    where = Location("--replays" if url else str(data or "--data"))
    with ExitStack() as opened:
        if url:
            store = opened.enter_context(closing(mongo_replays(url, ttl_s=0)))
        elif data and (data / FILE_NAME).is_file():
            store = SqliteReplays(opened.enter_context(closing(Database(data, serving=False))), ttl_s=0)
        else:
            raise InputError.at(where, f"no {FILE_NAME} here. Give the folder that the server had as --data.")
        try:
            return asyncio.run(_read(store, replay))
        except (Refused, sqlite3.Error) as error:
            raise InputError.at(where, str(error)) from error


async def _read(store: ReplayStore, replay: str | None) -> Replay:
    replay = replay or await store.latest()
    if replay is None:
        raise Refused("no_replay", "no replay is stored.")
    pushes: list[tuple[str, Body]] = []
    index = 0
    while chunk := await store.fetch(replay, index):
        pushes += [(body.pop("op"), body) for body in map(msgspec.json.decode, chunk.lines())]
        index += 1
        if index == chunk.chunks:
            return Replay(chunk.mode, chunk.side, pushes)
    raise Refused("no_replay", f'replay "{replay}" does not exist, or has expired.')
