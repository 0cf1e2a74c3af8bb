"""What robots and the coordinator say to each other, as plain lists that can cross to another process.

A request is `[ticket, question, verb, *details]`; a notice is `[ticket, question, answer]`. The ticket
names a robot within its worker. The question's number tells a late answer from the one awaited.
The answer to `join` is `[outcome, *assignment]`, and then the robot's packed row if accounts are in a table.
"""

from enum import StrEnum
from typing import NamedTuple


class TypeShare(NamedTuple):
    name: str
    weight: float
    party_size: int = 1


class Assignment(NamedTuple):
    index: int  # type: ignore[assignment]
    type: str
    party: int
    slot: int
    # How many robots of this run had the index before.
    reuse: int = 0


class Verb(StrEnum):
    JOIN = "join"
    # Its assignment will be free once it has logged out.
    LEAVING = "leaving"
    LEAVE = "leave"
    READY = "ready"
    IMPATIENT = "impatient"
    DONE = "done"
    ARRIVE = "arrive"
    GIVE = "give"
    TAKE = "take"
    # A push did not come. The answer is BROKEN if a partner is to blame.
    MISSED = "missed"


class Outcome(StrEnum):
    OK = "ok"
    # A partner failed or left.
    BROKEN = "broken"
    # The leader ended its path without giving the value.
    NEVER = "never"
    # There is no room for an arrival.
    FULL = "full"
