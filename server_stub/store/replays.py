"""Replays: the pushes that one player got, in compressed chunks, kept for a time to live."""

import asyncio
import sqlite3
import time
import zlib
from dataclasses import dataclass
from typing import Protocol

from robots.files import InputError, Location
from server_stub.rules.battle import Refused
from server_stub.store.database import Database

REPLAY_FORMAT = 1


@dataclass(frozen=True, slots=True)
class Chunk:
    """One part of a replay. `messages` is zlib over one JSON message a line."""

    replay: str
    chunk: int
    chunks: int
    format: int
    mode: str
    side: int
    messages: bytes

    def lines(self) -> list[bytes]:
        if self.format > REPLAY_FORMAT:
            raise Refused(
                "newer_replay",
                f"the replay has format {self.format}; this version reads up to {REPLAY_FORMAT}.",
            )
        return unpack(self.messages)


def pack(messages: list[bytes]) -> bytes:
    return zlib.compress(b"\n".join(messages), level=1)


def unpack(packed: bytes) -> list[bytes]:
    return zlib.decompress(packed).split(b"\n")


class ReplayStore(Protocol):
    def save(self, chunks: list[Chunk]) -> asyncio.Future[None]: ...

    async def fetch(self, replay: str, chunk: int) -> Chunk | None: ...

    async def latest(self) -> str | None: ...

    def close(self) -> None: ...


class SqliteReplays:
    def __init__(self, database: Database, ttl_s: float) -> None:
        self._database = database
        self._ttl_s = ttl_s

    def save(self, chunks: list[Chunk]) -> asyncio.Future[None]:
        now = time.time()
        rows = [
            (c.replay, c.chunk, c.chunks, c.format, c.mode, c.side, now + self._ttl_s, c.messages)
            for c in chunks
        ]

        def write(db: sqlite3.Connection) -> None:
            # Only a save makes the file grow, so this is the time to make room.
            db.execute("DELETE FROM replays WHERE expires_at <= ?", (now,))
            db.executemany("INSERT INTO replays VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)

        return self._database.run(write)

    async def fetch(self, replay: str, chunk: int) -> Chunk | None:
        query = """SELECT replay, chunk, chunks, format, mode, side, messages FROM replays
                   WHERE replay = ? AND chunk = ? AND expires_at > ?"""
        row = await self._database.run(lambda db: db.execute(query, (replay, chunk, time.time())).fetchone())
        return Chunk(*row) if row else None

    async def latest(self) -> str | None:
        query = "SELECT replay FROM replays ORDER BY expires_at DESC LIMIT 1"
        row = await self._database.run(lambda db: db.execute(query).fetchone())
        return row[0] if row else None

    def close(self) -> None:
        """The database belongs to the server, which closes it."""


def mongo_replays(url: str, ttl_s: float) -> ReplayStore:
    try:
        from server_stub.store.mongo import MongoReplays
    except ImportError as error:
        raise InputError.at(
            Location("--replays"), 'MongoDB needs `pip install "sparring[mongo]"`.'
        ) from error
    return MongoReplays(url, ttl_s)
