"""A small lane game for tests: plain units with round numbers, between two keeps that do nothing."""

from textwrap import dedent

from server_stub.lane.battle import LaneBattle, Seat
from server_stub.lane.clock import DEPLOY_TICKS, TICKS_PER_SECOND, ticks
from server_stub.lane.content import load_content

DECK = [f"card{number}" for number in range(8)]
BASE = {
    "attributes": "",
    "buffs": "",
    "skills": """
        strike: {effects: [{do: attack, power: 100%}]}
        arrow: {projectile_speed: 4, effects: [{do: attack, power: 100%}]}
    """,
    "units": """
        keep: {kind: tower, radius: 0.5, attributes: {max_hp: 1000, attack: 10}}
        dummy: {attributes: {max_hp: 100}}
        soldier: {attributes: {max_hp: 100, attack: 10, speed: 1, interval: 1}, skills: {main: strike}}
        archer: {attributes: {max_hp: 100, attack: 10, reach: 5, interval: 100}, skills: {main: arrow}}
    """,
    "cards": "\n".join(f"{card}: {{cost: 3, unit: dummy}}" for card in DECK),
    "maps": """
        open: &open
          width: 12
          length: 24
          deploy_depth: 10
          sides: [[{unit: keep, at: [6, 1], vital: true}], [{unit: keep, at: [6, 23], vital: true}]]
        walled: {<<: *open, obstacles: [[0, 11, 9, 1]]}
        dungeon: {<<: *open, dungeon: true}
    """,
    "monsters": "",
}


def write_content(folder, **extra):
    for name, text in BASE.items():
        (folder / f"{name}.yaml").write_text(dedent(extra.get(name, "")) + "\n" + dedent(text))
    return folder


class Yard:
    def __init__(self, folder, map_id="open", deck=DECK, multipliers=(1, 1), **extra):
        content = load_content(write_content(folder, **extra))
        decks = (deck, () if content.maps[map_id].dungeon else deck)
        seats = [Seat(deck, None, multiplier) for deck, multiplier in zip(decks, multipliers, strict=True)]
        self.battle = LaneBattle(content, map_id, seats, seed=7)
        self.world = self.battle.world
        self.keeps = [team[0] for team in self.world.landmarks]
        self.pushes = self.battle.advance(0)

    def put(self, unit_id, side, x, y, deployed=True):
        unit = self.world.deploy(unit_id, side, (x, y))
        if deployed:
            unit.deployed_at -= DEPLOY_TICKS
        return unit

    def run(self, seconds):
        self.pushes += self.battle.advance((self.world.tick + ticks(seconds)) / TICKS_PER_SECOND)

    def send(self, side, name, **body):
        self.pushes += self.battle.command(side, f"lane.{name}", body, self.world.tick / TICKS_PER_SECOND)

    def events(self, kind, **where):
        sent = [event for push in self.pushes for event in push.body.get("events", ())]
        wanted = {"e": kind, **where}.items()
        return [event for event in sent + self.world.events if wanted <= event.items()]

    def states(self, unit):
        """The states that clients saw the unit enter, in order."""
        seen = [event["state"] for event in self.events("move", unit=unit.uid)]
        return [state for index, state in enumerate(seen) if seen[index - 1 : index] != [state]]
