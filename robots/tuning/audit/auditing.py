"""The questions that an audit asks of a match log."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from robots.files import quote
from robots.tuning.audit.difficulty import USEFUL_ERROR, Difficulties, estimate_difficulties
from robots.tuning.audit.gaps import ContextAudit, audit_contexts, gap_findings
from robots.tuning.audit.groups import group_contexts
from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.audit.scores import Scoring
from robots.tuning.logistic import Array
from robots.verdict.intervals import Z95, rate_interval

# Among some twenty steps, a finding needs more than the 95% that one step's verdict needs.
FINDING_Z = 3.0
# A step surely under this share of the usual one is no real step.
FLAT_SHARE = 0.5
# A ladder that knows each rare context looks like one whose steps and whole span are under these, in logits.
FAINT_STEP, FAINT_SPAN = 0.05, 1.0
# Pinned: of the latest games, nearly all were at an end level and went far from the target.
RECENT_GAMES, MIN_GAMES_AT_END, SHARE_AT_END, PINNED_MISS = 30, 15, 0.8, 0.10
STREAK_LENGTHS = (3, 5, 8, 12)
# Long streaks are a finding when they are this many times as common as the target alone would make them.
STREAK_EXCESS = 1.5
COHORTS = {"newcomers": (1, 10), "regulars": (11, 30), "veterans": (31, None)}
# A cohort is near the target when its rate may be this close, and its players differ no more than this.
RATE_TOLERANCE, SPREAD_TOLERANCE = 0.03, 0.10


@dataclass(frozen=True)
class LevelAudit:
    level: int
    # None unless the order was stated.
    name: str | None
    games: int
    win_rate: float
    # Logits harder than the level before in the log, with a 95% interval. None when the log cannot tell.
    step: float | None
    low: float | None
    high: float | None
    verdict: str


@dataclass(frozen=True)
class Pinned:
    player: str
    end: str
    level: int
    level_name: str | None
    games: int
    win_rate: float


@dataclass(frozen=True)
class Streaks:
    longest: int
    longest_player: str | None
    # By length: how many losing streaks were at least that long, and how many would be at the target.
    at_least: dict[int, int]
    expected: dict[int, float]


@dataclass(frozen=True)
class Cohort:
    name: str
    first_game: int
    last_game: int | None
    games: int
    win_rate: float
    low: float
    high: float
    # The standard deviation of players' own win chances, beyond luck.
    spread: float
    verdict: str
    # Whether the unfinished games that were left out could overturn "too easy" or "too hard".
    in_doubt: bool


@dataclass(frozen=True)
class Audit:
    target: float
    players: int
    games: int
    games_fitted: int
    win_rate: float
    left_out: Mapping[str, int]
    findings: list[str]
    mean_step: float | None
    mean_step_error: float | None
    # Whether the levels are far-apart numbers, so that a step is from one in the log to the next.
    sparse_levels: bool
    levels: list[LevelAudit]
    pinned: list[Pinned]
    streaks: Streaks
    cohorts: list[Cohort]
    # Those of levels 1, 2, 3 and so on, if the log has names.
    level_names: list[str]
    # Those of them that have no win or loss.
    unplayed_levels: list[str]
    contexts: list[ContextAudit]
    # None if the results come from a result column.
    scoring: Scoring | None


def audit(log: MatchLog, target: float, top_level: int | None = None) -> Audit:
    columns = group_contexts(log)
    fitted = estimate_difficulties(log, [groups for groups in columns if not groups.obstacle])
    contexts = audit_contexts(log, columns, fitted.offsets)
    is_sparse = not log.level_names and _is_sparse(fitted)
    spans = np.ones(len(fitted.steps)) if is_sparse else np.diff(fitted.levels).astype(float)
    mean_step, mean_error = _mean_step(fitted, spans)
    levels = list(_levels(log, fitted, mean_step))
    # A stray row, such as a tester's at level 999, is no end of the ladder.
    played = [row.level for row in levels if row.games >= MIN_GAMES_AT_END] or [levels[0].level]
    ends = {"bottom": played[0], "top": played[-1]}
    if top_level is not None:
        ends = {"bottom": min(ends["bottom"], 1), "top": top_level}
    pinned = [each for end, level in ends.items() for each in _pinned(log, target, end, level)]
    streaks, cohorts = _streaks(log, target), list(_cohorts(log, target))
    return Audit(
        target=target,
        players=len(log.names),
        games=len(log.wins),
        games_fitted=fitted.games_fitted,
        win_rate=float(log.wins.mean()),
        left_out=dict(sorted(log.left_out.items())),
        findings=[
            *_unfinished(log),
            *_no_rise(log, contexts, mean_step, mean_error, float(spans.sum())),
            *_findings(levels, pinned, streaks, cohorts, target),
            *gap_findings(contexts, target),
        ],
        mean_step=mean_step,
        mean_step_error=mean_error,
        sparse_levels=is_sparse,
        levels=levels,
        pinned=pinned,
        streaks=streaks,
        cohorts=cohorts,
        level_names=list(log.level_names),
        unplayed_levels=[name for level, name in enumerate(log.level_names, 1) if level not in fitted.levels],
        contexts=contexts,
        scoring=log.scoring,
    )


def _name(log: MatchLog, level: int) -> str | None:
    return log.level_names[level - 1] if level <= len(log.level_names) and log.level_names else None


def _is_sparse(fitted: Difficulties) -> bool:
    """Numbers that skip as many as they use, such as 2, 40 and 1000, are a knob's values and not places."""
    spans = np.diff(fitted.levels)[fitted.covariance.diagonal() < USEFUL_ERROR**2]
    return bool(len(spans) and spans.mean() >= 2)


def _mean_step(fitted: Difficulties, spans: Array) -> tuple[float | None, float | None]:
    """Logits for each level, with the best-known steps counting most."""
    variances = fitted.covariance.diagonal()
    known = (variances < USEFUL_ERROR**2) / variances
    if not known.any():
        return None, None
    weights = known / (known @ spans)
    return float(weights @ fitted.steps), math.sqrt(weights @ fitted.covariance @ weights)


def _levels(log: MatchLog, fitted: Difficulties, mean_step: float | None) -> Iterator[LevelAudit]:
    places = np.searchsorted(fitted.levels, log.levels)
    games, wins = np.bincount(places), np.bincount(places, log.wins)
    for place, level in enumerate(fitted.levels):
        counts = int(level), _name(log, level), int(games[place]), float(wins[place] / games[place])
        error = math.sqrt(fitted.covariance[place - 1, place - 1]) if place else math.inf
        if error >= USEFUL_ERROR:
            yield LevelAudit(*counts, None, None, None, "too few games" if place else "lowest")
            continue
        step = float(fitted.steps[place - 1])
        if step < -FINDING_Z * error:
            verdict = "easier"
        elif step > Z95 * error:
            verdict = "harder"
        elif step + Z95 * error < FLAT_SHARE * (mean_step or 0):
            verdict = "no harder"
        else:
            verdict = "unclear"
        yield LevelAudit(*counts, step, step - Z95 * error, step + Z95 * error, verdict)


def _pinned(log: MatchLog, target: float, end: str, level: int) -> list[Pinned]:
    careers = np.bincount(log.players)
    there = (log.ordinals >= careers[log.players] - RECENT_GAMES) & (log.levels == level)
    games = np.bincount(log.players[there], minlength=len(careers))
    rates = np.bincount(log.players[there], log.wins[there], len(careers)) / np.maximum(games, 1)
    misses = rates - target if end == "top" else target - rates
    stuck = games >= np.maximum(MIN_GAMES_AT_END, SHARE_AT_END * np.minimum(careers, RECENT_GAMES))
    worst_first = sorted(np.flatnonzero(stuck & (misses >= PINNED_MISS)), key=lambda player: -misses[player])
    name = _name(log, level)
    return [Pinned(log.names[at], end, level, name, int(games[at]), float(rates[at])) for at in worst_first]


def _streaks(log: MatchLog, target: float) -> Streaks:
    is_first, lost = log.ordinals == 0, ~log.wins
    begins = lost & (is_first | np.roll(log.wins, 1))
    lengths = np.bincount(np.cumsum(begins)[lost], minlength=1)[1:]
    games_left = np.bincount(log.players)[log.players] - log.ordinals
    # A streak begins at a first game or after a win, and needs room before the career's end.
    openings = np.where(is_first, 1, target)
    return Streaks(
        longest=int(lengths.max(initial=0)),
        longest_player=log.names[log.players[begins][lengths.argmax()]] if len(lengths) else None,
        at_least={length: int((lengths >= length).sum()) for length in STREAK_LENGTHS},
        expected={n: float(openings[games_left >= n].sum() * (1 - target) ** n) for n in STREAK_LENGTHS},
    )


def _cohorts(log: MatchLog, target: float) -> Iterator[Cohort]:
    numbers = log.ordinals + 1
    for name, (first, last) in COHORTS.items():
        inside = (numbers >= first) & (numbers <= (last or math.inf))
        if not inside.any():
            continue
        games, wins = np.bincount(log.players[inside]), np.bincount(log.players[inside], log.wins[inside])
        total, rate = int(games.sum()), float(wins.sum() / games.sum())
        # Two games of one player agree by chance, and beyond that as far as players differ.
        excess = (wins - games * rate) ** 2 - wins * (1 - rate) ** 2 - (games - wins) * rate**2
        pairs = max(float(games @ (games - 1)), 1)
        variance, variance_error = max(excess.sum() / pairs, 0), math.sqrt(excess @ excess) / pairs
        # One player's games are worth fewer independent ones when players differ.
        worth = total / (1 + pairs / total * variance / max(rate * (1 - rate), 1e-9))
        low, high = rate_interval(rate * worth, worth)
        if low > target + RATE_TOLERANCE or high < target - RATE_TOLERANCE:
            verdict = "too easy" if rate > target else "too hard"
        elif first > 1 and variance - Z95 * variance_error > SPREAD_TOLERANCE**2:
            # No ladder can know a newcomer, so only the later cohorts are held to this.
            verdict = "uneven"
        else:
            verdict = "near" if abs(rate - target) <= RATE_TOLERANCE else "unclear"
        # Unfinished games have no place in a career, so any of them may be this cohort's.
        finished = total / (total + log.unfinished)
        in_doubt = {
            "too easy": low * finished <= target + RATE_TOLERANCE,
            "too hard": 1 - (1 - high) * finished >= target - RATE_TOLERANCE,
        }.get(verdict, False)
        yield Cohort(name, first, last, total, rate, low, high, math.sqrt(variance), verdict, bool(in_doubt))


def _unfinished(log: MatchLog) -> Iterator[str]:
    """Quits that are left out can also make a ladder that is too hard look right."""
    rate, with_quits = log.wins.mean(), log.wins.sum() / (len(log.wins) + log.unfinished)
    if rate - with_quits > RATE_TOLERANCE:
        yield (
            f"Unfinished games are left out ({log.unfinished:,}). If players quit them, they win "
            f"{with_quits:.1%} and not {rate:.1%}. Add --unfinished loss if so, or else --unfinished void."
        )


def _no_rise(
    log: MatchLog, contexts: list[ContextAudit], mean_step: float | None, error: float | None, span: float
) -> Iterator[str]:
    if mean_step is None or error is None:
        return
    if mean_step < -FINDING_Z * error:
        advice = "Check that the order has the easiest first."
        if not log.level_names:
            down = np.unique(log.levels)[::-1]
            is_run = down[0] - down[-1] == len(down) - 1
            order = f"{down[0]}..{down[-1]}" if is_run else ",".join(map(str, down))
            advice = f"If lower is harder, add --level-order {order}."
        if not log.scoring:
            advice += (
                " If the result is the bot's, swap its values, as in --result win=loss --result loss=win."
            )
        elif not log.scoring.lower_wins:
            advice += " If the lower score wins, add --lower-wins."
        size = f"{-mean_step:.2f} logits a step"
        yield f"The ladder runs backwards: higher levels are easier, by {size}. {advice}"
        return
    rare = " or ".join(quote(each.column) for each in contexts if each.pooled)
    is_faint = mean_step < FAINT_STEP and mean_step * span < FAINT_SPAN
    if mean_step < Z95 * error or (rare and is_faint):
        cause = f" A ladder that knows the strength of each rare {rare} would look the same." if rare else ""
        size = f"a step is {mean_step:+.2f} logits"
        yield f"The log does not show that higher levels are harder: {size}.{cause}"


def _findings(
    levels: list[LevelAudit], pinned: list[Pinned], streaks: Streaks, cohorts: list[Cohort], target: float
) -> Iterator[str]:
    for before, row in pairwise(levels):
        if row.verdict in ("easier", "no harder"):
            this, that = (quote(each.name) if each.name else each.level for each in (row, before))
            yield f"Level {this} is {row.verdict} than level {that} ({row.step:+.2f} logits)."
    for end, advice in (("bottom", "an easier"), ("top", "a harder")):
        if there := [each for each in pinned if each.end == end]:
            who = "1 player is" if len(there) == 1 else f"{len(there):,} players are"
            name = f" ({quote(there[0].level_name)})" if there[0].level_name else ""
            yield f"{who} pinned at the {end}{name}, and would need {advice} level."
    for length, count in streaks.at_least.items():
        expected = streaks.expected[length]
        if count > STREAK_EXCESS * expected + FINDING_Z * math.sqrt(expected + 1):
            yield f"{count:,} losing streaks reached {length} games, against {expected:,.0f} expected."
            break
    for cohort in cohorts:
        rate = f"{cohort.name.capitalize()} win {cohort.win_rate:.1%}"
        if cohort.in_doubt:
            yield (
                f"{rate} of finished games, against a target of {target:.0%}: their games may be "
                f"{cohort.verdict}, but the unfinished ones could overturn that. See --unfinished."
            )
        elif cohort.verdict in ("too easy", "too hard"):
            yield f"{rate}, against a target of {target:.0%}: their games are {cohort.verdict}."
        elif cohort.verdict == "uneven":
            yield f"{rate} overall, but differ from one another by {100 * cohort.spread:.0f} points."
