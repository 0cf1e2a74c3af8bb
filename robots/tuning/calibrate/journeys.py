"""Simulated players on a tuned ladder, to show what each controller would make of it."""

from dataclasses import dataclass, replace
from statistics import fmean

from robots.system.chance import stream
from robots.tuning.calibrate.tuned import Tuned

GAMES, CAREERS = 120, 100
# Games before a player counts as placed.
PLACING_GAMES = 30
CONTROLLERS = {"adaptive": "Adaptive step (the default)", "fixed": "Fixed step", "none": "No controller"}


@dataclass(frozen=True)
class Journey:
    player: str
    # The level of each game in one career.
    example: list[int]
    # The mean chance of winning once placed.
    win_rate: float
    # That chance's mean distance from the target, once placed and before.
    error: float
    early_error: float


def journeys(tuned: Tuned, controller: str) -> list[Journey]:
    ladder = replace(tuned.ladder(), rule="fixed" if controller == "fixed" else "adaptive")
    found = []
    for name in tuned.plan.players:
        chance_at = {row.level: row.win_rates[name] for row in tuned.levels}
        dice = stream(tuned.plan.seed, "journeys", name)
        careers = []
        for _ in range(CAREERS):
            player, levels = ladder.new_player(), []
            for _ in range(GAMES):
                levels.append(ladder.level(player))
                won = dice.random() < chance_at[levels[-1]]
                if controller != "none":
                    player = ladder.record(player, "win" if won else "loss")
            careers.append(levels)
        early = [chance_at[level] for levels in careers for level in levels[:PLACING_GAMES]]
        placed = [chance_at[level] for levels in careers for level in levels[PLACING_GAMES:]]
        found.append(
            Journey(
                player=name,
                example=careers[0],
                win_rate=fmean(placed),
                error=fmean(abs(chance - ladder.target) for chance in placed),
                early_error=fmean(abs(chance - ladder.target) for chance in early),
            )
        )
    return found
