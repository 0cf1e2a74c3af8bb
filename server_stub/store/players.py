"""Players and their ladder matches on disk.

Lobby changes are written behind, in batches. A ladder result is written with the player it changes, in
one transaction, before anyone is told; a match that a crash left open is void when the file is next opened.
"""

import asyncio
import sqlite3
import time
from weakref import WeakValueDictionary

import msgspec

from server_stub.store.database import Database


class Hero(msgspec.Struct):
    level: int = 1
    favour: int = 0
    keepsake: str | None = None


class Played(msgspec.Struct):
    replay: str
    mode: str
    result: str
    reason: str


class Player(msgspec.Struct, weakref=True):
    """The stored record. A new field needs a default, so that older records still load."""

    account: str
    bag: dict[str, int] = {}
    heroes: dict[str, Hero] = {}
    keepsakes: dict[str, int] = {}
    buildings: dict[str, int] = {}
    sciences: dict[str, int] = {}
    collected_at: dict[str, float] = {}
    battles: list[Played] = []
    ladder: str | None = None
    ladder_deck: list[str] | None = None
    ladder_played_at: float | None = None


_decode = msgspec.json.Decoder(Player).decode
# One statement for a whole batch: with one a row, the thread would queue for the interpreter lock each time.
_SAVE = "INSERT OR REPLACE INTO players SELECT key, CAST(value AS BLOB) FROM json_each(?)"


class PlayerStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._unsaved: dict[str, Player] = {}
        # One object an account, whoever holds it: an agent, a battle or a write still under way.
        self._in_memory: WeakValueDictionary[str, Player] = WeakValueDictionary()

    async def load(self, account: str) -> Player:
        """The account's record, which is empty if it never played."""
        if player := self._in_memory.get(account):
            return player
        row = await self._database.run(
            lambda db: db.execute("SELECT record FROM players WHERE account = ?", (account,)).fetchone()
        )
        return self._in_memory.setdefault(account, _decode(row[0]) if row else Player(account))

    def changed(self, player: Player) -> None:
        self._unsaved[player.account] = player

    async def flush(self) -> None:
        players, self._unsaved = self._unsaved, {}
        if not players:
            return
        batch = msgspec.json.encode(players).decode()
        try:
            await self._database.run(lambda db: db.execute(_SAVE, (batch,)).close())
        except sqlite3.Error:
            self._unsaved = players | self._unsaved
            raise

    def open_match(self, battle: str, account: str, level: int) -> asyncio.Future[None]:
        row = (battle, account, level, time.time())
        return self._database.run(
            lambda db: db.execute("INSERT INTO matches VALUES (?, ?, ?, ?, NULL)", row).close()
        )

    def close_match(self, battle: str, result: str, player: Player) -> asyncio.Future[None]:
        batch = msgspec.json.encode({player.account: player}).decode()

        def write(db: sqlite3.Connection) -> None:
            db.execute("UPDATE matches SET result = ? WHERE battle = ?", (result, battle))
            db.execute(_SAVE, (batch,))

        return self._database.run(write)
