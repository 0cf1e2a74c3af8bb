"""Writes the path table: the login, a path for each state, and the logout."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from math import gcd
from typing import Any

from robots.behaviour.definitions import DEFAULT_MAX_STEPS, IDLE
from robots.recording.players.actions import Action
from robots.recording.players.learning import Players
from robots.recording.players.paths import Fork, Way
from robots.recording.players.pauses import SHORTEST_PAUSE_S, even_range, gap_before
from robots.recording.players.sessions import Kind, Step
from robots.recording.players.states import State
from robots.recording.project.names import Names, short_name
from robots.recording.project.rows import AFTER, AWAY, ON, Row, RowMaker, all_of
from robots.recording.project.yaml_text import comment, document, item, span

# A loop may run longer for some robot than it did for any player.
_LOOP_MARGIN = 20


@dataclass
class Table:
    lines: list[str] = field(default_factory=list)
    # The first row of "locate", "login" and "logout", where there is one.
    starts: dict[str, str] = field(default_factory=dict)
    # What each state has in the scenario beside its weights.
    states: dict[Kind, dict[str, Any]] = field(default_factory=dict)

    @property
    def text(self) -> bytes:
        return document(self.lines)


def write_table(players: Players, maker: RowMaker) -> Table:
    table, frame = Table(), players.frame
    table.lines += [
        "# yaml-language-server: $schema=table.schema.json",
        "# Each row runs its op and goes on to `next`; 0 ends the path. A `check` goes to `goto` if its",
        "# condition holds. `save` stores a value until the path ends, and `keep` for the robot's life.",
    ]
    ids = Names((IDLE, "locate", "login", "logout", "stay"))
    chains = (
        ("locate", frame.locate, "Before each connect."),
        ("login", frame.login, "After each connect."),
        ("logout", frame.logout, "Before leaving."),
    )
    for name, kinds, title in chains:
        last = _joined(maker.draws_for_timers(), 0, 0) if name == "login" else []
        if rows := _chain([players.actions[kind] for kind in kinds], maker, last, is_logout=name == "logout"):
            table.starts[name] = name
            table.lines += _section(title, name, rows, ids)
    for state in players.states:
        first = state.path.first
        name = ids.new(short_name(first))
        writer = _PathWriter(players, maker, state, name)
        table.states[first] = {"path": name, **writer.settings}
        title = f"Players did this {len(state.path.pieces):,} times."
        table.lines += _section(title, name, writer.rows, ids)
    if not players.states:
        table.lines += _section("Players did nothing else.", "stay", [Row("stay", "think", ["1s"], 0)], ids)
    return table


def _chain(actions: list[Action], maker: RowMaker, rows: list[Row], is_logout: bool) -> list[Row]:
    """Built from its end, since a step that a robot cannot take leads to the next."""
    for place, action in reversed(list(enumerate(actions))):
        own = [
            *maker.preparation(action, maker.known_first(action, None) if is_logout else []),
            *maker.step(action),
        ]
        expected = {name for earlier in actions[:place] for name in _pushes_needed(earlier)}
        due = [] if is_logout else [name for name in _pushes_needed(action) if name not in expected]
        waits = [maker.wait_for(name, _waits_s(action, action.steps), "login") for name in due]
        after = rows[0] if rows else 0
        rows = [*_joined([*waits, *own], after, after), *rows]
    return rows


def _pushes_needed(action: Action) -> list[str]:
    read = (str(need.origin.of) for need in action.needs if need.origin.role == "push")
    return list(dict.fromkeys(filter(None, (action.awaits, *read))))


class _PathWriter:
    """A row's targets are other Rows, or Kinds until all steps have their rows."""

    def __init__(self, players: Players, maker: RowMaker, state: State, name: str) -> None:
        self._actions, self._maker, self._path = players.actions, maker, state.path
        path, first = state.path, players.actions[state.path.first]
        self.settings: dict[str, Any] = {}
        self.rows: list[Row] = []
        guards = maker.known_first(first, path)
        lead = []
        if first.awaits:
            lead += self._wait(first, first.steps)
        if state.is_once:
            done = maker.speller.names.new(f"did_{name}")
            guards.append({"missing": f"${done}"})
            lead.append(Row("once", "set", {"keep": {done: True}}))
        if guards:
            self.settings["when"] = all_of(guards)
        self.rows += _joined(lead, path.first, 0)
        entries: dict[Any, Any] = {None: 0}
        kinds = self._reachable()
        ways = [way for kind in kinds for way in _taken(path.forks[kind])]
        prepared = {path.first, *(way.otherwise or way.to for way in ways)}
        for kind in kinds:
            before = self._preparation(kind) if kind in prepared else []
            own = [*before, *maker.step(players.actions[kind])]
            onward: list[Row] = []
            self.rows += [*_joined(own, self._fork(path.forks[kind], onward), 0), *onward]
            entries[kind], entries[_Prepared(kind)] = own[0], own[len(before)]
        for row in self.rows:
            row.param, row.next = _replaced(row.param, entries), _replaced(row.next, entries)
        longest = max(map(len, path.pieces))
        has_loop = any(players.actions[kind].awaits for kind in kinds) or any(
            len({step.kind for step in piece}) < len(piece) for piece in path.pieces
        )
        most = len(self.rows) * (longest * _LOOP_MARGIN if has_loop else 1)
        if most > DEFAULT_MAX_STEPS:
            self.settings["max_steps"] = int(float(f"{most:.0e}")) * 2

    def _preparation(self, kind: Kind) -> list[Row]:
        """What the first step needs is the state's own condition."""
        action, path = self._actions[kind], self._path
        return self._maker.preparation(
            action, [] if kind == path.first else self._maker.known_first(action, path)
        )

    def _wait(self, action: Action, steps: list[Step]) -> list[Row]:
        wait = self._maker.wait_for(action.awaits, _waits_s(action, steps), "call")
        return [wait, *self._maker.wait_again([action], wait, ON)]

    def _reachable(self) -> list[Kind]:
        found = [self._path.first]
        for kind in found:
            ways = _taken(self._path.forks[kind])
            onward = (each for way in ways for each in (way.to, way.otherwise) if each)
            found += [each for each in dict.fromkeys(onward) if each not in found]
        return found

    def _fork(self, fork: Fork, rows: list[Row]) -> Any:
        if not fork.by_push:
            return self._branch(_open(fork.ways), rows, is_awaited=False)
        waits = [s for way in fork.ways if way.to for s in _waits_s(self._actions[way.to], _steps_to(way))]
        rows.append(wait := self._maker.wait_for(dict.fromkeys(fork.by_push), waits, "call"))
        targets = wait.param["name"]
        for name, ways in zip(list(targets), fork.by_push.values(), strict=True):
            place, target = len(rows), self._branch(ways, rows, is_awaited=True)
            again = self._maker.wait_again([self._actions[way.to] for way in ways if way.to], wait, target)
            rows[place:place] = again
            targets[name] = again[0] if again else target
        wait.next = None
        if len(targets) == 1:
            [(wait.param["name"], wait.next)] = targets.items()
        return wait

    def _branch(self, ways: list[Way], rows: list[Row], is_awaited: bool) -> Any:
        if len(ways) == 1:
            return self._way(ways[0], rows, is_awaited)
        rows.append(row := Row("which", "branch", next=None))
        weights = whole_weights([way.weight for way in ways])
        row.param = _Weights(
            [(self._way(way, rows, is_awaited), w) for way, w in zip(ways, weights, strict=True)]
        )
        return row

    def _way(self, way: Way, rows: list[Row], is_awaited: bool) -> Any:
        if way.to is None:
            return 0
        action, steps, lead = self._actions[way.to], _steps_to(way), []
        if action.awaits and not is_awaited:
            lead += self._wait(action, steps)
        pushes = map(action.awaited, steps)
        gaps = [
            step.time - push.time if push else gap_before(step)
            for step, push in zip(steps, pushes, strict=True)
        ]
        low, high = even_range(gaps)
        if low + high >= 2 * SHORTEST_PAUSE_S:
            lead.append(Row("think", "think", [span(low, high)]))
        target: Any = way.to
        # Its checks lead elsewhere than those of other ways to the same step.
        if way.otherwise:
            lead, target = [*lead, *self._preparation(way.to)], _Prepared(way.to)
        rows += _joined(lead, target, way.otherwise)
        return lead[0] if lead else target


@dataclass(frozen=True)
class _Prepared:
    """Stands for a step's message, past its checks."""

    kind: Kind


@dataclass
class _Weights:
    """A branch's parameter, whose keys are not known yet."""

    pairs: list[tuple[Any, int]]


def whole_weights(weights: list[float]) -> list[int]:
    """Small whole numbers that keep each share to within about 1%."""
    scale = min(1, 200 / max(sum(weights), 1))
    whole = [max(round(weight * scale), 1) if weight > 0 else 0 for weight in weights]
    return [each // (gcd(*whole) or 1) for each in whole]


def _open(ways: list[Way]) -> list[Way]:
    """Robots that are turned away may be all that another way needs."""
    return [way for way in ways if way.weight >= 0.5] or ways[:1]


def _taken(fork: Fork) -> list[Way]:
    return [way for ways in fork.by_push.values() for way in ways] or _open(fork.ways)


def _steps_to(way: Way) -> list[Step]:
    return [step.after for step in way.taken_after if step.after]


def _waits_s(action: Action, steps: list[Step]) -> list[float]:
    pushes = ((step, action.awaited(step)) for step in steps)
    return [
        push.time - (step.before.done if step.before else step.session.opened)
        for step, push in pushes
        if push
    ]


def _joined(rows: list[Row], after: Any, away: Any) -> list[Row]:
    for row, following in zip(rows, [*rows[1:], after], strict=False):
        targets = {ON: following, AWAY: away, AFTER: after}
        row.param, row.next = _replaced(row.param, targets), _replaced(row.next, targets)
    return rows


def _replaced(value: Any, targets: dict[Any, Any]) -> Any:
    if isinstance(value, dict):
        return {key: _replaced(item, targets) for key, item in value.items()}
    if isinstance(value, _Weights):
        return _Weights([(_replaced(target, targets), weight) for target, weight in value.pairs])
    return (
        targets.get(value, value) if type(value) is object or isinstance(value, Kind | _Prepared) else value
    )


def _section(title: str, name: str, rows: list[Row], ids: Names) -> Iterator[str]:
    for row in rows:
        label = row.label.replace(f"{name.partition('_')[0]}_", "", "_" in name)
        row.id = name if row is rows[0] else ids.new(f"{name}.{label}")
    yield from ("", *comment(title))
    for row in rows:
        fields = {"id": row.id, "op": row.op, "param": _with_ids(row.param)}
        if row.next is not None:
            fields["next"] = _with_ids(row.next)
        yield from comment(row.note)
        yield from item(fields)


def _with_ids(value: Any) -> Any:
    if isinstance(value, _Weights):
        return {_with_ids(target): weight for target, weight in value.pairs}
    if isinstance(value, dict):
        return {key: _with_ids(item) for key, item in value.items()}
    return value.id if isinstance(value, Row) else value
