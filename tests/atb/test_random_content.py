"""Mechanics in combinations that no designer has tried yet."""

import json
import math
from random import Random

import pytest

from robots.files import InputError
from server_stub.atb import load_content, start_battle, wave
from server_stub.atb.phases import ACTIVE_PHASES
from server_stub.rules.world import EVENTS
from tests.atb.client import check_against_a_client
from tests.rules.harness import write_content

IDS = [f"n{number}" for number in range(8)]
MOMENTS = [*sorted(EVENTS), *ACTIVE_PHASES]
INTERCEPTORS = [
    {"type": "immune", "damage": True},
    {"type": "immune", "to_tags": ["rare"]},
    {"type": "power_scale", "scale": 2},
    {"type": "accum_power_scale", "step": 0.2, "of": "taken"},
    {"type": "protect", "amount": 25},
    {"type": "soul_link", "share": 0.5},
    {"type": "dying"},
]


class Designer(Random):
    def some(self, **keys):
        return {key: value for key, value in keys.items() if self.random() < 0.35}

    def selector(self):
        return self.some(
            among=self.choice(["self", "chosen", "other"]),
            side=self.choice(["ally", "any"]),
            pick=self.choice(["random", "lowest_hp"]),
        )

    def effect(self):
        return self.some(target=self.selector()) | self.choice(
            [
                *[{"do": "attack", "power": 1}, {"do": "buff", "buff": self.choice(IDS)}] * 3,
                {"do": "heal", "amount": "target.max_hp / 7"},
                {"do": "dispel", "tag": "rare", "steal": True},
                {"do": "purge"},
                {"do": "taunt", "lasts": 1},
                {"do": "create", "unit": self.choice(IDS), "most": 1, "inherit": {"max_hp": 0.3}},
                {"do": "evocate", "hp": 0.33, "target": {"side": "any", "dead": True}},
            ]
        )

    def buff(self):
        modifier = {"attribute": self.choice(["max_hp", "speed", "attack"]), "percent": self.uniform(-1.2, 1)}
        acting = self.some(effect_on=self.choice(MOMENTS), every=1) | self.choice(
            [
                {"type": "property", "modify": [modifier]},
                {"type": "ability", "disable": ["act"]},
                {"type": self.choice(["stealth", "disappear", "subdue"])},
                {"type": self.choice(["attack", "heal"]), "amount": "amount + 9", "target": self.selector()},
                {"type": "trigger", "skill": self.choice(IDS)},
                {"type": "suck", "share": 0.5},
                {"type": "dead", "lasts": 2},
            ]
        )
        follow_up = {
            "when": self.choice(["add", "effect", "remove"]),
            "buff": self.choice(IDS),
            "chance": 0.7,
        }
        return self.choice([acting, acting, self.choice(INTERCEPTORS)]) | self.some(
            lasts=2,
            times=2,
            remove_on=self.choice(MOMENTS),
            tags=["rare"],
            priority=1,
            max_stacks=3,
            harmful=True,
            keep_effect=True,
            follow_ups=[follow_up],
        )

    def unit(self):
        return {
            "kind": "hero",
            "attributes": {"max_hp": 60, "attack": 21.37, "speed": self.randint(80, 120)},
            "skills": self.sample(IDS, 2),
            "buffs": self.sample(IDS, 2),
        }

    def content(self):
        return {
            "tags": {"rare": {"limit": 2}},
            "buffs": {name: self.buff() for name in IDS},
            "skills": {
                name: {"target": self.selector(), "effects": [self.effect(), self.effect()]} for name in IDS
            },
            "units": {name: self.unit() for name in IDS} | {"judge": {"passives": {"after_skill": "rule"}}},
            "passives": {"trees": {"rule": {"cast": "smite"}}},
            "stages": {"arena": {"referee": "judge"}},
        }


@pytest.mark.parametrize("seed", range(25))
def test_any_content_that_loads_plays_to_a_result(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(wave, "MAX_ROUNDS", 60)
    files = Designer(seed).content()
    files["skills"]["smite"] = {
        "target": {"side": "any", "pick": "random"},
        "effects": [{"do": "attack", "amount": 5}],
    }
    content = load_content(
        write_content(tmp_path, **{name: json.dumps(data) for name, data in files.items()})
    )
    battle = start_battle({"seed": seed}, content)
    pushes = battle.advance(math.inf)
    assert battle.result is not None
    check_against_a_client(battle, pushes)


def test_content_without_heroes_is_refused(tmp_path):
    with pytest.raises(InputError, match="kind: hero"):
        load_content(write_content(tmp_path))
