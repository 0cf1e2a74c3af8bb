"""The rows that make one step: its checks, its picks and its message."""

from dataclasses import dataclass
from statistics import median
from typing import Any

from robots.recording.dialogue import Understood, body_format
from robots.recording.players.actions import Action
from robots.recording.players.learning import Players
from robots.recording.players.paths import Path
from robots.recording.players.sessions import Form, Kind, Origin
from robots.recording.players.values import Carried, Choice, Draw, Fixed, Pick
from robots.recording.project.memory import Memory
from robots.recording.project.names import identifier, short_name
from robots.recording.project.spelling import Speller, literal, random_text
from robots.recording.project.yaml_text import duration

# They stand for the next row, where a robot goes that cannot take the step, and what follows the step.
ON, AWAY, AFTER = object(), object(), object()
_DEFAULT_TIMEOUT_S = 5
# A server that takes longer is waiting for something else, such as other players.
_LONGEST_LATENCY_S = 1.0


@dataclass(eq=False)
class Row:
    label: str
    op: str
    param: Any = None
    next: Any = ON
    note: str = ""
    id: str = ""


class RowMaker:
    def __init__(self, players: Players, understood: Understood, address: str) -> None:
        self._players, self._address = players, address
        self._is_socketio = bool(understood.settings.get("socketio"))
        self.speller, self.memory = Speller(players, body_format(understood)), Memory(players)

    def known_first(self, action: Action, path: Path | None) -> list[dict[str, Any]]:
        """The conditions under which a robot has the values that the step reads."""
        missing = (each for each in action.needs if self.memory.may_be_missing(each, action, path))
        return [{"exists": self.speller.value(each)} for each in missing]

    def preparation(self, action: Action, conditions: list[dict[str, Any]]) -> list[Row]:
        """The checks and picks before its message."""
        speller, label, stock = self.speller, short_name(action.kind), self._players.stock
        flags = [{"equals": [speller.value(source), flag]} for source, flag in action.flags.items()]
        rows = [_check(f"{label}_check", all_of([*conditions, *flags]))] if conditions or flags else []
        is_opening = action.kind in self._players.frame.only_opening
        for name, draw in action.plan.draws.items():
            if not speller.is_inline(origin := Origin("draw", name)):
                rows.append(self._draw(label, origin, draw, is_opening))
        if action.cost is not None and stock and not is_opening:
            given = [f"${speller.stock}", speller.value(action.cost)]
            if stock.form.key and (stock.form.amount, stock.form.key) != ("count", "id"):
                given += [stock.form.amount, stock.form.key]
            rows.append(_check(f"{label}_afford", {"has_enough": given}))
        return rows

    def draws_for_timers(self) -> list[Row]:
        """Values that go together cannot be drawn inside a stream's body, so each robot keeps one set."""
        timed = (action for action in self._players.actions.values() if action.kind.form is Form.BEAT)
        return [
            Row(
                short_name(action.kind),
                "pick",
                {"from": self.speller.recorded(draw.values), "keep": self.speller.variable(origin)},
            )
            for action in timed
            for name, draw in action.plan.draws.items()
            if isinstance(draw, Choice) and not self.speller.is_inline(origin := Origin("draw", name))
        ]

    def step(self, action: Action) -> list[Row]:
        speller, stock, kind = self.speller, self._players.stock, action.kind
        if kind.form in (Form.START, Form.STOP):
            return [
                Row(
                    short_name(kind), "set", {"keep": {speller.streaming(kind.name): kind.form is Form.START}}
                )
            ]
        rows = self._http(action) if kind.form is Form.HTTP else self._message(action)
        rows += self._success(kind)
        copies = self._players.copies.items()
        parts = [(speller.variable(copy), part) for copy, parts in copies for part in parts]
        parts += [(speller.stock, stock.start)] if stock else []
        if kept := {name: part for name, part in parts if part.origin == Origin("reply", kind)}:
            # A refusal does not have these parts.
            if unsure := [each for each in kept.values() if self.memory.may_lack(each)]:
                condition = all_of([{"exists": speller.value(each)} for each in unsure])
                rows.append(Row(f"{short_name(kind)}_told", "check", {"goto": ON, "when": condition}, AFTER))
            rows.append(Row(f"{short_name(kind)}_keep", "set", {"keep": speller.value(kept)}))
        return rows

    def _success(self, kind: Kind) -> list[Row]:
        if not (success := self._players.successes.get(kind)):
            return []

        def read(key: Any) -> Any:
            return self.speller.value(Carried(Origin("reply", kind), (key,)))

        has: list[dict[str, Any]] = [{"exists": read(key)} for key in success.keys]
        looks = (
            {"any": has}
            if len(has) > 1
            else has[0]
            if has
            else {"at_most": [read("length"), success.most_fields]}
        )
        codes = [{"equals": [read(key), code]} for key, code in success.codes.items()]
        param = {"when": all_of([looks, *codes]), "name": literal(f"{kind.name} succeeds")}
        return [Row(f"{short_name(kind)}_succeeds", "assert", param)]

    def wait_for(self, names: Any, waits_s: list[float], since: str) -> Row:
        first = next(iter(names)) if isinstance(names, dict) else names
        spelled = (
            {literal(name): row for name, row in names.items()} if isinstance(names, dict) else literal(names)
        )
        return Row(
            f"await_{identifier(first)}", "expect", {"name": spelled, "since": since, **_patience(waits_s)}
        )

    def wait_again(self, actions: list[Action], wait: Row, then: Any) -> list[Row]:
        """Goes back to `wait` after a push that does not have what these steps read."""
        read = (
            need
            for each in actions
            for need in each.needs
            if need.origin == Origin("push", each.awaits or "")
        )
        unsure = [
            {"exists": self.speller.value(need)} for need in dict.fromkeys(read) if self.memory.may_lack(need)
        ]
        return [Row("own_turn", "check", {"goto": then, "when": all_of(unsure)}, wait)] if unsure else []

    def _draw(self, step: str, origin: Origin, draw: Draw, is_opening: bool) -> Row:
        name, store = self.speller.variable(origin), self.memory.stored.get(origin, "save")
        if isinstance(draw, Pick):
            param = {"from": self.speller.value(draw.source), store: name}
            if where := {path: _wanted(wanted) for path, wanted in draw.where.items()}:
                named = {".".join(map(str, path)): wanted for path, wanted in where.items() if path}
                param["where"] = named or where[()]
            if draw.once:
                param["once"] = True
            note = "Players chose only items that fit `where`." if where else ""
            return Row(
                f"{step}_{name}", "pick", param if is_opening else {**param, "if_empty": AWAY}, note=note
            )
        if isinstance(draw, Choice):
            return Row(f"{step}_{name}", "pick", {"from": self.speller.recorded(draw.values), store: name})
        return Row(f"{step}_{name}", "set", {store: {name: f"${random_text(draw)}"}})

    def _message(self, action: Action) -> list[Row]:
        pairs, name = self._players.pairs, action.kind.name
        param = {"name": literal(name)}
        if (body := self.speller.value(action.plan.template)) not in (None, {}):
            param["body"] = body
        if name not in pairs.numbered and name not in pairs.named:
            return [Row(identifier(name), "send", _short(param))]
        outcome, note = self._outcome(action)
        outcome |= _patience([step.done - step.time for step in action.steps if step.reply])
        if name in pairs.named and pairs.numbered and not self._is_socketio:
            # This protocol takes a message without the request's number for a push.
            answer = {"name": literal(pairs.named[name]), "measure": literal(name), **outcome}
            return [Row(identifier(name), "send", _short(param)), Row("answer", "expect", answer, note=note)]
        if name in pairs.named and (pairs.named[name] != name or self._is_socketio):
            param["reply"] = literal(pairs.named[name])
        return [Row(identifier(name), "call", _short(param | outcome), note=note)]

    def _http(self, action: Action) -> list[Row]:
        parts, speller = action.plan.template, self.speller
        method = action.kind.name.partition(" ")[0]
        param = {"url": self._host(parts["host"]) + speller.path_and_query(parts)}
        if method != ("POST" if "json" in parts or "form" in parts else "GET"):
            param["method"] = method
        if "$" in param["url"].partition("?")[0]:
            param["name"] = literal(action.kind.name)
        param |= {key: speller.value(parts[key]) for key in ("json", "form") if key in parts}
        if headers := speller.value(parts["headers"]):
            param["headers"] = headers
        if (response := Origin("response", action.kind)) in self.memory.stored:
            param["response"] = speller.variable(response)
        outcome, note = self._outcome(action)
        return [Row(short_name(action.kind), "http", param | outcome, note=note)]

    def _host(self, host: Any) -> str:
        if not isinstance(host, Fixed):
            return self.speller.text(host)
        if host.value.partition("://")[2] == self._address:
            return ""
        name = self.speller.names.of(host, "web")
        self.speller.vars[name] = literal(host.value)
        return f"${{vars.{name}}}"

    def _outcome(self, action: Action) -> tuple[dict[str, Any], str]:
        outcome: dict[str, Any] = {}
        if store := self.memory.stored.get(reply := Origin("reply", action.kind)):
            outcome[store] = self.speller.variable(reply)
        if not action.allowed or action.kind in self._players.frame.only_opening:
            return outcome, ""
        outcome["allow"] = [code for code, _ in action.allowed.most_common()]
        refused = f"{action.allowed.total():,} of {len(action.steps):,}"
        return outcome, f"The server refused {refused} recorded requests. `allow` takes that for normal play."


def _check(label: str, condition: dict[str, Any]) -> Row:
    return Row(label, "check", {"goto": ON, "when": condition}, AWAY)


def all_of(conditions: list[dict[str, Any]]) -> dict[str, Any]:
    return conditions[0] if len(conditions) == 1 else {"all": conditions}


def _wanted(wanted: Any) -> Any:
    if not isinstance(wanted, list):
        return wanted
    return {"one_of": list(map(literal, wanted))} if len(wanted) > 1 else literal(wanted[0])


def _short(param: dict[str, Any]) -> Any:
    return [param["name"]] if len(param) == 1 else param


def _patience(waits_s: list[float]) -> dict[str, Any]:
    param: dict[str, Any] = {}
    if waits_s and median(waits_s) > _LONGEST_LATENCY_S:
        param["waiting"] = True
        if 3 * max(waits_s) > _DEFAULT_TIMEOUT_S:
            param["timeout"] = duration(3 * max(waits_s))
    return param
