import json
import math
from dataclasses import replace
from itertools import pairwise
from random import Random
from statistics import stdev

import pytest

from robots.system.chance import stream
from server_stub.bot import RACE_CODES, Brain, default_playbook, draft_deck
from server_stub.bot.knowledge import Profile
from server_stub.lane import default_content, start_battle
from server_stub.rules.battle import Refused

DECK = ["giant", "twins", "archers", "fireball", "paladin", "wolves", "priest", "bomber"]


def test_a_draft_starts_with_a_top_attacker_and_a_top_defender():
    decks = [draft_deck(Random(seed)) for seed in range(100)]
    assert {deck[0] for deck in decks} == {"giant", "paladin"}
    assert {deck[1] for deck in decks} == {"ballista", "twins"}
    assert {len(set(deck)) for deck in decks} == {8}
    assert {card for deck in decks for card in deck} == set(default_content().cards)


class Screen:
    """Shows a brain a made-up situation on side 0 of the meadow."""

    def __init__(self, hand, energy, seed=1, **profile):
        battle = start_battle({"seed": 1, "sides": [{"human": True, "deck": DECK}]})
        playbook = replace(default_playbook(), profiles={"test": Profile(**profile)})
        self.brain = Brain("test", Random(seed), playbook)
        self.brain.hear("lane.start", battle.snapshot(0) | {"hand": hand, "energy": energy})
        self.next_uid = 100

    def show(self, side, x, y, kind="troop", manual=None, hidden=0):
        uid = self.next_uid = self.next_uid + 1
        spawn = {"e": "spawn", "unit": uid, "side": side, "x": x, "y": y, "kind": kind, "manual": manual}
        events = [spawn | {"hp": 500, "max_hp": 500, "ready": 0}]
        events.append({"e": "attributes", "unit": uid, "values": {"hidden": hidden}})
        self.brain.hear("lane.tick", {"tick": self.brain.board.tick, "events": events})
        return uid

    def at(self, tick):
        return self.brain.hear("lane.tick", {"tick": tick, "events": []})

    def play_at(self, tick):
        [(name, body)] = self.at(tick)
        assert name == "lane.play"
        return body


def test_it_saves_up_and_then_opens_with_its_best_attacker():
    assert Screen(["twins", "giant"], energy=8).at(10) == []
    assert Screen(["twins", "giant"], energy=9).play_at(10)["card"] == "giant"


@pytest.mark.parametrize("x", [2, 10])
def test_it_meets_an_attack_with_its_best_defender_in_that_lane(x):
    screen = Screen(["giant", "twins"], energy=5)
    screen.show(1, x, 11)
    play = screen.play_at(10)
    assert play["card"] == "twins"
    assert abs(play["x"] - x) < 1
    assert 5 < play["y"] < 11


def test_it_puts_archers_behind_its_hero():
    screen = Screen(["archers"], energy=6)
    screen.show(0, 2, 6)
    screen.show(0, 9, 8, kind="hero")
    assert screen.play_at(10) == {"card": "archers", "x": 9, "y": 7}


def test_it_adds_to_a_group():
    screen = Screen(["twins"], energy=6)
    screen.show(0, 2, 6)
    screen.show(0, 4, 6)
    assert screen.play_at(10) == {"card": "twins", "x": 3, "y": 7}


def test_it_keeps_a_spell_for_a_crowd():
    screen = Screen(["fireball"], energy=5)
    screen.show(1, 3, 16)
    screen.show(1, 4, 16)
    assert screen.at(10) == []
    screen.show(1, 5, 16)
    assert screen.play_at(20) == {"card": "fireball", "x": 4, "y": 16}


def test_it_does_not_see_a_hidden_enemy():
    screen = Screen(["twins"], energy=5)
    screen.show(1, 2, 9, hidden=1)
    assert screen.at(10) == []


def test_a_slow_player_reacts_late():
    screen = Screen(["twins"], energy=5, reaction="2.5s")
    screen.show(1, 2, 9)
    assert [len(screen.at(tick)) for tick in (10, 20, 30)] == [0, 0, 1]


def test_noise_and_mistakes_are_as_large_as_the_profile_says():
    places = [Screen(["giant"], 9, seed, noise=0.5).play_at(10)["y"] for seed in range(150)]
    assert stdev(places) == pytest.approx(0.5, abs=0.1)
    slips = [len(Screen(["giant"], 5, seed, mistakes=0.3).at(10)) for seed in range(150)]
    assert sum(slips) / 150 == pytest.approx(0.3, abs=0.1)


def test_a_hero_s_skill_waits_for_its_moment():
    screen = Screen([], energy=0)
    hero = screen.show(0, 6, 12, kind="hero", manual="challenge")
    screen.show(1, 6, 14)
    assert screen.at(10) + screen.at(14) == []
    screen.show(1, 7, 14)
    assert screen.at(20) + screen.at(24) == [("lane.cast", {"unit": hero})]


def play_as_client(battle, side, brain, restart_at=None):
    """Everything crosses as JSON. Returns the pushes, and each command with its tick and any refusal."""
    pushes, sent = [], []
    while battle.result is None:
        now_s = battle.wake_s
        inbox = [push for push in battle.advance(now_s) if push.side in (None, side)]
        if battle.world.tick == restart_at:
            brain.hear("lane.start", json.loads(json.dumps(battle.snapshot(side))))
            inbox = []
        for push in inbox:
            pushes.append(push)
            for name, body in brain.hear(push.name, json.loads(json.dumps(push.body))):
                try:
                    inbox += battle.command(side, name, json.loads(json.dumps(body)), now_s)
                    sent.append((battle.world.tick, name, None))
                except Refused as refusal:
                    sent.append((battle.world.tick, name, refusal.code))
    return pushes, sent


def test_a_brain_plays_the_same_battle_as_a_client_as_it_does_in_process():
    hosted = start_battle({"seed": 5, "map": "crypt"}).advance(math.inf)
    battle = start_battle({"seed": 5, "map": "crypt", "sides": [{"human": True}]})
    pushes, _ = play_as_client(battle, 0, Brain("middle", stream(5, "bot", 0)))
    assert [p for p in pushes if p.name == "lane.tick"] == [p for p in hosted if p.name == "lane.tick"]


@pytest.mark.parametrize("profile", ["random", "weak", "strong"])
@pytest.mark.parametrize(("side", "map_id"), [(0, "meadow"), (1, "river")])
def test_a_brain_keeps_to_the_rules_and_to_a_human_pace_across_a_new_login(profile, side, map_id):
    sides = [{"human": number == side, "deck": DECK} for number in (0, 1)]
    battle = start_battle({"seed": 3, "map": map_id, "sides": sides})
    _, sent = play_as_client(battle, side, Brain(profile, Random(1)), restart_at=400)
    plays = [tick for tick, name, code in sent if name == "lane.play"]
    assert min(later - earlier for earlier, later in pairwise(plays)) >= 10
    assert plays[0] < 400 < plays[-1]
    assert {code for *_, code in sent} <= {None, *RACE_CODES}
    assert {code for _, name, code in sent if name == "lane.play"} <= {None, "battle_over"}
    reported = sum(name == "lane.hit" and code is None for _, name, code in sent)
    assert reported >= sum(fired_by == side for fired_by, _ in battle.world.shots.fired) - 5 > 20
