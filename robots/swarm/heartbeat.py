"""When a connection's next heartbeat is due, and whether the server has gone silent."""

from math import inf

from robots.behaviour.definitions import Heartbeat
from robots.behaviour.ports import Call
from robots.behaviour.values import getter


class Pulse:
    __slots__ = ("body", "call", "expects_answers", "next_at", "rule")

    def __init__(self, rule: Heartbeat, now: float) -> None:
        self.rule = rule
        self.call = Call(rule.send or "", reply=rule.reply)
        self.body = getter(rule.body)
        self.next_at = now + rule.every_s if rule.send else inf
        # Many servers never answer heartbeats, so silence means nothing until one has.
        self.expects_answers = rule.reply is not None

    def is_due(self, now: float) -> bool:
        if now < self.next_at:
            return False
        self.next_at = now + self.rule.every_s
        return True

    def silent_at(self, heard_at: float) -> float:
        return inf if self.rule.silence_s is None else heard_at + self.rule.silence_s
