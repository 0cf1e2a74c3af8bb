"""What a robot did before an error, as it is stored in the run folder. All its texts are masked."""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple

import msgspec

from robots.metrics.slice import MAX_ERROR_TEXTS
from robots.system.secrets import redact

# For the first robot to meet each error, and for the second and third. Each process and the run keep as many.
MAX_FIRST_HISTORIES = MAX_ERROR_TEXTS
MAX_FURTHER_HISTORIES = 40

_Count = Annotated[int, msgspec.Meta(ge=0, lt=2**32)]


class Label(msgspec.Struct, frozen=True, array_like=True, gc=False):
    kind: str
    text: str
    # A state's name or a row's id.
    name: str = ""


class Checkpoint(msgspec.Struct, frozen=True, array_like=True, gc=False):
    """How much of its random stream a robot had used: as a round's state began, or at a login before it."""

    round: int
    kind: Literal["state", "session", "reconnect"]
    draws: _Count
    state: str = ""


class Event(NamedTuple):
    age_s: float
    round: int
    label: Label
    text: str


class RobotHistory(msgspec.Struct, frozen=True):
    """Events repeat, so each is the index of its label and its time before the error. Oldest first."""

    labels: tuple[Label, ...]
    order: tuple[_Count, ...]
    ages_ms: tuple[_Count, ...]
    # By its place in `order`: the text of an event that has more to say than its label.
    lines: dict[int, str] = {}
    checkpoints: tuple[Checkpoint, ...] = ()
    # Logins before this round may have no checkpoint.
    logins_from: int = 0

    def __post_init__(self) -> None:
        if len(self.order) != len(self.ages_ms) or max(self.order, default=-1) >= len(self.labels):
            raise ValueError("a history's events do not match its labels and times")

    def events(self, last_round: int) -> Iterator[Event]:
        number = last_round - sum(self.labels[index].kind == "state" for index in self.order)
        for at, (index, age_ms) in enumerate(zip(self.order, self.ages_ms, strict=True)):
            label = self.labels[index]
            number += label.kind == "state"
            yield Event(age_ms / 1000, number, label, self.lines.get(at, label.text))

    def masked_again(self) -> "RobotHistory":
        labels = tuple(each if each.name else Label(each.kind, redact(each.text)) for each in self.labels)
        lines = {at: redact(line) for at, line in self.lines.items()}
        return msgspec.structs.replace(self, labels=labels, lines=lines)


class HistoryQuota:
    """An error's second and third robots must not use up the room for a later error's first."""

    def __init__(self) -> None:
        self._left = {True: MAX_FIRST_HISTORIES, False: MAX_FURTHER_HISTORIES}

    def take(self, is_first: bool) -> bool:
        has_room = self._left[is_first] > 0
        self._left[is_first] -= has_room
        return has_room
