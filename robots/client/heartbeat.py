"""When a connection's next heartbeat is due."""

from math import inf

from robots.behaviour.definitions import Heartbeat
from robots.behaviour.ports import Call
from robots.behaviour.values import getter


class Pulse:
    __slots__ = ("body", "call", "next_at", "rule")

    def __init__(self, rule: Heartbeat, now: float) -> None:
        self.rule = rule
        self.call = Call(rule.send or "", reply=rule.reply)
        self.body = getter(rule.body)
        self.next_at = now + rule.every_s if rule.send else inf

    def is_due(self, now: float) -> bool:
        if now < self.next_at:
            return False
        self.next_at = now + self.rule.every_s
        return True
