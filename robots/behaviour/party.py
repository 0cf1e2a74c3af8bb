"""A robot's side of its party. The coordinator, maybe in another process, keeps the members in step."""

from __future__ import annotations

from math import inf
from time import perf_counter
from typing import Any

import msgspec

from robots.behaviour.coordination import Outcome, Verb
from robots.behaviour.definitions import MAIN, PartyRule
from robots.behaviour.errors import PartnerLate, PartnerLeft, Retire, ScriptError
from robots.behaviour.runtime import Runtime

PARTY_FIELDS = ("id", "size", "slot", "members", "leader", "is_leader")


class Membership:
    __slots__ = ("_rule", "_runtime")

    def __init__(self, runtime: Runtime, rule: PartyRule, party: int, slot: int) -> None:
        self._runtime = runtime
        self._rule = rule
        runtime.robot.party.update(id=party, slot=slot, size=rule.size, is_leader=slot == 0)

    def agree_on_state(self, proposal: str | None) -> str | None:
        """Wait for the others between two states, and return the leader's choice."""
        runtime = self._runtime
        runtime.resting = True
        try:
            answer = self._ask("party", self._rule.timeout_s, Verb.READY, proposal)
            if answer is None:
                runtime.host.tell_coordinator(Verb.IMPATIENT)
                answer = self._await_answer(perf_counter(), inf)
        finally:
            runtime.resting = False
        assert answer is not None
        _, state, members = answer
        is_leader = members[0] == runtime.robot.index
        runtime.robot.party.update(members=members, size=len(members), leader=members[0], is_leader=is_leader)
        return None if state is None else str(state)

    def end_turn(self, failed: bool) -> None:
        self._runtime.host.tell_coordinator(Verb.DONE, failed)

    def was_let_down(self) -> bool:
        """Whether a partner's failure is why a push did not come. Partners get time to meet their own."""
        runtime = self._runtime
        if runtime.context.ending:
            return True
        runtime.host.ask_coordinator(Verb.MISSED)
        began_at, patience_s = perf_counter(), runtime.context.playbook.endpoints[MAIN].timeout_s
        while runtime.coordinator_answer is None and not (runtime.stopping or runtime.interruption):
            if not runtime.wait_within(began_at, patience_s):
                break
        return runtime.coordinator_answer is not None and runtime.coordinator_answer[0] == Outcome.BROKEN

    def barrier(self, name: str, timeout_s: float | None) -> None:
        self._meet(f"barrier {name}", timeout_s, Verb.ARRIVE, name)

    def share(self, name: str, value: Any, timeout_s: float | None) -> Any:
        party = self._runtime.robot.party
        if party["is_leader"]:
            # Packed here, so that a value behaves the same in one process as across workers.
            self._runtime.host.tell_coordinator(Verb.GIVE, name, msgspec.msgpack.encode(value))
        else:
            value = msgspec.msgpack.decode(self._meet(f"share {name}", timeout_s, Verb.TAKE, name)[1])
        party[name] = value
        return value

    def _meet(self, title: str, timeout_s: float | None, verb: Verb, name: str) -> list[Any]:
        timeout_s = timeout_s or self._rule.timeout_s
        answer = self._ask(title, timeout_s, verb, name)
        if answer is not None and answer[0] == Outcome.OK:
            return answer
        if self._runtime.context.ending:
            raise Retire
        if answer is None:
            raise self._runtime.fail(PartnerLate(f"the party did not come within {timeout_s:g} s"), title)
        if answer[0] == Outcome.BROKEN:
            raise self._runtime.fail(PartnerLeft("a partner failed or left"), title)
        raise ScriptError(
            f"{title}: nobody will answer. Use it inside a state, in a row that the leader also runs."
        )

    def _ask(self, title: str, timeout_s: float, verb: Verb, detail: Any) -> list[Any] | None:
        began_at = perf_counter()
        self._runtime.host.ask_coordinator(verb, detail)
        answer = self._await_answer(began_at, timeout_s)
        self._runtime.waited(title, perf_counter() - began_at)
        return answer

    def _await_answer(self, began_at: float, timeout_s: float) -> list[Any] | None:
        while self._runtime.coordinator_answer is None and self._runtime.wait_within(began_at, timeout_s):
            pass
        return self._runtime.coordinator_answer
