"""Robots and a scripted game server in one process, over real loopback sockets, without Locust."""

import json
import socket
import struct
import textwrap
import time

import gevent
import yaml
from gevent.server import StreamServer

from robots.behaviour.context import RunContext
from robots.behaviour.overdue import StuckFinder
from robots.cluster.coordinator import Coordinator
from robots.generator.pool import RobotPool
from robots.metrics.recorder import Recorder
from robots.metrics.slice import Slice
from robots.scenario import load_scenario

PATIENCE_S = 20


def frame(**message):
    body = json.dumps(message).encode()
    return struct.pack(">I", len(body)) + body


def listener():
    """One that gevent makes leaks its watchers, and on Windows the next socket with its number goes deaf."""
    listening = socket.create_server(("127.0.0.1", 0), backlog=1024)
    listening.setblocking(False)
    return listening


class Client:
    """One connection, as the server sees it."""

    def __init__(self, connection):
        self.socket = connection
        self.received = []

    def push(self, name, /, **fields):
        self.socket.sendall(frame(op=name, **fields))

    def reply(self, request, **fields):
        self.socket.sendall(frame(**{**request, **fields}))

    def kick(self):
        self.socket.shutdown(socket.SHUT_RDWR)


class Server:
    """Echoes every message, unless `on[name]` handles it."""

    def __init__(self):
        self.on = {}
        self.clients = []
        self.received = []
        self.idle_limit_s = None
        self._server = StreamServer(listener(), self._serve, spawn=1000)
        self._server.start()
        self.port = self._server.server_port

    @property
    def names(self):
        return [message["op"] for message in self.received]

    def stop(self):
        self._server.stop(timeout=0)

    def _serve(self, connection, _):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        connection.settimeout(self.idle_limit_s)
        client = Client(connection)
        self.clients.append(client)
        try:
            with connection.makefile("rb") as reader:
                while len(header := reader.read(4)) == 4:
                    message = json.loads(reader.read(struct.unpack(">I", header)[0]))
                    self.received.append(message)
                    client.received.append(message)
                    self.on.get(message["op"], Client.reply)(client, message)
        except OSError:
            pass


def ignore(client, message):
    pass


class Game:
    """A scenario in play. `workers` pools share one coordinator, as the workers of a run do."""

    def __init__(self, playbook, seed=1, workers=1):
        self.coordinator = Coordinator.for_run(playbook)
        self.recorder = Recorder()
        self.pools = [
            RobotPool(
                RunContext(playbook, self.recorder, seed, None, {}),
                lambda request, n=n: self._relay(n, request),
            )
            for n in range(workers)
        ]
        self.pool = self.pools[0]
        self.greenlets = []
        self._finders = {}
        self._totals = Slice()

    def spawn(self, users=1):
        for _ in range(users):
            self.greenlets.append(gevent.spawn(self.pools[len(self.greenlets) % len(self.pools)].play))
        return self

    def finish(self):
        # The loop's time stands still in tests that do not use it, and this timeout would count from then.
        gevent.get_hub().loop.update_now()
        done = gevent.joinall(self.greenlets, timeout=PATIENCE_S, raise_error=True)
        assert len(done) == len(self.greenlets), "robots were still playing"
        return self

    def stop(self, grace_s=5, is_hurried=False):
        for pool in self.pools:
            pool.stop(grace_s, lambda: is_hurried)
        return self.finish()

    def stuck(self, after_s):
        finder = self._finders.setdefault(after_s, StuckFinder(after_s))
        return finder.on_one_row(self.pool.loops(), time.perf_counter())

    @property
    def totals(self):
        self._totals.merge(self.recorder.drain())
        return self._totals

    @property
    def errors(self):
        counts = {}
        for group in self.totals.errors.values():
            counts[group.kind, group.name] = counts.get((group.kind, group.name), 0) + group.count
        return counts

    @property
    def first_error(self):
        return next(iter(self.totals.errors.values()))

    def _relay(self, worker, request):
        for name, notice in self.coordinator.handle(str(worker), request):
            self.pools[int(name)].hear(notice)


def until(condition):
    with gevent.Timeout(PATIENCE_S, AssertionError("it never happened")):
        while not condition():
            gevent.sleep(0.005)


def write_scenario(folder, port, rows, robot=None, python=None, target=None, by_name=False, **top):
    """`rows` is the table's text. The default robot plays row 1 once."""
    (folder / "rows.yaml").write_text(textwrap.dedent(rows))
    fields = {"name": "op", "error": "err"} | ({} if by_name else {"seq": "seq"})
    header = [{"field": "length", "type": "u32be", "counts": "body"}]
    bot = {"interval": 0, "rounds": 1, "states": {"play": {"path": 1}}, **(robot or {})}
    scenario = {
        "name": "test",
        "target": {
            "url": f"tcp://127.0.0.1:{port}",
            "timeout": "10s",
            "protocol": {"header": header, "body": "json", "fields": fields},
            "reconnect": {"backoff": "10ms..50ms"},
            **(target or {}),
        },
        "tables": ["rows.yaml"],
        "robots": {"bot": {key: value for key, value in bot.items() if value is not None}},
        **top,
    }
    if python:
        imports = "from robots import END, GameError, RowError, goto, on_push, op, predicate, state\n"
        (folder / "ops.py").write_text(imports + textwrap.dedent(python))
        scenario["plugins"] = ["ops.py"]
    path = folder / "scenario.yaml"
    path.write_text(yaml.safe_dump(scenario, sort_keys=False))
    return path


def prepare(folder, port, rows, seed=1, workers=1, **options):
    return Game(load_scenario(write_scenario(folder, port, rows, **options)).playbook, seed, workers)
