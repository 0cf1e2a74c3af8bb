"""A game server whose truth is known. It shares the robots' loop, and talks to them over socket pairs."""

import _socket
import errno
import json
import random
from collections import Counter
from collections.abc import Callable

from gevent import get_hub

from benchmarks.simulation.clock import clock

MB = 2**20


class Client:
    def __init__(self, server: "Server", end: _socket.socket) -> None:
        self.number, self.is_open = server.seen["connections"], True
        self._server, self._socket, self._unread = server, end, b""
        self._reader = get_hub().loop.io(end.fileno(), 1)
        self._reader.start(self._read)

    def send(self, message: dict) -> None:
        if self.is_open:
            body = json.dumps(message).encode()
            try:
                self._socket.send(len(body).to_bytes(4) + body)
            except OSError:
                self.cut()

    def cut(self) -> None:
        if self.is_open:
            self.is_open = False
            self._server.clients.remove(self)
            self._reader.close()
            self._socket.close()

    def _read(self) -> None:
        try:
            data = self._socket.recv(65536)
        except ConnectionError:
            data = b""
        if not data:
            self.cut()
        self._unread += data
        while len(self._unread) >= (end := 4 + int.from_bytes(self._unread[:4])):
            message, self._unread = json.loads(self._unread[4:end]), self._unread[end:]
            self._server.later(0, self._server.receive, self, message)


class Server:
    """Answers every message but `move` after `latency()`. A case changes `handle`, or plans with `at`."""

    def __init__(self, rng: random.Random) -> None:
        self.random = rng
        self.clients: list[Client] = []
        self.seen: Counter[str] = Counter()
        self.logins: Counter[int] = Counter()  # By the second.
        self.is_listening = True
        self.latency: Callable[[], float] = lambda: 0.002
        self.handle: Callable[[Client, dict], object] = self.answer
        self.on_connect: Callable[[Client], object] = lambda client: None
        # What sampling it reads, as fields of a Reading.
        self.usage: Callable[[], dict] = lambda: {"rss_bytes": rng.gauss(100, 0.3) * MB, "descriptors": 60}
        self._began_at, self._frozen_until_s, self._is_over = clock.now, 0.0, False

    @property
    def time_s(self) -> float:
        return clock.now - self._began_at

    def accept(self) -> _socket.socket:
        if not self.is_listening:
            raise ConnectionRefusedError(errno.ECONNREFUSED, "Connection refused")
        ours, theirs = _socket.socketpair()
        ours.setblocking(False)
        theirs.setblocking(False)
        self.clients.append(client := Client(self, ours))
        self.seen["connections"] += 1
        self.later(0, self.on_connect, client)
        return theirs

    def receive(self, client: Client, message: dict) -> None:
        self.seen[message["op"]] += 1
        self.logins[int(self.time_s)] += message["op"] == "login"
        self.handle(client, message)

    def answer(self, client: Client, message: dict, **fields: object) -> None:
        if message["op"] != "move":
            self.later(self.latency(), client.send, message | fields)

    def later(self, after_s: float, action: Callable, *arguments: object) -> None:
        def act() -> None:
            if self.time_s < self._frozen_until_s:
                self.later(self._frozen_until_s - self.time_s, action, *arguments)
            elif not self._is_over:
                action(*arguments)

        get_hub().loop.timer(after_s).start(act)

    def at(self, time_s: float, action: Callable, *arguments: object) -> None:
        self.later(time_s - self.time_s, action, *arguments)

    def tick_every(self, period_s: float) -> None:
        for client in self.clients[:]:
            client.send({"op": "tick"})
        self.later(period_s, self.tick_every, period_s)

    def freeze(self, seconds: float) -> None:
        self._frozen_until_s = self.time_s + seconds

    def cut_all(self) -> None:
        for client in self.clients[:]:
            client.cut()

    def go_down(self, seconds: float) -> None:
        self.is_listening = False
        self.cut_all()
        self.later(seconds, setattr, self, "is_listening", True)

    def close(self) -> None:
        self._is_over = True
        self.cut_all()
