"""How near `audit` comes to a known truth. Run as: python -m benchmarks.audit [steps] [contexts]"""

import argparse
from statistics import fmean

import numpy as np

from robots.tuning.audit.auditing import audit
from robots.verdict.intervals import Z95
from tests.tuning.context_logs import (
    DECKS,
    SEATS,
    STEP,
    Column,
    as_context_log,
    many_decks,
    simulate_contexts,
)
from tests.tuning.logs import as_log, simulate, simulate_private_decks

WORLDS = {
    "adaptive rule": {},
    "fixed-step rule": {"rule": "fixed"},
    "players improve": {"learning": 0.008},
    "players drift": {"drift": 0.06},
    "log starts mid-career": {"skip": 60},
}
# Each with the ladders that it is played under.
CONTEXTS = {
    "seats": (Column(SEATS), "ignores told"),
    "loser moves first": (Column(SEATS, "loser"), "told"),
    "favoured decks": (Column(DECKS, "favourite", personal=0.3), "ignores learns told"),
    "favoured decks, all alike": (
        Column(dict.fromkeys(DECKS, 0), "favourite", personal=0.3),
        "ignores learns",
    ),
    "40 heroes": (Column(many_decks(40, 0.4), "own"), "told"),
    "2,000 decks": (Column(many_decks(2000, 0.4), "own"), "learns"),
    "2,000 decks, all alike": (Column(many_decks(2000, 0), "own"), "ignores"),
}
# Played under the stock `Ladder`, in longer careers.
PRIVATE = "private decks"


def measure_steps():
    print("Mean step from logs of 1,000 players and 80 games each; the truth is 0.250")
    for name, world in WORLDS.items():
        found = audit(as_log(simulate(players=1000, **world)), 0.65)
        rows = [row for row in found.levels if row.step is not None]
        rates = np.array([row.win_rate for row in rows])
        naive = -np.polyfit([row.level for row in rows], np.log(rates / (1 - rates)), 1)[0]
        held = sum(row.low <= 0.25 <= row.high for row in rows)
        print(
            f"  {name:22} {found.mean_step:.3f} ± {found.mean_step_error:.3f}; raw rates {naive:+.3f}; "
            f"{held} of {len(rows)} intervals hold the truth"
        )


def measure_contexts(name, ladder, seeds, players):
    column, _ = CONTEXTS[name]
    gaps, raw_gaps, errors, held, steps, findings = [], [], [], [], [], 0
    for seed in range(seeds):
        games = simulate_contexts([column], ladder=ladder, players=players, seed=seed)
        found = audit(as_context_log(games, "context"), 0.65)
        (context,) = found.contexts
        rows = {row.name: row for row in context.rows if row.offset is not None}
        # Offsets count from the average game, and the pooled row holds every deck that has no row.
        named = {row.name for row in context.rows}
        centre = fmean(column.offsets[game[3]] for game in games if game[3] in rows or game[3] not in named)
        for row in (row for row in rows.values() if row.name):
            truth = column.offsets[row.name] - centre
            errors.append(row.offset - truth)
            held.append(row.low <= truth <= row.high)
        first, last = (rows[each] for each in _ends(column))
        gaps.append(first.offset - last.offset)
        raw_gaps.append(np.log(first.win_rate / (1 - first.win_rate) * (1 - last.win_rate) / last.win_rate))
        steps.append(found.mean_step)
        findings += context.gap.verdict == "matters"
    truth = np.subtract(*(column.offsets[each] for each in _ends(column)))
    print(
        f"  {name:26} {ladder:8} gap {fmean(gaps):+.3f} (truth {truth:+.3f}, raw {fmean(raw_gaps):+.2f}); "
        f"offsets {np.sqrt(np.mean(np.square(errors))):.3f} rms, {sum(held)} of {len(held)} held; "
        f"step {fmean(steps):.3f}; {findings} findings",
        flush=True,
    )


def measure_private_decks(seeds, players):
    logs = (
        as_context_log(simulate_private_decks(players=players, seed=seed), "deck") for seed in range(seeds)
    )
    found = [audit(log, 0.65) for log in logs]
    steps, errors = np.array([(each.mean_step, each.mean_step_error) for each in found]).T
    findings = sum(
        each.contexts[0].gap is not None and each.contexts[0].gap.verdict == "matters" for each in found
    )
    print(
        f"  {PRIVATE + ', 150 games':26} {'Ladder':8} step {steps.mean():.3f} ± {errors.mean():.3f}, "
        f"{(abs(steps - STEP) < Z95 * errors).sum()} of {seeds} held; {findings} findings",
        flush=True,
    )


def _ends(column):
    """The pair whose gap is shown: the first context against the last, or against the third of many."""
    names = list(column.offsets)[:3]
    return names[0], names[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["steps", "contexts"])
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--players", type=int, default=300)
    parser.add_argument("--worlds", nargs="+", choices=[*CONTEXTS, PRIVATE], default=[*CONTEXTS, PRIVATE])
    parser.add_argument("--ladders", nargs="+", choices=["ignores", "learns", "told"])
    options = parser.parse_args()
    if "steps" in options.parts:
        measure_steps()
    if "contexts" in options.parts:
        print(f"{options.seeds} logs of {options.players} players with 60 games each; a step is {STEP:.3f}")
        for world in options.worlds:
            if world == PRIVATE:
                measure_private_decks(options.seeds, options.players)
                continue
            for rule in options.ladders or CONTEXTS[world][1].split():
                measure_contexts(world, rule, options.seeds, options.players)
