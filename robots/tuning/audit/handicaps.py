"""How many levels higher the ladder goes for each context.

Pooled contexts share one offset. A ladder that knows each one's strength gives the strong ones harder levels,
which would then look no harder. So the fit is told what the ladder seems to know.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from robots.tuning.audit.contexts import ContextColumn
from robots.tuning.audit.matchlog import MatchLog
from robots.tuning.logistic import Array

# A handicap starts from 0, with the weight of this many switches.
PRIOR_SWITCHES = 0.5
# Enough for the contexts that many players share, and it bounds the time.
MAX_ITERATIONS = 100


def handicaps(log: MatchLog, column: ContextColumn) -> Array:
    """One for each game."""
    codes, count = column.codes, len(column.names)
    after = np.flatnonzero((np.diff(codes) != 0) & (np.diff(log.players) == 0)) + 1
    if not len(after):
        return np.zeros(len(codes))
    # The change of level at each switch, beyond what the last result usually brings.
    levels = np.unique(log.levels, return_inverse=True)[1]
    jumps, won = levels[after] - levels[after - 1], log.wins[after - 1].astype(int)
    jumps = jumps - np.bincount(won, jumps)[won] / np.bincount(won)[won]
    each = sparse.eye_array(count, format="csr")
    switches = each[codes[after]] - each[codes[after - 1]]
    shared = lsqr(switches, jumps, damp=PRIOR_SWITCHES**0.5, iter_lim=MAX_ITERATIONS)[0]
    # A player's own later levels would give away results, so each goes by the other players' switches.
    seen, is_switch = np.zeros((2, len(codes)))
    seen[after], is_switch[after] = jumps + shared[codes[after - 1]], 1
    own = np.unique(log.players * count + codes, return_inverse=True)[1]
    total, times = (np.bincount(codes, of)[codes] - np.bincount(own, of)[own] for of in (seen, is_switch))
    return np.asarray(total / (times + PRIOR_SWITCHES))
