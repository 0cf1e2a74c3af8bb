"""Which gate each robot index plays on. It is the same in every run and on every worker.

- No gate gets a robot while it has its share, so the counts follow the weights at every number of robots.
- That often leaves a choice. It is used to give each robot type the same shares, and is otherwise made by a
  fixed sequence of draws, so that the gates follow no other pattern in the indexes, such as that of workers.
- A party stays together.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from random import Random

from robots.behaviour.coordination import TypeShare
from robots.behaviour.type_mix import types_in_turn

_ROUNDING = 1e-6
# A gate that is due goes rather to this party than to a later one whose type has had too much of it.
_PARTIES_AHEAD = 3


class GateChoice:
    def __init__(self, weights: Sequence[float], types: Sequence[TypeShare]) -> None:
        self._parties = _gates_of_parties([weight / sum(weights) for weight in weights], types)
        self._by_index = bytearray()

    def of(self, index: int) -> int:
        """The gate's place among the weights."""
        while len(self._by_index) <= index:
            gate, size = next(self._parties)
            self._by_index += bytes([gate]) * size
        return self._by_index[index]


def _gates_of_parties(shares: list[float], types: Sequence[TypeShare]) -> Iterator[tuple[int, int]]:
    """Each with the party's size."""
    gates, draw = range(len(shares)), Random(0).random
    counts, robots = [0] * len(shares), 0
    # How many parties of each type a gate lacks.
    lacking = {kind: [0.0] * len(shares) for kind in types}
    turns = types_in_turn(types)
    ahead = deque(islice(turns, _PARTIES_AHEAD))
    while True:
        ahead.append(next(turns))
        kind = ahead.popleft()
        size = kind.party_size
        robots += size
        own = lacking[kind] = [each + share for each, share in zip(lacking[kind], shares, strict=True)]
        due = [(share * robots - count) / size for share, count in zip(shares, counts, strict=True)]
        gate = max(gates, key=due.__getitem__)
        if due[gate] < 1 - _ROUNDING:
            later = [sum(each) for each in zip(*(lacking[other] for other in ahead), strict=True)]
            _, gate = max(
                (due[each] + draw() + own[each] - later[each] / _PARTIES_AHEAD, each)
                for each in gates
                if due[each] > _ROUNDING
            )
        counts[gate] += size
        own[gate] -= 1
        yield gate, size
