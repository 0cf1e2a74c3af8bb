"""Which number of robots a capacity search tries next."""

from dataclasses import dataclass


@dataclass
class Search:
    """Doubles until a step does not pass, then halves the gap."""

    first: int
    ceiling: int
    precision: float
    most_passed: int = 0
    fewest_missed: int | None = None

    def next_users(self) -> int | None:
        """None when the search is over."""
        passed, missed = self.most_passed, self.fewest_missed
        if missed is None:
            return None if passed >= self.ceiling else min(passed * 2 or self.first, self.ceiling)
        if missed - passed <= max(1, missed * self.precision):
            return None
        return (passed + missed) // 2

    def note(self, users: int, *, passed: bool) -> None:
        if passed:
            self.most_passed = users
        else:
            self.fewest_missed = users
