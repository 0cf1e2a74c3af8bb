"""The order in which robot types take their turns, which is the same in every run."""

from collections.abc import Iterator, Sequence

from robots.behaviour.coordination import TypeShare


def types_in_turn(types: Sequence[TypeShare]) -> Iterator[TypeShare]:
    """The type of each party. The mix is as near to the weights as whole parties allow, at every size."""
    counts = {kind: 0 for kind in types if kind.weight > 0}
    while True:
        # Sainte-Laguë: the next party goes to the type whose share it disturbs least.
        kind = min(counts, key=lambda kind: (counts[kind] + kind.party_size / 2) / kind.weight)
        counts[kind] += kind.party_size
        yield kind
