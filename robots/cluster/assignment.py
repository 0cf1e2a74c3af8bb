"""A robot's index decides its type and its party, the same way in every run."""

from collections.abc import Sequence

from robots.behaviour.coordination import Assignment, TypeShare


class Assigner:
    """Keeps the mix as near to the weights as whole parties allow, at every number of robots."""

    def __init__(self, types: Sequence[TypeShare]) -> None:
        self._types = [kind for kind in types if kind.weight > 0]
        self._counts = dict.fromkeys(self._types, 0)
        self._assignments: list[Assignment] = []
        self._parties = 0

    def assignment(self, index: int) -> Assignment:
        while index >= len(self._assignments):
            # Sainte-Laguë: the next indexes go to the type whose share they disturb least.
            kind = min(self._types, key=lambda kind: (self._counts[kind] + kind.party_size / 2) / kind.weight)
            self._counts[kind] += kind.party_size
            for slot in range(kind.party_size):
                self._assignments.append(Assignment(len(self._assignments), kind.name, self._parties, slot))
            self._parties += 1
        return self._assignments[index]
