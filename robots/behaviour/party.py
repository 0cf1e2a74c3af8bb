"""A robot's side of its party. The coordinator, maybe in another process, keeps the members in step."""

from __future__ import annotations

from collections.abc import Callable
from math import inf
from time import perf_counter
from typing import TYPE_CHECKING, Any

from robots.behaviour.coordination import Assignment, Outcome, Verb
from robots.behaviour.definitions import MAIN, PartyRule
from robots.behaviour.errors import PartnerLate, PartnerLeft, Retire
from robots.client.errors import ScriptError
from robots.wire.serializers import pack_value, unpack_value

if TYPE_CHECKING:
    from robots.behaviour.runtime import Runtime

PARTY_FIELDS = ("id", "size", "slot", "members", "leader", "is_leader")


class Membership:
    __slots__ = ("_answer", "_question", "_rule", "_runtime", "_tell", "_ticket")

    def __init__(self, runtime: Runtime, rule: PartyRule) -> None:
        self._runtime = runtime
        self._rule = rule
        self._question = 0
        self._answer: list[Any] | None = None

    def join(self, assignment: Assignment, ticket: int, tell: Callable[[list[Any]], None]) -> None:
        self._ticket, self._tell, slot = ticket, tell, assignment.slot
        self._runtime.robot.party.update(
            id=assignment.party, slot=slot, size=self._rule.size, is_leader=slot == 0
        )

    def hear(self, question: int, answer: list[Any]) -> None:
        if question == self._question:
            self._answer = answer
            self._runtime.waiter.wake_soon()

    def agree_on_state(self, proposal: str | None) -> str | None:
        """Wait for the others between two states, and return the leader's choice."""
        runtime = self._runtime
        runtime.lifecycle.set_resting(True)
        try:
            answer = self._ask("party", self._rule.timeout_s, Verb.READY, proposal)
            if answer is None:
                self._say(Verb.IMPATIENT)
                answer = self._await_answer(perf_counter(), inf)
        finally:
            runtime.lifecycle.set_resting(False)
        assert answer is not None
        _, state, members = answer
        is_leader = members[0] == runtime.robot.index
        runtime.robot.party.update(members=members, size=len(members), leader=members[0], is_leader=is_leader)
        return None if state is None else str(state)

    def end_turn(self, failed: bool) -> None:
        self._say(Verb.DONE, failed)

    def was_let_down(self) -> bool:
        """Whether a partner's failure is why a push did not come. Partners get time to meet their own."""
        runtime = self._runtime
        if runtime.context.ending:
            return True
        self._put_question(Verb.MISSED)
        began_at, patience_s = perf_counter(), runtime.context.playbook.endpoints[MAIN].timeout_s
        while self._answer is None and not (runtime.lifecycle.stopping or runtime.lifecycle.interruption):
            if not runtime.lifecycle.wait_within(began_at, patience_s):
                break
        return self._answer is not None and self._answer[0] == Outcome.BROKEN

    def barrier(self, name: str, timeout_s: float | None) -> None:
        self._meet(f"barrier {name}", timeout_s, Verb.ARRIVE, name)

    def share(self, name: str, value: Any, timeout_s: float | None) -> Any:
        party = self._runtime.robot.party
        if party["is_leader"]:
            # Packed here, so that a value behaves the same in one process as across workers.
            self._say(Verb.GIVE, name, pack_value(value))
        else:
            value = unpack_value(self._meet(f"share {name}", timeout_s, Verb.TAKE, name)[1])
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
            raise self._runtime.accounting.fail(
                PartnerLate(f"the party did not come within {timeout_s:g} s"), title
            )
        if answer[0] == Outcome.BROKEN:
            raise self._runtime.accounting.fail(PartnerLeft("a partner failed or left"), title)
        raise ScriptError(
            f"{title}: nobody will answer. Use it inside a state, in a row that the leader also runs."
        )

    def _ask(self, title: str, timeout_s: float, verb: Verb, detail: Any) -> list[Any] | None:
        began_at = perf_counter()
        self._put_question(verb, detail)
        answer = self._await_answer(began_at, timeout_s)
        self._runtime.accounting.waited(title, perf_counter() - began_at)
        return answer

    def _put_question(self, verb: Verb, *details: Any) -> None:
        self._question, self._answer = self._question + 1, None
        self._say(verb, *details)

    def _say(self, verb: Verb, *details: Any) -> None:
        self._tell([self._ticket, self._question, verb.value, *details])

    def _await_answer(self, began_at: float, timeout_s: float) -> list[Any] | None:
        while self._answer is None and self._runtime.lifecycle.wait_within(began_at, timeout_s):
            pass
        return self._answer
