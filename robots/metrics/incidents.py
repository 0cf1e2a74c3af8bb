"""The server's states, and what is stored of its stays outside `up`."""

from math import inf
from typing import Literal

import msgspec

ServerState = Literal["unreached", "up", "silent", "refusing", "exited"]

# Of each state; the longest stay.
_MAX_INCIDENTS = 30


class Incident(msgspec.Struct, omit_defaults=True):
    state: ServerState
    at_s: float
    end_s: float | None = None  # None: the server never came back.
    how: str = ""  # Completes "The server ...".
    log_tail: str = ""
    # How many were cut at once, if that is all that is known.
    players: int = 0
    # Refusing: it said no, so it was there.
    answered: bool = False
    # Refusing: the last time that it did. Robots may wait long before they try again.
    last_s: float | None = None
    # Silent: by robot, what it waited for and how long. The verdict weighs these against the usual waits.
    waits: dict[int, tuple[str, float]] = {}
    # Silent: waits that began at different times ended together, which slow replies do not.
    thawed: bool = False

    @property
    def length_s(self) -> float:
        return inf if self.end_s is None else self.end_s - self.at_s

    def is_cold_start(self, warmup_s: float) -> bool:
        """A warm-up excuses a server that is there but not ready. It excuses no crash."""
        if self.state == "silent":
            return 0 < warmup_s >= self.at_s + self.length_s
        return self.answered and self.last_s is not None and 0 < warmup_s >= self.last_s


class ServerHistory(msgspec.Struct, omit_defaults=True):
    state: ServerState = "unreached"
    was_reached: bool = False
    incidents: list[Incident] = []
    # The longest time in which nothing came though robots played on without waiting: its start and end.
    unheard: tuple[float, float] | None = None

    @property
    def exit(self) -> Incident | None:
        return next((each for each in self.incidents if each.state == "exited" and each.end_s is None), None)

    @property
    def log_tail(self) -> str:
        return next((each.log_tail for each in reversed(self.incidents) if each.log_tail), "")

    def add(self, incident: Incident) -> None:
        alike = [each for each in self.incidents if each.state == incident.state]
        if len(alike) >= _MAX_INCIDENTS:
            self.incidents.remove(min(reversed(alike), key=lambda each: each.length_s))
        self.incidents.append(incident)
