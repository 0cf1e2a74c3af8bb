"""Scripted players, as messages whose protocol is known, and the project that is learned from them."""

import json
from random import Random

from robots.files import Location, load_yaml
from robots.recording.dialogue import Dialogue, Heard, Understood
from robots.recording.project.contents import project_of
from robots.recording.traffic import Conversation, HttpExchange
from robots.scenario import load_scenario
from robots.scenario.new_project import write_project

NOW = 1_800_000_000.0
LATENCY_S = 0.002
PROTOCOL = {
    "header": [{"field": "length", "type": "u32be"}],
    "body": "json",
    "fields": {"name": "op", "seq": "seq", "error": "err"},
}


class Player:
    def __init__(self, index, url="tcp://127.0.0.1:7000", numbered=True):
        self.index, self.random, self.numbered = index, Random(index), numbered
        self.now = NOW + index
        self.conversation = Conversation(url, "127.0.0.1", self.now, closed_by="client")
        self.heard, self.http, self.seq = [], [], 0
        self.token = f"tok{self.random.getrandbits(64):x}"

    def wait(self, low, high=None):
        self.now += self.random.uniform(low, high or low)

    def send(self, name, body=None, seq=0):
        self.wait(0.0005)
        self.heard.append(Heard(self.now, True, name, {} if body is None else body, seq))

    def push(self, name, body=None, seq=0, error=None):
        self.wait(0.0001)
        self.heard.append(Heard(self.now, False, name, {} if body is None else body, seq, error))

    def call(self, name, body=None, reply=None, error=None, reply_name=None):
        self.seq += self.numbered
        self.send(name, body, self.seq)
        self.wait(LATENCY_S)
        self.push(reply_name or name, reply, self.seq, error)

    def log_in(self, reply=None, **more):
        self.call("login", {"account": f"user{self.index}", **more}, {"token": self.token, **(reply or {})})

    def request(self, method, url, body=None, reply=None, headers=(), response_headers=(), kind="json"):
        sent = b"" if body is None else json.dumps(body).encode()
        given = [("Content-Type", f"application/{kind}"), *response_headers]
        exchange = HttpExchange(
            url, "127.0.0.1", self.now, self.now + LATENCY_S, method, list(headers), sent, 200, given,
            json.dumps(reply).encode(),
        )  # fmt: skip
        self.http.append(exchange)
        self.wait(2 * LATENCY_S)

    def connect(self, url):
        self.conversation.url, self.conversation.opened = url, self.now

    def dialogue(self):
        self.conversation.ended = self.now
        return Dialogue(self.conversation, lambda: iter(sorted(self.heard, key=lambda heard: heard.time)))


class Learned:
    """A written project, which has passed `check` without a warning."""

    def __init__(self, folder, project):
        self.folder, self.lists = folder, project.lists
        write_project(project.files, folder, project.private)
        assert not load_scenario(folder / "scenario.yaml").warnings
        self.scenario = load_yaml(folder / "scenario.yaml").data
        self.rows = {row["id"]: row for row in load_yaml(folder / "paths.yaml").data}
        self.target, self.robot = self.scenario["target"], self.scenario["robots"]["player"]
        self.states = self.robot["states"]

    @property
    def accounts(self):
        return load_yaml(self.folder / "accounts.yaml").data

    @property
    def shared_text(self):
        """All that would go into version control."""
        return "".join(it.read_text() for it in self.folder.iterdir() if it.name != "accounts.yaml")

    def params(self, op):
        found = (row["param"] for row in self.rows.values() if row["op"] == op)
        return [{"name": each[0]} if isinstance(each, list) and op != "think" else each for each in found]

    def message(self, name):
        [found] = [each for each in (*self.params("call"), *self.params("send")) if each["name"] == name]
        return found


def learn_from(folder, play, count=6, protocol=PROTOCOL, **options):
    players = [Player(index, **options) for index in range(count)]
    for player in players:
        play(player)
    http = [exchange for player in players for exchange in player.http]
    understood = Understood({"protocol": protocol}, [player.dialogue() for player in players], http)
    return Learned(folder, project_of(understood, Location("capture")))
