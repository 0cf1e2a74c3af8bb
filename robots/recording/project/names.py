"""Names for states, rows and stored values, made from whatever the game calls its messages."""

import re
from collections.abc import Hashable, Iterable
from itertools import count

from robots.recording.players.sessions import Form, Kind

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


def short_name(kind: Kind) -> str:
    if kind.form is Form.HTTP:
        method, *steps = (each for each in re.split(r"[ /*]+", kind.name) if each)
        return identifier(steps[-1] if steps else method.lower())
    return identifier(
        f"{kind.form.name.lower()}_{kind.name}" if kind.form in (Form.START, Form.STOP) else kind.name
    )
