"""Properties of whole battles on the shipped content."""

import json
import math
import os
import subprocess
import sys
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from server_stub.atb import default_content, start_battle
from server_stub.atb.players import play_out
from server_stub.atb.tuning import play
from server_stub.rules.buff_types import BUFF_TYPES
from server_stub.rules.effects import EFFECTS
from server_stub.rules.record import Recorded, digest
from tests.atb.client import check_against_a_client
from tests.support import ROOT

CONTENT = default_content()

heroes = st.lists(st.sampled_from(CONTENT.heroes), min_size=1, max_size=5, unique=True)
multipliers = st.floats(0.2, 5)
setups = st.builds(
    lambda seed, first, second, multiplier, stage: {
        "seed": seed,
        "stage": stage,
        "sides": [
            {"human": True, "heroes": first},
            {"multiplier": multiplier} | ({} if stage else {"human": True, "heroes": second}),
        ],
    },
    st.integers(0, 2**31),
    heroes,
    heroes,
    multipliers,
    st.sampled_from([None, None, None, *CONTENT.stages]),
)


@settings(max_examples=50, derandomize=True, deadline=None, database=None)
@given(setups)
def test_invariants_hold_and_pushes_tell_a_client_everything(setup):
    battle = start_battle(setup)
    pushes = play_out(battle, {0: 0.7, 1: 0.3}, Random(setup["seed"]))
    check_against_a_client(battle, pushes)
    assert not battle.result.void
    rounds = [(push.name, push.body["round"]) for push in pushes if push.name != "atb.wave"]
    assert rounds == [(name, n + 1) for n in range(len(rounds) // 2) for name in ("atb.before", "atb.after")]
    for unit in battle.wave.field.units.values():
        assert all(buff in unit.buffs for listeners in unit.listeners.values() for buff in listeners)
        assert unit.stats["stunned"] == unit.stacks("stun")


def test_how_often_time_is_passed_in_changes_nothing():
    setup = {"seed": 3, "sides": [{"human": True}]}
    at_once, in_steps = start_battle(setup), start_battle(setup)
    pushes = [push for second in range(0, 3000, 7) for push in in_steps.advance(second)]
    assert pushes == at_once.advance(math.inf)


REPLAY = """
import json, sys
from server_stub.atb import start_battle
from server_stub.rules.record import digest, play_back
for setup, inputs in json.load(sys.stdin):
    print(digest(play_back(start_battle(setup), inputs)))
"""


def test_seed_and_inputs_reproduce_every_event_in_another_process():
    records, digests = [], []
    for seed, stage in enumerate([None, None, None, "crypt", "dragon_lair"]):
        setup = {"seed": seed, "stage": stage, "sides": [{"human": True}, {"human": not stage}]}
        battle = Recorded(start_battle(setup))
        digests.append(digest(play_out(battle, {0: 0.5, 1: 0.5}, Random(seed))))
        records.append([setup, battle.inputs])
    replayed = subprocess.run(
        [sys.executable, "-c", REPLAY],
        input=json.dumps(records),
        env=os.environ | {"PYTHONHASHSEED": "12345"},
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=True,
    )
    assert replayed.stdout.split() == digests
    assert len(set(digests)) == len(digests)


def test_the_shipped_content_uses_every_mechanism_in_play():
    rules = CONTENT.rules
    seen = {"skill": set(), "buff": set()}
    for seed in range(60):
        stage = [*CONTENT.stages, *[None] * 5][seed % 8]
        for push in start_battle({"seed": seed, "stage": stage}).advance(math.inf):
            for event in push.body["events"]:
                for kind in seen.keys() & event.keys():
                    seen[kind].add(event[kind])
            seen["buff"].update(buff for unit in push.body.get("units", ()) for buff in unit["buffs"])
    assert (seen["skill"], seen["buff"]) == (set(rules.skills), set(rules.buffs))
    assert {buff.type for buff in rules.buffs.values()} == set(BUFF_TYPES)
    effects = {e.do for skill in rules.skills.values() for e in (*skill.before, *skill.effects, *skill.after)}
    assert effects == set(EFFECTS)
    assert len(CONTENT.heroes) == 12


def test_tuning_results_follow_the_multiplier():
    assert {play(0.3, "weak", seed) for seed in range(5)} == {"win"}
    assert {play(3, "strong", seed) for seed in range(5)} == {"loss"}
    with pytest.raises(ValueError, match="weak, middle, strong"):
        play(1, "expert", 1)


@pytest.mark.long
def test_stronger_players_win_more():
    weak, middle, strong = (
        sum(play(0.93, player, seed) == "win" for seed in range(300))
        for player in ("weak", "middle", "strong")
    )
    assert weak + 15 < middle < strong - 15
