"""The SQLite file, and the one thread that touches it.

Jobs run in the order they were given, each in a transaction of its own. So a read sees every write
asked for before it, and the event loop never waits for the disk.
"""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeVar

from robots.files import InputError, Location

T = TypeVar("T")

FORMAT = 1
FILE_NAME = "game.sqlite3"
_LOCK_NAME = "server.lock"

_SCHEMA = f"""
BEGIN;
CREATE TABLE players (account TEXT PRIMARY KEY, record BLOB NOT NULL);
CREATE TABLE matches (
    battle TEXT PRIMARY KEY, account TEXT NOT NULL, level INTEGER NOT NULL, started_at REAL NOT NULL,
    result TEXT
);
CREATE INDEX open_matches ON matches (battle) WHERE result IS NULL;
CREATE TABLE replays (
    replay TEXT NOT NULL, chunk INTEGER NOT NULL, chunks INTEGER NOT NULL, format INTEGER NOT NULL,
    mode TEXT NOT NULL, side INTEGER NOT NULL, expires_at REAL NOT NULL, messages BLOB NOT NULL,
    PRIMARY KEY (replay, chunk)
);
CREATE INDEX replays_by_expiry ON replays (expires_at);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


class Database:
    def __init__(self, folder: Path, *, serving: bool = True) -> None:
        """A server takes the folder for itself; other programs may read beside it."""
        path = folder / FILE_NAME
        try:
            with ExitStack() as opened:
                if serving:
                    folder.mkdir(parents=True, exist_ok=True)
                    # Two servers on one file would overwrite each other's players.
                    lock = opened.enter_context(closing(sqlite3.connect(folder / _LOCK_NAME, timeout=0)))
                    lock.execute("BEGIN EXCLUSIVE")
                connection = sqlite3.connect(path, check_same_thread=False)
                self._connection = opened.enter_context(closing(connection))
                _prepare(connection, serving)
                self._opened = opened.pop_all()
        except (OSError, sqlite3.Error) as error:
            busy = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY
            cause = "another server is using it" if busy else error
            raise InputError.at(Location(str(path)), f"cannot open the database: {cause}.") from error
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="database")

    def run(self, job: Callable[[sqlite3.Connection], T]) -> asyncio.Future[T]:
        """Queue `job`. The future is done once its transaction is committed."""
        return asyncio.get_running_loop().run_in_executor(self._thread, self._transact, job)

    def close(self) -> None:
        self._thread.shutdown()
        self._opened.close()

    def _transact(self, job: Callable[[sqlite3.Connection], T]) -> T:
        with self._connection:
            return job(self._connection)


def _prepare(connection: sqlite3.Connection, serving: bool) -> None:
    (found,) = connection.execute("PRAGMA user_version").fetchone()
    if found > FORMAT:
        raise sqlite3.DatabaseError(f"it has format {found}, and this version reads up to {FORMAT}")
    if not serving:
        return
    connection.execute("PRAGMA journal_mode = WAL")
    # A commit then survives the death of the process without an fsync of its own.
    connection.execute("PRAGMA synchronous = NORMAL")
    if found == 0:
        connection.executescript(_SCHEMA)
    with connection:
        connection.execute("UPDATE matches SET result = 'void' WHERE result IS NULL")
