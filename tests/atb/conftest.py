from textwrap import dedent

import pytest

from server_stub.atb import load_content, start_battle
from tests.rules.harness import write_content

BASICS = {
    "skills": """
        jab: {aimed: true, target: {pick: first}, effects: [{do: attack, power: 100%}]}
        """,
    "units": """
        hare: {kind: hero, attributes: {max_hp: 100, attack: 10, speed: 250}, skills: [jab]}
        tortoise: {kind: hero, attributes: {max_hp: 100, attack: 10, speed: 110}, skills: [jab]}
        """,
}


class Match:
    """A battle in which the test is every client, and keeps the time."""

    def __init__(self, battle):
        self.battle = battle
        self.now_s = 0.0
        self.pushes = battle.advance(0.0)

    @property
    def last(self):
        return self.pushes[-1].body

    def bodies(self, name):
        return [push.body for push in self.pushes if push.name == name]

    def events(self, kind):
        return [event for push in self.pushes for event in push.body["events"] if event["e"] == kind]

    def health(self):
        return [unit["hp"] for unit in self.battle.snapshot(0)["units"]]

    def offered(self):
        return [option["skill"] for option in self.last["choice"]["options"]]

    def send(self, name, side=0, **body):
        self.pushes += self.battle.command(side, name, body, self.now_s)

    def act(self, skill, target=None):
        choice = self.last["choice"]
        self.send(
            "atb.act",
            choice["side"],
            round=self.last["round"],
            unit=choice["unit"],
            skill=skill,
            target=target,
        )

    def wait(self, seconds):
        self.now_s += seconds
        self.pushes += self.battle.advance(self.now_s)


@pytest.fixture
def match(tmp_path):
    def start(first, second=None, humans=(0,), stage=None, **files):
        for name, text in BASICS.items():
            files[name] = dedent(files.get(name, "")) + "\n" + dedent(text)
        sides = [
            {"human": side in humans, "heroes": team and team.split()}
            for side, team in enumerate((first, second))
        ]
        content = load_content(write_content(tmp_path, **files))
        return Match(
            start_battle({"seed": 7, "sides": sides, "stage": stage, "choice_timeout_s": 10}, content)
        )

    return start
