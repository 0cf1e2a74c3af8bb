"""A real server process, and a blocking client that shares no code with the robots."""

import json
import socket
import subprocess
import sys
import tempfile
import urllib.request
import uuid
from contextlib import contextmanager
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from tests.support import ROOT, wait_until

SERVE = [sys.executable, "-m", "server_stub", "serve"]
PATIENCE_S = 60


def frame(message):
    body = message if isinstance(message, bytes) else json.dumps(message).encode()
    return len(body).to_bytes(4) + body


class Client:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=PATIENCE_S)
        self._stream = self.socket.makefile("rb")
        self._seq = 0
        self.pushes = []
        self._used = set()

    def read(self):
        """The next message, or None once the server has closed the connection."""
        try:
            header = self._stream.read(4)
        except ConnectionResetError:
            return None
        return json.loads(self._stream.read(int.from_bytes(header))) if header else None

    def call(self, op, **body):
        self._seq += 1
        self.socket.sendall(frame({"op": op, "seq": self._seq, **body}))
        while (message := self.read()).get("seq") != self._seq:
            self.pushes.append(message)
        return message

    def ok(self, op, **body):
        reply = self.call(op, **body)
        assert "err" not in reply, reply
        return reply

    def refusal(self, op, **body):
        return self.call(op, **body).get("err")

    def expect(self, *ops):
        """The oldest push with one of these names that no earlier `expect` took."""
        index = 0
        while True:
            if index == len(self.pushes):
                self.pushes.append(self.read())
            if index not in self._used and self.pushes[index]["op"] in ops:
                self._used.add(index)
                return self.pushes[index]
            index += 1

    @property
    def battle_pushes(self):
        return [push for push in self.pushes if "n" in push]

    def close(self):
        self._stream.close()
        self.socket.close()


class Server:
    def __init__(self, process, port, log):
        self.process, self.port, self._log = process, port, log
        self.clients = []

    @property
    def log(self):
        return self._log.read_text()

    def connect(self):
        self.clients.append(Client(self.port))
        return self.clients[-1]

    def login(self, account=None, **body):
        client = self.connect()
        client.account = account or uuid.uuid4().hex
        client.me = client.ok("login", account=client.account, **body)
        return client

    def disconnect_all(self):
        while self.clients:
            self.clients.pop().close()

    def metric(self, name, **labels):
        """The sum of the samples with this name and these labels."""
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with opener.open(f"http://127.0.0.1:{self.port}/metrics", timeout=PATIENCE_S) as page:
            families = list(text_string_to_metric_families(page.read().decode()))
        assert name.removesuffix("_total") in {family.name for family in families}
        samples = [sample for family in families for sample in family.samples]
        return sum(s.value for s in samples if s.name == name and labels.items() <= s.labels.items())

    def wait_until_empty(self):
        gauges = ("sessions", "battles", "battle_keys", "battle_seats", "match_queue", "connections")
        wait_until(lambda: not any(self.metric(f"game_{gauge}") for gauge in gauges))


@contextmanager
def running_server(*flags):
    with tempfile.TemporaryDirectory() as folder:
        log = Path(folder, "server.log")
        data = [] if "--data" in flags else ["--data", folder]
        command = [*SERVE, "--port", "0", *data, *map(str, flags)]
        with (
            log.open("w") as errors,
            subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, cwd=ROOT) as process,
        ):
            server = Server(process, 0, log)
            try:
                announcement = process.stdout.readline()
                assert announcement.startswith("listening on"), server.log
                server.port = int(announcement.rpartition(":")[2])
                yield server
            finally:
                server.disconnect_all()
                process.terminate()
                try:
                    process.wait(PATIENCE_S)
                finally:
                    process.kill()
            assert "Traceback" not in server.log, server.log


def refused_start(*flags):
    """What the server says when it will not start with these flags."""
    command = [*SERVE, "--port", "0", *map(str, flags)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S, cwd=ROOT)
    assert done.returncode == 2, done.stderr
    assert "Traceback" not in done.stderr
    return done.stderr


def play_atb(client, choices=None):
    """Answer each choice with the basic attack. Stop at the result, or at the choice after `choices`."""
    side = None
    while True:
        push = client.expect("battle.begin", "atb.before", "battle.end")
        if push["op"] == "battle.end":
            return push
        if push["op"] == "battle.begin":
            side = client.side = push["side"]
        elif push["choice"] and push["choice"]["side"] == getattr(client, "side", side):
            if choices == 0:
                return push
            choices = choices and choices - 1
            assert client.refusal("atb.act", **basic_attack(push)) is None


def basic_attack(before):
    option = before["choice"]["options"][0]
    act = {"round": before["round"], "unit": before["choice"]["unit"], "skill": option["skill"]}
    return act | ({"target": option["targets"][0]} if option["targets"] else {})
