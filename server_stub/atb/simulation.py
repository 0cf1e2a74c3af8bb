"""Five-a-side battles between trees, with no server and no waiting."""

import hashlib
import math
from collections import Counter
from random import Random
from typing import Any

from server_stub.atb.battle import start_battle
from server_stub.atb.content import Content
from server_stub.rules.battle import Push
from server_stub.rules.record import digest


def demo_pushes(seed: int, content: Content | None = None, stage: str | None = None) -> list[Push]:
    """One battle as the first side's client would get it, with the result that a service adds."""
    battle = start_battle({"seed": seed, "stage": stage}, content)
    pushes = battle.advance(math.inf)
    assert battle.result is not None
    return [*pushes, Push("battle.end", {"result": battle.result.outcome(0), "reason": battle.result.reason})]


def simulate(battles: int, seed: int, content: Content | None = None) -> dict[str, Any]:
    seeds = Random(seed)
    overall = hashlib.sha256()
    outcomes: Counter[str] = Counter()
    fought: Counter[str] = Counter()
    won: Counter[str] = Counter()
    aborted = []
    rounds = 0
    for _ in range(battles):
        battle = start_battle({"seed": seeds.getrandbits(31)}, content)
        pushes = battle.advance(math.inf)
        result = battle.result
        assert result is not None
        overall.update(digest(pushes).encode())
        outcomes[result.outcome(0)] += 1
        rounds += battle.wave.round
        if result.void:
            aborted.append(result.reason)
            continue
        for unit in pushes[0].body["units"]:
            fought[unit["id"]] += 1
            won[unit["id"]] += unit["side"] == result.winner
    return {
        "battles": battles,
        "digest": overall.hexdigest(),
        "mean_rounds": rounds / battles,
        "first_side": {outcome: outcomes[outcome] / battles for outcome in ("win", "loss", "draw", "void")},
        "win_rate_by_hero": {hero: won[hero] / fought[hero] for hero in sorted(fought)},
        "aborted": aborted,
    }
