"""Writes `scenario.yaml`: the server, the robots' states, and what could not be explained."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from robots.recording.dialogue import Understood
from robots.recording.players.learning import Players
from robots.recording.players.pauses import even_range
from robots.recording.players.reading import CONNECT
from robots.recording.players.sessions import Form, Kind, Origin
from robots.recording.project.rows import RowMaker
from robots.recording.project.spelling import literal
from robots.recording.project.tables import Table, whole_weights
from robots.recording.project.yaml_text import comment, document, duration, entry, item, span
from robots.system.secret_names import SecretNames

ACCOUNTS_FILE, TABLE_FILE = "accounts.yaml", "paths.yaml"
_USERS = 50
_SHORTEST_SESSION_S = 1


class ScenarioWriter:
    def __init__(self, players: Players, understood: Understood, maker: RowMaker, table: Table) -> None:
        self._players, self._understood, self._maker, self._table = players, understood, maker, table
        self._speller = maker.speller

    def text(self, summary: str, lists: dict[str, list[str]], recorded_accounts: int) -> bytes:
        lines = ["# yaml-language-server: $schema=scenario.schema.json", *comment(summary)]
        for title, items in lists.items():
            lines += ["#", f"# {title}:"]
            for sentence in items:
                first, *others = comment(sentence, 2)
                lines += [f"# - {first[4:]}", *(f"#   {line[4:]}" for line in others)]
        parts = (self._top(), self._target(), self._files(recorded_accounts), self._pushes(), self._robots())
        for part in (*parts, self._load(recorded_accounts)):
            if written := list(part):
                lines += ["", *written]
        return document(lines)

    def _top(self) -> Iterator[str]:
        top = dict(self._understood.top_level)
        if self._speller.vars:
            top["vars"] = {**top.get("vars", {}), **self._speller.vars}
        names = SecretNames()
        if columns := sorted(each for each in self._players.secret_names if not names.is_secret(each)):
            top["secrets"] = [*top.get("secrets", []), *columns]
        for key, value in top.items():
            yield from entry(key, value)

    def _target(self) -> Iterator[str]:
        settings, speller = dict(self._understood.settings), self._speller
        split = urlsplit(self._understood.dialogues[0].conversation.url)
        url = literal(f"{split.scheme}://{split.netloc.rpartition('@')[2]}")
        if connect := self._players.actions.get(CONNECT):
            parts = connect.plan.template
            url += speller.path_and_query(parts)
            if headers := speller.value(parts["headers"]):
                settings["websocket"] = {**settings.get("websocket", {}), "headers": headers}
            if "auth" in parts:
                known = settings["socketio"] if isinstance(settings.get("socketio"), dict) else {}
                settings["socketio"] = {**known, "auth": speller.value(parts["auth"])}
        yield "target:"
        yield from entry("url", url, 2, "--host URL overrides it")
        for key, value in settings.items():
            yield from self._setting((key,), value)
        if "locate" in self._table.starts:
            yield from entry("locate", "locate", 2)
        yield from self._heartbeat()

    def _setting(self, keys: tuple[str, ...], value: Any) -> Iterator[str]:
        """Each finding stands above the setting that it supports."""
        evidence, dotted, indent = self._understood.evidence, ".".join(keys), 2 * len(keys)
        for sentence in evidence.get(dotted, ()):
            yield from comment(sentence, indent)
        if (
            isinstance(value, dict)
            and value
            and (len(keys) == 1 or any(k.startswith(f"{dotted}.") for k in evidence))
        ):
            yield f"{' ' * indent}{keys[-1]}:"
            for key, inner in value.items():
                yield from self._setting((*keys, key), inner)
        else:
            yield from entry(keys[-1], value, indent)

    def _beat(self, name: str, answering: str | None = None) -> dict[str, Any]:
        action = self._players.actions.get(Kind(Form.BEAT, name))
        body = self._speller.value(action.plan.template, answering) if action else None
        return {"send": literal(name)} | ({} if body in (None, {}) else {"body": body})

    def _heartbeat(self) -> Iterator[str]:
        beats, pairs = self._players.beats, self._players.pairs
        setting: dict[str, Any] = {}
        if own := beats.heartbeat:
            setting = {**self._beat(own.name), "every": duration(own.every)}
            is_call = own.name in pairs.numbered and not self._understood.settings.get("socketio")
            if is_call or own.name in pairs.named:
                setting["reply"] = literal(pairs.reply_names[own.name])
            if own.is_bare:
                setting["bare"] = True
        for name, answer in beats.answers.items():
            given = self._beat(answer.name, name) | ({"same_seq": True} if answer.same_seq else {})
            setting.setdefault("answer", {})[literal(name)] = given if len(given) > 1 else given["send"]
        if setting and "heartbeat" not in self._understood.settings:
            yield from entry("heartbeat", setting, 2, own.evidence if own else "")

    def _files(self, recorded_accounts: int) -> Iterator[str]:
        yield from entry("tables", [TABLE_FILE])
        if recorded_accounts:
            yield from entry(
                "accounts", ACCOUNTS_FILE, note=f"{recorded_accounts:,} recorded; the others are made up"
            )

    def _pushes(self) -> Iterator[str]:
        players, speller = self._players, self._speller
        rules: dict[str, dict[str, Any]] = {}
        notes: dict[str, str] = {}
        for name in self._maker.memory.kept_pushes:
            if name not in players.beats.answers:
                rules[name] = {"keep": speller.variable(Origin("push", name))}
        for copy, parts in players.copies.items():
            for part in parts:
                if part.origin.role == "push":
                    inside = {"from": ".".join(map(str, part.path))} if part.path else {}
                    rules[str(part.origin.of)] = {"keep": speller.variable(copy), **inside}
        if players.stock:
            form = players.stock.form
            rule = {"merge": speller.stock, "from": ".".join(map(str, form.path)), "key": form.key}
            rules[form.push] = {key: value for key, value in rule.items() if value}
            notes[form.push] = "what the robot owns, so that it pays only what it has"
        for name, rhythm in players.beats.steady_pushes.items():
            if rhythm.never_stops and rhythm.is_constant:
                rules.setdefault(name, {})["every"] = duration(rhythm.every)
        if rules:
            yield "pushes:"
            for name, rule in rules.items():
                yield from entry(literal(name), rule, 2, notes.get(name, ""))

    def _robots(self) -> Iterator[str]:
        players, table = self._players, self._table
        yield from ("robots:", "  player:")
        for key in ("login", "logout"):
            if key in table.starts:
                yield from entry(key, table.starts[key], 4)
        if players.start:
            yield from entry("start", table.states[players.start]["path"], 4, "every player began with it")
        interval = span(*players.interval_s) if players.interval_s[1] >= 0.001 else 0
        yield from entry("interval", interval, 4, "the pause between two states")
        lengths = [each.ended - each.opened for each in players.sessions if each.has_start and each.has_end]
        if len(lengths) > 1 and (session := even_range(lengths))[0] >= _SHORTEST_SESSION_S:
            yield from entry(
                "session", span(*session), 4, "players stayed this long; robots then log in again"
            )
        if players.beats.streams:
            yield "    streams:"
        for name, rhythm in players.beats.streams.items():
            stream = {**self._beat(name), "every": duration(rhythm.every)}
            if not rhythm.is_constant:
                stream["when"] = {"is_true": f"${self._speller.streaming(name)}"}
            yield from item(stream, 6)
        yield "    states:  # an idle robot picks one by weight"
        for state, weight in zip(
            players.states, whole_weights([it.weight for it in players.states]), strict=True
        ):
            given = {"weight": weight, **table.states[state.path.first]}
            if state.following:
                names = [table.states[kind]["path"] for kind in state.following]
                weights = dict(zip(names, whole_weights(list(state.following.values())), strict=True))
                given["next"] = weights if len(names) > 1 else names[0]
            yield from entry(given["path"], given, 6)
        if not players.states:
            yield from entry("stay", {"path": "stay"}, 6)

    def _load(self, recorded_accounts: int) -> Iterator[str]:
        users = recorded_accounts if self._players.accounts.secret else _USERS
        yield from entry("load", {"users": users, "spawn_rate": 25, "duration": "30s"})
        yield from ("", "thresholds:", '  "*": [error_rate < 1%]')
