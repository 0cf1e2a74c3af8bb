import json

import pytest


class Client:
    """Rebuilds every unit from the pushes alone, and checks each event against what came before."""

    def __init__(self, rules):
        self.rules = rules
        self.units = {}
        self.dead = set()

    def hear(self, push):
        body = json.loads(json.dumps(push.body, allow_nan=False))
        if push.name == "atb.wave":
            self.units, self.dead = {unit["uid"]: unit for unit in body["units"]}, set()
        if push.name == "atb.before":
            assert all(0 <= distance <= 1000 for _, distance in body["gauges"])
            assert body["unit"] not in self.dead
        for event in body["events"]:
            self.apply(event, self.units.get(event["unit"]))
        for uid, unit in self.units.items():
            assert 0 <= unit["hp"] <= unit["attributes"]["max_hp"]
            assert (unit["hp"] == 0) == (uid in self.dead)
            assert not (uid in self.dead and unit["buffs"])

    def apply(self, event, unit):
        match event["e"]:
            case "damage":
                assert unit["hp"] > 0
                assert event["hp"] == pytest.approx(max(0, unit["hp"] - event["amount"]), abs=0.011)
            case "heal":
                assert 0 < unit["hp"] < event["hp"]
            case "buff" | "unbuff":
                stacks = unit["buffs"].pop(event["buff"], 0) + (1 if event["e"] == "buff" else -1)
                assert stacks == event["stacks"] <= self.rules.buffs[event["buff"]].max_stacks
                unit["buffs"] |= {event["buff"]: stacks} if stacks else {}
            case "attributes":
                assert all(unit["attributes"][name] != value for name, value in event["values"].items())
                unit["attributes"] |= event["values"]
            case "summon":
                self.units[event["unit"]] = event["view"]
            case "side":
                unit["side"] = event["side"]
            case "death":
                assert event["unit"] not in self.dead
                self.dead.add(event["unit"])
                unit["hp"] = 0
            case "revive":
                self.dead.remove(event["unit"])
        if "hp" in event:
            unit["hp"] = event["hp"]


def check_against_a_client(battle, pushes):
    client = Client(battle.wave.field.rules)
    for push in pushes:
        client.hear(push)
    if not battle.result.void:
        assert without_gauges(client.units.values()) == without_gauges(battle.snapshot(0)["units"])


def without_gauges(units):
    return [unit | {"gauge": None} for unit in units]
