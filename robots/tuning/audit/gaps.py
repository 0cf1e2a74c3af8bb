"""The gaps between a column's contexts, and whether they matter."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, ndtri

from robots.files import quote
from robots.tuning.audit.difficulty import USEFUL_ERROR, Estimates
from robots.tuning.audit.groups import Groups, switchers
from robots.tuning.audit.matchlog import MatchLog
from robots.verdict.intervals import Z95

# The share of logs in which luck alone may make any gap clear, over all pairs of all columns.
FALSE_GAP_CHANCE = 0.01
# Logits. This is four or five points of win chance, and nearly a usual level.
GAP_THAT_MATTERS = 0.2
# A context with too wide an error is put down to skill if under this share of its games are by switchers.
FEW_SWITCHERS = 0.5


@dataclass(frozen=True)
class ContextRow:
    # `kind` is "named", "pooled" or "empty". Only the first has a name.
    name: str | None
    kind: str
    games: int
    win_rate: float
    # Logits that it adds to the player's chance, against the average game, with a 95% interval.
    offset: float | None
    low: float | None
    high: float | None
    # Why there is no offset.
    note: str | None


@dataclass(frozen=True)
class Gap:
    # None stands for the empty cells.
    easier: str | None
    harder: str | None
    logits: float
    low: float
    high: float
    # "matters", "small" or "unclear".
    verdict: str


@dataclass(frozen=True)
class ContextAudit:
    column: str
    # How many different contexts it has, and how many of them share the pooled row.
    distinct: int
    pooled: int
    rows: list[ContextRow]
    # The clearest of the gaps between rows, other than the pooled one.
    gap: Gap | None
    # Why the column has no offsets.
    note: str | None


def audit_contexts(log: MatchLog, columns: Sequence[Groups], fits: Sequence[Estimates]) -> list[ContextAudit]:
    """`fits` are those of the columns that have no obstacle."""
    pairs = sum(math.comb(len(groups.singles), 2) for groups in columns if not groups.obstacle)
    clear_z = -float(ndtri(FALSE_GAP_CHANCE / 2 / max(pairs, 1)))
    remaining = iter(fits)
    return [_audit(log, groups, None if groups.obstacle else next(remaining), clear_z) for groups in columns]


def _audit(log: MatchLog, groups: Groups, fit: Estimates | None, clear_z: float) -> ContextAudit:
    games, wins = np.bincount(groups.places), np.bincount(groups.places, log.wins)
    switched = np.bincount(groups.places, switchers(groups, log.players))
    is_known = np.zeros(len(games), dtype=bool) if fit is None else _comparable(fit, games, switched > 0)
    rows = []
    for place, count in enumerate(games):
        name = groups.names[place] if place < len(groups.names) else None
        kind = "named" if name else "pooled" if groups.pooled and place == len(groups.names) else "empty"
        counts = name, kind, int(count), float(wins[place] / count)
        if fit is not None and is_known[place]:
            contrast = np.eye(len(games))[place] - games * is_known / (games @ is_known)
            offset, error = float(contrast @ fit.values), math.sqrt(contrast @ fit.covariance @ contrast)
            rows.append(ContextRow(*counts, offset, offset - Z95 * error, offset + Z95 * error, None))
        else:
            is_skill = name and switched[place] < FEW_SWITCHERS * count
            note = "cannot be told from skill" if is_skill else "too few games to compare"
            rows.append(
                ContextRow(*counts, None, None, None, None if fit is None or len(games) < 2 else note)
            )
    rows.sort(key=lambda row: (row.name is None, row.offset is None, -(row.offset or 0)))
    names = {place: name for place, name in groups.singles.items() if is_known[place]}
    gap = _clearest_gap(names, fit, clear_z) if fit is not None and len(names) > 1 else None
    obstacle = groups.obstacle or (None if groups.names else "no value has enough games")
    return ContextAudit(groups.column.heading, groups.distinct, groups.pooled, rows, gap, obstacle)


def _errors(fit: Estimates) -> NDArray[np.float64]:
    """The standard error of the gap between each pair."""
    variances = fit.covariance.diagonal()
    return np.asarray(np.sqrt(np.maximum(variances[:, None] + variances - 2 * fit.covariance, 0)))


def _comparable(
    fit: Estimates, games: NDArray[np.int64], is_switched: NDArray[np.bool_]
) -> NDArray[np.bool_]:
    """The groups that compare well with one of them, chosen to hold the most games."""
    near = (_errors(fit) < USEFUL_ERROR) & is_switched & is_switched[:, None]
    near &= near.sum(axis=1, keepdims=True) > 1
    return np.asarray(near[(near @ games).argmax()])


def _clearest_gap(names: Mapping[int, str | None], fit: Estimates, clear_z: float) -> Gap:
    errors, known = _errors(fit), np.array(list(names))
    gaps = []
    for easier in known:
        for harder in known[(fit.values[known] <= fit.values[easier]) & (known != easier)]:
            size, error = float(fit.values[easier] - fit.values[harder]), float(errors[easier, harder])
            is_clear = size > clear_z * error
            is_small = size < GAP_THAT_MATTERS if is_clear else size + Z95 * error < GAP_THAT_MATTERS
            verdict = "small" if is_small else "matters" if is_clear else "unclear"
            gap = Gap(names[easier], names[harder], size, size - Z95 * error, size + Z95 * error, verdict)
            # One unclear pair keeps the whole column from being called even.
            gaps.append(((("small", "unclear", "matters").index(verdict), gap.low), gap))
    return max(gaps, key=lambda ranked: ranked[0])[1]


def label(name: str | None) -> str:
    return "(empty)" if name is None else quote(name)


def gap_findings(contexts: Sequence[ContextAudit], target: float) -> Iterator[str]:
    for context in contexts:
        if (gap := context.gap) and gap.verdict == "matters":
            high, low = expit(logit(target) + np.array([gap.logits, -gap.logits]) / 2)
            easier, harder = label(gap.easier), label(gap.harder)
            yield (
                f"The column {quote(context.column)} matters: {easier} is {gap.logits:.2f} logits better for "
                f"the player than {harder}. At one level, a player who wins {high:.0%} with {easier} "
                f"wins {low:.0%} with {harder}."
            )
