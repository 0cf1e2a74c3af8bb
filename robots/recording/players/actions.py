"""What a robot needs for one kind of step: its body, what must hold first, and its normal refusals."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, product
from statistics import fmean, median
from typing import Any

from robots.recording.players.bodies import ABSENT, at, items_of
from robots.recording.players.carrying import value_for
from robots.recording.players.explaining import Plan
from robots.recording.players.filters import fits, usual_flags
from robots.recording.players.sessions import Form, Kind, Origin, Received, Session, Step, spread
from robots.recording.players.stock import Cost, Stock, cost_value
from robots.recording.players.values import Carried, Choice, Pick, carried_in
from robots.wire.socketio_session import ACK_PREFIX

# Allowing one of these would hide the very fault that a load test looks for.
_SERVER_FAULT = re.compile(
    r"(?i)5\d\d|429|-32603|.*(internal|server|time.?out|timed|unavailable|busy|exception|overload|crash|panic"
    r"|rate.?limit|too.?many.?req|database).*"
)
_NEARLY_ALL = 0.95
_FEWEST_WAITS, _SHORTEST_WAIT_S = 3, 0.05
_MOST_TRIED = 50

Moment = tuple[Session, float]


@dataclass
class Action:
    kind: Kind
    steps: list[Step]
    plan: Plan
    # The push that players waited for before they sent it.
    awaits: str | None = None
    # What was true of an earlier step's pick whenever players went on to this step.
    flags: dict[Carried, Any] = field(default_factory=dict)
    cost: Cost | None = None
    # The error codes that players met in normal play, and those that point to a faulty server.
    allowed: Counter[Any] = field(default_factory=Counter)
    faults: Counter[Any] = field(default_factory=Counter)

    @property
    def needs(self) -> list[Carried]:
        """The values that it reads, other than its own draws."""
        read = carried_in([self.plan.reads, self.cost, list(self.flags)])
        return [each for each in dict.fromkeys(read) if not self.draws(each.origin)]

    def draws(self, origin: Origin) -> bool:
        return origin.role == "draw" and origin.of in self.plan.draws

    def awaited(self, step: Step) -> Received | None:
        start = step.before.order if step.before else 0
        return step.session.between(Origin("push", self.awaits), start, step.order) if self.awaits else None


def make_action(
    kind: Kind, steps: list[Step], plans: dict[Kind, Plan], stock: Stock | None, steady: Collection[str]
) -> Action:
    action = Action(kind, steps, plans[kind])
    for step in steps:
        if step.error is not None:
            is_normal = type(step.error) in (str, int) and not _SERVER_FAULT.fullmatch(str(step.error))
            (action.allowed if is_normal else action.faults)[
                step.error if is_normal else str(step.error)
            ] += 1
    # Where the client lets players send what they cannot pay for, so do robots.
    if stock and (cost := stock.costs.get(kind)):
        refused = (step for step in steps if step.error is not None)
        if all(stock.covers(s.session, cost_value(cost, partial(value_for, s)), s.order) for s in refused):
            action.cost = cost
    read = {each.origin for each in action.needs}
    for name, draw in (pair for plan in plans.values() for pair in plan.draws.items()):
        if isinstance(draw, Pick) and (origin := Origin("draw", name)) in read:
            items = [value_for(step, Carried(origin, ())) for step in steps if step.error is None]
            flags = usual_flags([item for item in items if item is not ABSENT])
            action.flags |= {Carried(origin, path): flags[path] for path in flags if path not in draw.where}
    if kind.form in (Form.MESSAGE, Form.HTTP):
        action.awaits = _awaited_push(action, steady)
    return action


def chance_possible(action: Action, stock: Stock | None, moment: Moment) -> float:
    """The chance that a robot in a player's place would get past the action's picks and checks."""
    session, order = moment

    def read(drawn: dict[Any, Any], source: Carried) -> Any:
        if action.draws(source.origin):
            return at(drawn.get(source.origin.of, ABSENT), source.path)
        received = session.latest(source.origin, order)
        return at(received.body, source.path) if received else ABSENT

    known: Callable[[Carried], Any] = partial(read, {})
    if any(
        known(each) is ABSENT for each in action.needs if each.origin != Origin("push", action.awaits or "")
    ):
        return 0
    if any(known(source) is not wanted for source, wanted in action.flags.items()):
        return 0
    options: dict[str, list[Any]] = {}
    for name, draw in action.plan.draws.items():
        if isinstance(draw, Pick) and known(draw.source) is not ABSENT:
            used = _used_up(session, Origin("draw", name), draw, order)
            options[name] = [
                it for it in items_of(known(draw.source)) if fits(it, draw.where) and it not in used
            ]
        elif isinstance(draw, Choice):
            options[name] = draw.values
    tries = [
        dict(zip(options, each, strict=True)) for each in islice(product(*options.values()), _MOST_TRIED)
    ]
    if not tries or not stock or action.cost is None:
        return float(bool(tries))
    cost = action.cost
    return fmean(stock.covers(session, cost_value(cost, partial(read, drawn)), order) for drawn in tries)


def _used_up(session: Session, drawn: Origin, pick: Pick, order: float) -> list[Any]:
    listed = session.latest(pick.source.origin, order)
    if not pick.once or not listed:
        return []
    # The pick of the step at this very moment comes just before it.
    start, end = session.count(drawn, listed.order), session.count(drawn, order - 0.2)
    return [each.body for each in session.received.get(drawn, [])[start:end]]


def _awaited_push(action: Action, steady: Collection[str]) -> str | None:
    """A push that came before every such step, which either uses its values or follows it promptly."""
    steps = spread(action.steps, 200)
    waits: dict[str, list[tuple[float, float, bool]]] = {}
    for step in steps:
        for name, push in _pushes_before(step):
            since = step.before.done if step.before else step.session.opened
            # Other players' chatter also comes before every step, but not once for each.
            is_alone = _count_useful(action, step, Origin("push", name)) == 1
            waits.setdefault(name, []).append((push.time - since, step.time - push.time, is_alone))
    used = {each.origin.of for each in action.needs if each.origin.role == "push"}
    if action.kind.name.startswith(ACK_PREFIX):
        used.add(action.kind.name.removeprefix(ACK_PREFIX))
    likely = []
    for name, times in waits.items():
        if name not in steady and len(times) >= _NEARLY_ALL * len(steps):
            wait_s, delay_s = median(each[0] for each in times), median(each[1] for each in times)
            is_prompt = len(times) >= _FEWEST_WAITS and wait_s >= max(_SHORTEST_WAIT_S, 4 * delay_s)
            if (name in used or is_prompt) and fmean(each[2] for each in times) >= 0.8:
                likely.append((name not in used, delay_s, name))
    return min(likely)[2] if likely else None


def _count_useful(action: Action, step: Step, push: Origin) -> int:
    """A push may tell of everybody's turn, and have the choices only in the player's own."""
    session, read = step.session, [need.path for need in action.needs if need.origin == push]
    start, end = (
        session.count(push, order) for order in (step.before.order if step.before else 0, step.order)
    )
    return sum(
        all(at(each.body, path) is not ABSENT for path in read) for each in session.received[push][start:end]
    )


def _pushes_before(step: Step) -> Iterator[tuple[str, Received]]:
    return step.session.pushes_between(step.before.order if step.before else 0, step.order)
