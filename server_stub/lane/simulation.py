"""Battles between bots, with no server and no waiting."""

import hashlib
import math
from collections import Counter, defaultdict
from itertools import cycle, islice, product
from statistics import fmean
from typing import Any

from robots.system.chance import derive_seed
from server_stub.lane.clock import TICKS_PER_SECOND
from server_stub.lane.content import Content
from server_stub.lane.setup import DEFAULT_MAP, start_battle
from server_stub.rules.battle import Push
from server_stub.rules.record import digest

PROFILES = ("weak", "middle", "strong")


def demo_pushes(seed: int, content: Content | None = None, map_id: str = DEFAULT_MAP) -> list[Push]:
    """One battle as the first side's client would get it, with the result that a service adds."""
    battle = start_battle({"seed": seed, "map": map_id}, content)
    pushes = [push for push in battle.advance(math.inf) if push.side != 1]
    assert battle.result is not None
    return [*pushes, Push("battle.end", {"result": battle.result.outcome(0), "reason": battle.result.reason})]


def simulate(battles: int, seed: int, content: Content | None = None) -> dict[str, Any]:
    """Every profile meets every profile on both sides, in turn. Win rates are of decisive battles."""
    overall = hashlib.sha256()
    outcomes: Counter[str] = Counter()
    by_card: defaultdict[str, list[bool]] = defaultdict(list)
    by_profile: defaultdict[str, list[bool]] = defaultdict(list)
    aborted = []
    ticks = 0
    for number, profiles in enumerate(islice(cycle(product(PROFILES, repeat=2)), battles)):
        sides = [{"profile": profile} for profile in profiles]
        battle = start_battle({"seed": derive_seed(seed, number), "sides": sides}, content)
        overall.update(digest(battle.advance(math.inf)).encode())
        result = battle.result
        assert result is not None
        outcomes[result.outcome(0)] += 1
        ticks += battle.world.tick
        if result.void:
            aborted.append(result.reason)
        if result.winner is None:
            continue
        fighters = battle.world.fighters
        for side in (0, 1):
            # What both sides have says nothing about it, and would only pull its rate towards a half.
            if profiles[0] != profiles[1]:
                by_profile[profiles[side]].append(side == result.winner)
            for card in fighters[side].deck:
                if card not in fighters[1 - side].deck:
                    by_card[card].append(side == result.winner)
    return {
        "battles": battles,
        "digest": overall.hexdigest(),
        "mean_seconds": ticks / TICKS_PER_SECOND / battles,
        "first_side": {outcome: outcomes[outcome] / battles for outcome in ("win", "loss", "draw", "void")},
        "win_rate_by_profile": {name: fmean(by_profile[name]) for name in PROFILES if name in by_profile},
        "win_rate_by_card": {card: fmean(by_card[card]) for card in sorted(by_card)},
        "aborted": aborted,
    }
