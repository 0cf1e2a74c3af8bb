"""A small server that answers every message and keeps its own count. It runs in a thread or as a program."""

import asyncio
import json
import os
import sys
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path


class Game:
    def __init__(self):
        self.counts = Counter()
        self.logins = []  # (time, account)
        self.online = Counter()
        self.shared_accounts = set()
        self.connections = 0
        self.delays_s = {}
        self.most_players = None  # Above this, `look` is refused.
        self.seats = None  # Later logins wait for ever.
        self._writers = set()

    async def listen(self, port=0):
        self._loop = asyncio.get_running_loop()
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", port, backlog=4096)
        self.port = self._server.sockets[0].getsockname()[1]
        self.url = f"tcp://127.0.0.1:{self.port}"

    def vanish(self):
        self._loop.call_soon_threadsafe(self._server.close)
        self.kick()

    def come_back(self):
        asyncio.run_coroutine_threadsafe(self.listen(self.port), self._loop).result()

    def kick(self):
        def close():
            for writer in self._writers:
                writer.transport.abort()

        self._loop.call_soon_threadsafe(close)

    def freeze(self, seconds):
        self._loop.call_soon_threadsafe(time.sleep, seconds)

    async def _serve(self, reader, writer):
        self.connections += 1
        self._writers.add(writer)
        account = None
        with suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            while True:
                request = json.loads(await reader.readexactly(int.from_bytes(await reader.readexactly(4))))
                if request["op"] == "login":
                    account = request["account"]
                    self._log_in(account)
                reply = json.dumps(await self._answer(request)).encode()
                writer.write(len(reply).to_bytes(4) + reply)
        self.online -= Counter([account])
        self._writers.discard(writer)
        writer.close()

    def _log_in(self, account):
        if self.online[account]:
            self.shared_accounts.add(account)
        self.online[account] += 1
        self.logins.append((time.monotonic(), account))

    async def _answer(self, request):
        op = request["op"]
        self.counts[op] += 1
        if op == "crash":
            print("the last words", flush=True)
            os._exit(9)
        if op == "kick":
            raise ConnectionAbortedError
        if op == "login" and self.seats and len(self.online) > self.seats:
            await asyncio.Event().wait()
        await asyncio.sleep(self.delays_s.get(op, 0))
        is_crowded = op == "look" and self.most_players and len(self.online) > self.most_players
        error = "refused" if op == "bad" or is_crowded else op if op.startswith("deny.") else None
        return {"op": op, "seq": request.get("seq"), "err": error}


@contextmanager
def serving():
    game, loop = Game(), asyncio.new_event_loop()
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    asyncio.run_coroutine_threadsafe(game.listen(), loop).result()
    try:
        yield game
    finally:
        game.vanish()
        asyncio.run_coroutine_threadsafe(_cancel_all(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


async def _cancel_all():
    others = asyncio.all_tasks() - {asyncio.current_task()}
    for task in others:
        task.cancel()
    await asyncio.gather(*others, return_exceptions=True)


async def _main(port):
    Path("server.pid").write_text(str(os.getpid()))
    await Game().listen(port)
    print("listening")
    await asyncio.Event().wait()


if __name__ == "__main__":
    asyncio.run(_main(int(sys.argv[1])))
