"""What one context column adds to the filter's predictions. A column has three kinds of parameter.

- An offset for each group, which all players share. These are what the audit reports.
- A lean for each group: how much stronger those are who choose it. A player's mean lean so far shifts the
  prior of the skill, so that an offset rests only on players who switch. Later choices are not used, since
  they may depend on results, as when the loser moves first.
- The variance of personal offsets. A ladder may learn that a player is good with one deck. The filter must
  learn it too, or the harder levels given with that deck would look easy.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from robots.tuning.audit.groups import Groups, Indexes
from robots.tuning.logistic import Array

# The mean and the standard deviation of each prior. The first two are wide, so that what a log cannot
# tell apart comes out with a wide error.
OFFSET_PRIOR = LEAN_PRIOR = (0.0, 3.0)
LOG_VARIANCE_PRIOR = (-3.5, 2.0)
# One choice says less of a player than a habit does, which takes about this many games to show.
HABIT_GAMES = 2


def priors(groups: Groups) -> list[tuple[float, float]]:
    """The first group's offset and lean are 0. Pooled contexts have a variance of their own."""
    others = groups.count - 1
    return [OFFSET_PRIOR] * others + [LEAN_PRIOR] * 2 * others + [LOG_VARIANCE_PRIOR] * (1 + bool(groups.pooled))


class Offsets:
    """Beliefs about a batch of careers. Arrays have the row of parameters as their first axis."""

    def __init__(self, groups: Groups, shares: Array, parameters: Array, careers: Sequence[Indexes]) -> None:
        """`shares` are the groups' shares of all games. `careers` has the games of each step, by career."""
        others = groups.count - 1
        *by_group, log_variances = np.hsplit(parameters, [others, 2 * others, 3 * others])
        self._offsets, self._leans, self._habits = (_centred(values, shares) for values in by_group)
        games = np.concatenate(careers)
        owners = np.concatenate([np.arange(len(step)) for step in careers])
        # A slot is one player's one context.
        keys = owners * len(groups.column.names) + groups.column.codes[games]
        _, firsts, slots = np.unique(keys, return_index=True, return_inverse=True)
        ends = np.cumsum([len(step) for step in careers])[:-1]
        self._slots, self._places = np.split(slots, ends), np.split(groups.places[games], ends)
        is_pooled: NDArray[np.bool_] = groups.places[games[firsts]] >= len(groups.names)
        self._variances = np.exp(log_variances)[:, np.where(is_pooled, -1, 0)]
        self._means = np.zeros_like(self._variances)
        self._lean, self._lean_sum, self._habit_sum = np.zeros((3, len(parameters), len(careers[0])))

    def lean(self, step: int) -> Array:
        """Takes in the step's contexts, and gives the change in what each player's choices say of skill."""
        places = self._places[step]
        before = self._lean[:, : len(places)]
        self._lean_sum = self._lean_sum[:, : len(places)] + self._leans[:, places]
        self._habit_sum = self._habit_sum[:, : len(places)] + self._habits[:, places]
        self._lean = (self._lean_sum + self._habit_sum * step / (step + HABIT_GAMES)) / (step + 1)
        return self._lean - before

    def mean(self, step: int) -> Array:
        return np.asarray(self._offsets[:, self._places[step]] + self._means[:, self._slots[step]])

    def variance(self, step: int) -> Array:
        return self._variances[:, self._slots[step]]

    def learn(self, step: int, surprise: Array, information: Array) -> None:
        """From the slope and the curvature of the step's log-likelihood."""
        slots, variance = self._slots[step], self.variance(step)
        self._means[:, slots] += variance * surprise
        self._variances[:, slots] = variance - variance**2 * information


def _centred(values: Array, shares: Array) -> Array:
    values = np.pad(values, ((0, 0), (1, 0)))
    return np.asarray(values - (values @ shares)[:, None])
