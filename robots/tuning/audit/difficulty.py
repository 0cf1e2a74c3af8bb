"""Each level's difficulty from a match log, allowing for who played it.

A controller sends strong players to high levels, so raw win rates are all alike. Giving each player one
fitted skill errs the other way, since a level is also reached by luck, and it fails when players improve.

Here each game is predicted from that player's earlier games alone, by a filter that tracks a drifting
skill. A controller chooses from the same past, so its choices add nothing that the prediction lacks, and
the difficulties that make all the predictions most probable are free of its bias.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.logistic import Array, Peak, climb, log_likelihood, one_thread, scoring

# The filter takes a step for each game of the longest career, so longer ones start afresh after this many.
MAX_STRETCH = 400
# Games times parameters. Beyond this a sample of players is fitted, which takes about a minute.
MAX_WORK = 15_000_000
# Careers filtered at once, which bounds memory.
BATCH = 4_000
# The chance of a win, averaged over a normal skill, is near expit(mean / sqrt(1 + this * variance)).
FLATTENING = 0.346
# No game is surer than this, which keeps chances apart from 0 and 1 in floating point.
MAX_LOGIT = 12.0
# The step of the finite differences, and the gain in log-likelihood that ends the fit.
NUDGE = 1e-6
CONVERGED = 0.05

# Newcomers are a mix of evenly spaced normal kinds. One alone would bend the steps when skill is not normal.
KINDS = 4
# The mean and the standard deviation of each prior. Those who start at the usual first level are newcomers.
# The others were placed before the log began, so their first level may say much about them.
STEP_PRIOR = (0.0, 1.0)
PLAYER_PRIORS = {
    "newcomer_skill": (0.6, 3.0),
    "newcomer_log_variance": (-2.0, 2.0),
    "kind_spacing": (0.5, 0.7),
    **{f"log_share_{kind}": (0.0, 1.0) for kind in range(KINDS)},
    "placed_skill": (0.6, 3.0),
    "placed_log_variance": (-2.0, 2.0),
    "placed_share_of_level": (0.5, 1.0),
    "log_drift": (-7.0, 2.5),
    "gain_per_100_games": (0.0, 2.0),
    "early_gain": (0.0, 1.0),
}
# Players who are all alike, wandering over levels that are all alike, look much like a sound ladder.
# Each reading is a peak of its own, so the fit also climbs from here.
ALL_ALIKE = {"newcomer_log_variance": -6, "placed_log_variance": -6, "kind_spacing": 0.05, "log_drift": -11}
# Early learning fades over about this many games.
EARLY_GAMES = 20


@dataclass(frozen=True)
class Difficulties:
    levels: NDArray[np.int64]
    # Logits from each level to the next one in the log, and their covariance.
    steps: Array
    covariance: Array
    games_fitted: int


@one_thread()
def estimate_difficulties(log: MatchLog) -> Difficulties:
    levels = np.unique(log.levels)
    count = len(levels) - 1
    means, deviations = np.array([STEP_PRIOR] * count + list(PLAYER_PRIORS.values())).T
    careers = _Careers(log, levels, MAX_WORK // len(means))
    nudges = np.vstack([np.zeros(len(means)), NUDGE * np.eye(len(means))])

    def height(at: Array) -> float:
        games = careers.predict(at[None])
        fit = sum(log_likelihood(logits[0], wins, np.ones_like(wins)) for logits, wins in games)
        return fit - float((((at - means) / deviations) ** 2).sum()) / 2

    def slope(at: Array) -> tuple[Array, Array]:
        gradient, information = (means - at) / deviations**2, np.diag(deviations**-2)
        for logits, wins in careers.predict(at + nudges):
            more = scoring(logits[0], (logits[1:] - logits[0]).T / NUDGE, wins, np.ones_like(wins))
            gradient, information = gradient + more[0], information + more[1]
        return gradient, information

    alike = [0] * count + [ALL_ALIKE.get(name, mean) for name, (mean, _) in PLAYER_PRIORS.items()]
    peaks = [climb(start, height, slope, CONVERGED) for start in (means, np.array(alike, dtype=float))]
    return Difficulties(levels, *_blend(peaks, count), careers.games)


def _blend(peaks: list[Peak], count: int) -> tuple[Array, Array]:
    """The steps over all peaks, weighed by evidence. Where that is even, their disagreement is error."""
    weights = softmax(
        [peak.log_posterior - np.linalg.slogdet(peak.information).logabsdet / 2 for peak in peaks]
    )
    steps = np.array([peak.at[:count] for peak in peaks])
    offsets = steps - weights @ steps
    within = np.average([peak.covariance[:count, :count] for peak in peaks], axis=0, weights=weights)
    return weights @ steps, within + (offsets.T * weights) @ offsets


class _Careers:
    def __init__(self, log: MatchLog, levels: NDArray[np.int64], max_games: int) -> None:
        self._places = np.searchsorted(levels, log.levels)
        self._shares = np.bincount(self._places) / len(self._places)
        self._wins = log.wins.astype(float)
        self._ordinals = log.ordinals
        starts = np.flatnonzero(self._ordinals % MAX_STRETCH == 0)
        lengths = np.diff(starts, append=len(self._wins))
        self._first_place = np.bincount(self._places[self._ordinals == 0]).argmax()
        shuffled = np.random.default_rng(0).permutation(len(starts))
        sample = np.sort(shuffled[np.cumsum(lengths[shuffled]) <= max_games])
        # With the longest first, those still playing at any step are a prefix.
        sample = sample[np.argsort(-lengths[sample], kind="stable")]
        self._starts, self._lengths = starts[sample], lengths[sample]
        self.games = int(self._lengths.sum())

    def predict(self, parameters: Array) -> Iterator[tuple[Array, Array]]:
        """For batches of games: the predicted logits under each row of `parameters`, and the outcomes."""
        steps, rest = np.hsplit(parameters, [len(self._shares) - 1])
        about = {name: rest[:, [column]] for column, name in enumerate(PLAYER_PRIORS)}
        difficulty = np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1)
        difficulty -= (difficulty @ self._shares)[:, None]
        for first in range(0, len(self._starts), BATCH):
            yield from self._filter(slice(first, first + BATCH), difficulty, about)

    def _filter(
        self, batch: slice, difficulty: Array, about: dict[str, Array]
    ) -> Iterator[tuple[Array, Array]]:
        """Beliefs have three axes: the kind of newcomer, the row of parameters and the career."""
        starts, lengths = self._starts[batch], self._lengths[batch]
        kinds = (np.arange(KINDS) - (KINDS - 1) / 2)[:, None, None]
        is_new = (self._places[starts] == self._first_place) & (self._ordinals[starts] == 0)
        placed = about["placed_skill"] + about["placed_share_of_level"] * difficulty[:, self._places[starts]]
        skill = np.where(is_new, about["newcomer_skill"] + kinds * about["kind_spacing"], placed)
        variance = np.exp(np.where(is_new, about["newcomer_log_variance"], about["placed_log_variance"]))
        weight = softmax([about[f"log_share_{kind}"] for kind in range(KINDS)], axis=0)
        for step in range(lengths[0]):
            games = starts[lengths > step] + step
            skill, variance, weight = (belief[..., : len(games)] for belief in (skill, variance, weight))
            wins, scale = self._wins[games], 1 / np.sqrt(1 + FLATTENING * variance)
            chance = expit(
                np.clip((skill - difficulty[:, self._places[games]]) * scale, -MAX_LOGIT, MAX_LOGIT)
            )
            yield logit((weight * chance).sum(axis=0)), wins
            weight = weight * np.where(wins, chance, 1 - chance)
            weight /= weight.sum(axis=0)
            early = np.exp(-self._ordinals[games] / EARLY_GAMES) / EARLY_GAMES
            learning = about["gain_per_100_games"] / 100 + about["early_gain"] * early
            gain = variance * scale
            skill = skill + gain * (wins - chance) + learning
            variance = variance - gain**2 * chance * (1 - chance) + np.exp(about["log_drift"])
