"""Names for states, rows and stored values, made from whatever the game calls its messages."""

import re
from collections.abc import Hashable, Iterable
from itertools import count

_LONGEST = 40


class Names:
    """Gives each thing one name, and no name to two things."""

    def __init__(self, reserved: Iterable[str] = ()) -> None:
        self._taken = set(reserved)
        self._given: dict[Hashable, str] = {}

    def of(self, thing: Hashable, wanted: str) -> str:
        if thing not in self._given:
            self._given[thing] = self.new(wanted)
        return self._given[thing]

    def new(self, wanted: str) -> str:
        options = (wanted if number == 1 else f"{wanted}_{number}" for number in count(1))
        self._taken.add(name := next(each for each in options if each not in self._taken))
        return name


def identifier(text: str) -> str:
    name = re.sub(r"\W+", "_", text)[:_LONGEST].strip("_")
    return name if re.match(r"[^\W\d]", name) else f"m{name}"
