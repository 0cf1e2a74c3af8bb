"""The filter that predicts each game from its player's earlier ones, for many sets of parameters at once."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit, softmax

from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.audit.offsets import Offsets, Term
from robots.tuning.logistic import Array

# The filter takes a step for each game of the longest career, so longer ones start afresh after this many.
MAX_STRETCH = 400
# Careers filtered at once, which bounds memory.
BATCH = 4_000
# The chance of a win, averaged over a normal skill, is near expit(mean / sqrt(1 + this * variance)).
FLATTENING = 0.346
# No game is surer than this, which keeps chances apart from 0 and 1 in floating point.
MAX_LOGIT = 12.0
# What one game near the usual target tells of a skill, as an inverse variance.
GAME_INFORMATION = 0.22
# Early learning fades over about this many games.
EARLY_GAMES = 20
# Drift touches all of a player's contexts, so to save time it reaches them once in this many games.
LOOSEN_EVERY = 8

# Newcomers are a mix of evenly spaced normal kinds. One alone would bend the steps when skill is not normal.
KINDS = 4
# The mean and the standard deviation of each prior. Those who start at the usual first level are newcomers.
# The others were placed before the log began, so their first level may say much about them.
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


class Careers:
    def __init__(
        self, log: MatchLog, levels: NDArray[np.int64], terms: Sequence[Term], max_games: int
    ) -> None:
        self._terms = terms
        # Parameters are the steps, those about players, and then each column's.
        sizes = [len(levels) - 1 + len(PLAYER_PRIORS), *(len(term.priors) for term in terms)]
        self.term_starts: list[int] = np.cumsum(sizes)[:-1].tolist()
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
        steps, rest, *of_terms = np.hsplit(parameters, [len(self._shares) - 1, *self.term_starts])
        about = {name: rest[:, [column]] for column, name in enumerate(PLAYER_PRIORS)}
        difficulty = np.cumsum(np.pad(steps, ((0, 0), (1, 0))), axis=1)
        difficulty -= (difficulty @ self._shares)[:, None]
        for first in range(0, len(self._starts), BATCH):
            yield from self._filter(slice(first, first + BATCH), difficulty, about, of_terms)

    def _filter(
        self, batch: slice, difficulty: Array, about: dict[str, Array], of_terms: list[Array]
    ) -> Iterator[tuple[Array, Array]]:
        """Beliefs have three axes: the kind of newcomer, the row of parameters and the career."""
        starts, lengths = self._starts[batch], self._lengths[batch]
        kinds = (np.arange(KINDS) - (KINDS - 1) / 2)[:, None, None]
        is_new = (self._places[starts] == self._first_place) & (self._ordinals[starts] == 0)
        placed = about["placed_skill"] + about["placed_share_of_level"] * difficulty[:, self._places[starts]]
        skill = np.where(is_new, about["newcomer_skill"] + kinds * about["kind_spacing"], placed)
        variance = np.exp(np.where(is_new, about["newcomer_log_variance"], about["placed_log_variance"]))
        weight = softmax([about[f"log_share_{kind}"] for kind in range(KINDS)], axis=0)
        rounds = [starts[lengths > step] + step for step in range(lengths[0])]
        contexts = [Offsets(term, own, rounds) for term, own in zip(self._terms, of_terms, strict=True)]
        first_variance = variance + (weight * (skill - (weight * skill).sum(axis=0)) ** 2).sum(axis=0)
        # What practice has added is kept apart from `skill`, because it moves every context alike.
        gained, drift = np.zeros_like(variance), np.exp(about["log_drift"])
        for step, games in enumerate(rounds):
            skill, variance, weight, gained = (
                belief[..., : len(games)] for belief in (skill, variance, weight, gained)
            )
            edge = gained - difficulty.take(self._places[games], axis=1)
            # How far this game's strength follows the skill, and its variance apart from that.
            coupling, own = np.ones((1, 1)), np.zeros((1, 1))
            for context in contexts:
                # The prior of a skill counts for less with every game.
                skill = skill + context.lean(step) / (
                    1 + GAME_INFORMATION * step * first_variance[:, : len(games)]
                )
                mean, slope, spread = context.belief(step)
                edge, coupling, own = edge + mean, coupling + slope, own + spread
            shared = coupling * variance
            wins, scale = self._wins[games], 1 / np.sqrt(1 + FLATTENING * (coupling * shared + own))
            chance = expit(np.clip((coupling * skill + edge) * scale, -MAX_LOGIT, MAX_LOGIT))
            yield logit((weight * chance).sum(axis=0)), wins
            weight = weight * np.where(wins, chance, 1 - chance)
            weight /= weight.sum(axis=0)
            surprise, information = scale * (wins - chance), scale**2 * chance * (1 - chance)
            skill = skill + shared * surprise
            variance = variance - shared**2 * information + drift
            early = np.exp(-self._ordinals[games] / EARLY_GAMES) / EARLY_GAMES
            gained = gained + about["gain_per_100_games"] / 100 + about["early_gain"] * early
            if not contexts:
                continue
            # What the game would tell of the offsets if the skill were known.
            given = weight * information / (1 - information * coupling * shared)
            at_zero, told = (weight * surprise + given * coupling * skill).sum(axis=0), given.sum(axis=0)
            for context in contexts:
                context.learn(step, at_zero, told * coupling, told)
            if (step + 1) % LOOSEN_EVERY == 0:
                centre = (weight * skill).sum(axis=0)
                doubt = (weight * (variance + (skill - centre) ** 2)).sum(axis=0)
                for context in contexts:
                    context.loosen(centre, doubt, (1 - drift / doubt) ** LOOSEN_EVERY)
