"""Each level's difficulty from a match log, allowing for who played it.

A controller sends strong players to high levels, so raw win rates are all alike. Giving each player one
fitted skill errs the other way, since a level is also reached by luck, and it fails when players improve.

Here each game is predicted from that player's earlier games alone, by a filter that tracks a drifting
skill. A controller chooses from the same past, so its choices add nothing that the prediction lacks, and
the difficulties that make all the predictions most probable are free of its bias. The offsets of
contexts are fitted together with them, so that neither is taken for the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from robots.tuning.audit.careers import PLAYER_PRIORS, Careers
from robots.tuning.audit.groups import Groups
from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.audit.offsets import Term
from robots.tuning.logistic import Array, Peak, climb, log_likelihood, one_thread, scoring

# Games times parameters. Beyond this a sample of players is fitted, which takes about a minute.
MAX_WORK = 15_000_000
# The step of the finite differences, and the gain in log-likelihood that ends the fit.
NUDGE = 1e-6
CONVERGED = 0.05
# A step or a gap with a wider standard error says little more than its prior did.
USEFUL_ERROR = 0.5

# The mean and the standard deviation of a step's prior.
STEP_PRIOR = (0.0, 1.0)
# Players who are all alike, wandering over levels that are all alike, look much like a sound ladder.
# Each reading is a peak of its own, so the fit also climbs from here.
ALL_ALIKE = {"newcomer_log_variance": -6, "placed_log_variance": -6, "kind_spacing": 0.05, "log_drift": -11}
# A ladder that evens out contexts looks flat until their offsets are known, so such a fit starts from here.
USUAL_STEP = 0.25


@dataclass(frozen=True)
class Estimates:
    values: Array
    covariance: Array


@dataclass(frozen=True)
class Difficulties:
    levels: NDArray[np.int64]
    # Logits from each level to the next one in the log, and their covariance.
    steps: Array
    covariance: Array
    games_fitted: int
    # For each context column: the logits that each group adds, against the first.
    offsets: list[Estimates]


@one_thread()
def estimate_difficulties(log: MatchLog, columns: Sequence[Groups]) -> Difficulties:
    levels = np.unique(log.levels)
    count = len(levels) - 1
    terms = [Term(log, groups) for groups in columns]
    of_contexts = [prior for term in terms for prior in term.priors]
    means, deviations = np.array([STEP_PRIOR] * count + list(PLAYER_PRIORS.values()) + of_contexts).T
    careers = Careers(log, levels, terms, MAX_WORK // len(means))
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
    alike += [value for term in terms for value in term.start(0)]
    sound = [USUAL_STEP if terms else 0] * count + [mean for mean, _ in PLAYER_PRIORS.values()]
    sound += [value for term in terms for value in term.start(USUAL_STEP)]
    peaks = [climb(np.array(start, dtype=float), height, slope, CONVERGED) for start in (sound, alike)]
    values, covariance = _blend(peaks)
    offsets = []
    for term, start in zip(terms, careers.term_starts, strict=True):
        own = slice(start, start + term.others)
        offsets.append(Estimates(np.pad(values[own], (1, 0)), np.pad(covariance[own, own], (1, 0))))
    return Difficulties(levels, values[:count], covariance[:count, :count], careers.games, offsets)


def _blend(peaks: list[Peak]) -> tuple[Array, Array]:
    """The parameters over all peaks, weighed by evidence. Where that is even, their disagreement is error."""
    weights = softmax(
        [peak.log_posterior - np.linalg.slogdet(peak.information).logabsdet / 2 for peak in peaks]
    )
    values = np.array([peak.at for peak in peaks])
    apart = values - weights @ values
    within = np.average([peak.covariance for peak in peaks], axis=0, weights=weights)
    return weights @ values, within + (apart.T * weights) @ apart
