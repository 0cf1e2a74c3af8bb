"""The weights by which robots go from one path to the next."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import pairwise
from math import exp

from scipy.special import bdtr, bdtrc

from robots.recording.players.actions import Action
from robots.recording.players.carrying import UNLIKELY
from robots.recording.players.paths import Path, Piece, mean_chance
from robots.recording.players.sessions import Kind
from robots.recording.players.stock import Stock


@dataclass
class State:
    path: Path
    weight: float = 0
    # Only where what players did next depended on this state.
    following: dict[Kind, float] = field(default_factory=dict)
    # No player did it twice in a session, as with a daily reward.
    is_once: bool = False


def find_states(
    paths: list[Path], sessions: list[list[Piece]], actions: dict[Kind, Action], stock: Stock | None
) -> tuple[list[State], Kind | None]:
    """Also gives the state with which every player began, if there is one."""
    orders = [[piece[0].kind for piece in pieces] for pieces in sessions]
    totals = Counter(kind for order in orders for kind in order)
    nexts: dict[Kind, Counter[Kind]] = defaultdict(Counter)
    for order in orders:
        for earlier, later in pairwise(order):
            nexts[earlier][later] += 1
    firsts = Counter(order[0] for order in orders if order)
    start = next(iter(firsts)) if len(firsts) == 1 and _differs(firsts, totals) else None
    dependent = {kind: counts for kind, counts in nexts.items() if _differs(counts, totals)}
    free = Counter[Kind]() if start else firsts.copy()
    for kind in nexts.keys() - dependent.keys():
        free.update(nexts[kind])
    moments = [(piece[0].session, float(piece[0].order)) for pieces in sessions for piece in pieces]
    states = []
    for path in paths:
        kind = path.first
        # Where it cannot pay, a robot's turn is lost. So it has to try more often.
        chance = mean_chance(actions[kind], stock, moments) if actions[kind].cost else 1
        state = State(
            path, (free or firsts)[kind] / chance, dict(dependent.get(kind, Counter()).most_common())
        )
        state.is_once = _is_once([order.count(kind) for order in orders if order]) and len(paths) > 1
        states.append(state)
    return states, start


def _differs(counts: Counter[Kind], totals: Counter[Kind]) -> bool:
    """Whether some state is in `counts` far more or less often than in all play (a binomial test)."""
    tries = counts.total()
    for kind, total in totals.items():
        share, count = total / totals.total(), counts[kind]
        chance = min(bdtr(count, tries, share), bdtrc(count - 1, tries, share) if count else 1)
        if chance * len(totals) < UNLIKELY:
            return True
    return False


def _is_once(counts: list[int]) -> bool:
    """Whether chance would have made some player do it twice."""
    rate = sum(counts) / len(counts)
    return max(counts) == 1 and (exp(-rate) * (1 + rate)) ** len(counts) < 0.1
