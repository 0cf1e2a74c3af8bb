"""Learns what players own and what each message costs, since a client offers only what can be paid for."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from robots.recording.players.bodies import ABSENT, Path, at, can_be_named, is_number, last_name, leaves
from robots.recording.players.carrying import value_for
from robots.recording.players.explaining import Plan
from robots.recording.players.sessions import Kind, Origin, Session, Step, spread
from robots.recording.players.values import Carried, Fixed, carried_in

Cost = Carried | dict[Fixed | Carried, Fixed | Carried]

_MOST_FORMS, _MOST_TESTED = 12, 200
# A message may also earn something, and a quick client may move on before the push has come.
_EXPLAINED = 0.6
_PRICE = re.compile(r"(?i)price|cost|fee")


class Form(NamedTuple):
    """Where a push lists amounts: a list of items with a `key` and an `amount`, or a mapping of numbers."""

    push: str
    path: Path
    key: str | None = None
    amount: str | None = None

    def amounts(self, value: Any) -> dict[Any, Any] | None:
        if self.key is None:
            return {k: v for k, v in value.items() if is_number(v)} if isinstance(value, dict) else None
        if not isinstance(value, list):
            return None
        pairs = [(at(item, (self.key,)), at(item, (self.amount,))) for item in value]
        return dict(pairs) if all(type(k) in (str, int) and is_number(v) for k, v in pairs) else None


@dataclass
class Stock:
    form: Form
    # The reply or push that first tells a player all that it owns.
    start: Carried
    costs: dict[Kind, Cost] = field(default_factory=dict)
    _changes: dict[Session, dict[Any, list[tuple[float, Any]]]] = field(default_factory=dict)

    def amount(self, session: Session, item: Any, order: float) -> Any:
        changes = self._changes_of(session).get(item, [])
        place = bisect_left(changes, order, key=lambda change: change[0])
        return changes[place - 1][1] if place else 0

    def covers(self, session: Session, cost: Any, order: float) -> bool:
        return isinstance(cost, dict) and all(
            is_number(need) and self.amount(session, item, order) >= need for item, need in cost.items()
        )

    def spent_by(self, step: Step) -> dict[Any, Any]:
        session = step.session
        changes = (
            (item, self.amount(session, item, step.order) - self.amount(session, item, step.ends_at))
            for item in self._changes_of(session)
        )
        return {item: fall for item, fall in changes if fall > 0}

    def _changes_of(self, session: Session) -> dict[Any, list[tuple[float, Any]]]:
        if session not in self._changes:
            pushes = session.received.get(Origin("push", self.form.push), [])
            told = [(each.order, at(each.body, self.form.path)) for each in pushes]
            told += [
                (e.order, at(e.body, self.start.path)) for e in session.received.get(self.start.origin, [])
            ]
            changes = self._changes[session] = defaultdict(list)
            for order, value in sorted(told, key=lambda pair: pair[0]):
                for item, amount in (self.form.amounts(value) or {}).items():
                    changes[item].append((order, amount))
        return self._changes[session]


def cost_value(cost: Cost, read: Any) -> Any:
    """`read` gives the value of a Carried."""
    if isinstance(cost, Carried):
        return read(cost)
    pairs = [
        [each.value if isinstance(each, Fixed) else read(each) for each in pair] for pair in cost.items()
    ]
    return dict(pairs) if all(type(item) in (str, int) for item, _ in pairs) else None


def find_stock(
    sessions: list[Session], steps: dict[Kind, list[Step]], plans: dict[Kind, Plan]
) -> Stock | None:
    """Of all that looks like a stock, the one that explains the most messages."""
    stocks = []
    for form in islice(_forms(sessions), _MOST_FORMS):
        stock = Stock(form, _start(form, sessions))
        for kind, plan in plans.items():
            tested = spread([step for step in steps[kind] if step.session.has_start], _MOST_TESTED)
            if (cost := _cost(stock, tested, plan)) is not None:
                stock.costs[kind] = cost
        if stock.costs:
            stocks.append(stock)
    return max(stocks, key=lambda each: sum(len(steps[kind]) for kind in each.costs), default=None)


def _places(body: Any) -> Iterator[tuple[Path, Any]]:
    yield (), body
    for key, value in body.items() if isinstance(body, dict) else ():
        if can_be_named((key,)):
            yield (key,), value
            if isinstance(value, dict):
                yield from (((key, inner), it) for inner, it in value.items() if can_be_named((inner,)))


def _forms(sessions: list[Session]) -> Iterator[Form]:
    found = Counter[Form]()
    for session in sessions:
        for origin, pushes in session.received.items():
            for path, value in _places(pushes[0].body) if origin.role == "push" else ():
                name = str(origin.of)
                if isinstance(value, dict) and any(map(is_number, value.values())):
                    found[Form(name, path)] += 1
                elif isinstance(value, list) and value and isinstance(value[0], dict):
                    keys = [
                        key for key in islice(value[0], 4) if isinstance(key, str) and can_be_named((key,))
                    ]
                    forms = (
                        Form(name, path, key, amount) for key in keys for amount in keys if key != amount
                    )
                    found.update(form for form in forms if form.amounts(value))
    return (form for form, _ in found.most_common())


def _start(form: Form, sessions: list[Session]) -> Carried:
    """The earliest reply that lists the same items, or else the push itself."""
    push, votes = Origin("push", form.push), Counter[Carried]()
    for session in sessions:
        pushed = {
            it
            for each in session.received.get(push, [])
            for it in form.amounts(at(each.body, form.path)) or ()
        }
        fitting = [
            (received[0].order, -len(shared), Carried(origin, path))
            for origin, received in session.received.items()
            if origin.role == "reply"
            for path, value in _places(received[0].body)
            if len(shared := pushed & (form.amounts(value) or {}).keys()) * 2 > len(pushed)
        ]
        if fitting:
            votes[min(fitting, key=lambda each: each[:2])[2]] += 1
    return votes.most_common(1)[0][0] if votes else Carried(push, form.path)


def _cost(stock: Stock, steps: list[Step], plan: Plan) -> Cost | None:
    """A cost counts if the stock fell by it, and no player ever sent the message without having it."""
    done = [(step, stock.spent_by(step)) for step in steps if step.error is None]
    paid = [(step, spent) for step, spent in done if spent]
    for cost in (each for step, spent in spread(paid, 3) for each in _likely_costs(step, spent, plan)):
        values = {step: cost_value(cost, lambda source, s=step: value_for(s, source)) for step in steps}
        if sum(values[step] == spent for step, spent in done) >= _EXPLAINED * len(done) and all(
            stock.covers(step.session, value, step.order)
            for step, value in values.items()
            if step.error is None
        ):
            return cost
    return None


def _likely_costs(step: Step, spent: dict[Any, Any], plan: Plan) -> Iterator[Cost]:
    """A price in the chosen item comes first, since it holds for items that nobody chose."""
    sent = list(dict.fromkeys(carried_in(plan.template)))
    chosen = [Carried(each.origin, ()) for each in sent if each.origin.role == "draw"]
    known = list(sent)
    for source in chosen:
        if (item := value_for(step, source)) is not ABSENT:
            yield from (Carried(source.origin, path) for path, value in _places(item) if value == spent)
            known += [Carried(source.origin, path) for path, _ in leaves(item) if can_be_named(path)]
    if len(spent) == 1:
        [(item, amount)] = spent.items()
        items: list[Fixed | Carried] = [each for each in sent if value_for(step, each) == item]
        equal = [each for each in known if value_for(step, each) == amount]
        # Another field, such as a level, may have the same number by chance.
        named = [each for each in equal if each in sent or _PRICE.search(last_name(each.path))]
        amounts: list[Fixed | Carried] = [*named, Fixed(amount), *equal]
        yield from ({one: other} for one in (*items, Fixed(item)) for other in amounts)
    else:
        yield {Fixed(item): Fixed(amount) for item, amount in spent.items()}
