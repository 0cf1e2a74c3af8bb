"""Replays in MongoDB, which deletes them itself by a TTL index. Needs the `mongo` extra."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import Any

from pymongo import MongoClient
from pymongo.errors import PyMongoError

from robots.files import InputError, Location
from server_stub.store.replays import Chunk

# Short enough that a wrong URL is reported before a launcher gives up on the server.
CONNECT_TIMEOUT_MS = 3000


class MongoReplays:
    def __init__(self, url: str, ttl_s: float) -> None:
        try:
            self._client: MongoClient[dict[str, Any]] = MongoClient(
                url, serverSelectionTimeoutMS=CONNECT_TIMEOUT_MS
            )
            self._chunks = self._client.get_default_database("sparring")["replays"]
            self._chunks.create_index("expires_at", expireAfterSeconds=0)
            self._chunks.create_index([("replay", 1), ("chunk", 1)], unique=True)
        except (PyMongoError, ValueError) as error:
            raise InputError.at(Location("--replays"), f"cannot use MongoDB: {error}") from error
        self._ttl = timedelta(seconds=ttl_s)
        # One thread keeps the order, so that a fetch finds a replay saved just before it.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="mongo")

    def save(self, chunks: list[Chunk]) -> asyncio.Future[None]:
        expires_at = datetime.now(UTC) + self._ttl

        def write() -> None:
            self._chunks.insert_many(asdict(chunk) | {"expires_at": expires_at} for chunk in chunks)

        return asyncio.get_running_loop().run_in_executor(self._thread, write)

    async def fetch(self, replay: str, chunk: int) -> Chunk | None:
        # MongoDB sweeps only once a minute, so the query checks the time as well.
        query = {"replay": replay, "chunk": chunk, "expires_at": {"$gt": datetime.now(UTC)}}
        found = await asyncio.get_running_loop().run_in_executor(
            self._thread, self._chunks.find_one, query, {"_id": False, "expires_at": False}
        )
        return Chunk(**found) if found else None

    async def latest(self) -> str | None:
        found = await asyncio.get_running_loop().run_in_executor(
            self._thread, lambda: self._chunks.find_one(sort=[("expires_at", -1)])
        )
        return found["replay"] if found else None

    def close(self) -> None:
        self._thread.shutdown()
        self._client.close()
