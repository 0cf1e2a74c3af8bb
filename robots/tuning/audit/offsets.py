"""What one context column adds to the filter's predictions. Its parameters are:

- An offset for each group, which all players share. These are what the audit reports.
- A lean and a habit for each group: how much stronger those are who choose it once, and who keep choosing it.
  They shift the prior of a player's skill, so that an offset rests only on players who switch. Later choices
  are not used, since they may depend on results, as when the loser moves first.
- The variance of personal offsets. A ladder may learn that a player is good with one deck. The filter must
  learn it too, or the harder levels given with that deck would look easy.
- For pooled contexts, a variance of their own, and the logits that a level of handicap stands for.

A game shows only the sum of a skill and an offset, so the belief about an offset is held given the skill.
Holding the two apart would count each game twice, and the steps would come out too large.
"""

from collections.abc import Sequence

import numpy as np

from robots.tuning.audit.groups import Groups, Indexes
from robots.tuning.audit.handicaps import handicaps
from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.logistic import Array

# The mean and the standard deviation of each prior. Those of offsets and leans are wide, so that what a log
# cannot tell from skill comes out with a wide error.
OFFSET_PRIOR, LEAN_PRIOR, HABIT_PRIOR = (0.0, 3.0), (0.0, 1.5), (0.0, 1.0)
LOG_VARIANCE_PRIOR = (-3.5, 2.0)
HANDICAP_PRIOR = (0.0, 1.0)
# A habit takes about this many games to show.
HABIT_GAMES = 2


class Term:
    """A column's part of the fit. Its offsets come first, but for the first group's, which is 0."""

    def __init__(self, log: MatchLog, groups: Groups) -> None:
        self.groups = groups
        self.others = groups.count - 1
        self.shares = np.bincount(groups.places) / len(groups.places)
        by_game = handicaps(log, groups.column)
        self._by_group = np.bincount(groups.places, by_game) / np.bincount(groups.places)
        self.is_pooled = (groups.places == len(groups.names)) & (groups.pooled > 0)
        self.handicaps = (by_game - self._by_group[groups.places]) * self.is_pooled
        self.priors = [prior for prior in (OFFSET_PRIOR, LEAN_PRIOR, HABIT_PRIOR) for _ in range(self.others)]
        self.priors += [LOG_VARIANCE_PRIOR, *[LOG_VARIANCE_PRIOR, HANDICAP_PRIOR] * bool(groups.pooled)]

    def start(self, step: float) -> list[float]:
        """The parameters if each level adds `step` logits, and the ladder's handicaps are just right."""
        start = [mean for mean, _ in self.priors]
        start[: self.others] = step * (self._by_group[1:] - self._by_group[0])
        return [*start[:-1], step] if self.groups.pooled else start

    def centred(self, values: Array) -> Array:
        """Each group's value against the average game, from those against the first group."""
        values = np.pad(values, ((0, 0), (1, 0)))
        return np.asarray(values - (values @ self.shares)[:, None])


class Offsets:
    """Beliefs about a batch of careers. Arrays have the row of parameters as their first axis."""

    def __init__(self, term: Term, parameters: Array, rounds: Sequence[Indexes]) -> None:
        """`rounds` has the games of each step, by career."""
        groups = term.groups
        *by_group, rest = np.hsplit(parameters, term.others * np.arange(1, 4))
        offsets, self._leans, self._habits = map(term.centred, by_group)
        games = np.concatenate(rounds)
        careers = np.concatenate([np.arange(len(step)) for step in rounds])
        # A slot is one player's one context.
        keys = careers * len(groups.column.names) + groups.column.codes[games]
        _, firsts, slots = np.unique(keys, return_index=True, return_inverse=True)
        ends = np.cumsum([len(step) for step in rounds])[:-1]
        self._slots, self._places = np.split(slots, ends), np.split(groups.places[games], ends)
        self._careers, firsts = careers[firsts], games[firsts]
        self._variances = np.exp(rest[:, :2]).take(term.is_pooled[firsts].astype(int), axis=1)
        self._means = offsets.take(groups.places[firsts], axis=1)
        self._slopes = np.zeros_like(self._means)
        if groups.pooled:
            self._means += rest[:, 2:] * term.handicaps[firsts]
        self._lean, self._lean_sum, self._habit_sum = np.zeros((3, len(parameters), len(rounds[0])))

    def lean(self, step: int) -> Array:
        """Takes in the step's contexts, and gives the change in what each player's choices say of skill."""
        places = self._places[step]
        before = self._lean[:, : len(places)]
        self._lean_sum = self._lean_sum[:, : len(places)] + self._leans.take(places, axis=1)
        self._habit_sum = self._habit_sum[:, : len(places)] + self._habits.take(places, axis=1)
        self._lean = (self._lean_sum + self._habit_sum * step / (step + HABIT_GAMES)) / (step + 1)
        return np.asarray(self._lean - before)

    def belief(self, step: int) -> tuple[Array, Array, Array]:
        """Given a skill, the step's offsets have `mean + slope * skill` as their mean, and `variance`."""
        slots = self._slots[step]
        mean, slope, variance = (
            each.take(slots, axis=1) for each in (self._means, self._slopes, self._variances)
        )
        return mean, slope, variance

    def learn(self, step: int, surprise: Array, per_skill: Array, information: Array) -> None:
        """Given a skill, the step's log-likelihood has the slope `surprise - per_skill * skill`."""
        slots = self._slots[step]
        variance = self._variances.take(slots, axis=1)
        self._means[:, slots] += variance * surprise
        self._slopes[:, slots] -= variance * per_skill
        self._variances[:, slots] = variance - variance**2 * information

    def loosen(self, skill: Array, variance: Array, kept: Array) -> None:
        """Skill has drifted, so only a share `kept` of it is what the offsets were learnt against."""
        live = np.searchsorted(self._careers, skill.shape[1])
        careers, slopes = self._careers[:live], self._slopes[:, :live]
        self._means[:, :live] += slopes * ((1 - kept) * skill).take(careers, axis=1)
        self._variances[:, :live] += slopes**2 * (kept * (1 - kept) * variance).take(careers, axis=1)
        slopes *= kept.take(careers, axis=1)
