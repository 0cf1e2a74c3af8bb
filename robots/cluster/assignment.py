"""A robot's index decides its type and its party, the same way in every run."""

from collections.abc import Sequence
from typing import NamedTuple


class TypeShare(NamedTuple):
    name: str
    weight: float
    party_size: int = 1


class Assignment(NamedTuple):
    index: int  # type: ignore[assignment]
    role: str
    party: int
    slot: int


class Assigner:
    """Keeps the mix as near to the weights as whole parties allow, at every number of robots."""

    def __init__(self, roles: Sequence[TypeShare]) -> None:
        self._roles = [role for role in roles if role.weight > 0]
        self._counts = dict.fromkeys(self._roles, 0)
        self._assignments: list[Assignment] = []
        self._parties = 0

    def assignment(self, index: int) -> Assignment:
        while index >= len(self._assignments):
            # Sainte-Laguë: the next seats go to the role whose share they disturb least.
            role = min(self._roles, key=lambda role: (self._counts[role] + role.party_size / 2) / role.weight)
            self._counts[role] += role.party_size
            for slot in range(role.party_size):
                self._assignments.append(Assignment(len(self._assignments), role.name, self._parties, slot))
            self._parties += 1
        return self._assignments[index]
