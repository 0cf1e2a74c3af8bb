"""The names and times of recorded messages, without their bodies."""

import sys
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from robots.recording.dialogue import Dialogue

MAX_TICKS, MAX_TICKS_A_PLAYER = 400_000, 40_000
# A heartbeat has a time or a counter at most.
_PLAIN_FIELDS = 2


class Tick(NamedTuple):
    time: float
    is_sent: bool
    name: str
    seq: int
    is_refusal: bool


@dataclass
class Timelines:
    players: list[list[Tick]] = field(default_factory=list)
    opened: list[float] = field(default_factory=list)
    # By direction and name: those that held more than a heartbeat would, and those that were bare text.
    telling: set[tuple[bool, str]] = field(default_factory=set)
    bare: set[tuple[bool, str]] = field(default_factory=set)


def read_timelines(dialogues: list[Dialogue]) -> Timelines:
    timelines, room = Timelines(), MAX_TICKS
    for dialogue in dialogues:
        if room <= 0:
            break
        ticks = []
        for heard in islice(dialogue.read(), MAX_TICKS_A_PLAYER):
            name = sys.intern(heard.name)
            ticks.append(Tick(heard.time, heard.is_sent, name, heard.seq, heard.error is not None))
            if heard.is_bare:
                timelines.bare.add((heard.is_sent, name))
            elif not _is_plain(heard.body):
                timelines.telling.add((heard.is_sent, name))
        if ticks:
            timelines.players.append(ticks)
            timelines.opened.append(dialogue.conversation.opened)
        room -= len(ticks)
    return timelines


def _is_plain(body: Any) -> bool:
    values = list(body.values()) if isinstance(body, dict) else body if isinstance(body, list) else [body]
    return len(values) <= _PLAIN_FIELDS and all(
        value is None or isinstance(value, int | float) for value in values
    )
